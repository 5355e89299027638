//! The kernel for chips without an FPU: integer arithmetic on the bit patterns of f32s.

pub mod band;
mod dot;
mod scalar;
pub mod signed;
#[cfg(test)]
mod tests;
#[cfg(target_arch = "arm")]
mod thumb;
mod unrounded;

use dot::dot;
pub use scalar::sqrt;
use scalar::{Unpacked, exponent};

use super::{Matrix, TAG_MASK, lanes};
use crate::number::{FRACTION_BITS, exponent_of};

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
    backward_step(vector, &mut { *vector }, matrix, weights);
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
    #[inline(never)]
    fn step<const N: usize>(
        vector: &mut [f32; N],
        product: &mut [f32; N],
        columns: &[[f32; N]; N],
        weights: &[f32; N],
        is_mixing: bool,
    ) {
        let mut factors = [Unpacked::new(0.0); N];
        lanes!(i in N => factors[i] = Unpacked::new(vector[i]));
        if !is_mixing {
            dot::drop_far_below(&mut factors);
        }
        for j in 0..N {
            product[j] = dot(&factors, &columns[j]);
            vector[j] = scalar::mul(product[j], weights[j]);
        }
    }
    step(vector, product, matrix.columns, weights, matrix.mixing.is_known());
}

#[inline(never)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    let mut factors = [Unpacked::new(0.0); N];
    for (left, right) in left.iter().zip(right).rev() {
        lanes!(j in N => factors[j] = Unpacked::exact(right[j]));
        for (sums, &factor) in sums.iter_mut().zip(left) {
            if exponent(factor) != 0 {
                add_multiples(sums, &factors, factor);
            }
        }
    }
}

/// sums(j) += terms(j) × factor
#[cfg(not(target_arch = "arm"))]
#[inline(always)]
fn add_multiples<const N: usize>(sums: &mut [f32; N], terms: &[Unpacked; N], factor: f32) {
    lanes!(j in N => sums[j] = terms[j].mul_add(factor, exponent(factor), sums[j]));
}

#[cfg(target_arch = "arm")]
#[inline(always)]
fn add_multiples<const N: usize>(sums: &mut [f32; N], terms: &[Unpacked; N], factor: f32) {
    let mut j = 0;
    while j < N {
        j += thumb::add_small_products(
            &mut sums[j..],
            &terms[j..],
            factor,
            scalar::BIAS - 1 - exponent(factor),
        );
        if j < N {
            super::rarely();
            sums[j] = terms[j].mul_add(factor, exponent(factor), sums[j]);
            j += 1;
        }
    }
}

pub const fn arrange_costs<const N: usize>(_: &mut [[u32; N]; N]) {}

#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: &[u32; N]) {
    let mut untagged = *scores;
    lanes!(i in N => untagged[i] &= !TAG_MASK);
    let reach = core::convert::identity(
        #[inline(always)]
        |j: usize| {
            let mut least = u32::MAX;
            lanes!(i in N => least = untagged[i].wrapping_add(matrix[j][i]).min(least));
            least.wrapping_add(costs[j])
        },
    );
    // Unrolling both loops is worth its flash only while that keeps the scores in registers.
    if N <= 4 {
        lanes!(j in N => scores[j] = reach(j));
    } else {
        for (j, score) in scores.iter_mut().enumerate() {
            *score = reach(j);
        }
    }
}
