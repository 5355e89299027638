//! The quick ways for hosts and any other processor, as loops that the compiler can vectorise.

use core::mem::MaybeUninit;

use super::{Axis, DEPTH_PLACES, Moments, Peaks, float::POLYNOMIAL, moments::add_one};
use crate::{
    kernel::{Powers, float::mul_add, lanes, powers::ROUNDER},
    number::power_of_two,
};

/// How many bits each state's density is under the top of the `peaks`. All are NaN if an axis is missing.
#[inline(always)]
pub fn depths<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &'a mut MaybeUninit<[f32; N]>,
) -> &'a [f32; N] {
    let mut sums = peaks.depths;
    for (value, [means, factors]) in reading.iter().zip(axes) {
        lanes!(state in N => {
            let z = (value - means[state]) * factors[state];
            sums[state] = mul_add(z, z, sums[state]);
        });
    }
    out.write(sums)
}

/// The same in fixed point, where one that does not fit is `u32::MAX`. `None` if an axis is missing.
#[inline(always)]
pub fn quick_depths<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &'a mut MaybeUninit<[u32; N]>,
) -> Option<(&'a [u32; N], i32)> {
    let depths = *depths(reading, axes, peaks, &mut MaybeUninit::uninit());
    let fixed = out.write(depths.map(|depth| (depth * power_of_two(DEPTH_PLACES as i32)) as u32));
    (!depths[0].is_nan()).then_some((fixed, peaks.top))
}

/// The densities. All are out of range if an axis is missing.
#[inline(always)]
pub fn quick_powers<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &'a mut MaybeUninit<Powers<N>>,
) -> Option<&'a Powers<N>> {
    let depths = *depths(reading, axes, peaks, &mut MaybeUninit::uninit());
    let mut powers = Powers { rounded: [0; N], mantissas: [0.0; N], top: peaks.top };
    for ((depth, bits), mantissa) in depths.iter().zip(&mut powers.rounded).zip(&mut powers.mantissas) {
        let rounded = depth + ROUNDER;
        let fraction = depth - (rounded - ROUNDER);
        *bits = rounded.to_bits();
        *mantissa = POLYNOMIAL[1..].iter().fold(POLYNOMIAL[0], |sum, &next| mul_add(sum, fraction, next));
    }
    Some(out.write(powers))
}

/// Adds the first axes to the moments of one state, but none that is missing or beyond `limit`. Returns how many.
#[inline(always)]
pub fn add_tame<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    state: usize,
    weight: f32,
    limit: f32,
    moments: &mut [Moments; D],
) -> usize {
    // With every axis tested first, neither loop has a branch.
    let mut zs = *reading;
    for (z, [means, factors]) in zs.iter_mut().zip(axes) {
        *z = (*z - means[state % N]) * factors[state % N];
    }
    if !zs.iter().fold(true, |are_tame, z| are_tame & (z.abs() <= limit)) {
        return 0;
    }
    zs.iter().zip(moments).for_each(|(&z, moments)| add_one(z, weight, moments));
    D
}
