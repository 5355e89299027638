//! The readings that an adapter has yet to learn from, and their E step.

use core::ops::Range;

use heapless::Vec;

use crate::{
    Model, Reading, StreamObservation, Transitions,
    learn::{Counts, Learnable, e_step::EStep},
    model::{Emissions, Evidence, Move, Stored},
    trellis::{ForwardBackward, Gamma, Moves, Pending, Row, RowMemory, Segment, Sink, StoredRows, Underflow},
};

/// Fewer readings than this teach measurably less.
pub const LEAST_READINGS: usize = 8;
/// The moves through a short gap are part of the exact E step. Deep in a long one they only repeat
/// the model, and would drown what was learnt. So no more missing readings than this are counted in a row.
const LONGEST_GAP: u8 = 48;
/// Once that allowance is spent, each reading that is there earns back this much of it.
const GAP_PER_READING: u8 = 2;

#[derive(Clone, Debug)]
pub struct Window<const N: usize, T: Transitions<N>, R: Reading, const LENGTH: usize> {
    readings: Vec<Stored<R>, LENGTH>,
    /// Whether each reading is learnt from.
    counted: [bool; LENGTH],
    counted_count: usize,
    /// How many readings are missing, and how many of those are counted.
    missing: usize,
    counted_missing: usize,
    /// How much of [`LONGEST_GAP`] is spent.
    gap: u8,
    /// α before the first reading, and whether the reading there was learnt from.
    before: Row<N>,
    counted_before: bool,
    memory: RowMemory<N, T, LENGTH>,
    /// How many of the filter's rows are in `memory`.
    kept: usize,
    /// It is idle between calls, and here only to spare the stack.
    pass: ForwardBackward<N>,
}

impl<const N: usize, T: Transitions<N>, R: Reading, const LENGTH: usize> Window<N, T, R, LENGTH> {
    pub const fn new() -> Self {
        const { assert!(LENGTH >= LEAST_READINGS, "a window holds at least 8 symbols") };
        Self {
            readings: Vec::new(),
            counted: [false; LENGTH],
            counted_count: 0,
            missing: 0,
            counted_missing: 0,
            gap: 0,
            before: Row::EMPTY,
            counted_before: false,
            memory: RowMemory::EMPTY,
            kept: 0,
            pass: ForwardBackward::IDLE,
        }
    }

    pub fn len(&self) -> usize {
        self.readings.len()
    }

    /// How many readings are not missing.
    pub fn present(&self) -> usize {
        self.len().saturating_sub(self.missing)
    }

    /// The share of the counted readings that are not missing.
    pub fn share_present(&self) -> f32 {
        self.counted_count.saturating_sub(self.counted_missing) as f32 / self.counted_count.max(1) as f32
    }

    /// Whether any reading is to be learnt from. None is if the whole window lies in an outage.
    pub fn has_counted(&self) -> bool {
        self.counted_count > if self.gap < LONGEST_GAP { 0 } else { self.counted_missing }
    }

    /// Each reading, and whether it is learnt from.
    pub fn readings(&self) -> impl Iterator<Item = (&Stored<R>, &bool)> + Clone {
        self.readings.iter().zip(&self.counted)
    }

    /// Keeps the filter's row for the next reading, if every row fits. A full window of these spares the
    /// E step its way forward.
    pub fn keep_row(&mut self, model: &Model<N, T, impl Emissions<N>>, alpha: &Row<N>) {
        if let Some((mut rows, [])) = StoredRows::carve(self.memory.words(), model, LENGTH) {
            rows.store(self.readings.len(), alpha);
            self.kept += 1;
        }
    }

    /// Keeps a valid observation. The window is not full.
    pub fn push(&mut self, observation: Stored<R>, is_missing: bool, mut is_counted: bool) {
        if is_missing {
            is_counted &= self.gap < LONGEST_GAP;
            self.gap += u8::from(is_counted);
            self.missing += 1;
            self.counted_missing += usize::from(is_counted);
        } else {
            self.gap = self.gap.saturating_sub(GAP_PER_READING);
        }
        if let Some(counted) = self.counted.get_mut(self.readings.len()) {
            *counted = is_counted;
            self.counted_count += usize::from(is_counted);
        }
        let kept = self.readings.push(observation);
        debug_assert!(kept.is_ok());
    }

    /// Empties the window. The next one follows the row `before`.
    pub fn restart(&mut self, before: &Row<N>) {
        self.counted_before = self.last_is_counted() && !before.is_empty();
        self.before.set(before);
        (self.counted_count, self.kept) = (0, 0);
        (self.missing, self.counted_missing) = (0, 0);
        self.readings.clear();
    }

    /// Forgets any outage. The end of a sequence does not, since an outage may span many.
    pub fn forget_gap(&mut self) {
        self.gap = 0;
    }

