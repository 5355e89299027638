//! Streams long enough for rounding to add up.

use std::iter::repeat_n;

use microhmm::{Accumulator, hmm};

use crate::{
    grid::{Room, models, with_trial},
    support::sampled,
};

/// Rounding errors cancel on random data, and pile up where every step is the same.
#[test]
fn long_monotonous_stretches_drift_no_more_than_the_contract_allows() {
    const LENGTH: usize = 20_000;
    let (workspace, mut accumulator) = (&mut Room::new(), Accumulator::<4, 8, 64>::new());
    for (hmm, rng) in models::<4, 8>(1) {
        let symbols = sampled(&hmm, 3, rng).into_iter().map(Some);
        let gap: Vec<_> = symbols.clone().chain(repeat_n(None, LENGTH)).chain(symbols.clone()).collect();
        for readings in [gap, symbols.cycle().take(LENGTH).collect()] {
            with_trial(&hmm, &hmm, &readings, |trial| {
                trial.contract = trial.contract.with_drift(&hmm);
                trial.filter();
                trial.posteriors(&mut vec![[0.0; 4]; readings.len()], workspace);
                trial.viterbi(&mut vec![0; readings.len()], workspace);
                trial.counts(workspace);
                trial.accumulate(&mut accumulator);
            });
        }
    }
}

/// For a long time the second state has nearly all the counts. In the last full block, it turns out to have just begun.
#[test]
fn a_long_stay_that_is_overturned_leaves_no_counts_behind() {
    let hmm = hmm! {
        initial: [0.5, 0.5],
        transition: [[0.999, 0.001], [0, 1]],
        emission: [[0.4, 0.5999, 0.0001], [0.4, 0.0001, 0.5999]],
    };
    let readings: Vec<_> = [(0, 50_000), (1, 46), (2, 4)]
        .into_iter()
        .flat_map(|(symbol, times)| repeat_n(Some(symbol), times))
        .collect();
    with_trial(&hmm, &hmm, &readings, |trial| trial.accumulate(&mut Accumulator::<2, 3, 64>::new()));
}
