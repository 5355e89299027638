//! Forward-backward over one segment: α from the first step to the last, and then β on the way back.
//!
//! It runs in any amount of memory, since the [checkpoint schedule](super::checkpoints) says which
//! rows to compute again, and it can pause after any step.

use super::{
    Alpha, Leg, Moves, Posterior, Schedule, Segment, Sink, StoredRows, Task, Underflow, backward, fault,
    forward,
};
use crate::{
    Error, Probability,
    model::{Emissions, Model, Observation, Transitions},
};

/// The state of one forward-backward pass. It can fail only before the sink hears anything.
#[derive(Clone, Debug)]
pub struct ForwardBackward<const N: usize> {
    schedule: Schedule,
    /// Its exponent is right only until the first way forward ends, which is when it is read.
    alpha: Alpha<N>,
    pub posterior: Posterior<N>,
    likelihood: Probability,
}

impl<const N: usize> ForwardBackward<N> {
    pub const IDLE: Self = Self {
        schedule: Schedule::new(0),
        alpha: Alpha::EMPTY,
        posterior: Posterior::EMPTY,
        likelihood: Probability::ONE,
    };

    /// Runs a whole sequence in the `memory` that a workspace gave for it, and returns its likelihood.
    pub fn complete<T: Transitions<N>, E: Emissions<N>>(
        model: &Model<N, T, E>,
        observations: &[impl Observation<N, E::Reading>],
        memory: &mut [u32],
        sink: &mut impl Sink<E::Reading, N>,
    ) -> Result<Probability, Error> {
        let (segment, mut pass) = (Segment::whole(model, observations), Self::IDLE);
        pass.begin(observations.len(), Underflow::for_model(model));
        while !pass.is_done() {
            pass.advance(&segment, memory, usize::MAX, sink)
                .map_err(|position| fault(model.emissions(), observations, position))?;
        }
        Ok(pass.likelihood)
    }

    /// Only a segment that starts a sequence may let `underflow` happen.
    pub fn begin(&mut self, length: usize, underflow: Underflow) {
        (self.schedule, self.likelihood) = (Schedule::new(length), Probability::ONE);
        (self.alpha.exponent, self.alpha.underflow) = (0, underflow);
        self.posterior.clear();
    }

    /// Whether no step has been taken, or none that counts: the first way forward may have to be taken again.
    pub const fn is_at_start(&self, length: usize) -> bool {
        self.schedule.is_at_start(length)
    }

    /// Leaves out the way forward, and so the likelihood, when every row is in the memory already.
    pub fn skip_forward(&mut self) {
        self.schedule = Schedule::filled(self.schedule.unused());
    }

    pub const fn is_done(&self) -> bool {
        self.schedule.unused() == 0
    }

    pub const fn likelihood(&self) -> Probability {
        self.likelihood
    }

    /// Works until the pass is done or `budget`, in forward and backward steps, is spent. Returns
    /// what is left of it, or the position to ask [`fault`] about.
    #[inline(never)]
    pub fn advance<T: Transitions<N>, E: Emissions<N>, S: Sink<E::Reading, N>>(
        &mut self,
        segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
        memory: &mut [u32],
        mut budget: usize,
        sink: &mut S,
    ) -> Result<usize, usize> {
        let length = segment.observations.len();
        let Some((mut rows, gaps)) = StoredRows::carve(memory, segment.model, length) else {
            return if length == 0 { Ok(budget) } else { Err(0) };
        };
        while let Some(task) = self.schedule.next(rows.slots(), gaps, &mut budget) {
            match task {
                // Each step's ξ is taken on extended numbers, from a row that has its levels.
                Task::Forward(leg) if S::MOVES == Moves::EachStep => {
                    self.alpha.underflow = Underflow::Prevented;
                    self.go_forward::<false, T, E>(segment, leg, &mut rows)?
                }
                Task::Forward(leg) => self.go_forward::<true, T, E>(segment, leg, &mut rows)?,
                Task::Backward { steps, slots } => {
                    backward::run::<T, E, S, N>(
                        segment,
                        steps.clone(),
                        &mut rows,
                        slots.end,
                        &mut self.posterior,
                        sink,
                    )
                    .ok_or(steps.start)?;
                }
            }
        }
        Ok(budget)
    }

    /// A function of its own, so that its frame is not on the stack during the deeper way back.
    #[inline(never)]
    fn go_forward<const FOLDS: bool, T: Transitions<N>, E: Emissions<N>>(
        &mut self,
        segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
        Leg { steps, from, kept }: Leg,
        rows: &mut StoredRows<'_, N>,
    ) -> Result<(), usize> {
        rows.load(from, &mut self.alpha.row).unwrap_or_else(|| self.alpha.row.set(segment.before));
        let (end, kept) = (steps.end, &mut rows.part(kept).ok_or(steps.start)?);
        let (outcome, length) = (
            forward::run::<true, FOLDS, T, E, N>(segment, steps, &mut self.alpha, kept),
            segment.observations.len(),
        );
        // The likelihood is known where the first way forward ends.
        if self.schedule.unused() < length || outcome.is_ok() && end < length {
            return outcome;
        }
        let found = if outcome.is_ok() { self.alpha.total(segment.ending) } else { Probability::ZERO };
        let next = Underflow::next(&self.alpha, found, self.likelihood).filter(|_| E::IS_TABLE);
        next.into_iter().for_each(|underflow| self.begin(length, underflow));
        self.likelihood = found;
        if next.is_none() && found.is_zero() { outcome.and(Err(end)) } else { Ok(()) }
    }
}
