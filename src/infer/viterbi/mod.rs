//! The most likely path, on integer logarithms, so that every chip finds the same one.

mod batch;
mod costs;
mod online;
mod scores;

pub use costs::Viterbi;
pub use online::{Decision, OnlineViterbi};
