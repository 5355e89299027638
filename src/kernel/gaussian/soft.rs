//! Densities on a chip without an FPU: z is worked out in fixed point, from the bits.

use core::{array::from_fn, mem::MaybeUninit};

use super::{Axis, DEPTH_PLACES, Moments};
use crate::{
    kernel::{IS_THUMB_1, Log2, Powers, rarely},
    number::FRACTION_BITS,
};

/// The binary places of z. One that does not fit a word with these is left to general floating point.
const PLACES: i32 = 22;
/// The bits of a [`Value`] below those of an f32. A sum of two still fits a word.
const GUARD_BITS: u32 = 6;
const BIAS: i32 = 127;
/// The binary places that a [`Log2`] has beyond those of a depth.
const EXTRA_PLACES: u32 = Log2::PLACES - DEPTH_PLACES;

/// log₂ of each state's density at its mean.
#[derive(Clone, Copy, PartialEq)]
pub struct Peaks<const N: usize>([Log2; N]);

impl<const N: usize> Peaks<N> {
    pub const fn new(peaks: &[Log2; N]) -> Self {
        Self(*peaks)
    }

    #[inline(always)]
    pub fn get(&self, state: usize) -> Log2 {
        self.0[state % N]
    }
}

/// A finite number, taken apart.
#[derive(Clone, Copy)]
pub struct Value {
    bits: u32,
    significand: u32,
    exponent: i32,
}

impl Value {
    #[inline(always)]
    pub fn of(number: f32) -> Self {
        let (bits, exponent) = (number.to_bits(), biased_exponent(number));
        let mut significand = (bits << 8 | 1 << 31) >> (8 - GUARD_BITS);
        if exponent == 0 {
            rarely();
            significand = bits << 9 >> (8 - GUARD_BITS);
        }
        Self { bits, significand, exponent }
    }

    /// z² in the units of a [`Log2`], or `None` for some z of 512 or more.
    #[inline(always)]
    pub fn square(self, mean: f32, factor: f32) -> Option<i64> {
        let z = self.z(mean, factor)?;
        // Where a depth can hold the square, it is that one, so that both Viterbis agree to the bit.
        Some(short_square(z).map_or_else(|| long_square(z), |short| i64::from(short) << EXTRA_PLACES))
    }

    /// |z| with [`PLACES`] binary places, or `None` likewise.
    #[inline(always)]
    fn z(self, mean: f32, factor: f32) -> Option<u32> {
        let mean = Self::of(mean);
        let lowered = |significand: u32, by: i32| significand.checked_shr(by as u32).unwrap_or(0);
        let (own, other, exponent) = if self.exponent >= mean.exponent {
            (self.significand, lowered(mean.significand, self.exponent - mean.exponent), self.exponent)
        } else {
            (lowered(self.significand, mean.exponent - self.exponent), mean.significand, mean.exponent)
        };
        let distance = if ((self.bits ^ mean.bits) as i32) < 0 { own + other } else { own.abs_diff(other) };
        // The factor's exponent is applied by this shift, and its significand by the product, which halves.
        let left =
            exponent + biased_exponent(factor) - 2 * BIAS + PLACES + 1 - (FRACTION_BITS + GUARD_BITS) as i32;
        let scaled = if left <= 0 {
            lowered(distance, -left)
        } else {
            distance.checked_shl(left as u32).filter(|scaled| scaled >> left == distance)?
        };
        Some(high_product(scaled, factor.to_bits() << 8 | 1 << 31))
    }
}

#[inline(always)]
fn biased_exponent(number: f32) -> i32 {
    (number.to_bits() << 1 >> (FRACTION_BITS + 1)) as i32
}

/// a b / 2³², rounded down, or by up to 2 less.
#[inline(always)]
fn high_product(a: u32, b: u32) -> u32 {
    if IS_THUMB_1 {
        // It keeps only the low word of a product, so the factors are multiplied in halves.
        let [(a_high, a_low), (b_high, b_low)] = [(a >> 16, a & 0xffff), (b >> 16, b & 0xffff)];
        a_high * b_high + ((a_high * b_low) >> 16) + ((a_low * b_high) >> 16)
    } else {
        ((u64::from(a) * u64::from(b)) >> 32) as u32
    }
}

