//! Bad and empty input, through every entry point that takes observations.

use std::fmt::Debug;

use microhmm::{
    Accumulator, Adaptation, Adapter, Counts, Error, Filter, FixedLag, Hmm, Labelled, Location, Observation,
    OnlineViterbi, Probability, ScaledRow, Setting, Symbol, Trainer, Training, Viterbi, Workspace, hmm,
};

use crate::{
    grid::{Room, at, decoded},
    published::HEALTH,
};

/// Every move is possible, but symbol 2 is not.
const DENSE: Hmm<2, 3> = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.2, 0.8]], emission: [[0.7, 0.3, 0], [0.4, 0.6, 0]] };
/// Symbol 2 comes only last, and no sequence ends without it.
const CHAIN: Hmm<2, 3> = hmm! { initial: [1, 0], transition: [[0.9, 0.1], [0, 0]], emission: [[0.7, 0.3, 0], [0, 0, 1]], end: [0, 1] };

/// Compares as text, which shows every field and in which NaN equals itself.
#[track_caller]
fn assert_same(found: impl Debug, expected: impl Debug) {
    assert_eq!(format!("{found:?}"), format!("{expected:?}"));
}

/// What the calls that accept impossible sequences make of `readings`.
fn likelihoods(hmm: &Hmm<2, 3>, readings: &[impl Observation<2>]) -> [Result<Probability, Error>; 3] {
    let rows = &mut vec![ScaledRow::new(); readings.len()];
    [hmm.likelihood(readings), hmm.forward(readings, rows), hmm.backward(readings, rows)]
}

/// Smoothing, decoding and training give the error for `bad[position]`, and change nothing.
#[track_caller]
fn batch_refuses<O: Observation<2>>(
    hmm: &Hmm<2, 3>,
    good: &[O],
    (bad, position): (&[O], u64),
    error: impl Fn(Location) -> Error,
) {
    let (workspace, mut counts, mut learnt) = (&mut Room::new(), Counts::new(), hmm.clone());
    counts.add(hmm, good, workspace).unwrap();
    let before = counts.clone();
    let outcomes = [
        hmm.posteriors(bad, &mut vec![[0.0; 2]; bad.len()], workspace),
        hmm.transition_posteriors(bad, &mut vec![[[0.0; 2]; 2]; bad.len()], workspace),
        hmm.most_likely_states(bad, &mut vec![0; bad.len()], workspace),
        decoded(hmm, bad).map(|(_, probability)| probability),
        counts.add(hmm, bad, workspace),
        counts.add_weighted(hmm, bad, 2.0, workspace),
    ];
    assert_same(outcomes.map(Result::err), [Some(error(at(position))); 6]);
    assert_eq!(counts, before);

    let (sequences, error) = ([good, &[], bad, good], error(Location { sequence: Some(2), position }));
    assert_same(Trainer::new().fit(&mut learnt, &sequences, workspace).err(), Some(error));
    let mut training = Training::new();
    let mut steps =
        std::iter::repeat_with(|| training.step(&Trainer::new(), &mut learnt, &sequences, workspace, 7));
    assert_same(steps.find(|outcome| *outcome != Ok(None)).unwrap().err(), Some(error));
    assert_eq!(&learnt, hmm);
}

/// A push of `bad` gives `error` and leaves no trace, before every one of the `good` readings.
#[track_caller]
fn stream_refuses<S: Debug, O: Copy>(
    mut state: S,
    (good, bad): (&[O], O),
    error: impl Fn(Location) -> Error,
    push: impl Fn(&mut S, O) -> Result<(), Error>,
) {
    for (t, &reading) in good.iter().enumerate() {
        let before = format!("{state:?}");
        assert_same(push(&mut state, bad).err(), Some(error(at(t as u64))));
        assert_eq!(format!("{state:?}"), before);
        push(&mut state, reading).unwrap();
    }
}

