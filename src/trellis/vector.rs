//! One number for each state, in either of two scalings. The algorithms are written once over both.

use bytemuck::Pod;

use super::{PerState, Shared};
use crate::{
    Probability, kernel,
    model::{Hmm, Links, Observation},
};

/// α, β, or w = b β: known up to a power of two that the caller keeps.
pub trait Vector<const N: usize>: Pod {
    /// The bits in one unit of a shift.
    const SHIFT_BITS: i32;

    fn from_plain(values: &[f32; N]) -> Self;

    /// The vector in `held` and the power of two that it must be multiplied by.
    ///
    /// A change of scaling may flush states that are far behind. That is safe where a shared
    /// scale is in use, since the next transition refills them.
    fn from_held(held: &Held<N>) -> Option<(Self, i64)>;

    fn hold(self) -> Held<N>;

    /// self(j) = weights(j) Σᵢ self(i) matrix(i, j). Says whether the result is in range.
    fn advance(&mut self, links: Links<'_, N>, weights: &[f32; N]) -> bool;

    /// The same step, returning the sums before they are weighted.
    fn retreat(&mut self, links: Links<'_, N>, weights: &[f32; N]) -> Self;

    /// Σᵢ self(i) matrix(i, j)
    #[inline(never)]
    fn through(&self, links: Links<'_, N>) -> Self {
        { *self }.retreat(links, const { &[1.0; N] })
    }

    /// self(j) *= weights(j)
    fn weigh(&mut self, weights: &[f32; N]);

    /// The shift that brings the vector back into range, unless all of it is zero.
    fn restoring_shift(&self) -> Option<i16>;

    fn shift(&mut self, shift: i16);

    /// Σᵢ self(i) × 2^`exponent`
    fn total(&self, exponent: i64) -> Probability;

    /// self(i) / Σ self, or zeros.
    fn normalised(&self) -> [f32; N];

    /// Scales `beta` and `ahead` alike, so that [`posterior`](Self::posterior) of `alpha` and `beta` sums to one.
    fn anchor(alpha: &Self, beta: &mut Self, ahead: &mut Self);

    /// Adds γ(i) = α(i) β(i), times `weight`, for an anchored β.
    fn add_posterior(sums: &mut [f32; N], alpha: &Self, beta: &Self, weight: f32);

    #[inline(always)]
    fn posterior(alpha: &Self, beta: &Self) -> [f32; N] {
        let mut gamma = [0.0; N];
        Self::add_posterior(&mut gamma, alpha, beta, 1.0);
        kernel::capped(gamma)
    }

    /// Whether every entry is within 2e-5 of the other's, relative to itself.
    fn agrees_with(&self, other: &Self) -> bool;

    /// Lends `work` room for as many vectors as [`add_pairs`](Self::add_pairs) likes to take at once.
    /// That is a power of two, and at most 64.
    fn with_chunk(work: impl FnOnce(&mut [Self]));

    /// Adds ξ(i, j) = α(i) aᵢⱼ w(j) for each α and the anchored w of the step after it.
    fn add_pairs(pairs: &mut Pairs<'_, N>, alphas: &[Self], aheads: &[Self]);

    /// Moves what [`add_pairs`](Self::add_pairs) left pending into the sums.
    fn flush_pairs(pairs: &mut Pairs<'_, N>);
}

/// Where ξ is summed.
pub struct Pairs<'a, const N: usize> {
    pub sums: &'a mut [[f32; N]; N],
    /// Σ α(i) w(j) that has yet to be multiplied by aᵢⱼ; zero between sequences.
    pub pending: &'a mut [[f32; N]; N],
    /// The backward links.
    pub links: Links<'a, N>,
    pub weight: f32,
}

/// A vector of either scaling, for state that outlives a call.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Held<const N: usize> {
    Nothing = 0,
    Shared(Shared<N>),
    PerState(PerState<N>),
}

/// Whether one scale serves all states throughout `observations`.
#[inline(always)]
pub fn shares_scale<const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    observations: &[impl Observation<N>],
) -> bool {
    hmm.shares_scale() && observations.iter().all(|observation| observation.evidence().shares_scale())
}

/// Evaluates `$body` with `$vector` as the type for the scaling that `$shared` picks.
macro_rules! with_vector {
    ($shared:expr, $vector:ident => $body:expr) => {
        if $shared {
            type $vector<const STATES: usize> = $crate::trellis::Shared<STATES>;
            $body
        } else {
            type $vector<const STATES: usize> = $crate::trellis::PerState<STATES>;
            $body
        }
    };
}
pub(crate) use with_vector;
