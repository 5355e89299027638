//! Numbers that reach further than one f32: probabilities of any size, and sums of any length.

mod binary;
mod fixed_log;
mod order;
mod probability;
mod quick_log;
mod sum;
mod summary;
mod unnormalised;

pub(crate) use binary::{FRACTION_BITS, exponent_of, power_of_two, shifted, split, to_f32};
pub(crate) use fixed_log::{LOG_PLACES, log2_of_mantissa};
pub(crate) use order::{greater, lesser};
pub use probability::Probability;
pub(crate) use quick_log::quick_minus_log2;
pub(crate) use sum::Sum;
pub(crate) use summary::{LeastNonZero, hashed};
pub(crate) use unnormalised::Unnormalised;
