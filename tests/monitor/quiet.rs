//! What must raise no alarm, or change none.

use std::iter::repeat_with;

use microhmm::{Error, Reason};

use crate::signals::*;

/// The alarms in 100,000 readings of noise, from a new monitor, for each seed.
fn false_alarms(correlation: f32, draw: fn(&mut Noise) -> f32, seeds: u64) -> Vec<usize> {
    let count = |seed| {
        let (mut noise, mut value) = (Noise::new(seed), 0.0);
        let next = || {
            value = correlation * value + draw(&mut noise);
            value
        };
        watch(&mut Monitor::new(), &repeat_with(next).skip(1000).take(100_000).collect::<Vec<_>>()).len()
    };
    (0..seeds).map(count).collect()
}

#[test]
fn stationary_noise_raises_at_most_five_alarms_in_100_000() {
    let gaussian = [0.0, 0.9, 0.99].map(|correlation| (correlation, Noise::normal as fn(&mut Noise) -> f32));
    for (correlation, draw) in
        gaussian.into_iter().chain([(0.0, Noise::laplace as _), (0.0, Noise::student as _)])
    {
        let counts = false_alarms(correlation, draw, 2);
        assert!(counts.iter().all(|&count| count <= 5), "{correlation}: {counts:?}");
    }
}

#[test]
#[ignore = "long: it prints the table in docs/monitor.md"]
fn false_alarms_by_kind_of_noise() {
    let survey = |name: &str, correlation, draw, most_on_average: f32| {
        let counts = false_alarms(correlation, draw, 40);
        let mean = counts.iter().sum::<usize>() as f32 / 40.0;
        println!("| {name} | {correlation} | {mean:.1} | {} |", counts.iter().max().unwrap());
        assert!(mean <= most_on_average);
    };
    for correlation in [0.0, 0.5, 0.9, 0.99] {
        survey("Gaussian", correlation, Noise::normal as fn(&mut Noise) -> f32, 2.5);
    }
    survey("uniform", 0.0, Noise::uniform, 2.5);
    survey("Laplace", 0.0, Noise::laplace, 2.5);
    survey("Student's t, 5 degrees", 0.0, Noise::student, 3.5);
    survey("Student's t, 5 degrees", 0.9, Noise::student, 3.5);
}

#[test]
fn a_constant_signal_is_quiet_until_it_changes() {
    for (value, changed) in [(0.0, 1e-20), (101_325.0, 101_325.01), (-3e38, 0.0)] {
        let mut monitor = Monitor::new();
        assert_eq!(watch(&mut monitor, &[value; 10_000]), []);
        assert!(monitor.is_ready() && monitor.levels().count() == 1);
        let alarms = watch(&mut monitor, &[changed; 10_000]);
        assert!(
            matches!(alarms[..], [(0, alarm)] if matches!(alarm.reason, Reason::Level { .. })),
            "{alarms:?}"
        );
    }
}

#[test]
fn a_change_of_unit_or_offset_changes_no_alarm() {
    let noise = &mut Noise::new(1);
    let readings = [noise.cycles(40), FAULTS.map(|stays| fault(noise, stays)).concat()].concat();
    let expected = watch(&mut Monitor::new(), &readings);
    assert_eq!(expected.len(), 3);
    for (unit, offset) in [(1e-25, 0.0), (1e25, 0.0), (-1.8, 32.0), (3.0, 101_325.0), (1e-6, -1e-3)] {
        let converted: Vec<_> = readings.iter().map(|reading| unit * reading + offset).collect();
        let found = watch(&mut Monitor::new(), &converted);
        assert_eq!(found.len(), 3, "{unit} {offset}: {found:?}");
        for ((index, alarm), (expected_index, expected)) in found.iter().zip(&expected) {
            assert_eq!((index, alarm.reason), (expected_index, expected.reason));
            assert!((alarm.severity / expected.severity - 1.0).abs() < 0.01);
        }
    }
}

#[test]
fn gaps_raise_nothing_and_hide_nothing() {
    let noise = &mut Noise::new(2);
    let mut readings = noise.cycles(300);
    for reading in &mut readings {
        *reading = if noise.uniform() < 0.1 { f32::NAN } else { *reading };
    }
    // These hide a whole state, a whole cycle, and several.
    for (start, length) in [(9000, 35), (12_000, 45), (15_000, 90), (18_000, 1000)] {
        readings[start..start + length].fill(f32::NAN);
    }
    let mut monitor = Monitor::new();
    assert_eq!(watch(&mut monitor, &readings), []);
    assert_eq!(watch(&mut monitor, &[f32::NAN; 100_000]), []);
    assert_eq!(monitor.state(), None);
    for stays in FAULTS {
        assert_eq!(watch(&mut monitor, &fault(noise, stays)).len(), 1);
    }
}

#[test]
fn an_axis_that_comes_late_has_a_warm_up_of_its_own() {
    for is_frozen in [false, true] {
        let (noise, mut wide) = (&mut Noise::new(3), Wide::new());
        for (index, reading) in noise.cycles(60).into_iter().enumerate() {
            if is_frozen && index == 2000 {
                wide.freeze();
            }
            let late = if index < 3000 { f32::NAN } else { 500.0 + noise.uniform() };
            assert_eq!(wide.update([reading, late, f32::NAN]), Ok(None), "{index}");
        }
        let alarm = wide.update([REST, 600.0, f32::NAN]).unwrap().unwrap();
        assert!(matches!(alarm.reason, Reason::Level { axis: 1, .. }));
    }
}

#[test]
fn an_infinite_reading_is_refused_and_changes_nothing() {
    let mut wide = Wide::new();
    wide.update([1.0; 3]).unwrap();
    let before = format!("{wide:?}");
    let error = wide.update([1.0, f32::NEG_INFINITY, 1.0]).unwrap_err();
    assert!(matches!(error, Error::Reading { axis: 1, at, .. } if at.position == 1));
    assert_eq!(format!("{wide:?}"), before);
}

#[test]
fn it_fits_in_4_kib() {
    assert!(size_of::<microhmm::gaussian::Monitor<8, 6>>() <= 4096);
    assert!(size_of::<microhmm::Monitor<28>>() <= 4096);
}

#[test]
fn a_monitor_frozen_after_5000_readings_of_noise_stays_quiet() {
    for (seed, correlation) in [(1, 0.0), (2, 0.99)] {
        let (mut noise, mut monitor, mut value) = (Noise::new(seed), Monitor::new(), 0.0);
        monitor.learn_for(5000);
        monitor.freeze();
        let next = || {
            value = correlation * value + noise.normal();
            value
        };
        let alarms = watch(&mut monitor, &repeat_with(next).take(105_000).collect::<Vec<_>>());
        assert!(alarms.len() <= 5, "{alarms:?}");
    }
}
