//! Online EM: following a source, forgetting, pausing, and breaks in the stream.

use std::iter::repeat_n;

use microhmm::{Adaptation, Adapter, Counts, Error, Filter, Group, Hmm, Probability, Trainer, hmm};

use crate::{
    grid::{Room, cases, each_trial, expected_counts, models, problems},
    support::{
        assert_near, assert_same_zeros,
        contract::Contract,
        data::{Choice, walk},
        families::{Family, below, seeded},
        oracle::{Expected, Oracle},
        parameters, sampled,
    },
};

const WINDOW: usize = 64;
const SOURCES: u64 = 12;

/// A model and the adapter that looks after it.
#[derive(Clone)]
struct Device<const N: usize = 4, const M: usize = 8> {
    hmm: Hmm<N, M>,
    adapter: Adapter<N, M, WINDOW>,
    settings: Adaptation,
}

impl<const N: usize, const M: usize> Device<N, M> {
    fn new(hmm: &Hmm<N, M>, settings: Adaptation) -> Self {
        Self { hmm: hmm.clone(), adapter: Adapter::new(), settings }
    }

    fn feed<S: Into<Option<u8>>>(&mut self, readings: impl IntoIterator<Item = S>) {
        for reading in readings {
            self.adapter.push(&mut self.hmm, &self.settings, reading.into()).unwrap();
        }
    }

    fn interrupt(&mut self) {
        self.adapter.interrupt(&mut self.hmm, &self.settings).unwrap();
    }

    fn finish(&mut self) -> Probability {
        self.adapter.finish(&mut self.hmm, &self.settings).unwrap()
    }
}

fn sticky(seed: u64) -> Hmm<4, 8> {
    Family::Sticky.model(false, &mut seeded(seed))
}

/// The nats per symbol by which `hmm` trails `source`, on held-out symbols.
fn shortfall(hmm: &Hmm<4, 8>, source: &Hmm<4, 8>) -> f32 {
    let held_out = sampled(source, 20_000, seeded(777));
    source.likelihood(&held_out).unwrap().ln_ratio(hmm.likelihood(&held_out).unwrap()) / 20_000.0
}

fn mean(of: impl Fn(u64) -> f32) -> f32 {
    (0..SOURCES).map(of).sum::<f32>() / SOURCES as f32
}

/// Keeps exact counts, and never changes the model.
fn only_counting() -> Adaptation {
    let frozen = [Group::Initial, Group::Transition, Group::Emission];
    frozen.into_iter().fold(Adaptation::new().no_forgetting(), Adaptation::freeze)
}

/// The shares of the gap between the old model and a new source that are closed 20,000 symbols after
/// the change, and again after a stuck sensor. `shuffle` gives the new states other favourite symbols.
fn gaps_closed(seed: u64, shuffle: bool) -> [f32; 2] {
    let (old, new, mut rng) = (sticky(seed), sticky(seed + 100), seeded(seed));
    let mut order = [0, 1, 2, 3, 4, 5, 6, 7];
    if shuffle {
        (1..8).for_each(|last| order.swap(last, below(last + 1, &mut rng)));
    }
    let emission = new.emission().map(|row| order.map(|symbol| row[symbol]));
    let new = Hmm::new(new.initial(), new.transition(), emission).unwrap();

    let mut device = Device::new(&old, Adaptation::new().half_life(2_000));
    device.feed(sampled(&old, 10_000, &mut rng));
    [(0, 20_000), (300_000, 30_000)].map(|(stuck, normal)| {
        device.feed(repeat_n(seed as u8 % 8, stuck).chain(sampled(&new, normal, &mut rng)));
        1.0 - shortfall(&device.hmm, &new) / shortfall(&old, &new)
    })
}

