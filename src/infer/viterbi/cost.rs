//! A *cost* is -log₂ of a probability, in fixed point.
//!
//! Tables and 32-bit scores hold *entries*: the cost is in the high bits, and a *tag* in the low five. The
//! tag of a move is the state that it leaves. So the least of several sums names its own predecessor, and
//! the lowest one if they tie.

use crate::{
    Probability,
    kernel::{Log2, TAG_BITS},
    number::{LOG_PLACES, log2_of_mantissa, split},
};

/// A cost has this many binary places, which keeps the rounding of two paths' steps under 7e-6 nats.
pub const PLACES: u32 = 18;
/// The entry for one bit of cost.
pub const BIT: u32 = 1 << (PLACES + TAG_BITS);
/// The entry for probability zero. The least f32 costs 149 bits.
pub const FORBIDDEN: u32 = 160 * BIT;
/// A 32-bit score takes no more than this from one weight, or from one move of a dense matrix.
pub const CAP: u32 = 64 * BIT;

/// The entry for a probability, without a tag. Read as an i32, it is negative for a likelihood over one.
#[inline(never)]
pub const fn entry(probability: f32) -> u32 {
    let (mantissa, exponent) = split(probability.abs());
    // Only zero is below 2⁻¹⁴⁹. A test of its bits compiles to a float comparison, which a processor
    // that flushes subnormals to zero would get wrong.
    if exponent < -149 {
        return FORBIDDEN;
    }
    let fraction = ((log2_of_mantissa(mantissa) >> (LOG_PLACES - PLACES - 1)) + 1) >> 1;
    ((-(exponent << PLACES) - fraction) << TAG_BITS) as u32
}

/// Writes the entry for each probability, and returns the largest.
pub const fn fill(mut entries: &mut [u32], mut probabilities: &[f32]) -> u32 {
    let mut largest = 0;
    while let ([out, later @ ..], [probability, rest @ ..]) = (entries, probabilities) {
        *out = entry(*probability);
        (largest, entries, probabilities) = (larger(largest, *out), later, rest);
    }
    largest
}

pub const fn larger(a: u32, b: u32) -> u32 {
    if a > b { a } else { b }
}

#[inline]
pub const fn is_forbidden(entry: u32) -> bool {
    entry as i32 >= FORBIDDEN as i32
}

/// The cost in an entry, unless it is forbidden.
#[inline]
pub fn cost_in(entry: u32) -> Option<i64> {
    (!is_forbidden(entry)).then_some(i64::from(entry as i32 >> TAG_BITS))
}

/// The probability that has this cost.
pub fn probability(cost: i64) -> Probability {
    let log = cost.wrapping_neg();
    Probability::new(Log2(log << (Log2::PLACES - PLACES)).mantissa(), log >> PLACES)
}
