//! The E step: posteriors into counts.

use super::Counts;
use crate::{
    Hmm,
    model::Evidence,
    trellis::{Gamma, Pending, Sink, Vector, Xi},
};

/// Pending sums are plain f32, so they are flushed this often, at places fixed by t.
pub const FLUSH_PERIOD: usize = 256;

/// Adds γ₁ to the initial counts, ξ to the transitions, γ of every step to the emissions and γ_T to the ends.
pub struct Tally<'a, const N: usize, const M: usize> {
    pub hmm: &'a Hmm<N, M>,
    pub counts: &'a mut Counts<N, M>,
    /// Zero between sequences.
    pub pending: &'a mut Pending<N>,
    pub weight: f32,
}

impl<const N: usize, const M: usize> Tally<'_, N, M> {
    #[inline(never)]
    fn flush(&mut self) {
        self.pending.flush(&mut self.counts.recent.transition, &self.hmm.table().transition, self.weight);
        self.counts.carry_if_due();
    }
}

impl<const N: usize, const M: usize> Sink<N> for Tally<'_, N, M> {
    const TAKES_MOVES: bool = true;

    #[inline(always)]
    fn state(&mut self, _: usize, evidence: Evidence<'_, N>, gamma: Gamma<'_, N>) {
        if let Some(counts) = evidence.symbol().and_then(|symbol| self.counts.recent.emission.get_mut(symbol))
        {
            gamma.add_to(counts, self.weight);
        }
    }

    #[inline(always)]
    fn one_move(&mut self, _: usize, xi: &Xi<'_, N>) {
        xi.add_to(&mut self.counts.recent.transition, self.hmm.backwards().links, self.weight);
    }

    #[inline(always)]
    fn moves(&mut self, _: usize, alphas: &[[f32; N]], aheads: &mut [[f32; N]]) {
        self.pending.add(alphas, aheads);
    }

    #[inline(always)]
    fn last(&mut self, gamma: Gamma<'_, N>) {
        if self.hmm.has_end() {
            gamma.add_to(&mut self.counts.recent.end, self.weight);
        }
    }

    #[inline(always)]
    fn passed(&mut self, first: usize, count: usize) {
        self.counts.uncarried = self.counts.uncarried.saturating_add(count as u32);
        if first.is_multiple_of(FLUSH_PERIOD) {
            self.flush();
        }
    }

    #[inline(never)]
    fn close(&mut self, ahead: &Vector<N>) {
        // γ₁ = π w₁
        let mut initial = ahead.copy();
        initial.set(&self.hmm.table().initial);
        let gamma = Gamma { alpha: initial.view(), beta: ahead.view(), is_plain: false };
        gamma.add_to(&mut self.counts.recent.initial, self.weight);
    }
}
