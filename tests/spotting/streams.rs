//! What is reported, and when.

use std::iter::repeat_n;

use microhmm::{Gesture, Hmm, Spotter, Spotting, gaussian, generic::Bank, hmm};

use crate::{
    stream::{DELAY, Stream, Tally, spot},
    strokes::{REST, borrowed, of_class, samples, trained},
    support::families::{below, seeded, uniform},
};

fn classes(found: &[Gesture]) -> Vec<usize> {
    found.iter().map(|gesture| gesture.class).collect()
}

#[test]
fn gestures_that_run_together_are_each_reported_once_in_their_places() {
    let stream = Stream::run_together(&borrowed(&samples(200, 2)));
    for ends in [true, false] {
        let (models, spotting) = trained(ends);
        let spotting = spotting.reject_below(0.0).unwrap();
        let found = spot(&Bank::new(models.each_ref()), &spotting, &stream.readings).unwrap();
        assert_eq!(classes(&found), stream.classes());
        for (gesture, (_, truth)) in found.iter().zip(&stream.stretches) {
            let errors = [gesture.start.abs_diff(truth.start as u64), gesture.end.abs_diff(truth.end as u64)];
            assert!(errors.iter().all(|&error| error <= 8), "{gesture:?} for {truth:?}");
        }
    }
}

#[test]
fn dense_models_and_compact_tables_find_the_same_gestures() {
    let ((models, spotting), samples) = (trained(true), samples(100, 3));
    let stream = Stream::with_junk(&borrowed(&samples), &mut seeded(1));
    let expected = spot(&Bank::new(models.each_ref()), &spotting, &stream.readings).unwrap();
    let mut tally = Tally::default();
    tally.add(&stream, &expected);
    assert!(tally.missed() <= 2.0 && tally.false_events().iter().sum::<f64>() <= 2.0, "{tally:?}");

    let dense: [Hmm<4, 9>; 3] = models.each_ref().map(|model| model.convert().unwrap());
    assert_eq!(spot(&Bank::new(dense.each_ref()), &spotting, &stream.readings).unwrap(), expected);
    // A compact table is rounded, which can tip a gesture that follows its own first reading, held.
    let (compact, stream) =
        (models.each_ref().map(|model| model.compact()), Stream::run_together(&borrowed(&samples)));
    let found = spot(&Bank::new(compact.each_ref()), &spotting, &stream.readings).unwrap();
    assert_eq!(classes(&found), stream.classes());
}

fn reports_are_in_order_and_on_time<const DELAY: usize>() {
    let ((models, spotting), rng) = (trained(true), &mut seeded(DELAY as u64));
    let (bank, spotting) = (Bank::new(models.each_ref()), spotting.reject_below(0.0).unwrap());
    let (mut spotter, mut last_end, mut count) = (Spotter::<4, 3, DELAY>::new(), 0, 0);
    for (_, sample) in samples(500, 4) {
        // Gestures that are cut short and spoilt make the best path change its mind.
        for &symbol in &sample[..sample.len() - below(12, rng)] {
            let reading =
                [None, Some(below(9, rng) as u8)].get(below(16, rng)).map_or(Some(symbol), |&odd| odd);
            if let Some(gesture) = spotter.update(&bank, &spotting, reading).unwrap() {
                assert!(last_end <= gesture.start && gesture.start < gesture.end, "{gesture:?}");
                assert!(spotter.position() - gesture.end < DELAY as u64);
                assert!((0.0..=1.0).contains(&gesture.confidence));
                (last_end, count) = (gesture.end, count + 1);
            }
        }
    }
    assert!(count > 200, "{count}");
}

#[test]
fn reports_never_overlap_and_come_within_the_delay() {
    reports_are_in_order_and_on_time::<1>();
    reports_are_in_order_and_on_time::<7>();
    reports_are_in_order_and_on_time::<200>();
}

#[test]
fn the_setting_only_holds_reports_back() {
    let (models, spotting) = trained(true);
    let (bank, stream) = (Bank::new(models.each_ref()), Stream::run_together(&borrowed(&samples(400, 5))));
    let found = |setting| spot(&bank, &spotting.reject_below(setting).unwrap(), &stream.readings).unwrap();
    let (mut all, best) = (found(0.0), found(0.8));
    assert!(all.len() == 400 && (1..320).contains(&best.len()), "{} of {}", best.len(), all.len());
    all.retain(|gesture| gesture.confidence >= 0.8);
    assert_eq!(all, best);
}