/// Every call that takes any observation refuses `bad`, wherever it stands among copies of `good`.
#[track_caller]
fn inference_refuses<O: Observation<2> + Copy>(
    hmm: &Hmm<2, 3>,
    (good, bad): ([O; 2], O),
    error: impl Fn(Location) -> Error,
) {
    // The last of these is long enough to take checkpoints.
    for (length, position) in [(1, 0), (9, 0), (9, 4), (9, 8), (1500, 1234)] {
        let mut readings = vec![good[0]; length];
        readings[position] = bad;
        batch_refuses(hmm, &good, (&readings, position as u64), &error);
        let expected = match error(at(position as u64)) {
            Error::Impossible { .. } => Ok(Probability::ZERO),
            error => Err(error),
        };
        assert_same(likelihoods(hmm, &readings), [expected; 3]);
    }
    let (stream, viterbi) = ((&[good[0]; 12][..], bad), Viterbi::new(hmm));
    stream_refuses(Filter::new(), stream, &error, |filter, reading| filter.update(hmm, reading));
    stream_refuses(FixedLag::<2, 3>::new(), stream, &error, |lag, reading| lag.push(hmm, reading).map(drop));
    stream_refuses(OnlineViterbi::<2, 3>::new(), stream, &error, |online, reading| {
        online.push(&viterbi, reading, |_| ())
    });
}

/// The same, and so do the streaming learners.
#[track_caller]
fn everything_refuses<S: Symbol + Copy>(
    hmm: &Hmm<2, 3>,
    (good, bad): ([S; 2], S),
    error: impl Fn(Location) -> Error,
) {
    inference_refuses(hmm, (good, bad), &error);
    let stream = (&[good[0]; 20][..], bad);
    stream_refuses(Accumulator::<2, 3, 8>::new(), stream, &error, |state, symbol| state.push(hmm, symbol));
    stream_refuses((Adapter::<2, 3, 8>::new(), hmm.clone()), stream, &error, |(adapter, hmm), symbol| {
        adapter.push(hmm, &Adaptation::new(), symbol)
    });
}

fn labelled(symbol: u8, state: Option<usize>) -> Labelled<Option<u8>> {
    Labelled { symbol: Some(symbol), state }
}

#[test]
fn a_symbol_out_of_range() {
    for (hmm, good) in [(HEALTH, [0, 1]), (DENSE, [0, 1]), (CHAIN, [0, 2])] {
        // The last of these is 1 in its low 16 bits.
        for bad in [3, -1, i32::MIN, 65_537] {
            everything_refuses(&hmm, (good, bad), |at| Error::Symbol { value: bad.into(), symbols: 3, at });
        }
    }
    let error = |value| Error::Symbol { value, symbols: 3, at: at(1) };
    assert_eq!(HEALTH.likelihood(&[None, Some(u16::MAX)]), Err(error(65_535)));
    assert_eq!(HEALTH.likelihood(&[0, 3usize]), Err(error(3)));
    assert_eq!(error(7).to_string(), "symbol 7 at position 1 is outside 0..3");
    assert!(matches!(Filter::new().surprise(&HEALTH, 3), Err(Error::Symbol { value: 3, .. })));
}

#[test]
fn a_symbol_out_of_range_is_not_hidden_by_an_impossible_one() {
    assert_eq!(likelihoods(&DENSE, &[2, 9, 2]), [Err(Error::Symbol { value: 9, symbols: 3, at: at(1) }); 3]);
}

#[test]
fn a_label_out_of_range() {
    for (hmm, last) in [(HEALTH, 1), (CHAIN, 2)] {
        for value in [2, 65_536, usize::MAX] {
            let readings = ([labelled(0, Some(0)), labelled(last, None)], labelled(0, Some(value)));
            everything_refuses(&hmm, readings, |at| Error::Label { value, states: 2, at });
        }
    }
}

#[test]
fn a_likelihood_that_is_negative_or_not_finite() {
    for hmm in [HEALTH, CHAIN] {
        for value in [-1.0, -1e-45, f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            let error = |at| Error::Likelihood { value, state: 1, at };
            inference_refuses(&hmm, ([[0.5, 0.1]; 2], [0.5, value]), error);
        }
    }
}

#[test]
fn an_impossible_reading() {
    let impossible = |at| Error::Impossible { at };
    everything_refuses(&DENSE, ([0, 1], 2), impossible);
    everything_refuses(&CHAIN, ([labelled(0, None), labelled(2, None)], labelled(0, Some(1))), impossible);
    inference_refuses(&HEALTH, ([[0.5, 0.1]; 2], [0.0, -0.0]), impossible);
    assert_eq!(Filter::new().surprise(&DENSE, 2), Ok(f32::INFINITY));
    let zero = Probability::ZERO;
    assert_eq!((zero.ln(), zero.ln_f64(), zero.to_f32()), (f32::NEG_INFINITY, f64::NEG_INFINITY, 0.0));
    let error = impossible(Location { sequence: Some(2), position: 5 });
    assert_eq!(error.to_string(), "the model cannot produce the observation at position 5 of sequence 2");
}

