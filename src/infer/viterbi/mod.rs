//! The Viterbi algorithm: the most likely path, on integer logarithms, so that every chip finds the same one.
//!
//! `decode` is the algorithm, and `online` its form for streams. The rest is the arithmetic.

mod cost;
mod decode;
mod decoder;
mod emission_costs;
mod online;
mod routes;
mod scores32;
mod scores64;
mod transition_costs;

pub use decoder::Decoder;
pub use emission_costs::{ComputedCosts, SymbolCosts};
pub use online::{Decision, OnlineViterbi};
