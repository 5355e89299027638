//! The streaming types give what the batch routines give.

use microhmm::{Accumulator, Adapter, Counts, Error, Filter, Hmm, OnlineViterbi, Viterbi, hmm};

use crate::{
    grid::{at, cases, each_trial, expected_counts, models, problems},
    support::{
        contract::Contract,
        data::{Choice, walk},
        families::{Family, seeded},
        oracle::{Oracle, ln_sum, normalised},
        parameters, sampled,
    },
};

fn accumulates<const BLOCK: usize>(lengths: &[usize]) {
    let mut accumulator = Accumulator::<4, 8, BLOCK>::new();
    each_trial(&cases(lengths), |trial| trial.accumulate(&mut accumulator));
}

#[test]
fn an_accumulator_is_exact_around_the_ends_of_its_blocks() {
    accumulates::<1>(&[1, 2, 3, 50]);
    accumulates::<5>(&[4, 5, 6, 10, 11, 200]);
    accumulates::<64>(&[63, 64, 65, 66, 127, 128, 129, 1500]);
    accumulates::<300>(&[300, 301, 1000]);
    accumulates::<511>(&[1600]);
    accumulates::<512>(&[1600]);
}

#[test]
fn an_accumulator_pools_one_sequence_after_another() {
    let mut accumulator = Accumulator::<4, 8, 64>::new();
    for (hmm, sequences) in problems::<4, 8>(&[200, 0, 1, 64, 130]) {
        let mut counts = Counts::new();
        for readings in &sequences {
            // What is abandoned leaves no trace.
            sequences[0].iter().for_each(|&reading| accumulator.push(&hmm, reading).unwrap());
            accumulator.reset();
            readings.iter().for_each(|&reading| accumulator.push(&hmm, reading).unwrap());
            accumulator.finish(&hmm, &mut counts).unwrap();
        }
        Contract::new(&hmm, 4, 0).counts(&counts, &expected_counts(&hmm, &sequences));
    }
}

#[test]
fn fixed_lag_smoothing_is_smoothing_of_the_prefix() {
    each_trial::<4, 8>(&cases(&[1, 3, 4, 70]), |trial| {
        if trial.is_possible() {
            trial.fixed_lag::<1>();
            trial.fixed_lag::<3>();
            trial.fixed_lag::<20>();
        }
    });
}

#[test]
fn online_viterbi_is_batch_viterbi_until_it_is_forced() {
    let mut forced = 0;
    each_trial::<4, 8>(&cases(&[0, 1, 2, 5, 300]), |trial| {
        if trial.is_possible() {
            assert_eq!(trial.online_viterbi::<300>(), Some(0));
            for outcome in [trial.online_viterbi::<1>(), trial.online_viterbi::<4>()] {
                let has_zeros = parameters(trial.hmm).contains(&0.0);
                assert!(outcome.is_some() || has_zeros, "{:?}: a dead end", trial.contract.name);
                forced += outcome.unwrap_or(0);
            }
        }
    });
    assert!(forced > 1000);
}

#[test]
fn online_viterbi_emits_as_soon_as_the_paths_agree() {
    // Symbol 2 gives the state away, and symbol 1 says nothing.
    let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.5, 0.5, 0], [0, 0.5, 0.5]] };
    let (viterbi, mut decoder) = (Viterbi::new(&hmm), OnlineViterbi::<2, 3>::new());
    let emitted = [1, 1, 2, 0, 2].map(|symbol| {
        let mut states = Vec::new();
        decoder.push(&viterbi, symbol, |decision| states.push(decision.state)).unwrap();
        states
    });
    assert_eq!(emitted, [&[][..], &[], &[1, 1, 1], &[0], &[1]]);
}