#[test]
fn it_follows_a_new_source_and_recovers_from_a_stuck_sensor() {
    for shuffle in [false, true] {
        let closed: Vec<_> = (0..SOURCES).map(|seed| gaps_closed(seed, shuffle)).collect();
        let [changed, stuck] = [0, 1].map(|stage| mean(|seed| closed[seed as usize][stage]));
        println!("closed {changed} after the change and {stuck} after the stuck sensor");
        assert!(changed >= 0.9 && stuck >= 0.8, "{closed:?}");
    }
}

#[test]
fn a_model_that_is_right_stays_right() {
    // The first few windows are a small sample, which the pull has to steady.
    for (length, most) in [(64, 0.03), (256, 0.03), (1_024, 0.03), (30_000, 0.002)] {
        let lost = mean(|seed| {
            let mut device = Device::new(&sticky(seed), Adaptation::new());
            device.feed(sampled(&sticky(seed), length, seeded(seed + 50)));
            shortfall(&device.hmm, &sticky(seed))
        });
        assert!(lost < most, "{lost} nats a symbol were lost after {length} symbols");
    }
}

#[test]
fn without_forgetting_it_converges() {
    let after = |length| {
        mean(|seed| {
            let mut device = Device::new(&sticky(seed + 100), Adaptation::new().no_forgetting());
            device.feed(sampled(&sticky(seed), length, seeded(seed)));
            shortfall(&device.hmm, &sticky(seed))
        })
    };
    let (early, late) = (after(2_000), after(100_000));
    assert!(late < 1e-3 && late < early / 10.0, "{early}, then {late}");
}

/// The half-life that the counts of one symbol show, while others come for `length` symbols.
fn measured_half_life(half_life: u32, length: usize) -> f64 {
    // State 0 gets a fifth of the visits, and is the only one to have seen symbol 2.
    let hmm =
        hmm! { initial: [1, 0], transition: [[0, 1], [0.25, 0.75]], emission: [[0.5, 0, 0.5], [0, 1, 0]] };
    let mut device = Device::new(&hmm, Adaptation::new().half_life(half_life));
    device.feed([2, 1, 1, 1, 1].repeat(WINDOW));
    let before = device.adapter.counts().emission()[0][2];
    device.feed([0, 1, 1, 1, 1].into_iter().cycle().take(length));
    length as f64 / (f64::from(before) / f64::from(device.adapter.counts().emission()[0][2])).log2()
}

#[test]
fn the_half_life_is_honoured() {
    for half_life in [100, 333, 2_000, 8_300, 50_000, 1_000_000, 30_000_000, 1_000_000_000] {
        let length = (3 * half_life as usize).min(1 << 20).next_multiple_of(WINDOW);
        let ratio = measured_half_life(half_life, length) / f64::from(half_life);
        assert!((ratio - 1.0).abs() <= 0.05, "a half-life of {half_life} came out {ratio} times as long");
    }
}

#[test]
fn after_one_half_life_the_model_is_half_way() {
    let coin = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
    for half_life in [128, 2_048, 12_800] {
        let mut device = Device::new(&coin, Adaptation::new().half_life(half_life).pull(0.0).unwrap());
        device.feed(repeat_n(0, 12 * half_life as usize));
        device.feed(repeat_n(1, half_life as usize));
        assert_near(&device.hmm.emission()[0], &[0.5, 0.5], 0.01);
    }
}

#[test]
fn a_long_quiet_spell_erases_no_other_state() {
    let source = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[1, 0, 0], [0, 0.2, 0.8]] };
    let start = Hmm::new(source.initial(), source.transition(), [[1.0, 0.0, 0.0], [0.0, 0.5, 0.5]]).unwrap();
    let mut device = Device::new(&start, Adaptation::new().half_life(1_000));
    device.feed(sampled(&source, 100 * WINDOW, seeded(1)));
    let learnt = device.hmm.emission()[1];
    assert_near(&learnt, &source.emission()[1], 0.05);
    device.feed(repeat_n(0, 100_000));
    assert_near(&device.hmm.emission()[1], &learnt, 0.005);
}

