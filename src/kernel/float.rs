//! Element-wise arithmetic for processors that have floating point.

use super::lanes;

cfg_if::cfg_if! {
    if #[cfg(microhmm_instructions = "riscv_f")] {
        pub use super::riscv::{mul_add, sqrt};
    } else {
        #[cfg(not(microhmm_kernel = "cortex_fpu"))]
        pub use libm::sqrtf as sqrt;

        /// a b + sum, in one instruction where that is quicker.
        #[inline(always)]
        pub fn mul_add(a: f32, b: f32, sum: f32) -> f32 {
            sum + a * b
        }
    }
}

#[inline(always)]
pub fn mul(a: f32, b: f32) -> f32 {
    a * b
}

#[inline(always)]
pub fn add(a: f32, b: f32) -> f32 {
    a + b
}

/// The same for numbers of either sign, which take longer without an FPU.
pub use self::{add as signed_add, mul as signed_mul};

/// A number of either sign with so many binary `places`, rounded towards zero. It saturates, and is not NaN.
#[inline(always)]
pub fn to_fixed(number: f32, places: u32) -> i32 {
    (number * crate::number::power_of_two(places as i32)) as i32
}

/// vector(i) *= weights(i)
#[inline(always)]
pub fn weigh<const N: usize>(vector: &mut [f32; N], weights: &[f32; N]) {
    lanes!(i in N => vector[i] *= weights[i]);
}

/// vector(i) *= factor
#[inline(always)]
pub fn scale<const N: usize>(vector: &mut [f32; N], factor: f32) {
    lanes!(i in N => vector[i] *= factor);
}

/// sums(i) += a(i) b(i) × factor
#[inline(always)]
pub fn add_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], factor: f32) {
    lanes!(i in N => sums[i] = mul_add(a[i] * b[i], factor, sums[i]));
}

/// a(i) b(i) × factor
#[inline(always)]
pub fn products<const N: usize>(a: &[f32; N], b: &[f32; N], factor: f32) -> [f32; N] {
    let mut out = *a;
    lanes!(i in N => out[i] = a[i] * b[i] * factor);
    out
}

/// Whether any entry is under `limit`.
#[inline(always)]
pub fn any_under<const N: usize>(vector: &[f32; N], limit: f32) -> bool {
    let mut is_under = false;
    // A Cortex-M compares integers more quickly, and numbers that are not negative are ordered as their bits are.
    let by_bits = cfg!(microhmm_kernel = "cortex_fpu");
    lanes!(i in N => is_under |= if by_bits { vector[i].to_bits() < limit.to_bits() } else { vector[i] < limit });
    is_under
}

/// Floating point need not know whether a matrix is mixing. With no size, this leaves a `Matrix` in two
/// registers, and only then does the compiler keep its entries in registers from step to step.
#[derive(Clone, Copy)]
pub struct Mixing;

impl Mixing {
    pub const fn new(_: bool) -> Self {
        Self
    }

    #[cfg(test)]
    pub const fn is_known(self) -> bool {
        false
    }
}