#[test]
fn idle_stretches_of_any_kind_report_nothing_and_spoil_nothing() {
    let gesture = Vec::from_iter(samples(1, 6)[0].1.iter().copied().map(Some));
    for ends in [true, false] {
        let (models, spotting) = trained(ends);
        let bank = Bank::new(models.each_ref());
        for idle in (0..=REST).map(Some).chain([None]) {
            // Longer than any 16-bit count.
            let idle = vec![idle; if matches!(idle, None | Some(0 | REST)) { 70_000 } else { 500 }];
            let found = spot(&bank, &spotting, &[&idle[..], &gesture, &idle].concat()).unwrap();
            assert_eq!(classes(&found), [samples(1, 6)[0].0], "{:?}", idle[0]);
            assert!(found[0].start.abs_diff(idle.len() as u64) <= 12, "{found:?}");
        }
    }
}

#[test]
fn gestures_survive_the_loss_of_a_fifth_of_their_readings() {
    let ((models, spotting), rng) = (trained(true), &mut seeded(1));
    let stream = Stream::run_together(&borrowed(&samples(200, 7)));
    let readings =
        Vec::from_iter(stream.readings.iter().map(|&symbol| (below(5, rng) > 0).then_some(symbol)));
    let mut tally = Tally::default();
    tally.add(&stream, &spot(&Bank::new(models.each_ref()), &spotting, &readings).unwrap());
    assert!(tally.spotted() >= 95.0, "{tally:?}");
}

#[test]
fn a_gesture_crosses_a_gap_unless_that_is_most_of_its_length() {
    let (models, spotting) = trained(true);
    let (bank, spotting) = (Bank::new(models.each_ref()), spotting.reject_below(0.0).unwrap());
    // The third stroke of the first class is missing.
    let found = |missing| {
        let strokes = [(Some(0), 6), (Some(2), 6), (None, missing), (Some(6), 6)];
        let readings =
            Vec::from_iter(strokes.into_iter().flat_map(|(symbol, count)| repeat_n(symbol, count)));
        spot(&bank, &spotting, &readings).unwrap()
    };
    assert_eq!([4, 12].map(|missing| classes(&found(missing))), [[0], [0]]);
    assert!(found(18).iter().all(|gesture| gesture.end <= 30), "{:?}", found(18));
}

#[test]
fn the_confidence_follows_the_pace_of_the_stream() {
    let (models, spotting) = trained(true);
    let hurried = |(class, symbols): (usize, Vec<u8>)| {
        (class, Vec::from_iter(symbols.chunks(3).flat_map(|three| three.iter().take(2)).copied()))
    };
    let lap = Stream::run_together(&borrowed(&Vec::from_iter(samples(4, 11).into_iter().map(hurried))));
    let found = spot(&Bank::new(models.each_ref()), &spotting, &lap.readings.repeat(20)).unwrap();
    let [first, .., last] = found.as_chunks::<4>().0 else { panic!("{found:?}") };
    assert_eq!(classes(&found), lap.classes().repeat(20));
    assert!(first.iter().zip(last).all(|(first, last)| last.confidence > 2.0 * first.confidence));
}

#[test]
fn finish_reports_what_is_left_and_starts_afresh() {
    let (models, spotting) = trained(true);
    let (bank, stream) = (Bank::new(models.each_ref()), Stream::run_together(&borrowed(&samples(3, 8))));
    let (mut spotter, mut found) = (Spotter::<4, 3, 200>::new(), Vec::new());
    for &symbol in &stream.readings {
        assert_eq!(spotter.update(&bank, &spotting, symbol), Ok(None));
    }
    spotter.finish(&spotting, |gesture| found.push(gesture));
    assert_eq!(classes(&found), stream.classes());
    assert_eq!(format!("{spotter:?}"), format!("{:?}", Spotter::<4, 3, 200>::new()));
}

#[test]
fn a_class_with_no_prior_or_no_sample_is_never_reported() {
    let ((models, spotting), samples) = (trained(true), samples(60, 9));
    let stream = Stream::run_together(&borrowed(&samples));
    let others = Vec::from_iter(borrowed(&samples).into_iter().filter(|sample| sample.0 != 1));
    let bank = Bank::new(models.each_ref());
    for (bank, spotting) in [
        (bank.priors([1.0, 0.0, 1.0]).unwrap(), spotting),
        (bank, Spotting::learn(&bank, others.clone()).unwrap()),
    ] {
        let found = spot(&bank, &spotting, &stream.readings).unwrap();
        assert_eq!(classes(&found), Vec::from_iter(others.iter().map(|sample| sample.0)));
    }
}

