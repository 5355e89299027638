//! Steps through a band of moves, without an FPU. `kernel/band.rs` documents them.

use super::unrounded::{sum_into, sum_out_of};

#[inline(never)]
pub fn forward_step<const N: usize>(
    vector: &[f32; N],
    next: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
) {
    for to in 0..N {
        next[to] = sum_into(to, vector, band, weights[to]);
    }
}

#[inline(never)]
pub fn backward_step<const N: usize, const SUMS: bool>(
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
    alpha: &[f32; N],
    sums: &mut [[f32; N]],
) {
    debug_assert!(!SUMS || sums.len() >= band.len());
    // No later state moves back to this one, so its value can be replaced at once.
    for from in 0..N {
        (beta[from], vector[from]) =
            sum_out_of::<N, SUMS>(from, vector, band, weights[from], alpha[from], sums);
    }
}
