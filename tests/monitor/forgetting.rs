//! No burst, however long or wild, hides later faults for good.

use std::iter::repeat_with;

use microhmm::Reason;

use crate::signals::*;

const USUAL: f32 = 100.0;

/// Whether a small step, a large one, a ramp, a spike and more noise each raise an alarm.
fn catches_faults(monitor: &Monitor, noise: &mut Noise) -> [bool; 5] {
    let faults = [
        noise.stays(&[(USUAL + 3.0, 200)]),
        noise.stays(&[(USUAL + 30.0, 200)]),
        (0..200).map(|index| USUAL + 0.05 * index as f32 + noise.normal()).collect(),
        vec![USUAL - 15.0],
        repeat_with(|| USUAL + 3.0 * noise.normal()).take(200).collect(),
    ];
    // A false alarm may have opened an event, which would take a fault in.
    let mut monitor = monitor.clone();
    while monitor.event().is_some() {
        watch(&mut monitor, &noise.stays(&[(USUAL, 1)]));
    }
    faults.map(|fault| !watch(&mut monitor.clone(), &fault).is_empty())
}

#[test]
fn a_burst_is_forgotten_within_three_epochs() {
    let bursts = [(40, 65_535.0), (400, 1e30), (5000, -1e4), (20, USUAL + 10.0), (300, USUAL + 4.0)];
    for (seed, (length, level)) in (0..15).zip(bursts.into_iter().cycle()) {
        let (noise, mut monitor) = (&mut Noise::new(seed), Monitor::new());
        let before = 1000 + 500 * seed as usize;
        watch(&mut monitor, &noise.stays(&[(USUAL, before), (level, length), (USUAL, 3 * 2048)]));
        assert_eq!(catches_faults(&monitor, noise), [true; 5], "{length} of {level} after {before}");
    }
}

#[test]
fn a_wild_burst_is_forgotten_within_2000_readings() {
    for (seed, before) in [1500, 4100, 9000].into_iter().enumerate() {
        let (noise, mut monitor) = (&mut Noise::new(seed as u64), Monitor::new());
        watch(&mut monitor, &noise.stays(&[(USUAL, before), (65_535.0, 40), (USUAL, 2000)]));
        assert_eq!(catches_faults(&monitor, noise), [true; 5], "{before}");
    }
}

#[test]
fn random_junk_leaves_no_state_that_takes_in_everything() {
    for seed in 0..5 {
        let (noise, mut monitor) = (&mut Noise::new(seed), Monitor::new());
        let junk: Vec<_> = repeat_with(|| 65_535.0 * (noise.uniform() - 0.5)).take(500).collect();
        watch(
            &mut monitor,
            &[noise.stays(&[(USUAL, 1500)]), junk, noise.stays(&[(USUAL, 3 * 2048)])].concat(),
        );
        assert_eq!(catches_faults(&monitor, noise), [true; 5], "{seed}");
    }
}

#[test]
fn a_glitch_before_there_is_a_scale_is_gone_after_600_readings() {
    for (seed, start) in (14..60).step_by(3).enumerate() {
        let (noise, mut monitor) = (&mut Noise::new(seed as u64), Monitor::new());
        watch(&mut monitor, &noise.stays(&[(USUAL, start), (65_535.0, 3), (USUAL, 600)]));
        assert_eq!(catches_faults(&monitor, noise), [true; 5], "{start}");
    }
}

#[test]
fn a_level_that_has_moved_for_good_is_watched_as_closely_as_the_old_one() {
    let (noise, mut monitor) = (&mut Noise::new(1), Monitor::new());
    watch(&mut monitor, &noise.stays(&[(0.0, 3000), (USUAL, 3 * 2048)]));
    assert_eq!(catches_faults(&monitor, noise), [true; 5]);
}

#[test]
fn a_rare_level_is_still_known_after_its_records_are_forgotten() {
    for seed in 0..5 {
        let (noise, mut monitor) = (&mut Noise::new(seed), Monitor::new());
        let week = [(USUAL, 10_000), (USUAL + 50.0, 100)];
        watch(&mut monitor, &noise.stays(&week));
        let alarms = watch(&mut monitor, &noise.stays(&week.repeat(3)));
        assert!(alarms.iter().all(|(index, _)| index % 10_100 < 10_000), "{alarms:?}");
    }
}

#[test]
fn a_frozen_monitor_forgets_nothing() {
    let (noise, mut monitor) = (&mut Noise::new(1), Monitor::new());
    let shift = [(USUAL, 1000), (USUAL + 4.0, 300)];
    watch(&mut monitor, &noise.stays(&shift.repeat(3)));
    monitor.freeze();
    assert_eq!(watch(&mut monitor, &noise.stays(&[(USUAL, 10_000), (USUAL + 3.0, 100)])), []);
}

#[test]
fn one_very_long_stay_does_not_excuse_all_later_ones() {
    let noise = &mut Noise::new(1);
    let monitor = &mut trained(noise, false);
    watch(monitor, &fault(noise, &[(REST, 30), (FILL, 1500), (HEAT, 30)]));
    assert_eq!(watch(monitor, &noise.cycles(256)), []);
    let alarms = watch(monitor, &fault(noise, &[(REST, 30), (FILL, 60), (HEAT, 30)]));
    assert!(matches!(alarms[..], [(_, alarm)] if matches!(alarm.reason, Reason::Stay { .. })), "{alarms:?}");
}
