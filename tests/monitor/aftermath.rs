//! What a glitch, an open event, a gap or an accepted event does to the alarms after it.

use microhmm::Reason;

use crate::signals::*;

#[test]
fn a_glitch_hides_no_later_step_or_ramp() {
    let glitches =
        [(100, 1, 65_535.0), (100, 3, 65_535.0), (1500, 3, 65_535.0), (1500, 20, 65_535.0), (1500, 10, 70.0)];
    let caught = glitches.map(|(start, length, value)| {
        let catches = |&seed: &u64| {
            let (noise, mut monitor) = (&mut Noise::new(seed), Monitor::new());
            let mut readings = noise.stays(&[(100.0, if seed % 2 == 0 { 10_000 } else { 2000 })]);
            readings[start..start + length].fill(value);
            watch(&mut monitor, &readings);
            let ramp = (0..500).map(|index| 100.0 + 0.05 * index as f32 + noise.normal()).collect();
            [ramp, noise.stays(&[(103.0, 500)])]
                .iter()
                .all(|fault| !watch(&mut monitor.clone(), fault).is_empty())
        };
        (0..10).filter(catches).count()
    });
    assert_eq!(caught, [10; 5]);
}

#[test]
fn an_open_event_hides_no_fault_on_another_axis_and_none_far_worse() {
    for (faulty, size) in [(1, 1000.0), (1, 10.0), (0, 1000.0)] {
        let (noise, mut wide, mut alarms) = (&mut Noise::new(1), Wide::new(), Vec::new());
        wide.learn_for(3000);
        wide.freeze();
        for index in 0..11_000 {
            let mut reading = [noise.normal(), noise.normal(), 0.0];
            reading[0] += if index >= 4000 { 1.5 } else { 0.0 };
            reading[faulty] += if index >= 10_000 { size } else { 0.0 };
            alarms.extend(wide.update(reading).unwrap().map(|alarm| (index, alarm.reason)));
        }
        assert!(
            matches!(alarms[..], [(4000..4100, _), (10_000..10_002, Reason::Level { axis, .. })] if axis == faulty),
            "{alarms:?}"
        );
    }
}

#[test]
fn a_long_gap_ends_an_event() {
    let mut monitor = trained(&mut Noise::new(2), true);
    for (gap, alarms) in [(0, 1), (63, 0), (64, 1)] {
        assert_eq!(watch(&mut monitor, &[vec![f32::NAN; gap], vec![1000.0]].concat()).len(), alarms);
    }
}

#[test]
fn a_stay_that_a_gap_cut_short_counts_towards_the_longest() {
    let mut monitor = microhmm::Monitor::<2>::new();
    monitor.learn_for(1000);
    let short = [[Some(0_u8); 10], [Some(1); 10]].concat().repeat(50);
    for symbol in [&[Some(0); 150][..], &[None; 8], &short, &[Some(0); 150]].concat() {
        assert_eq!(monitor.update(symbol), Ok(None));
    }
}

#[test]
fn an_accepted_burst_may_come_again_with_other_noise() {
    let mut worst = 0;
    for (size, length) in [(20.0, 1), (20.0, 10), (20.0, 100), (20.0, 40), (8.0, 10), (1000.0, 10)] {
        let failures =
            [(true, true), (true, false), (false, true), (false, false)].map(|(is_frozen, at_once)| {
                let fails = |&seed: &u64| {
                    let (noise, mut monitor) = (&mut Noise::new(seed), Monitor::new());
                    watch(&mut monitor, &noise.stays(&[(0.0, 3000)]));
                    if is_frozen {
                        monitor.freeze();
                    }
                    let burst = [(size, length), (0.0, 300)];
                    for reading in noise.stays(&burst) {
                        if monitor.update([reading]).unwrap().is_some() && at_once {
                            monitor.accept();
                        }
                    }
                    monitor.accept();
                    let repeats = watch(&mut monitor, &noise.stays(&burst.repeat(3)));
                    repeats.iter().any(|(index, _)| index % (length + 300) < length + 64)
                };
                (0..40).filter(fails).count()
            });
        println!("{size} for {length} readings: {failures:?} of 40 runs alarm again");
        worst = failures.into_iter().fold(worst, usize::max);
    }
    assert!(worst <= 2, "{worst}");
}

#[test]
fn a_pulse_that_keeps_coming_is_about_as_quiet_as_noise() {
    let pulses = [(0.0, 100), (50.0, 10)].repeat(180);
    let count = |seed| watch(&mut Monitor::new(), &Noise::new(seed).stays(&pulses)).len();
    let alarms: usize = (0..20).map(count).sum();
    assert!(alarms <= 20, "{alarms}");
}
