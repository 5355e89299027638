//! A scale for each state: right for every model, and passes over the zeros of a banded one.

use bytemuck::{Pod, Zeroable};

use super::{Held, Pairs, Shared, Vector};
use crate::{
    Probability,
    kernel::{self, Wide},
    model::Links,
};

/// A vector is left alone while one of its states is within this many levels of zero.
const LEVEL_SLACK: u32 = 256;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct PerState<const N: usize>(pub [Wide; N]);

impl<const N: usize> PerState<N> {
    pub fn top_level(&self) -> i32 {
        self.0.iter().fold(Wide::ZERO.level(), |top, entry| top.max(entry.level()))
    }

    #[inline(never)]
    fn scale(&mut self, factor: Wide) {
        self.0.iter_mut().for_each(|entry| *entry = entry.times_wide(factor).tidy());
    }
}

impl<const N: usize> Vector<N> for PerState<N> {
    const SHIFT_BITS: i32 = Wide::LEVEL_BITS;

    #[inline(never)]
    fn from_plain(values: &[f32; N]) -> Self {
        let mut vector = Self::zeroed();
        vector.0.iter_mut().zip(values).for_each(|(entry, &value)| *entry = Wide::new(value));
        vector
    }

    #[inline(always)]
    fn from_held(held: &Held<N>) -> Option<(Self, i64)> {
        match held {
            Held::PerState(vector) => Some((*vector, 0)),
            Held::Shared(shared) => Some((Self::from_plain(&shared.0), 0)),
            Held::Nothing => None,
        }
    }

    #[inline(always)]
    fn hold(self) -> Held<N> {
        Held::PerState(self)
    }

    #[inline(always)]
    fn advance(&mut self, links: Links<'_, N>, weights: &[f32; N]) -> bool {
        self.retreat(links, weights);
        // In a left-right model the last state soon leads.
        self.0.iter().rev().any(|entry| entry.level().unsigned_abs() <= LEVEL_SLACK)
    }

    #[inline(never)]
    fn retreat(&mut self, links: Links<'_, N>, weights: &[f32; N]) -> Self {
        let mut product = Self::zeroed();
        for ((sum, column), span) in product.0.iter_mut().zip(links.matrix.columns).zip(links.spans) {
            *sum = span
                .of_both(&self.0, column)
                .fold(Wide::ZERO, |sum, (from, &link)| sum.plus(from.times(link)));
        }
        *self = product;
        self.weigh(weights);
        product
    }

    #[inline(never)]
    fn weigh(&mut self, weights: &[f32; N]) {
        self.0.iter_mut().zip(weights).for_each(|(entry, &weight)| *entry = entry.times(weight).tidy());
    }

    #[inline(never)]
    fn restoring_shift(&self) -> Option<i16> {
        let top = self.top_level();
        (top != Wide::ZERO.level()).then_some((-top).clamp(i16::MIN.into(), i16::MAX.into()) as i16)
    }

    #[inline(never)]
    fn shift(&mut self, shift: i16) {
        self.0.iter_mut().for_each(|entry| *entry = entry.raised(shift.into()));
    }

    #[inline(never)]
    fn total(&self, exponent: i64) -> Probability {
        self.0.iter().fold(Wide::ZERO, |sum, entry| sum.plus(*entry)).to_probability().shifted(exponent)
    }

    fn normalised(&self) -> [f32; N] {
        kernel::normalised(&Shared::narrowed(self).0.0)
    }

    #[inline(never)]
    fn anchor(alpha: &Self, beta: &mut Self, ahead: &mut Self) {
        let joint =
            alpha.0.iter().zip(&beta.0).fold(Wide::ZERO, |sum, (a, b)| sum.plus(a.times_wide(*b).tidy()));
        let factor = joint.tidy().reciprocal();
        beta.scale(factor);
        ahead.scale(factor);
    }

    #[inline(never)]
    fn add_posterior(sums: &mut [f32; N], alpha: &Self, beta: &Self, weight: f32) {
        for ((sum, alpha), beta) in sums.iter_mut().zip(&alpha.0).zip(&beta.0) {
            *sum = kernel::add(*sum, kernel::mul(alpha.times_wide(*beta).to_f32(), weight));
        }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(a, b)| a.is_close_to(*b))
    }

    #[inline(always)]
    fn with_chunk(work: impl FnOnce(&mut [Self])) {
        work(&mut [Self::zeroed()]);
    }

    #[inline(never)]
    fn add_pairs(pairs: &mut Pairs<'_, N>, alphas: &[Self], aheads: &[Self]) {
        let Links { matrix, spans } = pairs.links;
        for (alpha, ahead) in alphas.iter().zip(aheads) {
            for (((sums, transition), span), from) in
                pairs.sums.iter_mut().zip(matrix.columns).zip(spans).zip(&alpha.0)
            {
                let sums = sums.get_mut(span.range()).unwrap_or_default();
                for (sum, (to, &link)) in sums.iter_mut().zip(span.of_both(&ahead.0, transition)) {
                    let xi = from.times_wide(to.times(link)).to_f32();
                    *sum = kernel::add(*sum, kernel::mul(xi, pairs.weight));
                }
            }
        }
    }

    /// Nothing is ever pending: without aᵢⱼ, α(i) w(j) could overflow.
    #[inline(always)]
    fn flush_pairs(_: &mut Pairs<'_, N>) {}
}
