//! One alarm for each event, with its reason, whether learning or frozen.

use microhmm::{Alarm, Feature, Reason};

use crate::signals::*;

#[track_caller]
fn only(alarms: Vec<(usize, Alarm)>) -> (usize, Alarm) {
    assert_eq!(alarms.len(), 1, "{alarms:?}");
    alarms[0]
}

fn state_at(monitor: &Monitor, mean: f32) -> usize {
    monitor.levels().find(|level| (level.means[0] - mean).abs() < 0.5).expect("a state at that level").state
}

const fn level(of: Feature) -> Reason {
    Reason::Level { axis: 0, of }
}

#[test]
fn it_learns_the_states_of_a_machine() {
    for seed in 0..10 {
        let monitor = trained(&mut Noise::new(seed), false);
        assert_eq!(monitor.levels().count(), 3);
        assert!(monitor.levels().all(|level| (0.9..1.5).contains(&level.deviations[0])));
        assert_ne!(state_at(&monitor, REST), state_at(&monitor, FILL));
        assert_eq!(monitor.state(), Some(state_at(&monitor, HEAT)));
    }
}

#[test]
fn each_fault_raises_one_alarm_with_its_reason() {
    for (seed, is_frozen) in (0..20).zip([false, true].into_iter().cycle()) {
        let noise = &mut Noise::new(seed);
        let monitor = trained(noise, is_frozen);
        let [rest, fill, heat] = [REST, FILL, HEAT].map(|mean| state_at(&monitor, mean));
        let expected = [
            (60..61, level(Feature::Reading)),
            (30..31, Reason::Order { from: rest, to: heat }),
            (63..100, Reason::Stay { state: fill }),
        ];
        for (stays, (when, reason)) in FAULTS.into_iter().zip(expected) {
            let (index, alarm) = only(watch(&mut monitor.clone(), &fault(noise, stays)));
            assert!(when.contains(&index) && alarm.reason == reason, "{alarm:?} at {index}");
            assert!(alarm.severity >= 1.0);
        }
    }
}

#[test]
fn a_fault_that_comes_again_is_normal_unless_frozen() {
    for (stays, is_frozen) in FAULTS.into_iter().flat_map(|stays| [(stays, false), (stays, true)]) {
        let noise = &mut Noise::new(1);
        let monitor = &mut trained(noise, is_frozen);
        let counts = [(); 3].map(|()| watch(monitor, &fault(noise, stays)).len());
        assert_eq!(counts, [1, is_frozen.into(), is_frozen.into()], "{stays:?}");
    }
}

#[test]
fn an_accepted_event_is_normal_and_the_others_are_not() {
    for (accepted, at_once) in (0..3).flat_map(|fault| [(fault, false), (fault, true)]) {
        let noise = &mut Noise::new(2);
        let monitor = &mut trained(noise, true);
        let mut alarms = 0;
        for reading in fault(noise, FAULTS[accepted]) {
            if monitor.update([reading]).unwrap().is_some() {
                alarms += 1;
                if at_once {
                    monitor.accept();
                }
            }
        }
        if !at_once {
            monitor.accept();
        }
        assert!(alarms == 1 && monitor.is_frozen());
        let counts = [0, 1, 2].map(|index| watch(monitor, &fault(noise, FAULTS[index])).len());
        assert_eq!(counts, [0, 1, 2].map(|index| usize::from(index != accepted)), "{accepted} {at_once}");
    }
}

#[test]
fn slow_wear_shows_only_when_frozen() {
    let noise = &mut Noise::new(3);
    let mut worn = noise.cycles(1000);
    let length = worn.len() as f32;
    worn.iter_mut().enumerate().for_each(|(index, reading)| *reading *= 1.0 + 0.2 * index as f32 / length);
    assert_eq!(watch(&mut trained(noise, false), &worn), []);

    let monitor = &mut trained(noise, true);
    let alarms = watch(monitor, &worn);
    assert!((0.1..0.4).contains(&(alarms[0].0 as f32 / length)), "{alarms:?}");
    assert!(monitor.event().is_some_and(|worst| worst.severity > 2.0 * alarms[0].1.severity));
}

#[test]
fn severity_grows_with_the_distance() {
    let monitor = trained(&mut Noise::new(4), false);
    let severities =
        [115.0, 150.0, 1e3, 1e30].map(|spike| only(watch(&mut monitor.clone(), &[spike])).1.severity);
    assert!(severities.is_sorted_by(|a, b| a < b) && severities[3] == 1e6, "{severities:?}");
}

