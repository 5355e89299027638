//! Densities and moments on a processor that has floating point.

#[cfg(not(all(target_os = "none", target_arch = "arm")))]
pub use super::portable::{add_tame, quick_densities, quick_depths, quick_weights};
#[cfg(all(target_os = "none", target_arch = "arm"))]
pub use crate::kernel::cortex_fpu::gaussian::{add_tame, quick_densities, quick_depths, quick_weights};
use crate::{
    kernel::Log2,
    number::{power_of_two, to_f32},
};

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
        Log2((i64::from(self.top) << Log2::PLACES) - super::fixed(self.depths[state % N]))
    }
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

#[inline(always)]
pub fn signed_mul(a: f32, b: f32) -> f32 {
    a * b
}

#[inline(always)]
pub fn signed_add(a: f32, b: f32) -> f32 {
    a + b
}