#[test]
fn a_sequence_within_one_window_is_counted_exactly() {
    each_trial::<4, 8>(&cases(&[1, 2, 30, WINDOW - 1]), |trial| {
        if trial.is_possible() {
            let mut device = Device::new(trial.hmm, only_counting());
            device.feed(trial.readings.iter().copied());
            trial.contract.likelihood(&"the likelihood", device.finish(), trial.truth.ln_likelihood);
            trial.contract.counts(device.adapter.counts(), &expected_counts(trial.hmm, &[trial.readings]));
            assert_eq!(&device.hmm, trial.hmm);
        }
    });
}

#[test]
fn a_full_window_is_counted_without_what_another_model_recorded() {
    let other = Hmm::fully_connected(&mut seeded(7));
    each_trial::<4, 8>(&cases(&[WINDOW]), |trial| {
        if !trial.is_possible() {
            return;
        }
        for swap in [0, 1, WINDOW / 2, WINDOW] {
            let (mut adapter, mut hmm) = (Adapter::<4, 8, WINDOW>::new(), trial.hmm.clone());
            for (model, readings) in [(&other, &trial.readings[..swap]), (&hmm, trial.readings)] {
                for &reading in readings {
                    adapter.record(model, &only_counting(), reading).unwrap();
                }
            }
            adapter.finish(&mut hmm, &only_counting()).unwrap();
            trial.contract.counts(adapter.counts(), &expected_counts(trial.hmm, &[trial.readings]));
        }
    });
}

fn total(counts: &[f32]) -> f32 {
    counts.iter().sum()
}

/// How many starts, moves, symbols and ends there are.
fn totals(counts: &Counts<4, 8>) -> [f32; 4] {
    [&counts.initial(), counts.transition().as_flattened(), counts.emission().as_flattened(), &counts.end()]
        .map(total)
}

#[test]
fn every_reading_and_move_is_counted_once() {
    each_trial::<4, 8>(&cases(&[WINDOW, WINDOW + 1, 2 * WINDOW, 333]), |trial| {
        if trial.is_possible() {
            let mut device = Device::new(trial.hmm, Adaptation::new().no_forgetting());
            device.feed(trial.readings.iter().copied());
            device.finish();
            let (moves, symbols) = (trial.readings.len() - 1, trial.readings.iter().flatten().count());
            let expected = [1.0, moves as f32, symbols as f32, f32::from(trial.hmm.end().is_some())];
            assert_near(&totals(device.adapter.counts()), &expected, 0.01);
            assert_same_zeros(&device.hmm, trial.hmm);
        }
    });
}

/// Each window is smoothed with every reading before it, and none after.
fn counts_window_by_window<const N: usize, const M: usize, const LENGTH: usize>() {
    each_trial::<N, M>(&cases(&[5 * LENGTH]), |trial| {
        if trial.truth.impossible_at().is_some() {
            return;
        }
        let (mut hmm, mut adapter) = (trial.hmm.clone(), Adapter::<N, M, LENGTH>::new());
        let (oracle, mut expected) = (Oracle::new(&hmm).unended(), Expected::ZERO);
        for (t, &reading) in trial.readings.iter().enumerate() {
            adapter.push(&mut hmm, &only_counting(), reading).unwrap();
            if (t + 1) % LENGTH == 0 {
                let rows = &mut vec![[[0.0; N]; 2]; t + 1];
                oracle.smooth(&trial.readings[..=t], rows).count_from(t + 1 - LENGTH, 1.0, &mut expected);
                trial.contract.counts(adapter.counts(), &expected);
            }
        }
    });
}

#[test]
fn a_window_of_any_length_is_counted_exactly() {
    counts_window_by_window::<1, 2, 8>();
    counts_window_by_window::<2, 3, 9>();
    counts_window_by_window::<4, 8, 8>();
    counts_window_by_window::<4, 8, WINDOW>();
}

