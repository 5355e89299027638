//! The readings that an adapter has yet to learn from, and their E step.

use heapless::Vec;

use super::{
    Counts,
    tally::{FLUSH_PERIOD, Tally},
};
use crate::{
    Hmm, Symbol,
    model::{Evidence, Reading},
    trellis::{Course, Form, Gamma, Pending, Rows, Sink, Sweep, Vector, Xi},
};

/// Fewer readings than this teach measurably less.
pub const LEAST_READINGS: usize = 8;
/// The moves through a short gap are part of the exact E step. Deep in a long one they only repeat
/// the model, and would drown what was learnt. So no more missing readings than this are counted in a row.
const LONGEST_GAP: u8 = 48;
/// Once that allowance is spent, each reading that is there earns back this much of it.
const GAP_PER_READING: u8 = 2;

/// Whether a reading says nothing at all. One with only a label still says something.
#[inline(always)]
pub fn is_missing(symbol: &impl Symbol) -> bool {
    symbol.index().is_none() && symbol.state().is_none()
}

#[derive(Clone, Debug)]
pub struct Window<const N: usize, const LENGTH: usize> {
    readings: Vec<Reading, LENGTH>,
    /// Whether each reading is learnt from.
    counted: [bool; LENGTH],
    counted_count: usize,
    /// How many readings are missing, and how many of those are counted.
    missing: usize,
    counted_missing: usize,
    /// How much of [`LONGEST_GAP`] is spent.
    gap: u8,
    /// α before the first reading, and whether the reading there was learnt from.
    before: Vector<N>,
    counted_before: bool,
    memory: Memory<N, LENGTH>,
    /// How many of the filter's rows are in `memory`, and the model that gave them.
    kept: usize,
    fingerprint: u32,
    pending: Pending<N>,
    /// It is idle between calls, and here only to spare the stack.
    sweep: Sweep<N>,
}

/// About enough for every row under a shared scale. Wider rows take turns, on the checkpoint schedule.
#[derive(Clone, Debug)]
#[repr(align(4))]
struct Memory<const N: usize, const LENGTH: usize>([[[u8; 6]; N]; LENGTH]);

impl<const N: usize, const LENGTH: usize> Memory<N, LENGTH> {
    #[inline(always)]
    fn words(&mut self) -> &mut [u32] {
        let words: &mut [[u8; 4]] = self.0.as_flattened_mut().as_flattened_mut().as_chunks_mut().0;
        bytemuck::try_cast_slice_mut(words).unwrap_or_default()
    }
}

impl<const N: usize, const LENGTH: usize> Window<N, LENGTH> {
    pub const fn new() -> Self {
        const { assert!(LENGTH >= LEAST_READINGS, "a window holds at least 8 symbols") };
        Self {
            readings: Vec::new(),
            counted: [false; LENGTH],
            counted_count: 0,
            missing: 0,
            counted_missing: 0,
            gap: 0,
            before: Vector::EMPTY,
            counted_before: false,
            memory: Memory([[[0; 6]; N]; LENGTH]),
            kept: 0,
            fingerprint: 0,
            pending: Pending::ZERO,
            sweep: Sweep::IDLE,
        }
    }

    #[inline(always)]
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
    pub fn readings(&self) -> impl Iterator<Item = (&Reading, &bool)> {
        self.readings.iter().zip(&self.counted)
    }

    /// Keeps the filter's row for the next reading. A full window of these spares the E step its way forward.
    #[inline(always)]
    pub fn keep_row(&mut self, alpha: &Vector<N>, shift: i32, fingerprint: u32) {
        let t = self.readings.len();
        if let Some((mut rows, [])) = Rows::carve(self.memory.words(), Form::Shared, LENGTH)
            && alpha.form == Form::Shared
        {
            rows.store(t, alpha, shift);
            self.kept = if fingerprint == self.fingerprint { self.kept + 1 } else { 1 };
            self.fingerprint = fingerprint;
        }
    }