    /// Adds the window's counts, given the readings up to its last and whether the sequence `ends`
    /// there, and adds to the `visits` to each state. Says whether anything was to be learnt,
    /// unless `hmm` rules the readings out.
    #[inline(never)]
    pub fn count<E: Learnable<N, Reading = R>>(
        &mut self,
        hmm: &Model<N, T, E>,
        (counts, pending): (&mut Counts<N, T, E>, &mut T::Moves),
        visits: &mut [f32; N],
        ends: bool,
        counts_emissions: bool,
    ) -> Option<bool> {
        let (has_counted, counts_end) = (self.has_counted(), ends && self.last_is_counted());
        let (before, posterior) = (self.before.numbers(), &mut self.pass.posterior);
        let counts_start = self.before.is_empty() && self.counted[0];
        let e_step = EStep { counts_start, ..EStep::new(hmm, counts, pending) };
        let counted = if self.counted_count == self.readings.len() { &[] } else { &self.counted[..] };
        let readings = &self.readings;
        let mut sink =
            Selective { e_step, readings, counted, is_counted: true, counts_end, counts_emissions, visits };
        if !has_counted {
            // The sequence may end just as a window has been counted.
            let ends_before = counts_end && !self.before.is_empty();
            if ends_before {
                posterior.set_last(before, hmm.transitions().ending());
                sink.last(posterior.gamma());
            }
            return Some(ends_before);
        }
        let ending = if ends { hmm.transitions().ending() } else { const { &[1.0; N] } };
        let segment = Segment { model: hmm, observations: &self.readings, before: &self.before, ending };
        let underflow = if self.before.is_empty() { Underflow::for_model(hmm) } else { Underflow::Prevented };
        self.pass.begin(self.readings.len(), underflow);
        // The E step may write over the rows.
        if core::mem::take(&mut self.kept) == LENGTH {
            self.pass.skip_forward();
        }
        self.pass.advance(&segment, self.memory.words(), usize::MAX, &mut sink).ok()?;
        if self.counted_before {
            self.pass.posterior.step_back(hmm.transitions(), before, None, |into, to, xi| {
                sink.e_step.one_move(0, into, to, xi)
            });
        }
        Some(true)
    }

    fn last_is_counted(&self) -> bool {
        let last = self.readings.len().checked_sub(1).and_then(|last| self.counted.get(last));
        last.map_or(self.counted_before, |&is_counted| is_counted && self.has_counted())
    }
}

/// Counts each reading that is learnt from, and the move out of it.
struct Selective<'a, const N: usize, T: Transitions<N>, E: Learnable<N>> {
    e_step: EStep<'a, N, T, E>,
    readings: &'a [Stored<E::Reading>],
    /// Empty if every reading is learnt from, as is usual.
    counted: &'a [bool],
    /// Whether the run in hand is.
    is_counted: bool,
    /// Whether the way out of the last reading is counted.
    counts_end: bool,
    counts_emissions: bool,
    visits: &'a mut [f32; N],
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Sink<E::Reading, N> for Selective<'_, N, T, E> {
    const MOVES: Moves = Moves::Summed;

    /// The readings of a run are all counted, or none is.
    fn longest_run(&mut self, end: usize) -> usize {
        let Some(counted @ [.., last]) = self.counted.get(..end) else { return end };
        self.is_counted = *last;
        counted.iter().rev().take_while(|&is_counted| is_counted == last).count()
    }

    #[cfg_attr(microhmm_small, inline(never))]
    #[cfg_attr(not(microhmm_small), inline(always))]
    fn state(&mut self, t: usize, evidence: Evidence<'_, E::Reading, N>, gamma: Gamma<'_, N>) {
        if self.is_counted {
            if self.counts_emissions && E::IS_TABLE {
                self.e_step.state(t, evidence, gamma);
            } else if let (true, Some(reading)) = (self.counts_emissions, evidence.reading::<E>()) {
                let (emissions, window) = (self.e_step.model.emissions(), self.readings.iter());
                let window = window.filter_map(|stored| stored.parts().reading);
                emissions.count_online(&reading, window, &gamma.values(), self.e_step.statistics());
            }
            gamma.add_to(self.visits, 1.0);
        }
    }

    fn one_move(&mut self, t: usize, into: Move, to: usize, xi: f32) {
        if self.is_counted {
            self.e_step.one_move(t, into, to, xi);
        }
    }

    fn pending(&mut self) -> Option<Pending<'_, N>> {
        self.e_step.pending().filter(|_| self.is_counted)
    }

    fn last(&mut self, gamma: Gamma<'_, N>) {
        if self.counts_end {
            self.e_step.last(gamma);
        }
    }

    fn end_run(&mut self, steps: Range<usize>, gamma: Gamma<'_, N>) {
        self.e_step.end_run(steps, gamma);
    }
}
