//! One E step over many sequences, which can pause after any step.

use super::{Counts, Learnable, e_step::EStep};
use crate::{
    Emissions, Error, Model, Observation, Probability, Transitions, Workspace,
    kernel::cells_mut,
    trellis::{ForwardBackward, Segment, Underflow, fault},
};

/// Checks that a pass which pauses is given the same things throughout.
pub trait Guard {
    /// The sequence at `index` is about to begin.
    fn begin(&mut self, index: usize, length: usize);

    /// Forgets the work so far on the sequence in hand, which is to be done again.
    fn rewind(&mut self);

    /// Takes note of the work that comes next, and returns how many of its steps to take, up to
    /// `budget`. `None` if the sequence is not the one that was begun.
    fn admit<T: Transitions<N>, E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
        &mut self,
        segment: &Segment<'_, T, E, O, N>,
        memory: &mut [u32],
        budget: usize,
    ) -> Option<usize>;
}

/// For a pass whose inputs stay borrowed from start to end, and so cannot change.
pub struct Unguarded;

impl Guard for Unguarded {
    fn begin(&mut self, _: usize, _: usize) {}

    fn rewind(&mut self) {}

    fn admit<T: Transitions<N>, E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
        &mut self,
        _: &Segment<'_, T, E, O, N>,
        _: &mut [u32],
        budget: usize,
    ) -> Option<usize> {
        Some(budget)
    }
}

#[derive(Clone, Debug)]
pub struct DataPass<const N: usize, T: Transitions<N>, E: Learnable<N>> {
    pub counts: Counts<N, T, E>,
    /// Of the sequences done so far.
    pub likelihood: Probability,
    pub observations: u64,
    /// The observations that are not missing.
    pub readings: u64,
    /// The index of the sequence in hand.
    pub sequence: usize,
    forward_backward: ForwardBackward<N>,
    pending: T::Moves,
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> DataPass<N, T, E> {
    pub const fn new() -> Self {
        Self {
            counts: Counts::new(),
            likelihood: Probability::ONE,
            observations: 0,
            readings: 0,
            sequence: 0,
            forward_backward: ForwardBackward::IDLE,
            pending: bytemuck::zeroed(),
        }
    }

    pub fn clear(&mut self) {
        self.counts.clear();
        cells_mut(&mut self.pending).fill(0.0);
        self.forward_backward.begin(0, Underflow::Prevented);
        (self.likelihood, self.observations, self.readings, self.sequence) = (Probability::ONE, 0, 0, 0);
    }

    pub fn has_begun(&self) -> bool {
        self.sequence > 0 || self.is_within_sequence()
    }

    /// Whether the workspace holds rows that are still needed.
    pub fn is_within_sequence(&self) -> bool {
        !self.forward_backward.is_done()
    }

    /// Takes up to `budget` forward and backward steps, and says whether the pass is complete.
    #[inline]
    pub fn advance<O: Observation<N, E::Reading>, const BYTES: usize>(
        &mut self,
        hmm: &Model<N, T, E>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        mut budget: usize,
        guard: &mut impl Guard,
    ) -> Result<bool, Error> {
        while let Some(observations) = sequences.get(self.sequence).map(AsRef::as_ref) {
            if budget == 0 {
                return Ok(false);
            }
            if self.forward_backward.is_done() {
                workspace.claim(N, observations.len())?;
                self.forward_backward.begin(observations.len(), Underflow::for_model(hmm));
                guard.begin(self.sequence, observations.len());
            } else if self.forward_backward.is_at_start(observations.len()) {
                guard.rewind();
            }
            let (_, memory) = workspace.stamped().ok_or(Error::Disturbed)?;
            let mut e_step = EStep::new(hmm, &mut self.counts, &mut self.pending);
            let segment = Segment::whole(hmm, observations);
            let steps = guard.admit(&segment, memory, budget).ok_or(Error::Disturbed)?;
            let unspent = (self.forward_backward.advance(&segment, memory, steps, &mut e_step)).map_err(
                |position| fault(hmm.emissions(), observations, position).in_sequence(self.sequence),
            )?;
            budget = budget - steps + unspent;
            if self.forward_backward.is_done() {
                self.likelihood = self.likelihood * self.forward_backward.likelihood();
                self.observations += observations.len() as u64;
                self.readings +=
                    observations.iter().filter(|each| !each.evidence().says_nothing::<E>()).count() as u64;
                self.sequence += 1;
            }
        }
        if self.readings == 0 { Err(Error::NoData) } else { Ok(true) }
    }
}
