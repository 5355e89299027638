//! The E step: posteriors into counts. Batch, one-pass and online learning all count through this.

use core::ops::Range;

use super::{Counts, Learnable};
use crate::{
    Model, Transitions,
    kernel::{self, cells_mut},
    model::{Evidence, Move},
    trellis::{Gamma, Moves, Pending, Sink, flush_moves, unanchored},
};

/// Pending sums are plain f32, so they are flushed this often, at places fixed by t.
const FLUSH_PERIOD: usize = 256;

/// Adds γ₁ to the initial counts, ξ to the transitions, γ of every step to the emissions and γ_T to the ends.
pub struct EStep<'a, const N: usize, T: Transitions<N>, E: Learnable<N>> {
    pub model: &'a Model<N, T, E>,
    pub counts: &'a mut Counts<N, T, E>,
    /// Zero between sequences.
    pub pending: &'a mut T::Moves,
    pub weight: f32,
    /// Whether step 0 is the first of a sequence.
    pub counts_start: bool,
    /// Whether the statistics are measured from this model's origin yet.
    pub is_aligned: bool,
}

impl<'a, const N: usize, T: Transitions<N>, E: Learnable<N>> EStep<'a, N, T, E> {
    /// For a whole sequence, counted once.
    pub fn new(
        model: &'a Model<N, T, E>,
        counts: &'a mut Counts<N, T, E>,
        pending: &'a mut T::Moves,
    ) -> Self {
        Self { model, counts, pending, weight: 1.0, counts_start: true, is_aligned: false }
    }

    /// The statistics to add a reading to. They move only now, so that a sequence that fails changes nothing.
    pub fn statistics(&mut self) -> &mut E::Statistics {
        if !core::mem::replace(&mut self.is_aligned, true) {
            self.model.emissions().align(self.counts.statistics_mut());
        }
        &mut self.counts.recent.1
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Sink<E::Reading, N> for EStep<'_, N, T, E> {
    const MOVES: Moves = Moves::Summed;
    const SUMS_BY_SYMBOL: bool = E::IS_TABLE;

    #[inline(always)]
    fn state(&mut self, _: usize, evidence: Evidence<'_, E::Reading, N>, gamma: Gamma<'_, N>) {
        let (emissions, Some(reading)) = (self.model.emissions(), evidence.reading::<E>()) else { return };
        if !E::IS_TABLE {
            emissions.count(&reading, &gamma.times(self.weight), self.statistics());
        } else if let Some(counts) = emissions
            .row_index(&reading)
            .and_then(|row| cells_mut(&mut self.counts.recent.1).as_chunks_mut().0.get_mut(row))
        {
            gamma.add_to(counts, self.weight);
        }
    }

    fn one_move(&mut self, _: usize, Move { cell, .. }: Move, _: usize, xi: f32) {
        if let Some(count) = cells_mut(&mut self.counts.recent.0).get_mut(cell) {
            *count = kernel::add(*count, kernel::mul(xi, unanchored(self.weight)));
        }
    }

    fn pending(&mut self) -> Option<Pending<'_, N>> {
        let symbols = cells_mut(&mut self.counts.recent.1).as_chunks_mut().0;
        Some(Pending { moves: cells_mut(self.pending), symbols, weight: self.weight })
    }

    fn last(&mut self, gamma: Gamma<'_, N>) {
        if self.model.transitions().shape().has_end {
            gamma.add_once(&mut self.counts.recent.0.1[0], self.weight);
        }
    }

    fn end_run(&mut self, steps: Range<usize>, gamma: Gamma<'_, N>) {
        self.counts.uncarried = self.counts.uncarried.saturating_add(steps.len() as u32);
        if steps.start == 0 && self.counts_start {
            gamma.add_once(&mut self.counts.recent.0.1[1], self.weight);
        }
        if steps.start.is_multiple_of(FLUSH_PERIOD) {
            flush_moves(self.model.transitions(), self.pending, &mut self.counts.recent.0.0, self.weight);
            self.counts.carry_if_due();
        }
    }
}
