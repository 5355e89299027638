//! The min-plus product in three instructions a term, where compare-and-move takes four.
//!
//! With xᵢ = vector(i) + matrix(i, j), let rᵢ be how far xᵢ is above the least term so far. Then
//! rᵢ = max(0, rᵢ₋₁ + xᵢ - xᵢ₋₁), which is two additions and one `bic`, and the least of all is
//! the last x less its r.

use crate::kernel::{TAG_MASK, lanes};

/// Each column as the differences down it, with its last entry in the place of the first.
#[derive(Clone, Debug)]
pub struct CostMatrix<const N: usize>([[i32; N]; N]);

impl<const N: usize> CostMatrix<N> {
    pub const ZERO: Self = Self([[0; N]; N]);

    pub fn set(&mut self, columns: &[[u32; N]; N]) {
        for (out, column) in self.0.iter_mut().zip(columns) {
            *out = differences(column);
        }
    }
}

#[inline(always)]
fn differences<const N: usize>(terms: &[u32; N]) -> [i32; N] {
    let mut out = [0; N];
    lanes!(i in N => out[i] = if i == 0 { terms[N - 1] } else { terms[i].wrapping_sub(terms[i - 1]) } as i32);
    out
}

#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &CostMatrix<N>, costs: &[u32; N]) {
    lanes!(i in N => scores[i] &= !TAG_MASK);
    let steps = differences(scores);
    lanes!(j in N => {
        let (column, mut above) = (&matrix.0[j], 0i32);
        lanes!(i in N => if i > 0 { above = above.wrapping_add(steps[i]).wrapping_add(column[i]).max(0) });
        scores[j] = costs[j].wrapping_add_signed(steps[0].wrapping_add(column[0]).wrapping_sub(above));
    });
}
