//! The arithmetic that the time goes into, and the only layer that knows the chip.
//!
//! Every f32 here is finite and not negative. A subnormal one may be read or written as zero.

mod costs;
mod float;
mod lanes;
mod wide;

pub(crate) use costs::{CostMatrix, min_plus};
pub(crate) use float::{add, add_outer, magnitude, mul, product};
pub(crate) use lanes::{each_lane, lanes};
pub(crate) use wide::Wide;

use crate::number::Sum;

/// A square matrix, laid out both ways: each chip has its own faster way through it.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, const N: usize> {
    pub rows: &'a [[f32; N]; N],
    pub columns: &'a [[f32; N]; N],
}

/// a(i) b(i)
#[inline(always)]
pub(crate) fn times<const N: usize>(a: &[f32; N], b: &[f32; N]) -> [f32; N] {
    let mut out = [0.0; N];
    lanes!(i in N => out[i] = mul(a[i], b[i]));
    out
}

/// a(i) × factor
#[inline(always)]
pub(crate) fn scaled<const N: usize>(a: &[f32; N], factor: f32) -> [f32; N] {
    let mut out = [0.0; N];
    lanes!(i in N => out[i] = mul(a[i], factor));
    out
}

/// sums(i) += terms(i)
#[inline(always)]
pub(crate) fn accumulate<const N: usize>(sums: &mut [f32; N], terms: &[f32; N]) {
    lanes!(i in N => sums[i] = add(sums[i], terms[i]));
}

/// Σ a(i)
#[inline(always)]
pub(crate) fn sum<const N: usize>(a: &[f32; N]) -> f32 {
    let mut total = 0.0;
    lanes!(i in N => total = if i == 0 { a[i] } else { add(total, a[i]) });
    total
}

/// a(i) / Σ a, or zeros.
#[inline]
pub(crate) fn normalised<const N: usize>(a: &[f32; N]) -> [f32; N] {
    let total = sum(a);
    if total.to_bits() == 0 { *a } else { capped(scaled(a, 1.0 / total)) }
}

/// Takes probabilities that rounding has put over one back to it.
#[inline(always)]
pub(crate) fn capped<const N: usize>(mut a: [f32; N]) -> [f32; N] {
    lanes!(i in N => a[i] = f32::from_bits(a[i].to_bits().min(1f32.to_bits())));
    a
}

/// Whether two numbers are within 128 units in the last place, which is under 2e-5 of either.
#[inline(always)]
pub(crate) fn are_close(a: f32, b: f32) -> bool {
    a.to_bits().abs_diff(b.to_bits()) <= 128
}

/// The sum of any number of terms, to within 5e-7 of itself.
pub(crate) fn long_sum(terms: impl Iterator<Item = f32>) -> f32 {
    const PLAIN_TERMS: usize = 8;
    let (mut total, mut partial) = (Sum::ZERO, 0.0);
    for (index, term) in terms.enumerate() {
        if index % PLAIN_TERMS == 0 && index > 0 {
            total.add(core::mem::take(&mut partial));
        }
        partial = add(partial, term);
    }
    total.high + (total.low + partial)
}

/// Marks the branch that calls it as the unlikely one.
#[cold]
#[inline(always)]
pub(crate) const fn rarely() {}
