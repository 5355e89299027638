//! The quick ways for hosts and any other processor, as loops that the compiler can vectorise.

use core::f32::consts::LN_2;

use super::{Axis, DEPTH_PLACES, DROPPED_BITS, Moments, Peaks, WILD, fixed, moments::add_one};
use crate::{
    kernel::Log2,
    number::{FRACTION_BITS, power_of_two},
};

/// How many bits each state's density is under the top of the `peaks`.
#[inline(always)]
fn depths<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
) -> [f32; N] {
    let mut sums = peaks.depths;
    for (value, [means, factors]) in reading.iter().zip(axes) {
        for state in 0..N {
            let z = (value - means[state]) * factors[state];
            sums[state] += z * z;
        }
    }
    sums
}

/// The densities, if the reading has every axis and is not wild.
#[inline(always)]
pub fn quick_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [Log2; N],
) -> bool {
    let depths = depths(reading, axes, peaks);
    if !depths.iter().fold(true, |are_tame, &depth| are_tame & (depth < WILD)) {
        return false;
    }
    for state in 0..N {
        out[state].0 = (i64::from(peaks.top) << Log2::PLACES) - fixed(depths[state]);
    }
    true
}

/// Writes how far each density is under the top of the `peaks`, and returns that top. `None` if an axis is missing.
#[inline(always)]
pub fn quick_depths<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [u32; N],
) -> Option<i32> {
    let depths = depths(reading, axes, peaks);
    *out = depths.map(|depth| (depth * power_of_two(DEPTH_PLACES as i32)) as u32);
    (!depths[0].is_nan()).then_some(peaks.top)
}

/// The densities as plain numbers, none over one, if the reading has every axis and is not far from every state.
/// Returns their exponent, and whether any is zero for being [`DROPPED_BITS`] under it.
#[inline(always)]
pub fn quick_weights<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [f32; N],
) -> Option<(i32, bool)> {
    /// Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = (3 << (FRACTION_BITS - 1)) as f32;
    /// A polynomial that is within 3e-7 of 2⁻ˣ from -½ to ½, highest power first.
    const POWERS: [f32; 6] = [-0.001_326_472_7, 0.009_671_513, -0.055_507_336, 0.240_222_42, -LN_2, 1.0];
    let depths = depths(reading, axes, peaks);
    let least = depths.iter().fold(f32::INFINITY, |least, &depth| if depth < least { depth } else { least });
    let base = (least < 1024.0).then_some(least as i32)?;
    let mut has_dropped = false;
    for (out, depth) in out.iter_mut().zip(depths) {
        let below = depth - base as f32;
        let rounded = below + ROUNDER;
        let fraction = below - (rounded - ROUNDER);
        let power = POWERS[1..].iter().fold(POWERS[0], |sum, next| sum * fraction + next);
        let is_kept = below < DROPPED_BITS as f32;
        *out = f32::from_bits(if is_kept {
            power.to_bits().wrapping_sub(rounded.to_bits() << FRACTION_BITS)
        } else {
            0
        });
        has_dropped |= !is_kept;
    }
    Some((peaks.top - base, has_dropped))
}

/// Adds to the moments of one state, up to the first axis that is missing or beyond `limit`. Returns how many it added.
#[inline(always)]
pub fn add_tame<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    state: usize,
    weight: f32,
    limit: f32,
    moments: &mut [Moments; D],
) -> usize {
    for (axis, ((value, [means, factors]), moments)) in reading.iter().zip(axes).zip(moments).enumerate() {
        let z = (value - means[state % N]) * factors[state % N];
        if z.abs().to_bits() > limit.to_bits() {
            return axis;
        }
        add_one(z, weight, moments);
    }
    D
}