#[test]
fn predictions_and_surprises_follow_from_the_belief() {
    each_trial::<4, 8>(&cases(&[0, 1, 40]), |trial| {
        if trial.truth.impossible_at().is_some() {
            return;
        }
        let (hmm, oracle, mut filter) = (trial.hmm, trial.truth.oracle, Filter::new());
        trial.readings.iter().for_each(|&reading| filter.update(hmm, reading).unwrap());
        let now = trial.truth.rows.last().map(|&[alpha, _]| alpha);
        for reading in (0..8).map(Some).chain([None]) {
            let expected =
                now.map_or(0.0, |alpha| ln_sum(&alpha)) - ln_sum(&oracle.step(now.as_ref(), reading));
            let found = filter.surprise(hmm, reading).unwrap();
            trial.contract.near(&("surprise", reading), found.into(), expected, 1e-4);
        }
        let mut ahead = now;
        for steps in 1..=20 {
            let symbols = std::array::from_fn::<_, 8, _>(|o| ln_sum(&oracle.step(ahead.as_ref(), o as u8)));
            let (states, contract) = (oracle.step(ahead.as_ref(), None), trial.contract);
            ahead = Some(states);
            contract.probabilities(
                &("state", steps),
                &filter.predict_state(hmm, steps).unwrap(),
                &normalised(&states),
            );
            contract.probabilities(
                &("symbol", steps),
                &filter.predict_symbol(hmm, steps).unwrap(),
                &normalised(&symbols),
            );
        }
        assert_eq!(filter.predict_state(hmm, 0), Ok(filter.belief()));
    });
}

#[test]
fn nothing_is_predicted_past_a_certain_end() {
    let hmm =
        hmm! { initial: [1, 0], transition: [[0, 1], [0, 0]], emission: [[1, 0, 0], [0, 0, 1]], end: [0, 1] };
    assert_eq!(Filter::new().predict_symbol(&hmm, 2), Ok([0.0, 0.0, 1.0]));
    assert_eq!(Filter::new().predict_symbol(&hmm, 3), Err(Error::Impossible { at: at(2) }));
}

#[test]
fn a_filter_follows_a_model_that_changes_with_every_reading() {
    let others: Vec<Hmm<4, 8>> = models(2).map(|(hmm, _)| hmm).collect();
    for (first, mut rng) in models::<4, 8>(2) {
        let (mut filter, mut alpha, contract) = (Filter::new(), None, Contract::new(&first, 4, 600));
        let symbols: Vec<_> = walk(&first, Choice::Rare, &mut rng).take(600).collect();
        for (t, (_, symbol)) in symbols.into_iter().enumerate() {
            let hmm = if t % 100 < 80 { &first } else { &others[t * 7 % others.len()] };
            let next = Oracle::new(hmm).step(alpha.as_ref(), symbol);
            assert_eq!(filter.update(hmm, symbol).is_ok(), ln_sum(&next).is_finite(), "at {t}");
            if ln_sum(&next).is_finite() {
                contract.probabilities(&("belief", t), &filter.belief(), &normalised(alpha.insert(next)));
                contract.likelihood(&("likelihood", t), filter.likelihood(), ln_sum(&next));
                let last = &others[t % others.len()];
                let ended = Oracle::new(last).ln_ended(&next);
                contract.likelihood(&("ended", t), filter.clone().finish(last).unwrap(), ended);
            }
        }
    }
}

#[test]
fn the_streaming_learners_fit_their_budgets() {
    assert!(size_of::<Accumulator<4, 8, 64>>() <= 5 * 1024);
    assert!(size_of::<Accumulator<8, 16, 64>>() <= 20 * 1024);
    assert!(size_of::<Adapter<4, 8, 64>>() <= 3 * 1024);
    assert!(size_of::<Adapter<8, 16, 64>>() <= 7 * 1024);
}

#[test]
fn a_filter_finishes_under_a_model_whose_ends_are_tiny() {
    let usual = Family::Dense.model::<4, 8>(false, &mut seeded(1));
    let ended = Hmm::with_end(usual.initial(), usual.transition(), usual.emission(), [1e-42; 4]).unwrap();
    let mut filter = Filter::new();
    for symbol in sampled(&usual, 100, seeded(2)) {
        filter.update(&usual, Some(symbol)).unwrap();
        let expected = filter.likelihood().ln_f64() + f64::from(1e-42f32).ln();
        Contract::new(&filter, 4, 1).likelihood(&"ended", filter.clone().finish(&ended).unwrap(), expected);
    }
}
