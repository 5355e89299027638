//! The kernel for Cortex-M with an FPU.
//!
//! A multiply and an add take a cycle each, and a fused one three, so none is used.

mod assembly;
mod costs;

pub use assembly::add_outer;
pub use costs::{CostMatrix, relax};

pub use super::float::{HAS_FPU, add, add_products, mul, scale, weigh};
use super::{Matrix, lanes};

/// With fewer states, the compiler keeps the vector and the whole matrix in registers from step to step.
const fn is_streamed(states: usize) -> bool {
    states >= 5 && states <= assembly::MOST_STATES
}

#[inline(always)]
pub fn advance<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    if const { is_streamed(N) } {
        return assembly::step::<N, false>(vector, None, matrix.columns, weights);
    }
    retreat(vector, &mut { *vector }, matrix, weights);
    super::sum(vector)
}

#[inline(always)]
pub fn retreat<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    if const { is_streamed(N) } {
        assembly::step::<N, true>(vector, Some(product), matrix.columns, weights);
        return;
    }
    lanes!(j in N => lanes!(i in N => {
        let term = vector[i] * matrix.columns[j][i];
        product[j] = if i == 0 { term } else { product[j] + term };
    }));
    lanes!(j in N => vector[j] = product[j] * weights[j]);
}
