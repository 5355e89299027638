//! γ and ξ, from α and an anchored β.

use bytemuck::{Pod, Zeroable};

use super::{View, vector::ANCHORED};
use crate::{
    kernel::{self, Wide},
    model::{Links, Span},
    number::FRACTION_BITS,
};

/// More than any product of α and an anchored β.
const MOST: f32 = 2.0 * ANCHORED;

/// γ(i) = α(i) β(i)
#[derive(Clone, Copy)]
pub struct Gamma<'a, const N: usize> {
    pub alpha: View<'a, N>,
    pub beta: View<'a, N>,
    /// Whether every level is known to be zero.
    pub is_plain: bool,
}

impl<const N: usize> Gamma<'_, N> {
    #[inline(always)]
    pub fn add_to(self, sums: &mut [f32; N], weight: f32) {
        if self.is_plain {
            kernel::add_products(sums, self.alpha.values, self.beta.values, unanchored(weight));
        } else {
            add_wide(sums, self.alpha, self.beta, weight);
        }
    }

    #[inline(always)]
    pub fn values(self) -> [f32; N] {
        let mut gamma = [0.0; N];
        self.add_to(&mut gamma, 1.0);
        kernel::capped(gamma)
    }
}

#[inline(never)]
fn add_wide<const N: usize>(sums: &mut [f32; N], alpha: View<'_, N>, beta: View<'_, N>, weight: f32) {
    for (state, sum) in sums.iter_mut().enumerate() {
        add_product(sum, alpha.entry(state), beta.entry(state), unanchored(weight));
    }
}

/// ξ(i, j) = α(i) aᵢⱼ w(j), with the w of the step after α.
#[derive(Clone, Copy)]
pub struct Xi<'a, const N: usize> {
    pub alpha: View<'a, N>,
    pub ahead: View<'a, N>,
}

impl<const N: usize> Xi<'_, N> {
    /// `links` are the model's backward ones.
    #[inline(always)]
    pub fn add_to(&self, sums: &mut [[f32; N]; N], links: Links<'_, N>, weight: f32) {
        add_moves(sums, *self, links.matrix.columns, links.spans, unanchored(weight));
    }
}

#[inline(never)]
fn add_moves<const N: usize>(
    sums: &mut [[f32; N]; N],
    xi: Xi<'_, N>,
    moves: &[[f32; N]; N],
    spans: &[Span; N],
    gain: f32,
) {
    for from in 0..N {
        let alpha = xi.alpha.entry(from);
        for to in spans[from].within::<N>() {
            let ahead = xi.ahead.entry(to);
            if !alpha.vanishes_with(ahead) {
                add_product(&mut sums[from][to], alpha, ahead.times(moves[from][to]), gain);
            }
        }
    }
}

#[inline(always)]
fn add_product(sum: &mut f32, alpha: Wide, beta: Wide, gain: f32) {
    if !alpha.vanishes_with(beta) {
        *sum = kernel::add(*sum, kernel::mul(alpha.plain_product(beta, MOST), gain));
    }
}

/// Σₜ αₜ(i) wₜ₊₁(j), to be multiplied by aᵢⱼ once for all its steps.
///
/// Only a shared scale allows that. Where aᵢⱼ may be tiny, the sum may overflow.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Pending<const N: usize>([[f32; N]; N]);

impl<const N: usize> Pending<N> {
    pub const ZERO: Self = Self([[0.0; N]; N]);

    /// Zero sums in the front of `words`, which is taken off it.
    #[inline(always)]
    pub fn carve<'a>(words: &mut &'a mut [u32]) -> Option<&'a mut Self> {
        let front = words.split_off_mut(..N * N)?;
        front.fill(0);
        bytemuck::try_cast_slice_mut(front).ok()?.first_mut()
    }

    #[inline(always)]
    pub fn add(&mut self, alphas: &[[f32; N]], aheads: &[[f32; N]]) {
        kernel::add_outer(&mut self.0, alphas, aheads);
    }

    /// Adds Σⱼ ξ(i, j), the visits to each state in the steps that this stands for.
    #[inline(never)]
    pub fn add_visits(&self, visits: &mut [f32; N], transition: &[[f32; N]; N]) {
        for ((visits, pending), moves) in visits.iter_mut().zip(&self.0).zip(transition) {
            let joint = pending
                .iter()
                .zip(moves)
                .fold(0.0, |joint, (&sum, &link)| kernel::add(joint, kernel::mul(sum, link)));
            *visits = kernel::add(*visits, kernel::mul(joint, unanchored(1.0)));
        }
    }

    /// Moves the ξ that this stands for into `sums`.
    #[inline(always)]
    pub fn flush(&mut self, sums: &mut [[f32; N]; N], transition: &[[f32; N]; N], weight: f32) {
        for ((sums, pending), moves) in sums.iter_mut().zip(&mut self.0).zip(transition) {
            kernel::add_products(sums, &core::mem::replace(pending, [0.0; N]), moves, unanchored(weight));
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.0.as_flattened_mut().fill(0.0);
    }
}

/// `weight` / [`ANCHORED`], without a multiplication; zero if that is not a normal number.
#[inline(always)]
fn unanchored(weight: f32) -> f32 {
    let bits = weight.to_bits() as i32 - (ANCHORED.to_bits() - 1f32.to_bits()) as i32;
    if bits >> FRACTION_BITS > 0 { f32::from_bits(bits as u32) } else { 0.0 }
}
