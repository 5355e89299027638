//! The kernel for chips without an FPU: integer arithmetic on the bit patterns of f32s.

pub mod band;
mod dot;
mod scalar;
pub mod signed;
#[cfg(test)]
mod tests;
#[cfg(microhmm_instructions = "thumb_1")]
mod thumb;
#[cfg(not(microhmm_instructions = "thumb_1"))]
mod unrounded;

use core::mem::MaybeUninit;

use scalar::exponent;
pub use scalar::sqrt;
pub use signed::{signed_add, signed_mul, to_fixed};
#[cfg(microhmm_instructions = "thumb_1")]
use thumb as unrounded;

pub use super::min_plus::{arrange_costs, follow_tags, relax};
use super::{Matrix, lanes};
use crate::number::{FRACTION_BITS, exponent_of};

/// A term with exponents more than this far below an f32's is under half of its last place.
const FELT_BITS: i32 = 24;

/// Whether no entry of a matrix is zero or tiny.
#[derive(Clone, Copy)]
pub struct Mixing(bool);

impl Mixing {
    pub const fn new(is_mixing: bool) -> Self {
        Self(is_mixing)
    }

    const fn is_known(self) -> bool {
        self.0
    }
}

#[inline(never)]
pub fn mul(a: f32, b: f32) -> f32 {
    scalar::mul(a, b)
}

#[inline(never)]
pub fn add(a: f32, b: f32) -> f32 {
    scalar::add(a, b)
}

#[inline(always)]
pub fn any_under<const N: usize>(vector: &[f32; N], limit: f32) -> bool {
    vector.iter().any(|value| value.to_bits() < limit.to_bits())
}

#[inline(always)]
pub fn weigh<const N: usize>(vector: &mut [f32; N], weights: &[f32; N]) {
    vector.iter_mut().zip(weights).for_each(|(value, &weight)| *value = mul(*value, weight));
}

#[inline(always)]
pub fn scale<const N: usize>(vector: &mut [f32; N], factor: f32) {
    vector.iter_mut().for_each(|value| *value = mul(*value, factor));
}

#[inline(never)]
pub fn add_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], factor: f32) {
    // Unless the sequence is weighted, the factor is a power of two and only moves the exponent.
    if factor.to_bits() << (u32::BITS - FRACTION_BITS) == 0 && exponent(factor) != 0 {
        return unrounded::add_shifted_products(sums, a, b, exponent_of(factor));
    }
    for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
        *sum = add(*sum, mul(mul(a, b), factor));
    }
}

#[inline(always)]
pub fn products<const N: usize>(a: &[f32; N], b: &[f32; N], factor: f32) -> [f32; N] {
    let mut out = [0.0; N];
    add_products(&mut out, a, b, factor);
    out
}

#[inline(always)]
pub fn forward_step<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    step(vector, None, matrix.columns, weights, matrix.mixing.is_known());
    let mut largest = 0;
    lanes!(i in N => largest = vector[i].to_bits().max(largest));
    f32::from_bits(largest)
}

#[inline(always)]
pub fn backward_step<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    step(vector, Some(product), matrix.columns, weights, matrix.mixing.is_known());
}

#[inline(never)]
fn step<const N: usize>(
    vector: &mut [f32; N],
    mut product: Option<&mut [f32; N]>,
    columns: &[[f32; N]; N],
    weights: &[f32; N],
    is_mixing: bool,
) {
    let mut room = MaybeUninit::uninit();
    let factors = unrounded::unpack(vector, &mut room);
    if !is_mixing {
        dot::drop_far_below(factors);
    }
    if const { N <= dot::MOST_TERMS } {
        return unrounded::weighted_dots(factors, columns, weights, vector, product);
    }
    for j in 0..N {
        let sum = dot::long_dot(factors, &columns[j]);
        product.iter_mut().for_each(|product| product[j] = sum);
        vector[j] = scalar::mul(sum, weights[j]);
    }
}

#[inline(never)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    for (left, right) in left.iter().zip(right).rev() {
        unrounded::add_one_outer(sums, left, right);
    }
}