#[inline(always)]
fn long_square(z: u32) -> i64 {
    const DROPPED: u32 = 2 * PLACES as u32 - Log2::PLACES;
    if IS_THUMB_1 {
        let (high, low) = (z >> 16, z & 0xffff);
        // The middle term and the low one, halved so that they fit a word.
        let rest = high * low + ((low * low) >> 17);
        (i64::from(high * high) << (32 - DROPPED)) + (i64::from(rest) << (17 - DROPPED))
    } else {
        ((u64::from(z) * u64::from(z)) >> DROPPED) as i64
    }
}

/// The general way is the quick one here.
#[inline(always)]
pub fn quick_densities<const N: usize, const D: usize>(
    _: &[f32; D],
    _: &[Axis<N>; D],
    _: &Peaks<N>,
    _: &mut [Log2; N],
) -> bool {
    false
}

/// The same holds for powers.
#[inline(always)]
pub fn quick_powers<'a, const N: usize, const D: usize>(
    _: &[f32; D],
    _: &[Axis<N>; D],
    _: &Peaks<N>,
    _: &'a mut MaybeUninit<Powers<N>>,
) -> Option<&'a Powers<N>> {
    None
}

/// And for moments.
#[inline(always)]
pub fn add_tame<const N: usize, const D: usize>(
    _: &[f32; D],
    _: &[Axis<N>; D],
    _: usize,
    _: f32,
    _: f32,
    _: &mut [Moments; D],
) -> usize {
    0
}

/// How many bits each density is under a power of two, and that power. A depth that does not fit is `u32::MAX`.
/// `None` unless every axis is finite.
#[inline(never)]
pub fn quick_depths<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    Peaks(peaks): &Peaks<N>,
    out: &'a mut MaybeUninit<[u32; N]>,
) -> Option<(&'a [u32; N], i32)> {
    let top = peaks.iter().fold(i32::MIN, |top, peak| top.max(peak.whole())) + 2;
    let depth_of = |peak: Log2| (i64::from(top) << DEPTH_PLACES) - (peak.0 >> EXTRA_PLACES);
    let depths = out.write(from_fn(|state| u32::try_from(depth_of(peaks[state % N])).unwrap_or(u32::MAX)));
    for (&value, [means, factors]) in reading.iter().zip(axes) {
        let value = Some(Value::of(value)).filter(|value| value.exponent <= 2 * BIAS)?;
        for (state, depth) in depths.iter_mut().enumerate() {
            let square = value.z(means[state % N], factors[state % N]).and_then(short_square);
            *depth = square.map_or(u32::MAX, |square| depth.saturating_add(square));
        }
    }
    Some((depths, top))
}

/// z² with [`DEPTH_PLACES`], if that fits a word.
#[inline(always)]
fn short_square(z: u32) -> Option<u32> {
    /// The square of the high part has one place less than a depth. That of the low part is under the last place.
    const LOW_BITS: u32 = PLACES as u32 - (DEPTH_PLACES - 1) / 2;
    let (high, low) = (z >> LOW_BITS, z % (1 << LOW_BITS));
    (high < const { (1u32 << 31).isqrt() }).then(|| 2 * high * high + ((high * low) >> (LOW_BITS - 2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn squares_are_right_in_any_unit_and_at_any_offset() {
        for unit in [1e-37f32, 1e-6, 1.0, 3e9, 1e30] {
            for offset in [0.0, -0.3, 2.0, 33_775.0, -1e6] {
                for steps in (-4000..4000).map(|step| step as f32 * 0.173) {
                    let (value, mean, factor) = ((offset + steps) * unit, offset * unit, -0.85 / unit);
                    let z = ((f64::from(value) - f64::from(mean)) * f64::from(factor)).abs();
                    let Some(square) = Value::of(value).square(mean, factor) else {
                        assert!(z >= 512.0, "{value} {mean} {factor}");
                        continue;
                    };
                    let error = square as f64 / 4_294_967_296.0 - z * z;
                    assert!(
                        error.abs() < 3.0 / f64::from(1 << DEPTH_PLACES) + 1.5e-6 * z + 1e-8 * z * z,
                        "{value} {mean} {factor}: {error}"
                    );
                }
            }
        }
    }
}
