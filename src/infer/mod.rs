//! What a fixed model says about observations.

mod filter;
mod fixed_lag;
mod likelihood;
mod smooth;
mod viterbi;

pub use filter::Filter;
pub use fixed_lag::FixedLag;
pub use viterbi::{ComputedCosts, Decision, Decoder, OnlineViterbi, SymbolCosts};
