//! The min-plus product that Viterbi takes on integer costs.

use super::lanes;

/// A square matrix of costs, laid out for this chip's [`min_plus`].
#[derive(Clone, Debug)]
pub struct CostMatrix<const N: usize>([[u32; N]; N]);

impl<const N: usize> CostMatrix<N> {
    pub const ZERO: Self = Self([[0; N]; N]);

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> u32 {
        self.0.get(row).and_then(|row| row.get(column)).map_or(0, |&cost| cost)
    }

    pub fn set(&mut self, row: usize, column: usize, cost: u32) {
        if let Some(cell) = self.0.get_mut(row).and_then(|row| row.get_mut(column)) {
            *cell = cost;
        }
    }
}

/// minᵢ vector(i) + matrix(i, j), where every sum is below 0x7f80_0000.
#[inline(always)]
pub fn min_plus<const N: usize>(vector: &[u32; N], matrix: &CostMatrix<N>) -> [u32; N] {
    let mut out = [0; N];
    lanes!(i in N => lanes!(j in N => {
        let sum = vector[i].wrapping_add(matrix.0[i][j]);
        out[j] = if i == 0 { sum } else { out[j].min(sum) };
    }));
    out
}
