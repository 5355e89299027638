//! The E step: posteriors into counts.

use super::Counts;
use crate::{
    Hmm,
    model::Evidence,
    trellis::{Held, Pairs, Vector, backward::Sink},
};

/// Pending sums of pairs are plain f32, so they are flushed this often, at places fixed by t.
const FLUSH_PERIOD: usize = 256;

/// Σ α(i) w(j) that has yet to be multiplied by aᵢⱼ. It is zero between sequences.
pub type Pending<const N: usize> = [[f32; N]; N];

/// Adds γ₁ to the initial counts, ξ to the transitions, γ of every step to the emissions and γ_T to the ends.
pub struct Tally<'a, const N: usize, const M: usize> {
    hmm: &'a Hmm<N, M>,
    counts: &'a mut Counts<N, M>,
    pending: &'a mut Pending<N>,
    weight: f32,
}

impl<'a, const N: usize, const M: usize> Tally<'a, N, M> {
    #[inline(always)]
    pub fn new(
        hmm: &'a Hmm<N, M>,
        counts: &'a mut Counts<N, M>,
        pending: &'a mut Pending<N>,
        weight: f32,
    ) -> Self {
        Self { hmm, counts, pending, weight }
    }

    /// Counts the way into the first step, whose w is `ahead`: from the row `before` it, or from the start.
    #[inline]
    pub fn count_entry<V: Vector<N>>(&mut self, before: &Held<N>, ahead: &V) {
        match V::from_held(before) {
            Some((alpha, _)) => self.add_pairs(&[alpha], core::slice::from_ref(ahead)),
            None => {
                let initial = V::from_plain(&self.hmm.table().initial);
                V::add_posterior(&mut self.counts.recent.initial, &initial, ahead, self.weight);
            }
        }
    }

    #[inline(never)]
    pub fn flush<V: Vector<N>>(&mut self) {
        V::flush_pairs(&mut self.sums());
        self.counts.carry_if_due();
    }

    #[inline(always)]
    fn add_pairs<V: Vector<N>>(&mut self, alphas: &[V], aheads: &[V]) {
        V::add_pairs(&mut self.sums(), alphas, aheads);
        self.counts.uncarried = self.counts.uncarried.wrapping_add(alphas.len() as u32);
    }

    #[inline(always)]
    fn sums(&mut self) -> Pairs<'_, N> {
        let links = self.hmm.backwards().links;
        Pairs { sums: &mut self.counts.recent.transition, pending: self.pending, links, weight: self.weight }
    }
}

impl<const N: usize, const M: usize> Sink<N> for Tally<'_, N, M> {
    const TAKES_PAIRS: bool = true;

    #[inline(always)]
    fn state<V: Vector<N>>(&mut self, _: usize, evidence: Evidence<'_, N>, alpha: &V, beta: &V) {
        if let Some(counts) = evidence.symbol().and_then(|symbol| self.counts.recent.emission.get_mut(symbol))
        {
            V::add_posterior(counts, alpha, beta, self.weight);
        }
    }

    #[inline(always)]
    fn pairs<V: Vector<N>>(&mut self, first: usize, alphas: &[V], aheads: &mut [V]) {
        self.add_pairs(alphas, aheads);
        if first.is_multiple_of(FLUSH_PERIOD) && first > 0 {
            self.flush::<V>();
        }
    }

    #[inline(always)]
    fn last<V: Vector<N>>(&mut self, alpha: &V, beta: &V) {
        if self.hmm.has_end() {
            V::add_posterior(&mut self.counts.recent.end, alpha, beta, self.weight);
        }
        self.counts.uncarried = self.counts.uncarried.wrapping_add(1);
    }

    #[inline(always)]
    fn close<V: Vector<N>>(&mut self, ahead: &V) {
        self.count_entry(&Held::Nothing, ahead);
        self.flush::<V>();
    }
}
