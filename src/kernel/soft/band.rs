//! Steps through a band of moves, without an FPU. `kernel/band.rs` documents them.

use super::{
    dot::ProductSum,
    scalar::{self, Unpacked, exponent},
};

#[inline(never)]
pub fn forward_step<const N: usize>(
    vector: &[f32; N],
    next: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
) {
    let mut factors = [Unpacked::new(0.0); N];
    for to in 0..N {
        factors[to] = Unpacked::exact(vector[to]);
        let mut sum = ProductSum::<N>::ZERO;
        for (from, moves) in (0..to + 1).rev().zip(band) {
            sum.add(factors[from], moves[from]);
        }
        next[to] = scalar::mul(sum.value(), weights[to]);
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
    for from in 0..N {
        let (mut total, share) = (0.0, Unpacked::exact(alpha[from]));
        for (distance, (moves, &ahead)) in band.iter().zip(&vector[from..]).enumerate() {
            let onward = scalar::mul(moves[from], ahead);
            if exponent(onward) != 0 {
                total = if distance == 0 { onward } else { scalar::add(total, onward) };
                if SUMS && let Some(sums) = sums.get_mut(distance) {
                    sums[from] = share.mul_add(onward, exponent(onward), sums[from]);
                }
            }
        }
        (beta[from], vector[from]) = (total, scalar::mul(total, weights[from]));
    }
}
