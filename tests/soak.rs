//! Streams of 1e8 symbols. They are apart from the other tests, so that a release build is quick.

mod support;

use microhmm::{Accumulator, Adaptation, Adapter, Counts, Hmm, Trainer};
use support::{
    assert_same_zeros,
    contract::Contract,
    families::{Family, seeded},
    oracle::Oracle,
    sampled,
};

const SOAK: u64 = 100_000_000;

#[track_caller]
fn assert_sums_to(counts: &Counts<4, 8>, length: u64) {
    for cells in [counts.transition().as_flattened(), counts.emission().as_flattened()] {
        let total: f64 = cells.iter().copied().map(f64::from).sum();
        assert!((total / length as f64 - 1.0).abs() <= 1e-4, "{total} counts for {length} symbols");
    }
}

/// Streams 1e8 symbols, in which `period` repeats, through both streaming learners.
fn soak(hmm: &Hmm<4, 8>, period: &[u8]) {
    let repeats = SOAK / period.len() as u64;
    let (mut accumulator, mut counts) = (Accumulator::<4, 8, 64>::new(), Counts::new());
    let (mut adapter, mut adapted) = (Adapter::<4, 8, 64>::new(), hmm.clone());
    let settings = Adaptation::new().no_forgetting();
    for symbol in period.iter().cycle().take(SOAK as usize).copied().map(Some) {
        accumulator.push(hmm, symbol).unwrap();
        adapter.push(&mut adapted, &settings, symbol).unwrap();
    }
    assert_eq!(adapter.filter().position(), repeats * period.len() as u64);
    let (contract, expected) =
        (Contract::new(hmm, 4, SOAK), Oracle::new(hmm).ln_likelihood_of_repeats(period, repeats));
    contract.likelihood(&"the likelihood", accumulator.finish(hmm, &mut counts).unwrap(), expected);
    assert_sums_to(&counts, SOAK);
    assert_sums_to(adapter.counts(), SOAK);

    let mut learnt = hmm.clone();
    Trainer::new().reestimate(&mut learnt, &counts);
    for model in [learnt, adapted] {
        assert_same_zeros(&model, hmm);
        assert!(Oracle::new(&model).ln_likelihood_of_repeats(period, repeats) > expected);
    }
}

#[test]
#[ignore = "streams 1e8 symbols; run it with --release"]
fn soak_a_sticky_model_on_sampled_data() {
    let [hmm, source] = [1, 2].map(|seed| Family::Sticky.model(false, &mut seeded(seed)));
    soak(&hmm, &sampled(&source, 100_000, seeded(3)));
}

#[test]
#[ignore = "streams 1e8 symbols; run it with --release"]
fn soak_a_block_diagonal_model_on_a_periodic_stream() {
    soak(&Family::BlockDiagonal.model(false, &mut seeded(4)), &[0, 3, 3, 7, 1]);
}

#[test]
#[ignore = "streams 1e8 symbols; run it with --release"]
fn soak_a_left_right_model_on_a_periodic_stream() {
    soak(&Family::LeftRight.model(false, &mut seeded(5)), &[0, 3, 3, 7, 1]);
}