#[test]
fn a_sequence_that_cannot_end() {
    for length in [1, 1500] {
        let readings = vec![0; length];
        batch_refuses(&CHAIN, &[0, 2], (&readings, length as u64 - 1), |at| Error::CannotEnd { at });
        assert_eq!(likelihoods(&CHAIN, &readings), [Ok(Probability::ZERO); 3]);
    }
}

#[test]
fn an_empty_sequence_is_certain_and_counts_for_nothing() {
    for start in [HEALTH, CHAIN] {
        let (empty, workspace): (&[i32], _) = (&[], &mut Room::new());
        let (mut hmm, mut counts, viterbi) = (start.clone(), Counts::new(), Viterbi::new(&start));
        let outcomes = [
            hmm.posteriors(empty, &mut [], workspace),
            hmm.transition_posteriors(empty, &mut [], workspace),
            hmm.most_likely_states(empty, &mut [], workspace),
            viterbi.decode(empty, &mut [], workspace),
            counts.add(&hmm, empty, workspace),
            Filter::new().finish(&hmm),
            Accumulator::<2, 3, 8>::new().finish(&hmm, &mut counts),
            Adapter::<2, 3, 8>::new().finish(&mut hmm, &Adaptation::new()),
            OnlineViterbi::<2, 3>::new().finish(&viterbi, |_| panic!("there is no state to emit")),
        ];
        assert_eq!(outcomes, [Ok(Probability::ONE); 9]);
        assert_eq!(likelihoods(&hmm, empty), [Ok(Probability::ONE); 3]);
        FixedLag::<2, 3>::new().finish(&hmm, |_| panic!("there is no step to smooth")).unwrap();
        assert_eq!(counts, Counts::new());

        for nothing in [&[][..], &[empty, empty]] {
            assert_eq!(Trainer::new().fit(&mut hmm, nothing, workspace), Err(Error::NoData));
        }
        assert_eq!(hmm, start);

        let (mut among, symbols): (_, &[i32]) = (start, &[0, 1, 1, 2]);
        let report = Trainer::new().fit(&mut among, &[empty, symbols, empty, symbols, empty], workspace);
        assert_eq!(report, Trainer::new().fit(&mut hmm, &[symbols, symbols], workspace));
        assert_eq!(among, hmm);
    }
}

#[test]
fn a_short_output_buffer_is_told_its_size() {
    let (symbols, workspace) = ([0, 1, 2, 1], &mut Room::new());
    let outcomes = [
        HEALTH.forward(&symbols, &mut [ScaledRow::new(); 3]),
        HEALTH.backward(&symbols, &mut [ScaledRow::new(); 3]),
        HEALTH.posteriors(&symbols, &mut [[0.0; 2]; 3], workspace),
        HEALTH.most_likely_states(&symbols, &mut [0; 3], workspace),
        Viterbi::new(&HEALTH).decode(&symbols, &mut [0; 3], workspace),
    ];
    assert_eq!(outcomes, [Err(Error::Buffer { needed: 4, given: 3 }); 5]);
    let outcome = HEALTH.transition_posteriors(&symbols, &mut [[[0.0; 2]; 2]; 2], workspace);
    assert_eq!(outcome, Err(Error::Buffer { needed: 3, given: 2 }));
}

#[test]
fn a_long_output_buffer_keeps_its_tail() {
    let (symbols, workspace) = ([0, 1, 2], &mut Room::new());
    let (mut path, mut gamma, mut xi) = ([9; 4], [[9.0; 2]; 4], [[[9.0; 2]; 2]; 3]);
    Viterbi::new(&HEALTH).decode(&symbols, &mut path, workspace).unwrap();
    HEALTH.posteriors(&symbols, &mut gamma, workspace).unwrap();
    HEALTH.transition_posteriors(&symbols, &mut xi, workspace).unwrap();
    assert_eq!((path, gamma[3], xi[2]), ([0, 0, 1, 9], [9.0; 2], [[9.0; 2]; 2]));
}

#[test]
fn a_small_workspace_is_told_a_size_that_serves() {
    fn errors<const BYTES: usize>(hmm: &Hmm<2, 3>, length: usize) -> [Option<Error>; 4] {
        let (symbols, workspace) = ([vec![0; length - 1], vec![2]].concat(), &mut Workspace::<BYTES>::new());
        [
            hmm.posteriors(&symbols, &mut vec![[0.0; 2]; length], workspace).err(),
            Viterbi::new(hmm).decode(&symbols, &mut vec![0; length], workspace).err(),
            Counts::new().add(hmm, &symbols, workspace).err(),
            Trainer::new().max_iterations(1).fit(&mut hmm.clone(), &[&symbols[..]], workspace).err(),
        ]
    }
    for hmm in [HEALTH, CHAIN] {
        assert_eq!(errors::<0>(&hmm, 2), [Some(Error::Workspace { needed: 52, given: 0 }); 4]);
        assert_eq!(errors::<52>(&hmm, 2), [None; 4]);
        assert_eq!(errors::<75>(&hmm, 500), [Some(Error::Workspace { needed: 76, given: 75 }); 4]);
        assert_eq!(errors::<76>(&hmm, 500), [None; 4]);
    }
}

