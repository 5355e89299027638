//! The readings that an adapter has yet to learn from, and their E step.

use heapless::Vec;

use super::{
    Counts,
    tally::{Pending, Tally},
};
use crate::{
    Error, Hmm, Symbol, kernel,
    model::{Evidence, Reading},
    trellis::{Course, Held, PerState, Sweep, Vector, backward::Sink},
};

#[derive(Clone, Debug)]
pub struct Window<const N: usize, const LENGTH: usize> {
    readings: Vec<Reading, LENGTH>,
    /// Whether each reading is learnt from.
    counted: [bool; LENGTH],
    /// α before the first reading, and whether the reading there was learnt from.
    before: Held<N>,
    counted_before: bool,
    rows: Rows<N, LENGTH>,
    pending: Pending<N>,
}

/// Room for every row under a shared scale. Wider rows take turns, on the checkpoint schedule.
#[derive(Clone, Debug)]
#[repr(align(4))]
struct Rows<const N: usize, const LENGTH: usize>([[[u8; 6]; N]; LENGTH]);

impl<const N: usize, const LENGTH: usize> Window<N, LENGTH> {
    pub const fn new() -> Self {
        const { assert!(LENGTH >= 8, "a window holds at least 8 symbols") };
        Self {
            readings: Vec::new(),
            counted: [false; LENGTH],
            before: Held::Nothing,
            counted_before: false,
            rows: Rows([[[0; 6]; N]; LENGTH]),
            pending: [[0.0; N]; N],
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.readings.len()
    }

    /// Keeps a valid reading, if there is room.
    #[inline(always)]
    pub fn push(&mut self, symbol: &impl Symbol, is_counted: bool) {
        if let Some(counted) = self.counted.get_mut(self.readings.len()) {
            *counted = is_counted;
        }
        let _ = self.readings.push(Reading::of(symbol));
    }

    /// Empties the window. The next one follows the row `before`.
    pub fn restart(&mut self, before: &Held<N>) {
        self.counted_before = self.last_is_counted() && !matches!(before, Held::Nothing);
        self.before = *before;
        self.readings.clear();
    }

    /// Adds the window's counts, given the readings up to its last and whether the sequence `ends`
    /// there. Returns the visits to each state, or `None` if nothing was to be learnt.
    #[inline(never)]
    pub fn count<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        counts: &mut Counts<N, M>,
        ends: bool,
    ) -> Result<Option<[f32; N]>, Error> {
        let counts_end = ends && self.last_is_counted();
        let counted = self.counted.get(..self.readings.len()).unwrap_or_default();
        if !counted.contains(&true) {
            // The sequence may end just as a window has been counted.
            let last = PerState::from_held(&self.before).filter(|_| counts_end && hmm.has_end());
            return Ok(last.map(|(mut alpha, _)| {
                alpha.weigh(hmm.ending());
                kernel::accumulate(&mut counts.recent.end, &alpha.normalised());
                [0.0; N]
            }));
        }
        let finish = if ends { hmm.ending() } else { const { &[1.0; N] } };
        let course = Course { hmm, observations: &self.readings[..], before: &self.before, finish };
        let counts_entry = if matches!(self.before, Held::Nothing) {
            counted.first() == Some(&true)
        } else {
            self.counted_before
        };
        let mut sink = Selective {
            tally: Tally::new(hmm, counts, &mut self.pending, 1.0),
            counted,
            entry: counts_entry.then_some(&self.before),
            counts_end,
            visits: [0.0; N],
        };
        let (memory, mut unlimited) = (self.rows.0.as_flattened_mut().as_flattened_mut(), usize::MAX);
        Sweep::new(counted.len()).advance(&course, hmm.shares_scale(), memory, &mut unlimited, &mut sink)?;
        Ok(Some(sink.visits))
    }

    fn last_is_counted(&self) -> bool {
        let last = self.readings.len().checked_sub(1).and_then(|last| self.counted.get(last));
        *last.unwrap_or(&self.counted_before)
    }
}

/// Counts each reading that is learnt from, and the move out of it.
struct Selective<'a, const N: usize, const M: usize> {
    tally: Tally<'a, N, M>,
    counted: &'a [bool],
    entry: Option<&'a Held<N>>,
    counts_end: bool,
    visits: [f32; N],
}

impl<const N: usize, const M: usize> Sink<N> for Selective<'_, N, M> {
    const TAKES_PAIRS: bool = true;

    #[inline(always)]
    fn state<V: Vector<N>>(&mut self, t: usize, evidence: Evidence<'_, N>, alpha: &V, beta: &V) {
        if self.counted.get(t) == Some(&true) {
            self.tally.state(t, evidence, alpha, beta);
            V::add_posterior(&mut self.visits, alpha, beta, 1.0);
        }
    }

    #[inline(always)]
    fn pairs<V: Vector<N>>(&mut self, first: usize, alphas: &[V], aheads: &mut [V]) {
        for (ahead, counted) in aheads.iter_mut().zip(self.counted.get(first..).unwrap_or_default()) {
            if !counted {
                *ahead = V::from_plain(&[0.0; N]);
            }
        }
        self.tally.pairs(first, alphas, aheads);
    }

    #[inline(always)]
    fn last<V: Vector<N>>(&mut self, alpha: &V, beta: &V) {
        if self.counts_end {
            self.tally.last(alpha, beta);
        }
    }

    #[inline(always)]
    fn close<V: Vector<N>>(&mut self, ahead: &V) {
        if let Some(before) = self.entry {
            self.tally.count_entry(before, ahead);
        }
        self.tally.flush::<V>();
    }
}
