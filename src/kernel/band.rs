//! Steps through a band of moves in plain Rust, which the compiler turns into SIMD where there is any.
//!
//! `band[d][i]` is the move from state i to state i + d, and zero where there is no such state.
//! There is at least one diagonal, and at most N.

use super::{float::mul_add, lanes};

/// next(j) = weights(j) Σ vector(j - d) band(d, j - d)
#[inline(always)]
pub fn forward_step<const N: usize>(
    vector: &[f32; N],
    next: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
) {
    // With zeros before the vector, every diagonal is N long.
    let (padded, mut sums) = ([[0.0; N], *vector], [0.0; N]);
    for distance in 0..band.len().min(N) {
        let sources = whole::<N>(padded.as_flattened(), N - distance);
        let moves = whole::<N>(band.as_flattened(), distance * N - distance);
        lanes!(state in N => sums[state] = mul_add(sources[state], moves[state], sums[state]));
    }
    *next = super::times(&sums, weights);
}

/// beta(i) = Σ band(d, i) vector(i + d), and then vector = weights × beta. If it `SUMS`, each term
/// times alpha(i) is added to its place in `sums`.
#[inline(always)]
pub fn backward_step<const N: usize, const SUMS: bool>(
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
    alpha: &[f32; N],
    sums: &mut [[f32; N]],
) {
    let (padded, mut total) = ([*vector, [0.0; N]], [0.0; N]);
    for (distance, moves) in band.iter().enumerate().take(N) {
        let onward = super::times(whole::<N>(padded.as_flattened(), distance), moves);
        lanes!(state in N => total[state] += onward[state]);
        if SUMS && let Some(sums) = sums.get_mut(distance) {
            lanes!(state in N => sums[state] = mul_add(alpha[state], onward[state], sums[state]));
        }
    }
    (*beta, *vector) = (total, super::times(&total, weights));
}

#[inline(always)]
fn whole<const N: usize>(cells: &[f32], start: usize) -> &[f32; N] {
    cells.get(start..).and_then(<[f32]>::first_chunk).unwrap_or(const { &[0.0; N] })
}
