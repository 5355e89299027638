//! One scale for all states: the quick form, for models in which no state can fall far behind.
//!
//! Every transition, and every emission but the zeros, is at least 2⁻³⁴ here. So the entries of α
//! are within 2⁻⁶⁸ of its sum and those of β within 2⁻³⁴ of each other, and the constants below
//! keep every product of two a normal number.

use bytemuck::{Pod, Zeroable};

use super::{Held, Pairs, PerState, Vector};
use crate::{
    Probability,
    kernel::{self, Wide},
    model::Links,
    number::{FRACTION_BITS, exponent_of, power_of_two},
};

/// α's magnitude stays in [2^LOWEST, 2^HIGHEST).
const LOWEST: i32 = -22;
const HIGHEST: i32 = 38;
/// Where a shift puts it, leaving room for rows that sum to a little over one.
const RESTORED: i32 = HIGHEST - 2;
/// An anchored β makes Σ α β this power of two.
const ANCHORED: i32 = 16;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Shared<const N: usize>(pub [f32; N]);

impl<const N: usize> Shared<N> {
    #[inline(never)]
    pub fn narrowed(wide: &PerState<N>) -> (Self, i64) {
        let top = wide.top_level();
        (Self(wide.0.map(|entry| entry.raised(-top).to_f32())), i64::from(top) * i64::from(Wide::LEVEL_BITS))
    }
}

impl<const N: usize> Vector<N> for Shared<N> {
    const SHIFT_BITS: i32 = 1;

    #[inline(always)]
    fn from_plain(values: &[f32; N]) -> Self {
        Self(*values)
    }

    #[inline(always)]
    fn from_held(held: &Held<N>) -> Option<(Self, i64)> {
        match held {
            Held::Shared(vector) => Some((*vector, 0)),
            Held::PerState(wide) => Some(Self::narrowed(wide)),
            Held::Nothing => None,
        }
    }

    #[inline(always)]
    fn hold(self) -> Held<N> {
        Held::Shared(self)
    }

    #[inline(always)]
    fn advance(&mut self, links: Links<'_, N>, weights: &[f32; N]) -> bool {
        let (lowest, highest) = (power_of_two(LOWEST).to_bits(), power_of_two(HIGHEST).to_bits());
        kernel::advance(&mut self.0, links.matrix, weights).to_bits().wrapping_sub(lowest) < highest - lowest
    }

    #[inline(always)]
    fn retreat(&mut self, links: Links<'_, N>, weights: &[f32; N]) -> Self {
        Self(kernel::retreat(&mut self.0, links.matrix, weights))
    }

    #[inline(always)]
    fn weigh(&mut self, weights: &[f32; N]) {
        kernel::weigh(&mut self.0, weights);
    }

    #[inline(always)]
    fn restoring_shift(&self) -> Option<i16> {
        let magnitude = kernel::magnitude(&self.0);
        (magnitude.to_bits() != 0).then_some((RESTORED - exponent_of(magnitude)).min(f32::MAX_EXP - 1) as i16)
    }

    #[inline(always)]
    fn shift(&mut self, shift: i16) {
        kernel::scale(&mut self.0, power_of_two(shift.into()));
    }

    #[inline(always)]
    fn total(&self, exponent: i64) -> Probability {
        Probability::new(kernel::sum(&self.0), exponent)
    }

    fn normalised(&self) -> [f32; N] {
        kernel::normalised(&self.0)
    }

    #[inline(always)]
    fn anchor(alpha: &Self, beta: &mut Self, ahead: &mut Self) {
        let factor = power_of_two(ANCHORED) / kernel::sum(&kernel::times(&beta.0, &alpha.0));
        kernel::scale(&mut beta.0, factor);
        kernel::scale(&mut ahead.0, factor);
    }

    #[inline(always)]
    fn add_posterior(sums: &mut [f32; N], alpha: &Self, beta: &Self, weight: f32) {
        kernel::add_products(sums, &alpha.0, &beta.0, unanchored(weight));
    }

    #[inline(always)]
    fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(&a, &b)| kernel::are_close(a, b))
    }

    #[inline(always)]
    fn with_chunk(work: impl FnOnce(&mut [Self])) {
        // Longer chunks load and store the sums less often. Up to 8 states, they take 256 bytes of stack.
        match N {
            ..=2 => work(&mut [Self::zeroed(); 32]),
            5..=8 => work(&mut [Self::zeroed(); 8]),
            _ => work(&mut [Self::zeroed(); 16]),
        }
    }

    #[inline(always)]
    fn add_pairs(pairs: &mut Pairs<'_, N>, alphas: &[Self], aheads: &[Self]) {
        if let (Ok(alphas), Ok(aheads)) = (bytemuck::try_cast_slice(alphas), bytemuck::try_cast_slice(aheads))
        {
            kernel::add_outer(pairs.pending, alphas, aheads);
        }
    }

    #[inline(never)]
    fn flush_pairs(pairs: &mut Pairs<'_, N>) {
        let rows = pairs.sums.iter_mut().zip(&mut *pairs.pending).zip(pairs.links.matrix.columns);
        for ((sums, pending), transition) in rows {
            kernel::add_products(sums, pending, transition, unanchored(pairs.weight));
            *pending = [0.0; N];
        }
    }
}

/// `weight` / 2^ANCHORED, without a multiplication. A weight under 1e-33 comes out smaller still.
#[inline(always)]
fn unanchored(weight: f32) -> f32 {
    f32::from_bits(weight.to_bits().saturating_sub((ANCHORED as u32) << FRACTION_BITS))
}