#[test]
fn a_setting_out_of_range() {
    let (mut hmm, mut counts, workspace) = (HEALTH, Counts::new(), &mut Room::new());
    counts.add(&hmm, &[0, 1], workspace).unwrap();
    let (before, trainer, adaptation) = (counts.clone(), Trainer::new(), Adaptation::new());
    for value in [-1.0, -1e-45, f32::NAN, f32::INFINITY] {
        for (setting, error) in [
            (Setting::Weight, counts.add_weighted(&hmm, &[0], value, workspace).err()),
            (Setting::Share, counts.decay(value).err()),
            (Setting::PseudoCount, trainer.pseudo_count(value).err()),
            (Setting::PseudoCount, trainer.prior(&HEALTH, value).err()),
            (Setting::PseudoCount, adaptation.pull(value).err()),
            (Setting::Floor, trainer.floor(value).err()),
            (Setting::Floor, adaptation.floor(value).err()),
            (Setting::Tolerance, trainer.tolerance(value).check().err()),
            (Setting::Tolerance, trainer.tolerance(value).fit(&mut hmm, &[&[0, 1][..]], workspace).err()),
        ] {
            assert_same(error, Some(Error::Setting { setting, value }));
        }
    }
    assert!(counts.decay(1.5).is_err() && trainer.floor(1.5).is_err());
    assert!(trainer.pseudo_count(1e30).is_err() && trainer.prior(&HEALTH, 2e30).is_err());
    let outcome = Training::new().step(&trainer, &mut hmm, &[&[0, 1][..]], workspace, 0);
    assert_eq!(outcome, Err(Error::Setting { setting: Setting::Budget, value: 0.0 }));

    let mut adapter = Adapter::<2, 3, 8>::new();
    for symbols in [0, 99, 1_000_000_001] {
        let error = Error::Setting { setting: Setting::HalfLife, value: symbols as f32 };
        assert_eq!(adaptation.half_life(symbols).check(), Err(error));
        assert_eq!(adapter.push(&mut hmm, &adaptation.half_life(symbols), 0), Err(error));
    }
    for symbols in [100, 1_000_000_000] {
        assert_eq!(adaptation.half_life(symbols).check(), Ok(()));
    }
    assert_same((adapter, counts, hmm), (Adapter::<2, 3, 8>::new(), before, HEALTH));
}

#[test]
fn work_that_spans_calls_notices_a_change_under_it() {
    let mut accumulator = Accumulator::<2, 3, 8>::new();
    for length in 1..30 {
        (0..length).for_each(|_| accumulator.push(&HEALTH, 0).unwrap());
        assert_eq!(accumulator.push(&DENSE, 0), Err(Error::Disturbed));
        (0..length).for_each(|_| accumulator.push(&DENSE, 0).unwrap());
        assert_eq!(accumulator.finish(&HEALTH, &mut Counts::new()), Err(Error::Disturbed));
    }

    let (symbols, trainer) = ([0, 1, 1, 0, 0, 0, 1], Trainer::new().max_iterations(1));
    let (mut expected, workspace) = (HEALTH, &mut Room::new());
    trainer.fit(&mut expected, &[&symbols[..]], workspace).unwrap();
    for (mut other, length, borrowed) in [(DENSE, 7, false), (HEALTH, 6, false), (HEALTH, 7, true)] {
        let (mut hmm, mut training) = (HEALTH, Training::new());
        assert_eq!(training.step(&trainer, &mut hmm, &[&symbols[..]], workspace, 9), Ok(None));
        if borrowed {
            Counts::new().add(&DENSE, &symbols, workspace).unwrap();
        }
        let outcome = training.step(&trainer, &mut other, &[&symbols[..length]], workspace, 9);
        assert_eq!(outcome, Err(Error::Disturbed));
        training.step(&trainer, &mut hmm, &[&symbols[..]], workspace, usize::MAX).unwrap();
        assert_eq!(hmm, expected);
    }
}
