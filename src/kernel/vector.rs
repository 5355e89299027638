//! Operations that are the same on every chip.

use super::{add, lanes, mul, weigh};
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

/// a(i) b(i)
#[inline(always)]
pub fn times<const N: usize>(a: &[f32; N], b: &[f32; N]) -> [f32; N] {
    let mut out = *a;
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

/// A sum of any number of terms, to within 5e-7 of itself. Only one addition in eight is compensated.
pub struct LongSum {
    total: Sum,
    partial: f32,
    terms: usize,
}

impl LongSum {
    pub const ZERO: Self = Self { total: Sum::ZERO, partial: 0.0, terms: 0 };

    #[inline(always)]
    pub fn add(&mut self, term: f32) {
        if self.terms == 8 {
            self.total.add(core::mem::take(&mut self.partial));
            self.terms = 0;
        }
        (self.partial, self.terms) = (add(self.partial, term), self.terms + 1);
    }

    #[inline(always)]
    pub fn value(&self) -> f32 {
        if self.total.high.to_bits() == 0 {
            self.partial
        } else {
            self.total.high + (self.total.low + self.partial)
        }
    }
}

#[inline(always)]
pub fn long_sum(terms: impl Iterator<Item = f32>) -> f32 {
    let mut sum = LongSum::ZERO;
    terms.for_each(|term| sum.add(term));
    sum.value()
}

/// a(i) / Σ a, or zeros. None is over one, since x times its rounded reciprocal never is.
#[inline]
pub fn normalised<const N: usize>(a: &[f32; N]) -> [f32; N] {
    let factor = 1.0 / f32::from_bits(sum(a).to_bits().max(f32::MIN_POSITIVE.to_bits()));
    let mut out = *a;
    out.iter_mut().for_each(|value| *value = mul(*value, factor));
    out
}

/// Takes probabilities that rounding has put over one back to it.
#[inline(always)]
pub fn capped<const N: usize>(mut a: [f32; N]) -> [f32; N] {
    a.iter_mut().for_each(|value| *value = f32::from_bits(value.to_bits().min(1f32.to_bits())));
    a
}

/// Whether two numbers are within 128 units in the last place, which is under 2e-5 of either.
#[inline(always)]
pub fn are_close(a: f32, b: f32) -> bool {
    a.to_bits().abs_diff(b.to_bits()) <= 128
}
