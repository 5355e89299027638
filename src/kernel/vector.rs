//! Operations that are the same on every chip.

use core::mem::MaybeUninit;

use super::{Matrix, add, forward_step, lanes, scale, weigh};
use crate::number::Sum;

/// An assignment may become a call to `memmove`, which is slow on a chip and takes 1.5 KB. It also
/// makes the compiler hold floats in integer registers.
#[inline(always)]
pub fn copy<V: Copy, const N: usize>(to: &mut [V; N], from: &[V; N]) {
    lanes!(i in N => to[i] = from[i]);
}

#[inline(always)]
pub fn copied<const N: usize>(from: &[f32; N]) -> [f32; N] {
    let mut out = [0.0; N];
    copy(&mut out, from);
    out
}

/// [`forward_step`] for a caller that takes one at a time. It also returns the vector as it was, in `old`.
#[inline(always)]
pub fn lone_step<'a, const N: usize>(
    vector: &mut [f32; N],
    old: &'a mut MaybeUninit<[f32; N]>,
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) -> (f32, &'a [f32; N]) {
    let old = old.write(copied(vector));
    (forward_step(vector, matrix, weights), old)
}

/// a(i) b(i)
#[inline(always)]
pub fn times<const N: usize>(a: &[f32; N], b: &[f32; N]) -> [f32; N] {
    let mut out = copied(a);
    weigh(&mut out, b);
    out
}

/// Σ a(i)
#[inline(always)]
pub fn sum<const N: usize>(a: &[f32; N]) -> f32 {
    let mut total = 0.0;
    lanes!(i in N => total = if i == 0 { a[i] } else { add(total, a[i]) });
    total
}

/// The largest entry. Numbers that are not negative are ordered as their bits are.
#[inline(always)]
pub fn largest<const N: usize>(a: &[f32; N]) -> f32 {
    f32::from_bits(a.iter().fold(0, |largest, value| value.to_bits().max(largest)))
}

/// The least entry and the largest.
#[inline(always)]
pub fn extremes<const N: usize>(a: &[f32; N]) -> (f32, f32) {
    let (mut least, mut largest) = (a[0].to_bits(), a[0].to_bits());
    for bits in a.iter().skip(1).map(|value| value.to_bits()) {
        (least, largest) = (least.min(bits), largest.max(bits));
    }
    (f32::from_bits(least), f32::from_bits(largest))
}

/// The sum of any number of terms, to within 5e-7 of itself. Only one addition in eight is compensated.
#[inline(always)]
pub fn long_sum(terms: impl Iterator<Item = f32>) -> f32 {
    sum_of_at_most(usize::MAX, terms)
}

/// The same, for a caller that knows the `most` terms that there can be.
#[inline(always)]
pub fn sum_of_at_most(most: usize, terms: impl Iterator<Item = f32>) -> f32 {
    if most <= 16 {
        // Two sums of eight need no compensation, and neither waits for the other.
        let (first, second) = terms.fold((0.0, 0.0), |(first, second), term| (second, add(first, term)));
        return add(first, second);
    }
    let (mut total, mut partial) = (Sum::ZERO, 0.0);
    for (count, term) in terms.enumerate() {
        partial = add(partial, term);
        if count % 8 == 7 {
            total.add(core::mem::take(&mut partial));
        }
    }
    if total.high.to_bits() == 0 { partial } else { total.high + (total.low + partial) }
}

/// a(i) / Σ a, or zeros. None is over one, since x times its rounded reciprocal never is.
#[inline(always)]
pub fn normalised<const N: usize>(a: &[f32; N]) -> [f32; N] {
    let factor = 1.0 / f32::from_bits(sum(a).to_bits().max(f32::MIN_POSITIVE.to_bits()));
    let mut out = copied(a);
    scale(&mut out, factor);
    out
}

/// Takes probabilities that rounding has put over one back to it.
#[inline(always)]
pub fn capped<const N: usize>(mut a: [f32; N]) -> [f32; N] {
    lanes!(i in N => a[i] = f32::from_bits(a[i].to_bits().min(1f32.to_bits())));
    a
}

/// Whether two numbers are within 128 units in the last place, which is under 2e-5 of either.
#[inline(always)]
pub fn are_close(a: f32, b: f32) -> bool {
    a.to_bits().abs_diff(b.to_bits()) <= 128
}
