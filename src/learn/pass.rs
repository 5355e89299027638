//! One E step over many sequences, which can pause after any step.

use super::{Counts, tally::Tally};
use crate::{
    Error, Hmm, Observation, Probability, Workspace,
    trellis::{Course, Form, Pending, Sweep, fault},
};

/// Checks that a pass which pauses is given the same things throughout.
pub trait Guard {
    /// The sequence at `index` is about to begin.
    fn begin(&mut self, index: usize, length: usize);

    /// Takes note of the work that comes next, and returns how many of its steps to take, up to
    /// `budget`. `None` if the sequence is not the one that was begun.
    fn admit<O: Observation<N>, const N: usize, const M: usize>(
        &mut self,
        course: &Course<'_, O, N, M>,
        memory: &mut [u32],
        budget: usize,
    ) -> Option<usize>;
}

/// For a pass whose inputs stay borrowed from start to end, and so cannot change.
pub struct Unguarded;

impl Guard for Unguarded {
    #[inline(always)]
    fn begin(&mut self, _: usize, _: usize) {}

    #[inline(always)]
    fn admit<O: Observation<N>, const N: usize, const M: usize>(
        &mut self,
        _: &Course<'_, O, N, M>,
        _: &mut [u32],
        budget: usize,
    ) -> Option<usize> {
        Some(budget)
    }
}

#[derive(Clone, Debug)]
pub struct Pass<const N: usize, const M: usize> {
    pub counts: Counts<N, M>,
    /// Of the sequences done so far.
    pub likelihood: Probability,
    pub observations: u64,
    /// The observations that are not missing.
    pub readings: u64,
    /// The index of the sequence in hand.
    pub sequence: usize,
    sweep: Sweep<N>,
    pending: Pending<N>,
    pub form: Form,
}

impl<const N: usize, const M: usize> Pass<N, M> {
    pub const fn new() -> Self {
        Self {
            counts: Counts::new(),
            likelihood: Probability::ONE,
            observations: 0,
            readings: 0,
            sequence: 0,
            sweep: Sweep::IDLE,
            pending: Pending::ZERO,
            form: Form::Empty,
        }
    }

    pub fn clear(&mut self) {
        self.counts.clear();
        self.pending.clear();
        self.sweep.begin(0);
        (self.likelihood, self.observations, self.readings, self.sequence) = (Probability::ONE, 0, 0, 0);
    }

    pub fn has_begun(&self) -> bool {
        self.sequence > 0 || self.is_within_sequence()
    }

    /// Whether the workspace holds rows that are still needed.
    pub fn is_within_sequence(&self) -> bool {
        !self.sweep.is_done()
    }

    /// Takes up to `budget` forward and backward steps, and says whether the pass is complete.
    #[inline]
    pub fn advance<O: Observation<N>, const BYTES: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        mut budget: usize,
        guard: &mut impl Guard,
    ) -> Result<bool, Error> {
        while let Some(observations) = sequences.get(self.sequence).map(AsRef::as_ref) {
            if budget == 0 {
                return Ok(false);
            }
            if self.sweep.is_done() {
                workspace.claim(N, observations.len())?;
                self.form = Form::of(hmm, observations);
                self.sweep.begin(observations.len());
                guard.begin(self.sequence, observations.len());
            }
            let (_, memory) = workspace.stamped().ok_or(Error::Disturbed)?;
            let mut tally = Tally { hmm, counts: &mut self.counts, pending: &mut self.pending, weight: 1.0 };
            let course = Course::whole(hmm, observations, self.form);
            let steps = guard.admit(&course, memory, budget).ok_or(Error::Disturbed)?;
            let unspent = (self.sweep.advance(&course, memory, steps, &mut tally))
                .map_err(|position| fault(observations, M, position).in_sequence(self.sequence))?;
            budget = budget - steps + unspent;
            if self.sweep.is_done() {
                self.likelihood = self.likelihood * self.sweep.likelihood();
                self.observations += observations.len() as u64;
                self.readings +=
                    observations.iter().filter(|each| !each.evidence().says_nothing()).count() as u64;
                self.sequence += 1;
            }
        }
        if self.readings == 0 { Err(Error::NoData) } else { Ok(true) }
    }
}
