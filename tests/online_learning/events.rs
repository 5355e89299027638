//! What an adapter does about a new model, an outage, a full window, alike states and a sequence that cannot end.

use std::iter::repeat_n;

use microhmm::{Adaptation, Counts, Error, Hmm, Labelled, Location, hmm};

use crate::{
    device::{ALIKE, CHAIN, Device, ENDING, Model, STICKY},
    support::{assert_near, families::seeded, parameters, sampled, sources::spells},
};

const DEFAULT: Adaptation = Adaptation::new();
const MISSING: Option<u8> = None;

/// Spells of symbols 0 and 1, which every model here can produce.
fn readings(length: usize) -> impl Iterator<Item = u8> {
    spells(&[0, 1], 10, seeded(1)).take(length)
}

fn running(hmm: &Model, settings: Adaptation, length: usize) -> Device {
    let mut device = Device::new(hmm, settings);
    device.feed(readings(length));
    device
}

fn cells(counts: &Counts<2, 3>) -> Vec<f32> {
    [&counts.initial(), counts.transition().as_flattened(), counts.emission().as_flattened(), &counts.end()]
        .concat()
}

fn moves(device: &Device) -> f32 {
    device.adapter.counts().transition().as_flattened().iter().sum()
}

#[test]
fn every_call_starts_afresh_from_a_model_that_was_loaded() {
    let calls: [fn(&mut Device); 7] = [
        |device| device.record(0).unwrap(),
        |device| device.push(0).unwrap(),
        |device| device.learn().unwrap(),
        |device| device.interrupt().unwrap(),
        |device| device.finish().map(drop).unwrap(),
        |device| device.adapter.revert(&mut device.hmm),
        |device| {
            let image = device.image();
            device.adapter.load(&mut device.hmm, &image).unwrap();
        },
    ];
    // The factory model is an update too, once the adapter has left it.
    for (new, call) in [ENDING, STICKY].iter().flat_map(|new| calls.map(|call| (new, call))) {
        let (mut updated, mut fresh) = (running(&STICKY, DEFAULT, 1_003), Device::new(new, DEFAULT));
        updated.hmm.load(new.save(&mut [0; 128]).unwrap()).unwrap();
        for device in [&mut updated, &mut fresh] {
            call(device);
            assert_eq!(&device.hmm, new);
            device.feed(readings(100));
        }
        assert_eq!((updated.image(), updated.adapter.score()), (fresh.image(), fresh.adapter.score()));
    }
}

#[test]
fn an_outage_ages_nothing_and_scores_nothing() {
    for start in [STICKY, ENDING] {
        for settings in [DEFAULT, DEFAULT.half_life(500), DEFAULT.no_forgetting()] {
            let before = running(&start, settings, 4_096);
            let mut device = before.clone();
            device.feed(repeat_n(MISSING, 200_000));
            assert_eq!(device.adapter.score(), before.adapter.score());
            assert_eq!(device.adapter.counts().emission(), before.adapter.counts().emission());
            assert_near(&[moves(&device)], &[moves(&before)], 48.0);
            assert_near(&parameters(&device.hmm), &parameters(&before.hmm), 0.005);
        }
    }
}

#[test]
fn scattered_gaps_age_nothing_score_nothing_and_drown_nothing() {
    let coin = hmm! { initial: [1], transition: [[0.5]], emission: [[0.5, 0.5]], end: [0.5] };
    for gap in [1, 3, 40, 100] {
        let gappy = || readings(1_000).flat_map(|symbol| repeat_n(MISSING, gap).chain([Some(symbol)]));
        let mut device = Device::<1, 2>::new(&coin, DEFAULT.half_life(1_000).pull(1e25).unwrap());
        device.feed(gappy());
        device.interrupt().unwrap();
        assert_near(&[device.adapter.score()], &[0.25f32.ln()], 1e-4);
        // Over one half-life, 1,000 readings decay to 500 / ln 2.
        assert_near(&[device.adapter.counts().emission()[0].iter().sum()], &[721.0], 10.0);

        let mut device = Device::new(&STICKY, DEFAULT.no_forgetting());
        device.feed(gappy());
        assert!(moves(&device) <= 3_048.0, "{} moves for 1,000 readings", moves(&device));
    }
}

