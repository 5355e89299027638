//! Forward-backward over one sequence, in any amount of memory and in pieces of any size.

use super::{Course, Form, Leg, Move, Rows, Schedule, Sink, Vector, backward, forward};
use crate::{
    Error, Location, Probability,
    model::{Hmm, Observation},
};

/// Why a pass over `observations` stopped at `position`: the observation there, or else the end.
#[inline(always)]
pub fn fault<const N: usize>(observations: &[impl Observation<N>], symbols: usize, position: usize) -> Error {
    match observations.get(position) {
        Some(observation) => observation.evidence().fault(symbols, position as u64),
        None => Error::CannotEnd { at: Location::at(position.wrapping_sub(1) as u64) },
    }
}

/// The state of one forward-backward pass. It can fail only before the sink hears anything.
#[derive(Clone, Debug)]
pub struct Sweep<const N: usize> {
    schedule: Schedule,
    /// w of the step last used; empty while the first forward sweep lasts.
    ahead: Vector<N>,
    /// α on the way forward, and β on the way back.
    working: Vector<N>,
    /// The power of two taken out of α, which is read at the end of that sweep.
    exponent: i64,
    likelihood: Probability,
}

impl<const N: usize> Sweep<N> {
    pub const IDLE: Self = Self {
        schedule: Schedule::new(0),
        ahead: Vector::EMPTY,
        working: Vector::EMPTY,
        exponent: 0,
        likelihood: Probability::ONE,
    };

    /// Runs a whole sequence in the `memory` that a workspace gave for it, and returns its likelihood.
    #[inline(always)]
    pub fn complete<const M: usize>(
        hmm: &Hmm<N, M>,
        observations: &[impl Observation<N>],
        memory: &mut [u32],
        sink: &mut impl Sink<N>,
    ) -> Result<Probability, Error> {
        let course = Course::whole(hmm, observations, Form::of(hmm, observations));
        let mut sweep = Self::IDLE;
        sweep.begin(observations.len());
        while sweep
            .advance(&course, memory, usize::MAX, sink)
            .map_err(|position| fault(observations, M, position))?
            == 0
        {}
        Ok(sweep.likelihood)
    }

    #[inline(always)]
    pub fn begin(&mut self, length: usize) {
        (self.schedule, self.ahead.form) = (Schedule::new(length), Form::Empty);
        (self.exponent, self.likelihood) = (0, Probability::ONE);
    }

    /// Leaves out the way forward, and so the likelihood, when every row is in the memory already.
    #[inline(always)]
    pub fn skip_forward(&mut self) {
        self.schedule = Schedule::filled(self.schedule.unused());
    }

    #[inline(always)]
    pub const fn is_done(&self) -> bool {
        self.schedule.unused() == 0
    }

    #[inline(always)]
    pub const fn likelihood(&self) -> Probability {
        self.likelihood
    }

    /// Works until the pass is done or `budget`, in forward and backward steps, is spent. Returns
    /// what is left of it, or the position to ask [`fault`] about.
    #[inline(never)]
    pub fn advance<const M: usize>(
        &mut self,
        course: &Course<'_, impl Observation<N>, N, M>,
        memory: &mut [u32],
        mut budget: usize,
        sink: &mut impl Sink<N>,
    ) -> Result<usize, usize> {
        let (mut rows, gaps) = Rows::carve(memory, course.form, course.observations.len()).ok_or(0usize)?;
        while let Some(work) = self.schedule.next(rows.values.len(), gaps, &mut budget) {
            match work {
                Move::Forward(leg) => self.forward(course, &mut rows, leg)?,
                Move::Backward { steps, slots } => {
                    backward::run(
                        course,
                        &mut rows,
                        steps.clone(),
                        slots.end,
                        &mut self.ahead,
                        &mut self.working,
                        sink,
                    )
                    .ok_or(steps.start)?;
                    if self.is_done() {
                        sink.close(&self.ahead);
                    }
                }
            }
        }
        Ok(budget)
    }

    #[inline(never)]
    fn forward<const M: usize>(
        &mut self,
        course: &Course<'_, impl Observation<N>, N, M>,
        rows: &mut Rows<'_, N>,
        Leg { steps, from, kept }: Leg,
    ) -> Result<(), usize> {
        let (row, form) =
            rows.get(from).map_or((course.before.view(), course.before.form), |row| (row, course.form));
        let (alpha, end) = (&mut self.working, steps.end);
        alpha.values = *row.values;
        alpha.levels = *row.levels;
        alpha.form = form;
        forward::run::<true, N, M>(course, steps, alpha, &mut self.exponent, rows, kept)?;
        // Only the first sweep gets this far.
        if end == course.observations.len() {
            self.likelihood = alpha.total(course.finish, self.exponent);
            if self.likelihood.is_zero() {
                return Err(end);
            }
        }
        Ok(())
    }
}