#[test]
fn episodes_go_through_the_same_counts_and_prior_as_batch_training() {
    for (start, episodes) in problems::<4, 8>(&[12, 30, 1, 0, 50]) {
        let settings = Adaptation::new().no_forgetting().pull(10.0).unwrap().floor(1e-3).unwrap();
        let trainer = Trainer::new().prior(&start, 10.0).unwrap().floor(1e-3).unwrap();
        let (mut device, mut expected, mut counts) =
            (Device::new(&start, settings), start.clone(), Counts::new());
        for episode in &episodes {
            counts.add(&expected, episode, &mut Room::new()).unwrap();
            trainer.reestimate(&mut expected, &counts);
            device.feed(episode.iter().copied());
            device.finish();
            assert_near(&parameters(&device.hmm), &parameters(&expected), 1e-5);
        }
    }
}

#[test]
fn zeros_floors_ends_and_frozen_groups_hold() {
    for (start, mut rng) in models::<4, 8>(2) {
        let symbols: Vec<_> = walk(&start, Choice::Rare, &mut rng).map(|step| step.1).take(2_000).collect();
        let adapted = |settings: Adaptation| {
            let mut device = Device::new(&start, settings.half_life(100));
            device.feed(symbols.iter().copied());
            device.interrupt();
            assert_same_zeros(&device.hmm, &start);
            assert_eq!(device.hmm.end(), start.end());
            device.hmm
        };
        let settings = Adaptation::new();
        adapted(settings.pull(0.0).unwrap().floor(0.0).unwrap());
        let floored = adapted(settings.floor(0.01).unwrap());
        assert!(parameters(&floored)[..52].iter().all(|&entry| entry == 0.0 || entry >= 0.01));
        assert_eq!(adapted(settings.freeze(Group::Initial)).initial(), start.initial());
        assert_eq!(adapted(settings.freeze(Group::Transition)).transition(), start.transition());
        assert_eq!(adapted(settings.freeze(Group::Emission)).emission(), start.emission());
        assert_near(&parameters(&adapted(settings.pull(1e25).unwrap())), &parameters(&start), 1e-6);
    }
}

#[test]
fn the_belief_is_that_of_a_filter_on_the_changing_model() {
    for (start, sequences) in problems::<4, 8>(&[300]) {
        let (mut device, mut filter) = (Device::new(&start, Adaptation::new().half_life(100)), Filter::new());
        for &reading in &sequences[0] {
            filter.update(&device.hmm, reading).unwrap();
            device.feed([reading]);
            assert_eq!(
                (device.adapter.belief(), device.adapter.filter().likelihood()),
                (filter.belief(), filter.likelihood())
            );
        }
    }
}

#[test]
fn the_score_is_the_recent_log_likelihood_per_reading() {
    let coin = hmm! { initial: [1], transition: [[1]], emission: [[0.9, 0.1]] };
    let mut device = Device::new(&coin, Adaptation::new().paused(true));
    assert_eq!(device.adapter.score(), 0.0);
    for length in [1, 20_000] {
        device.feed(repeat_n(0, length));
        assert_near(&[device.adapter.score()], &[0.9f32.ln()], 1e-5);
        device.interrupt();
    }
    device.feed([1; 1_000]);
    assert_near(&[device.adapter.score()], &[0.3f32.ln()], 0.03);
}

#[test]
fn paused_readings_move_the_belief_and_teach_nothing() {
    let (source, settings) = (sticky(1), Adaptation::new().half_life(500));
    let mut device = Device::new(&sticky(2), settings);
    device.feed(sampled(&source, 10 * WINDOW, seeded(1)));
    let (before, mut filter) = (device.clone(), device.adapter.filter().clone());
    device.settings = settings.paused(true);
    for symbol in sampled(&source, 1_000, seeded(2)) {
        device.feed([symbol]);
        filter.update(&before.hmm, symbol).unwrap();
        assert_eq!(device.adapter.belief(), filter.belief());
    }
    assert_eq!((&device.hmm, device.adapter.counts()), (&before.hmm, before.adapter.counts()));

    // Any single reading can be left out: here, each symbol 7.
    let (mut device, symbols) = (Device::new(&source, only_counting()), sampled(&source, 1_000, seeded(3)));
    for &symbol in &symbols {
        device.settings = only_counting().paused(symbol == 7);
        device.feed([symbol]);
    }
    device.interrupt();
    for symbol in 0..8 {
        let expected = symbols.iter().filter(|&&seen| seen == symbol && seen != 7).count() as f32;
        let counted = device.adapter.counts().emission().map(|row| row[usize::from(symbol)]);
        assert_near(&[total(&counted)], &[expected], 0.01);
    }
}