#[test]
fn a_small_shift_a_stuck_sensor_and_vibration_each_show() {
    let noise = &mut Noise::new(5);
    let mut monitor = Monitor::new();
    watch(&mut monitor, &noise.stays(&[(0.0, 5000)]));
    let faults = [
        (noise.stays(&[(1.5, 500)]), Feature::Mean),
        (vec![0.1; 500], Feature::Jitter),
        ([1.8, -1.8].repeat(250), Feature::Jitter),
    ];
    for (readings, feature) in faults {
        let (index, alarm) = only(watch(&mut monitor.clone(), &readings));
        assert!(index < 64 && alarm.reason == level(feature), "{alarm:?} at {index}");
    }
}

#[test]
fn wild_readings_do_not_hide_later_faults() {
    for wild in [1e4, -1e30, f32::MAX] {
        let noise = &mut Noise::new(6);
        let mut monitor = Monitor::new();
        watch(&mut monitor, &[&[wild; 3][..], &noise.cycles(40)].concat());
        assert_eq!(only(watch(&mut monitor, &[&[wild][..], &noise.cycles(5)].concat())).0, 0);
        for stays in FAULTS {
            only(watch(&mut monitor, &fault(noise, stays)));
        }
    }
}

#[test]
fn the_axis_is_named_and_idle_axes_are_harmless() {
    let noise = &mut Noise::new(7);
    let readings = [noise.cycles(40), FAULTS.map(|stays| fault(noise, stays)).concat()].concat();
    let mut wide = Wide::new();
    let found = readings.iter().map(|&reading| wide.update([f32::NAN, 101_325.0, reading]).unwrap());
    let found: Vec<_> = found.enumerate().filter_map(|(index, alarm)| Some((index, alarm?))).collect();
    let mut expected = watch(&mut Monitor::new(), &readings);
    expected[0].1.reason = Reason::Level { axis: 2, of: Feature::Reading };
    assert_eq!(found, expected);
}

#[test]
fn a_new_pairing_of_known_levels_is_a_level_never_seen() {
    let (noise, mut wide) = (&mut Noise::new(8), Wide::new());
    for (current, flow) in [[(0.0, 0.0); 20], [(50.0, 30.0); 20]].concat().repeat(50) {
        assert_eq!(wide.update([1e-6 * (current + noise.normal()), flow + noise.normal(), 0.0]), Ok(None));
    }
    let alarm = wide.update([50e-6, 0.0, 0.0]).unwrap().expect("the pump runs dry");
    assert!(matches!(alarm.reason, Reason::Level { of: Feature::Reading, .. }));
}

#[test]
fn it_is_ready_once_nothing_is_new() {
    let ready_after = |mut monitor: Monitor, readings: &[f32]| {
        1 + readings
            .iter()
            .position(|&reading| monitor.update([reading]) != Ok(None) || monitor.is_ready())
            .unwrap()
    };
    let noise = &mut Noise::new(9);
    assert_eq!(ready_after(Monitor::new(), &noise.stays(&[(0.0, 2000)])), 200);
    assert_eq!(ready_after(Monitor::new(), &[vec![f32::NAN; 500], vec![1.0; 500]].concat()), 700);
    assert!((254..500).contains(&ready_after(Monitor::new(), &noise.stays(&[(0.0, 190), (50.0, 2000)]))));

    let mut patient = Monitor::new();
    patient.freeze();
    patient.learn_for(3000);
    let slow = noise.stays(&[(0.0, 900), (50.0, 600)].repeat(4));
    assert_eq!(ready_after(patient.clone(), &slow), 3000);
    assert_eq!(watch(&mut patient, &slow), []);
    patient.reset();
    assert!(!patient.is_ready() && !patient.is_frozen() && patient.levels().count() == 0);
}

#[test]
fn states_stay_apart_when_the_level_takes_time_to_change() {
    for (seed, lag) in (0..12).zip([0.3, 0.5, 0.7].into_iter().cycle()) {
        let (noise, mut monitor, mut lagging) = (&mut Noise::new(seed), Monitor::new(), 0.0);
        let mut lagged = |levels: Vec<f32>, noise: &mut Noise| -> Vec<f32> {
            let next = |level: &f32| {
                lagging = lag * lagging + (1.0 - lag) * level;
                lagging + noise.normal()
            };
            levels.iter().map(next).collect()
        };
        assert!(watch(&mut monitor, &lagged(noise.cycles(100), noise)).len() <= 2);
        let is_learnt = |mean: f32| monitor.levels().any(|level| (level.means[0] - mean).abs() < 5.0);
        assert!(
            [REST, FILL, HEAT].into_iter().all(is_learnt),
            "{lag} {:?}",
            monitor.levels().collect::<Vec<_>>()
        );
        only(watch(&mut monitor, &lagged(fault(noise, FAULTS[2]), noise)));
    }
}
