//! The most likely path, on integer logarithms, so that every chip finds the same one.

mod batch;
mod broad;
mod costs;
mod narrow;
mod online;
mod routes;
mod scores;

pub use costs::Viterbi;
pub use online::{Decision, OnlineViterbi};