#[test]
fn push_learns_from_a_window_that_record_has_filled() {
    let mut device: Device = Device::new(&STICKY, DEFAULT);
    readings(16).for_each(|symbol| device.record(symbol).unwrap());
    let before = format!("{device:?}");
    assert!(matches!(device.push(3), Err(Error::Symbol { .. })));
    assert_eq!(format!("{device:?}"), before);
    device.feed(readings(100).skip(16));
    let pushed = running(&STICKY, DEFAULT, 100);
    assert_eq!((device.image(), device.adapter.belief()), (pushed.image(), pushed.adapter.belief()));
}

#[test]
fn an_update_that_a_pause_put_off_is_made_by_the_next_call() {
    for call in [Device::learn, Device::interrupt, |device: &mut Device| device.push(0)] {
        let (mut paused, mut plain) = (running(&ENDING, DEFAULT, 10), running(&ENDING, DEFAULT, 10));
        plain.finish().unwrap();
        paused.settings = DEFAULT.paused(true);
        paused.finish().unwrap();
        assert_eq!(paused.hmm, ENDING);
        paused.settings = DEFAULT;
        call(&mut paused).unwrap();
        assert_eq!(paused.hmm, plain.hmm);
    }
}

#[test]
fn alike_states_are_reported_and_readings_are_still_taken() {
    let lopsided = Hmm::new([0.6, 0.4], STICKY.transition(), ALIKE.emission()).unwrap();
    for (start, length) in [(ALIKE, 5_000), (lopsided, 32)] {
        let mut device: Device = Device::new(&start, DEFAULT);
        for (t, symbol) in (1..).zip(sampled(&STICKY, length, seeded(1))) {
            assert_eq!(device.push(symbol), if t % 16 == 0 { Err(Error::StatesAlike) } else { Ok(()) });
            assert_eq!(device.adapter.filter().position(), t);
        }
        device.push(0).unwrap();
        assert_eq!(device.finish(), Err(Error::StatesAlike));
        assert_eq!(device.adapter.filter().position(), 0);
    }
}

#[test]
fn alike_states_that_labels_or_episodes_separate_are_not_reported() {
    let left_right =
        Hmm::with_end([1.0, 0.0], [[0.8, 0.2], [0.0, 0.8]], ALIKE.emission(), [0.0, 0.2]).unwrap();
    for settings in [DEFAULT, DEFAULT.pull(500.0).unwrap()] {
        let mut labelled: Device = Device::new(&ALIKE, settings);
        labelled.feed(readings(3_000).map(|symbol| Labelled { symbol, state: Some(symbol.into()) }));
        let mut episodic: Device = Device::new(&left_right, settings);
        for _ in 0..300 {
            episodic.feed([0, 0, 0, 0, 0, 1, 1, 1, 1, 1]);
            episodic.finish().unwrap();
        }
        for emission in [labelled.hmm.emission(), episodic.hmm.emission()] {
            assert!(emission[0][0] > 0.7 && emission[1][1] > 0.7, "{emission:?}");
        }
    }
}

fn episode(device: &mut Device) {
    device.feed(readings(40).chain([2, 2]));
    device.finish().unwrap();
}

#[test]
fn a_sequence_that_cannot_end_counts_for_nothing() {
    for settings in [DEFAULT, DEFAULT.half_life(500), DEFAULT.no_forgetting().pull(0.0).unwrap()] {
        for (episodes, length) in [(0, 100), (20, 1), (20, 16), (20, 100), (20, 500)] {
            let mut spared = Device::new(&CHAIN, settings);
            (0..episodes).for_each(|_| episode(&mut spared));
            let mut device = spared.clone();
            device.feed(repeat_n(1, length));
            let at = Location { sequence: None, position: length as u64 - 1 };
            assert_eq!(device.finish(), Err(Error::CannotEnd { at }));
            for _ in 0..2 {
                assert_near(&parameters(&device.hmm), &parameters(&spared.hmm), 1e-6);
                assert_near(&cells(device.adapter.counts()), &cells(spared.adapter.counts()), 1e-3);
                assert_near(&[device.adapter.score()], &[spared.adapter.score()], 1e-6);
                episode(&mut device);
                episode(&mut spared);
            }
        }
    }
}

#[test]
fn of_a_long_sequence_that_cannot_end_only_the_earlier_windows_stay() {
    let mut device = running(&CHAIN, DEFAULT, 1_003);
    let learnt = device.image();
    assert!(matches!(device.finish(), Err(Error::CannotEnd { .. })));
    assert_eq!((device.image(), device.adapter.filter().position()), (learnt, 0));
}
