//! Pooling, weighing, merging and forgetting counts.

use microhmm::{Counts, Error, Trainer};

use crate::{
    grid::{Room, expected_counts, problems, with_trial},
    published::HEALTH,
    support::{assert_near, assert_same_zeros, contract::Contract, oracle::Expected, parameters},
};

const LENGTHS: [usize; 6] = [40, 1, 0, 300, 2, 700];

#[test]
fn sequences_are_pooled_by_their_weights() {
    for (hmm, sequences) in problems::<4, 8>(&LENGTHS) {
        let (mut counts, mut expected) = (Counts::new(), Expected::ZERO);
        for (readings, weight) in sequences.iter().zip([0.25, 1000.0, 1.0, 3.0, 0.0, 1e-3]) {
            let likelihood = counts.add_weighted(&hmm, readings, weight, &mut Room::new()).unwrap();
            with_trial(&hmm, &hmm, readings, |trial| {
                trial.truth.count(weight.into(), &mut expected);
                trial.contract.likelihood(&"the likelihood", likelihood, trial.truth.ln_likelihood);
                trial.contract.counts(&counts, &expected);
            });
        }
    }
}

#[test]
fn a_weight_of_any_size_gives_the_same_model() {
    for (hmm, sequences) in problems::<4, 8>(&[200]) {
        let learnt = |weight: f32| {
            let (mut counts, mut learnt) = (Counts::new(), hmm.clone());
            counts.add_weighted(&hmm, &sequences[0], weight, &mut Room::new()).unwrap();
            Trainer::new().pseudo_count(weight * 1e-3).unwrap().reestimate(&mut learnt, &counts);
            assert_same_zeros(&learnt, &hmm);
            parameters(&learnt)
        };
        assert_near(&learnt(1e-24), &learnt(1.0), 1e-5);
        assert_near(&learnt(4e27), &learnt(1.0), 1e-5);
    }
}

#[test]
fn merging_pools_and_decay_scales() {
    for (hmm, sequences) in problems::<4, 8>(&LENGTHS) {
        let (mut merged, mut part, mut kept) = (Counts::new(), Counts::new(), Expected::ZERO);
        for readings in &sequences {
            part.clear();
            assert_eq!(part, Counts::new());
            part.add(&hmm, readings, &mut Room::new()).unwrap();
            merged.merge(&part).unwrap();
            with_trial(&hmm, &hmm, readings, |trial| trial.truth.count(0.25, &mut kept));
        }
        let contract = Contract::new(&hmm, 4, 0);
        contract.counts(&merged, &expected_counts(&hmm, &sequences));
        merged.decay(0.25).unwrap();
        contract.counts(&merged, &kept);
        merged.decay(0.0).unwrap();
        contract.counts(&merged, &Expected::ZERO);
    }
}

#[test]
fn small_counts_still_add_up_beside_large_ones() {
    // Past 2²⁴, a plain f32 sum of these would not move at all.
    let (symbols, workspace) = ([0u8, 2], &mut Room::new());
    let (mut added, mut one, mut expected) = (Counts::new(), Counts::new(), Expected::ZERO);
    added.add_weighted(&HEALTH, &symbols, 1e8, workspace).unwrap();
    one.add(&HEALTH, &symbols, workspace).unwrap();
    let mut merged = added.clone();
    for _ in 0..100_000 {
        added.add(&HEALTH, &symbols, workspace).unwrap();
        merged.merge(&one).unwrap();
    }
    with_trial(&(), &HEALTH, &symbols, |trial| {
        trial.truth.count(1e8 + 1e5, &mut expected);
        trial.contract.counts(&added, &expected);
        trial.contract.counts(&merged, &expected);
    });
}

#[test]
fn a_row_may_not_pass_1e30() {
    let (symbols, workspace, mut counts) = ([0u8, 0], &mut Room::new(), Counts::new());
    counts.add_weighted(&HEALTH, &symbols, 4e29, workspace).unwrap();
    let before = counts.clone();
    for weight in [4e29, 1e30, f32::MAX] {
        assert_eq!(counts.add_weighted(&HEALTH, &symbols, weight, workspace), Err(Error::CountsOverflow));
    }
    assert_eq!(counts.merge(&before), Err(Error::CountsOverflow));
    assert_eq!(counts, before);
}

#[test]
fn any_counts_give_a_valid_model() {
    let problems: Vec<_> = problems::<4, 8>(&[50]).collect();
    // The counts come from other models, with other zeros and ends.
    for (source, sequences) in &problems {
        for weight in [1e-45, 1e-38, 1e-31, 1e-29, 1.0, 1e28] {
            let mut counts = Counts::new();
            counts.add_weighted(source, &sequences[0], weight, &mut Room::new()).unwrap();
            for (start, _) in &problems {
                let mut hmm = start.clone();
                Trainer::new().reestimate(&mut hmm, &counts);
                assert_same_zeros(&hmm, start);
                assert!(weight > 1e-32 || hmm == *start, "a row of under 1e-30 counts was learnt from");
            }
        }
    }
}