    /// Keeps a valid reading, if there is room.
    #[inline(always)]
    pub fn push(&mut self, symbol: &impl Symbol, mut is_counted: bool) {
        if is_missing(symbol) {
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
        let _ = self.readings.push(Reading::of(symbol));
    }

    /// Empties the window. The next one follows the row `before`.
    pub fn restart(&mut self, before: &Vector<N>) {
        self.counted_before = self.last_is_counted() && before.form != Form::Empty;
        (self.before, self.counted_count, self.kept) = (before.copy(), 0, 0);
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
    pub fn count<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        counts: &mut Counts<N, M>,
        visits: &mut [f32; N],
        ends: bool,
    ) -> Option<bool> {
        let (has_counted, counts_end) = (self.has_counted(), ends && self.last_is_counted());
        let counted = self.counted.get(..self.readings.len()).unwrap_or_default();
        let before = (self.before.form != Form::Empty).then_some(&self.before);
        let tally = Tally { hmm, counts, pending: &mut self.pending, weight: 1.0 };
        let counts_entry =
            if before.is_some() { self.counted_before } else { counted.first() == Some(&true) };
        let counted = if self.counted_count == counted.len() { &[] } else { counted };
        let mut sink = Selective { tally, counted, before, counts_entry, counts_end, visits };
        if !has_counted {
            // The sequence may end just as a window has been counted.
            return Some(before.filter(|_| counts_end).map(|alpha| sink.count_end(alpha)).is_some());
        }
        let finish = if ends { hmm.ending() } else { const { &[1.0; N] } };
        let observations = &self.readings[..];
        let course =
            Course { hmm, observations, form: Form::of(hmm, observations), before: &self.before, finish };
        self.sweep.begin(observations.len());
        // The E step may write over the rows.
        if core::mem::take(&mut self.kept) == LENGTH && self.fingerprint == hmm.fingerprint() {
            self.sweep.skip_forward();
        }
        self.sweep.advance(&course, self.memory.words(), usize::MAX, &mut sink).ok().map(|_| true)
    }

    fn last_is_counted(&self) -> bool {
        let last = self.readings.len().checked_sub(1).and_then(|last| self.counted.get(last));
        last.map_or(self.counted_before, |&is_counted| is_counted && self.has_counted())
    }
}

/// Counts each reading that is learnt from, and the move out of it.
struct Selective<'a, const N: usize, const M: usize> {
    tally: Tally<'a, N, M>,
    /// Empty if every reading is learnt from, as is usual.
    counted: &'a [bool],
    before: Option<&'a Vector<N>>,
    /// Whether the way into the first reading is counted, and the way out of the last.
    counts_entry: bool,
    counts_end: bool,
    visits: &'a mut [f32; N],
}

impl<const N: usize, const M: usize> Selective<'_, N, M> {
    /// Counts an end at the reading before the window.
    #[inline(never)]
    fn count_end(&mut self, alpha: &Vector<N>) {
        let mut beta = alpha.copy();
        beta.set_ending(self.tally.hmm.ending(), alpha.view());
        self.last(Gamma { alpha: alpha.view(), beta: beta.view(), is_plain: false });
    }

    #[inline(always)]
    fn is_counted(&self, t: usize) -> bool {
        self.counted.get(t).is_none_or(|&is_counted| is_counted)
    }
}

impl<const N: usize, const M: usize> Sink<N> for Selective<'_, N, M> {
    const TAKES_MOVES: bool = true;

    #[inline(always)]
    fn state(&mut self, t: usize, evidence: Evidence<'_, N>, gamma: Gamma<'_, N>) {
        if self.is_counted(t) {
            self.tally.state(t, evidence, gamma);
            // The visits of plain steps are summed all at once, from their moves.
            if !gamma.is_plain {
                gamma.add_to(self.visits, 1.0);
            }
        }
    }

    #[inline(always)]
    fn one_move(&mut self, t: usize, xi: &Xi<'_, N>) {
        if self.is_counted(t) {
            self.tally.one_move(t, xi);
        }
    }

    #[inline(always)]
    fn moves(&mut self, first: usize, alphas: &[[f32; N]], aheads: &mut [[f32; N]]) {
        for (ahead, &is_counted) in aheads.iter_mut().zip(self.counted.get(first..).unwrap_or_default()) {
            if !is_counted {
                *ahead = [0.0; N];
            }
        }
        self.tally.moves(first, alphas, aheads);
    }

    #[inline(always)]
    fn last(&mut self, gamma: Gamma<'_, N>) {
        if self.counts_end {
            self.tally.last(gamma);
        }
    }

    #[inline(always)]
    fn passed(&mut self, first: usize, count: usize) {
        if first.is_multiple_of(FLUSH_PERIOD) {
            self.tally.pending.add_visits(self.visits, &self.tally.hmm.table().transition);
        }
        self.tally.passed(first, count);
    }

    #[inline(never)]
    fn close(&mut self, ahead: &Vector<N>) {
        match self.before {
            _ if !self.counts_entry => {}
            Some(before) => self.tally.one_move(0, &Xi { alpha: before.view(), ahead: ahead.view() }),
            None => self.tally.close(ahead),
        }
    }
}
