//! The kernel for Cortex-M with an FPU.
//!
//! A multiply and an add take a cycle each, and a fused one three, so none is used.

mod assembler;
pub mod band;
mod costs;
mod dense;
mod dense_runs;
pub mod gaussian;
mod large;
pub mod log2;
pub mod min_plus;
mod sqrt;

pub use costs::{arrange_costs, relax};
pub use dense::{add_outer, lone_step};
pub use dense_runs::DenseRunner;
pub use sqrt::sqrt;

pub use super::float::{
    Mixing, add, any_under, mul, products, scale, signed_add, signed_mul, to_fixed, weigh,
};
pub use super::min_plus::follow_tags;
use super::{Matrix, lanes};

/// With fewer states, the compiler keeps the vector and most of the matrix in registers from step to step.
const fn is_streamed(states: usize) -> bool {
    states >= 6 && states <= dense::MOST_STATES
}

#[inline(always)]
pub fn add_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], factor: f32) {
    if const { is_streamed(N) } {
        dense::add_products(sums, a, b, factor)
    } else {
        super::float::add_products(sums, a, b, factor)
    }
}

#[inline(always)]
pub fn forward_step<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    if const { is_streamed(N) } {
        return dense::forward_step(vector, matrix.columns, weights);
    }
    backward_step(vector, &mut super::copied(vector), matrix, weights);
    super::sum(vector)
}

#[inline(always)]
pub fn backward_step<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    if const { is_streamed(N) } {
        dense::backward_step(vector, product, matrix.columns, weights);
        return;
    }
    if const { N > dense::MOST_STATES } {
        large::product(product, vector, matrix.rows);
        return lanes!(j in N => vector[j] = product[j] * weights[j]);
    }
    // The compiler joins a product to its addition in one three-cycle instruction. Adding in pairs gives it fewer chances.
    lanes!(j in N => lanes!(i in N => if i % 2 == 0 {
        let mut pair = vector[i] * matrix.columns[j][i];
        if i + 1 < N {
            pair += vector[i + 1] * matrix.columns[j][i + 1];
        }
        product[j] = if i == 0 { pair } else { product[j] + pair };
    }));
    lanes!(j in N => vector[j] = product[j] * weights[j]);
}
