//! One E step over many sequences, which can pause after any step.

use super::{Counts, tally::Tally};
use crate::{
    Error, Hmm, Observation, Probability, Workspace,
    trellis::{Course, Form, Pending, Sweep, fault},
};

#[derive(Clone, Debug)]
pub struct Pass<const N: usize, const M: usize> {
    pub counts: Counts<N, M>,
    /// Of the sequences done so far.
    pub likelihood: Probability,
    pub observations: u64,
    /// The index of the sequence in hand.
    sequence: usize,
    sweep: Sweep<N>,
    pending: Pending<N>,
    form: Form,
    // What the work in hand was begun with.
    length: usize,
    stamp: u32,
    fingerprint: u32,
}

impl<const N: usize, const M: usize> Pass<N, M> {
    pub const fn new() -> Self {
        Self {
            counts: Counts::new(),
            likelihood: Probability::ONE,
            observations: 0,
            sequence: 0,
            sweep: Sweep::IDLE,
            pending: Pending::ZERO,
            form: Form::Empty,
            length: 0,
            stamp: 0,
            fingerprint: 0,
        }
    }

    pub fn clear(&mut self) {
        self.counts.clear();
        self.pending.clear();
        self.sweep.begin(0);
        (self.likelihood, self.observations, self.sequence) = (Probability::ONE, 0, 0);
    }

    /// Takes up to `budget` forward and backward steps, and says whether the pass is complete.
    #[inline]
    pub fn advance<O: Observation<N>, const BYTES: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        mut budget: usize,
    ) -> Result<bool, Error> {
        if self.sequence == 0 && self.sweep.is_done() {
            self.fingerprint = hmm.fingerprint();
        } else if self.fingerprint != hmm.fingerprint() || self.sequence >= sequences.len() {
            return Err(Error::Disturbed);
        }
        while let Some(observations) = sequences.get(self.sequence).map(AsRef::as_ref) {
            if budget == 0 {
                return Ok(false);
            }
            let is_new = self.sweep.is_done();
            if is_new {
                workspace.claim(N, observations.len())?;
                (self.length, self.form) = (observations.len(), Form::of(hmm, observations));
                self.sweep.begin(self.length);
            }
            let (&mut stamp, memory) = workspace.stamped().ok_or(Error::Disturbed)?;
            if !is_new && (self.stamp, self.length) != (stamp, observations.len()) {
                return Err(Error::Disturbed);
            }
            self.stamp = stamp;
            let mut tally = Tally { hmm, counts: &mut self.counts, pending: &mut self.pending, weight: 1.0 };
            let course = Course::whole(hmm, observations, self.form);
            budget = (self.sweep.advance(&course, memory, budget, &mut tally))
                .map_err(|position| fault(observations, M, position).in_sequence(self.sequence))?;
            if self.sweep.is_done() {
                self.likelihood = self.likelihood * self.sweep.likelihood();
                self.observations += self.length as u64;
                self.sequence += 1;
            }
        }
        if self.observations == 0 { Err(Error::NoData) } else { Ok(true) }
    }
}
