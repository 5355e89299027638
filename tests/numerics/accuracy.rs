//! Inference and counts meet the contract for every kind of model and data.

use microhmm::Accumulator;

use crate::grid::{Case, cases, check_inference, each_trial};

fn meets_the_contract<const N: usize, const M: usize>(cases: &[Case]) {
    let mut accumulator = Accumulator::<N, M, 64>::new();
    each_trial::<N, M>(cases, |trial| {
        check_inference(trial);
        trial.accumulate(&mut accumulator);
    });
}

#[test]
fn one_state() {
    meets_the_contract::<1, 2>(&cases(&[1, 2, 70, 600]));
}

#[test]
fn one_symbol() {
    meets_the_contract::<3, 1>(&cases(&[1, 2, 70, 300]));
}

#[test]
fn two_states() {
    meets_the_contract::<2, 3>(&cases(&[0, 1, 2, 3, 9, 64, 65, 257, 1100]));
}

#[test]
fn four_states() {
    meets_the_contract::<4, 8>(&cases(&[1, 2, 8, 17, 129, 600]));
}

#[test]
fn an_odd_number_of_states() {
    meets_the_contract::<7, 5>(&cases(&[1, 5, 140]));
}

#[test]
fn eight_states() {
    meets_the_contract::<8, 16>(&cases(&[2, 130]));
}

#[test]
fn more_than_32_states() {
    // Every third case still has each family and each kind of data.
    let cases: Vec<_> = cases(&[2, 70]).into_iter().step_by(3).collect();
    meets_the_contract::<35, 4>(&cases);
}
