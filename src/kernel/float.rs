//! The kernel for processors that have floating point.

use super::{Matrix, lanes};

#[inline(always)]
pub fn mul(a: f32, b: f32) -> f32 {
    a * b
}

#[inline(always)]
pub fn add(a: f32, b: f32) -> f32 {
    a + b
}

/// A number between the largest entry and the sum of all.
#[inline(always)]
pub fn magnitude<const N: usize>(a: &[f32; N]) -> f32 {
    super::sum(a)
}

/// Σᵢ vector(i) matrix(i, j), for a matrix with no zeros.
#[inline(always)]
pub fn product<const N: usize>(vector: &[f32; N], matrix: Matrix<'_, N>) -> [f32; N] {
    let mut out = super::scaled(&matrix.rows[0], vector[0]);
    lanes!(i in N => if i > 0 { super::accumulate(&mut out, &super::scaled(&matrix.rows[i], vector[i])) });
    out
}

/// sums(i, j) += left(i) right(j) for each pair of vectors, the last pair first.
#[inline(always)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    for (i, row) in sums.iter_mut().enumerate() {
        let mut held = *row;
        for (left, right) in left.iter().zip(right).rev() {
            super::accumulate(&mut held, &super::scaled(right, left[i]));
        }
        *row = held;
    }
}