#[test]
fn unused_states_and_classes_change_nothing() {
    let plain = hmm! {
        initial: [1, 0], transition: [[0.7, 0.3], [0, 0.7]], emission: [[0.1, 0.9, 0, 0], [0.1, 0, 0.9, 0]], end: [0, 0.3],
    };
    let padded = hmm! {
        initial: [1, 0, 0], transition: [[0.7, 0.3, 0], [0, 0.7, 0], [0, 0, 1]],
        emission: [[0.1, 0.9, 0, 0], [0.1, 0, 0.9, 0], [0.25, 0.25, 0.25, 0.25]], end: [0, 0.3, 0],
    };
    let samples = [(0, &[1u8, 1, 0, 2, 2, 2][..])];
    // No state in use can produce a 3.
    let readings = [3, 3, 1, 1, 1, 2, 0, 2, 3, 0, 1, 0, 1, 2, 2, 2, 3];
    let (small, large) = (Bank::new([&plain]), Bank::new([&padded; 2]).priors([1.0, 0.0]).unwrap());
    let found = spot(&small, &Spotting::learn(&small, samples).unwrap(), &readings).unwrap();
    assert_eq!(classes(&found), [0, 0]);
    assert_eq!(spot(&large, &Spotting::learn(&large, samples).unwrap(), &readings).unwrap(), found);
}

#[test]
fn gaussians_spot_through_wild_readings_and_missing_axes() {
    let rng = &mut seeded(1);
    let mut measured = |(class, symbols): (usize, Vec<u8>)| {
        let angles = symbols.into_iter().map(|symbol| f32::from(symbol) * std::f32::consts::FRAC_PI_4);
        (
            class,
            Vec::from_iter(angles.map(|angle| [angle.cos(), angle.sin()].map(|x| x + 0.3 * uniform(rng)))),
        )
    };
    let [train, test] = [1, 2].map(|seed| Vec::from_iter(samples(90, seed).into_iter().map(&mut measured)));
    let models: [_; 3] = std::array::from_fn(|class| {
        gaussian::chains::Hmm::<4, 2, 2>::equal_split(0, true, &of_class(class, &train)).unwrap()
    });
    let bank = Bank::new(models.each_ref());
    let spotting = Spotting::learn(&bank, borrowed(&train)).unwrap();
    let odd = [[f32::MAX, f32::MIN], [1e6, 0.0], [30.0, -30.0], [0.0, 0.0], [f32::NAN; 2]];
    let mut readings = Vec::new();
    for ((_, sample), odd) in test.iter().zip(odd.into_iter().cycle()) {
        readings.extend(repeat_n(odd, 100).chain(sample.iter().copied()));
        let middle = readings.len() - 10;
        readings[middle][0] = f32::NAN;
    }
    let found = spot(&bank, &spotting.reject_below(0.0).unwrap(), &readings).unwrap();
    assert_eq!(classes(&found), Vec::from_iter(test.iter().map(|sample| sample.0)));
    assert!(spot(&bank, &spotting, &[[f32::INFINITY, 0.0]]).is_err());
}

#[test]
#[ignore = "takes half a minute"]
fn the_last_of_ten_million_readings_are_spotted_as_the_first() {
    let (models, spotting) = trained(true);
    let mut lap = Stream::with_junk(&borrowed(&samples(100, 10)), &mut seeded(1)).readings;
    lap.extend([REST; 8 * DELAY]);
    let laps = 10_000_000usize.div_ceil(lap.len());
    let found = spot(&Bank::new(models.each_ref()), &spotting, &lap.repeat(laps)).unwrap();
    let in_lap = |index: usize| {
        let start = (index * lap.len()) as u64;
        let within = found.iter().filter(|gesture| (start..start + lap.len() as u64).contains(&gesture.end));
        Vec::from_iter(within.map(|gesture| (gesture.class, gesture.end - start, gesture.confidence)))
    };
    assert!(in_lap(1).len() >= 98);
    assert_eq!(in_lap(laps - 1), in_lap(1));
    assert_eq!(found.len(), in_lap(0).len() + (laps - 1) * in_lap(1).len());
}
