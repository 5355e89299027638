//! What the tests share: an oracle, seeded models and data, and the accuracy contract.
//!
//! All but this file, the grid and the manual is `no_std` and allocates nothing, so that the same checks run on chips.

// Each test binary uses only a part.
#![allow(dead_code)]

pub mod comebacks;
pub mod contract;
pub mod data;
pub mod families;
pub mod gaussian;
pub mod grid;
pub mod manual;
pub mod oracle;
pub mod sources;
pub mod trial;

use microhmm::{Hmm, chains};
use rand_core::Rng;

/// `length` symbols from `hmm`, which goes on past its ends.
pub fn sampled<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    hmm: &chains::Hmm<N, M, WIDTH, K>,
    length: usize,
    rng: impl Rng,
) -> Vec<u8> {
    data::walk(hmm, data::Choice::Likely, rng).take(length).map(|(_, symbol)| symbol).collect()
}

/// The file `name` in the folder that `MICROHMM_DATA` names.
pub fn data_file(name: &str) -> std::path::PathBuf {
    let folder = std::env::var_os("MICROHMM_DATA").expect("MICROHMM_DATA must name the data folder");
    std::path::Path::new(&folder).join(name)
}

/// Every parameter of a model: initial, transition, emission, and the ends if it has them.
pub fn parameters<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    hmm: &chains::Hmm<N, M, WIDTH, K>,
) -> Vec<f32> {
    let end = hmm.end().map_or(Vec::new(), Vec::from);
    [&hmm.initial(), hmm.transition().as_flattened(), hmm.emission().as_flattened(), &end].concat()
}

#[track_caller]
pub fn assert_near(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    let is_near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() <= tolerance);
    assert!(is_near, "{found:?} is not within {tolerance} of {expected:?}");
}

/// Asserts that every row of `hmm` sums to one closely enough to keep its bits in a new model.
#[track_caller]
pub fn assert_valid<const N: usize, const M: usize>(hmm: &Hmm<N, M>) {
    let rebuilt = families::build(hmm.initial(), hmm.transition(), hmm.emission(), hmm.end());
    assert_eq!(&rebuilt, hmm);
}

/// Asserts that `learnt` is valid, and has zeros exactly where `start` has.
#[track_caller]
pub fn assert_same_zeros<const N: usize, const M: usize>(learnt: &Hmm<N, M>, start: &Hmm<N, M>) {
    assert_valid(learnt);
    let zeros = |hmm| parameters(hmm).iter().map(|&entry| entry == 0.0).collect::<Vec<_>>();
    assert!(zeros(learnt) == zeros(start), "{learnt:?} has other zeros than {start:?}");
}
