//! What a fixed model says about observations.

mod bank;
mod filter;
mod fixed_lag;
mod likelihood;
mod smooth;
mod viterbi;

pub use bank::{Bank, Classifier, Verdict};
pub use filter::Filter;
pub use fixed_lag::FixedLag;
pub use viterbi::{Decision, OnlineViterbi, Viterbi};
