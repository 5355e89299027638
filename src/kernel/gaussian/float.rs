//! Densities and moments on a processor that has floating point.

use core::mem::MaybeUninit;

#[cfg(not(microhmm_kernel = "cortex_fpu"))]
use super::portable as chip;
use super::{Axis, WILD, fixed};
#[cfg(microhmm_kernel = "cortex_fpu")]
use crate::kernel::cortex_fpu::gaussian as chip;
use crate::{
    kernel::{Log2, lanes},
    number::{power_of_two, to_f32},
};
pub use chip::{add_tame, quick_depths, quick_powers};

/// The minimax polynomial for 2⁻ˣ from -½ to ½, highest power first. It is within 2.6e-6, which is about what
/// rounding does to a depth.
pub const POLYNOMIAL: [f32; 5] = [0.009_570_102, -0.055_917_863, 0.240_247_44, -0.693_121_8, 0.999_999_3];

/// log₂ of each state's density at its mean: `top` less its `depth`, which is small and so precise as an f32.
#[derive(Clone, Copy, PartialEq)]
pub struct Peaks<const N: usize> {
    pub depths: [f32; N],
    pub top: i32,
}

impl<const N: usize> Peaks<N> {
    pub const fn new(peaks: &[Log2; N]) -> Self {
        let (mut new, mut state) = (Self { depths: [0.0; N], top: i32::MIN }, 0);
        while state < N {
            // With every depth at least one, none has more binary places than `quick_depths` keeps.
            let above = (peaks[state].0 >> Log2::PLACES) as i32 + 2;
            (new.top, state) = (if above > new.top { above } else { new.top }, state + 1);
        }
        while state > 0 {
            state -= 1;
            new.depths[state] =
                to_f32(((new.top as i64) << Log2::PLACES) - peaks[state].0) * power_of_two(-32);
        }
        new
    }

    #[inline(always)]
    pub fn get(&self, state: usize) -> Log2 {
        Log2((i64::from(self.top) << Log2::PLACES) - fixed(self.depths[state % N]))
    }
}

/// The densities, if the reading has every axis and is not wild.
#[inline(always)]
pub fn quick_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [Log2; N],
) -> bool {
    let (mut room, mut are_tame) = (MaybeUninit::uninit(), true);
    let depths = chip::depths(reading, axes, peaks, &mut room);
    // As bits, a NaN of either sign is larger too.
    lanes!(state in N => are_tame &= depths[state].to_bits() < WILD.to_bits());
    if are_tame {
        lanes!(state in N => out[state].0 = (i64::from(peaks.top) << Log2::PLACES) - fixed(depths[state]));
    }
    are_tame
}

/// One axis of a reading.
#[derive(Clone, Copy)]
pub struct Value;

impl Value {
    #[inline(always)]
    pub fn of(_: f32) -> Self {
        Self
    }

    /// Never z² in fixed point, since floating point is quicker.
    #[inline(always)]
    pub fn square(self, _mean: f32, _factor: f32) -> Option<i64> {
        None
    }
}
