//! The min-plus product in three instructions a term, where compare-and-move takes four.
//!
//! With xᵢ = vector(i) + matrix(i, j), let rᵢ be how far xᵢ is above the least term so far. Then
//! rᵢ = max(0, rᵢ₋₁ + xᵢ - xᵢ₋₁), which is two additions and one `bic`, and the least of all is
//! the last x less its r.

use crate::kernel::{TAG_MASK, lanes};

/// Makes each column the differences down it, with its last entry in the place of the first.
pub const fn arrange_costs<const N: usize>(matrix: &mut [[u32; N]; N]) {
    let mut columns: &mut [[u32; N]] = matrix;
    while let [column, rest @ ..] = columns {
        let (mut above, mut i) = (0, 0);
        while i < N {
            (column[i], above, i) = (column[i].wrapping_sub(above), column[i], i + 1);
        }
        (column[0], columns) = (above, rest);
    }
}

#[inline(always)]
fn differences<const N: usize>(terms: &[u32; N]) -> [i32; N] {
    let mut out = [0; N];
    lanes!(i in N => out[i] = if i == 0 { terms[N - 1] } else { terms[i].wrapping_sub(terms[i - 1]) } as i32);
    out
}

#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: &[u32; N]) {
    lanes!(i in N => scores[i] &= !TAG_MASK);
    let steps = differences(scores);
    lanes!(j in N => {
        let (column, mut above) = (&matrix[j], 0i32);
        lanes!(i in N => if i > 0 { above = above.wrapping_add(steps[i]).wrapping_add(column[i] as i32).max(0) });
        scores[j] = costs[j].wrapping_add_signed(steps[0].wrapping_add(column[0] as i32).wrapping_sub(above));
    });
}