#[test]
fn pauses_that_fall_on_the_end_of_every_window_do_not_stop_the_learning() {
    let (source, start) = (sticky(1), sticky(2));
    let mut device = Device::new(&start, Adaptation::new());
    for (t, symbol) in sampled(&source, 20_000, seeded(1)).into_iter().enumerate() {
        let (before, is_paused) = (device.hmm.clone(), t % 8 == 7);
        device.settings = Adaptation::new().half_life(2_000).paused(is_paused);
        device.feed([symbol]);
        assert!(!is_paused || device.hmm == before);
    }
    assert!(shortfall(&device.hmm, &source) < 0.5 * shortfall(&start, &source));
}

#[test]
fn a_break_restarts_the_belief_and_keeps_the_counts() {
    for (start, pieces) in problems::<4, 8>(&[20, 1, 45]) {
        let (mut device, unended) = (Device::new(&start, only_counting()), Oracle::new(&start).unended());
        let mut expected = Expected::ZERO;
        for piece in &pieces {
            device.feed(piece.iter().copied());
            device.interrupt();
            assert_eq!(device.adapter.filter().position(), 0);
            unended.smooth(piece, &mut [[[0.0; 4]; 2]; WINDOW]).count(1.0, &mut expected);
            Contract::new(&start, 4, 0).counts(device.adapter.counts(), &expected);
        }
    }
}

#[test]
fn record_and_learn_are_the_halves_of_push() {
    let (symbols, settings) = (sampled(&sticky(1), 5 * WINDOW, seeded(1)), Adaptation::new());
    let mut pushed = Device::new(&sticky(2), settings);
    let Device { mut hmm, mut adapter, .. } = pushed.clone();
    pushed.feed(symbols.iter().copied());
    for window in symbols.chunks(WINDOW) {
        for (&symbol, room) in window.iter().zip((1..=WINDOW).rev()) {
            assert_eq!(adapter.room(), room);
            adapter.record(&hmm, &settings, Some(symbol)).unwrap();
        }
        assert_eq!(adapter.record(&hmm, &settings, Some(0u8)), Err(Error::WindowFull));
        adapter.learn(&mut hmm, &settings).unwrap();
        // There is nothing left to learn from.
        adapter.learn(&mut hmm, &settings).unwrap();
    }
    assert_eq!(
        (hmm, adapter.counts(), adapter.score()),
        (pushed.hmm, pushed.adapter.counts(), pushed.adapter.score())
    );
}

#[test]
fn forgotten_counts_reach_zero() {
    // Subnormal ones would stay for ever, and are slow on x86.
    let mut device = Device::new(&sticky(1), Adaptation::new().half_life(500));
    device.feed((0..8).chain(repeat_n(0, 100_000)));
    let counts = device.adapter.counts();
    assert_eq!(counts.initial(), [0.0; 4]);
    assert!(!counts.emission().as_flattened().iter().any(|count| count.is_subnormal()));
}

#[test]
fn reverting_goes_back_to_the_very_start() {
    for (start, sequences) in problems::<4, 8>(&[150]) {
        let mut device = Device::new(&start, Adaptation::new());
        device.feed(sequences[0].iter().copied());
        let first_time = device.clone();
        assert_ne!(device.hmm, start);
        device.adapter.revert(&mut device.hmm);
        assert_eq!(device.hmm, start);
        device.feed(sequences[0].iter().copied());
        assert_eq!((device.hmm, device.adapter.score()), (first_time.hmm, first_time.adapter.score()));
    }
}
