//! One scale for all states: the quick form, for models in which no state can fall far behind.
//!
//! Every transition, and every emission but the zeros, is at least 2⁻³⁴ here. So the entries of α
//! are within 2⁻⁶⁸ of its sum and those of β within 2⁻³⁴ of each other, and the constants below
//! keep every product of two a normal number.

use bytemuck::{Pod, Zeroable};

use super::{Held, Pairs, PerState, Vector};
use crate::{
    kernel::{self, Wide},
    model::Links,
    number::{exponent_of, power_of_two},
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
    type Chunk = [Self; 8];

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
    fn through(&self, links: Links<'_, N>) -> Self {
        Self(kernel::product(&self.0, links.matrix))
    }

    #[inline(always)]
    fn weighted(&self, weights: &[f32; N]) -> Self {
        Self(kernel::times(&self.0, weights))
    }

    #[inline(always)]
    fn rescale(&mut self) -> Option<i16> {
        let magnitude = kernel::magnitude(&self.0);
        let (lowest, highest) = (power_of_two(LOWEST).to_bits(), power_of_two(HIGHEST).to_bits());
        if magnitude.to_bits().wrapping_sub(lowest) < highest - lowest {
            return Some(0);
        }
        kernel::rarely();
        if magnitude.to_bits() == 0 {
            return None;
        }
        let shift = (RESTORED - exponent_of(magnitude)).min(f32::MAX_EXP - 1) as i16;
        *self = self.shifted(shift);
        Some(shift)
    }

    #[inline(always)]
    fn shifted(&self, shift: i16) -> Self {
        Self(kernel::scaled(&self.0, power_of_two(shift.into())))
    }

    #[inline(always)]
    fn total(&self) -> Wide {
        Wide::new(kernel::sum(&self.0))
    }

    fn normalised(&self) -> [f32; N] {
        kernel::normalised(&self.0)
    }

    #[inline(always)]
    fn anchor(alpha: &Self, beta: &mut Self, ahead: &mut Self) {
        let factor = power_of_two(ANCHORED) / kernel::sum(&kernel::times(&alpha.0, &beta.0));
        beta.0 = kernel::scaled(&beta.0, factor);
        ahead.0 = kernel::scaled(&ahead.0, factor);
    }

    #[inline(always)]
    fn posterior(alpha: &Self, beta: &Self, weight: f32) -> [f32; N] {
        kernel::scaled(&kernel::times(&alpha.0, &beta.0), kernel::mul(weight, power_of_two(-ANCHORED)))
    }

    #[inline(always)]
    fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(&a, &b)| kernel::are_close(a, b))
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
            kernel::accumulate(sums, &Self::posterior(&Self(*pending), &Self(*transition), pairs.weight));
            *pending = [0.0; N];
        }
    }
}
