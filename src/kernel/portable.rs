//! The kernel for hosts and any other processor: whole rows at a time, which compiles to SIMD.

pub use super::float::*;
use super::{Matrix, accumulate, scaled};

/// vector(j) = weights(j) Σᵢ vector(i) matrix(i, j), for a matrix with no zeros. Returns its [`magnitude`].
#[inline(always)]
pub fn advance<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    retreat(vector, &mut { *vector }, matrix, weights);
    magnitude(vector)
}

/// The same step, which leaves the sums in `product` before they are weighted.
#[inline(always)]
pub fn retreat<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    *product = scaled(&matrix.rows[0], vector[0]);
    for (row, &factor) in matrix.rows.iter().zip(&*vector).skip(1) {
        accumulate(product, &scaled(row, factor));
    }
    *vector = super::times(product, weights);
}

/// sums(i, j) += left(i) right(j) for each pair of vectors in turn, the last pair first.
#[inline(always)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    for (i, row) in sums.iter_mut().enumerate() {
        let mut held = *row;
        for (left, right) in left.iter().zip(right).rev() {
            accumulate(&mut held, &scaled(right, left[i]));
        }
        *row = held;
    }
}

/// A square matrix of integer costs, laid out for [`min_plus`].
#[derive(Clone, Debug)]
pub struct CostMatrix<const N: usize>([[u32; N]; N]);

impl<const N: usize> CostMatrix<N> {
    pub const ZERO: Self = Self([[0; N]; N]);

    /// Takes the matrix with these columns.
    pub fn set(&mut self, columns: &[[u32; N]; N]) {
        for (i, row) in self.0.iter_mut().enumerate() {
            *row = core::array::from_fn(|j| columns[j][i]);
        }
    }
}

/// minᵢ vector(i) + matrix(i, j), where every sum is below 0x7f80_0000.
#[inline(always)]
pub fn min_plus<const N: usize>(vector: &[u32; N], matrix: &CostMatrix<N>) -> [u32; N] {
    let mut out = [u32::MAX; N];
    for (row, &cost) in matrix.0.iter().zip(vector) {
        out = core::array::from_fn(|j| out[j].min(cost.wrapping_add(row[j])));
    }
    out
}
