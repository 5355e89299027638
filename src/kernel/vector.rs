//! Operations that are the same on every chip.

use super::{add, lanes, scale, weigh};
use crate::number::Sum;

/// a(i) b(i)
#[inline(always)]
pub fn times<const N: usize>(a: &[f32; N], b: &[f32; N]) -> [f32; N] {
    let mut out = *a;
    weigh(&mut out, b);
    out
}

/// a(i) × factor
#[inline(always)]
pub fn scaled<const N: usize>(a: &[f32; N], factor: f32) -> [f32; N] {
    let mut out = *a;
    scale(&mut out, factor);
    out
}

/// sums(i) += terms(i)
#[inline(always)]
pub fn accumulate<const N: usize>(sums: &mut [f32; N], terms: &[f32; N]) {
    lanes!(i in N => sums[i] = add(sums[i], terms[i]));
}

/// Σ a(i)
#[inline(always)]
pub fn sum<const N: usize>(a: &[f32; N]) -> f32 {
    let mut total = 0.0;
    lanes!(i in N => total = if i == 0 { a[i] } else { add(total, a[i]) });
    total
}

/// The sum of any number of terms, to within 5e-7 of itself.
#[inline(always)]
pub fn long_sum(terms: impl Iterator<Item = f32>) -> f32 {
    const PLAIN_TERMS: u32 = 8;
    let (mut total, mut partial, mut room) = (Sum::ZERO, 0.0, PLAIN_TERMS);
    for term in terms {
        if room == 0 {
            total.add(partial);
            (partial, room) = (0.0, PLAIN_TERMS);
        }
        (partial, room) = (add(partial, term), room - 1);
    }
    if total.high.to_bits() == 0 { partial } else { total.high + (total.low + partial) }
}

/// a(i) / Σ a, or zeros.
#[inline]
pub fn normalised<const N: usize>(a: &[f32; N]) -> [f32; N] {
    let total = sum(a);
    if total.to_bits() == 0 { *a } else { capped(scaled(a, 1.0 / total)) }
}

/// Takes probabilities that rounding has put over one back to it.
#[inline(always)]
pub fn capped<const N: usize>(mut a: [f32; N]) -> [f32; N] {
    for value in &mut a {
        *value = f32::from_bits(value.to_bits().min(1f32.to_bits()));
    }
    a
}

/// Whether two numbers are within 128 units in the last place, which is under 2e-5 of either.
#[inline(always)]
pub fn are_close(a: f32, b: f32) -> bool {
    a.to_bits().abs_diff(b.to_bits()) <= 128
}
