//! Forward-backward over one sequence, in any amount of memory and in pieces of any size.

use super::{
    Advance, Form, Memory, Move, Rows, Schedule, Vector, Workspace,
    backward::{self, Sink, Stretch},
    forward,
};
use crate::{
    Error, Location, Probability,
    model::{Hmm, Observation},
};

/// How many of its `slots` the schedule gives up, for the backward pass to keep w in.
fn spare_slots(slots: usize) -> usize {
    (slots / 8).min(32)
}

/// The observations to smooth, and what lies on either side of them.
pub struct Course<'a, O, const N: usize, const M: usize> {
    pub hmm: &'a Hmm<N, M>,
    pub observations: &'a [O],
    pub form: Form,
    /// α before the first observation, if that does not start a sequence.
    pub before: Option<&'a Vector<N>>,
    /// β of the last observation.
    pub finish: &'a [f32; N],
}

impl<'a, O: Observation<N>, const N: usize, const M: usize> Course<'a, O, N, M> {
    #[inline(always)]
    pub fn whole(hmm: &'a Hmm<N, M>, observations: &'a [O], form: Form) -> Self {
        Self { hmm, observations, form, before: None, finish: hmm.ending() }
    }
}

/// Why a pass over `observations` stopped at `position`: the observation there, or else the end.
#[cold]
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
    /// The power of two taken out of α in that sweep.
    exponent: i64,
    likelihood: Probability,
}

impl<const N: usize> Sweep<N> {
    pub const IDLE: Self =
        Self { schedule: Schedule::new(0), ahead: Vector::EMPTY, exponent: 0, likelihood: Probability::ONE };

    /// Runs a whole sequence, and returns its likelihood.
    #[inline(always)]
    pub fn complete<const M: usize, const BYTES: usize>(
        hmm: &Hmm<N, M>,
        observations: &[impl Observation<N>],
        workspace: &mut Workspace<BYTES>,
        sink: &mut impl Sink<N>,
    ) -> Result<Probability, Error> {
        let (memory, _) = workspace.claim(N, observations.len())?;
        let course = Course::whole(hmm, observations, Form::of(hmm, observations));
        let mut sweep = Self::IDLE;
        sweep.begin(observations.len());
        while !sweep.is_done() {
            sweep
                .advance(&course, memory, usize::MAX, sink)
                .map_err(|position| fault(observations, M, position))?;
        }
        Ok(sweep.likelihood)
    }

    #[inline(always)]
    pub fn begin(&mut self, length: usize) {
        (self.schedule, self.ahead.form) = (Schedule::new(length), Form::Empty);
        (self.exponent, self.likelihood) = (0, Probability::ONE);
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
        memory: &mut [u8],
        mut budget: usize,
        sink: &mut impl Sink<N>,
    ) -> Result<usize, usize> {
        let is_wide = course.form == Form::PerState;
        let row_bytes = (size_of::<[f32; N]>() << u8::from(is_wide)) + size_of::<i32>();
        let length = course.observations.len();
        let mut memory = Memory::new(memory, row_bytes, length.saturating_add(spare_slots(length)));
        let slots =
            if memory.has_gaps { memory.slots - spare_slots(memory.slots) } else { length }.min(length);
        let (values, spare) = (memory.take(slots), memory.take(memory.slots - slots));
        let (levels, gaps) = (memory.take(if is_wide { slots } else { 0 }), memory.take_gaps(slots));
        let mut rows = Rows { values, levels, shifts: memory.take(slots) };

        while let Some(work) = self.schedule.next(slots, gaps, budget) {
            match work {
                Move::Forward(advance) => {
                    budget -= advance.steps.len();
                    self.forward(course, &mut rows, advance)?;
                }
                Move::Backward { steps, slots } => {
                    budget -= steps.len();
                    let (first, observations) =
                        (steps.start, course.observations.get(steps).unwrap_or_default());
                    let mut stretch = Stretch { first, alphas: rows.part(slots), observations, spare };
                    backward::run(course.hmm, course.finish, &mut stretch, &mut self.ahead, sink);
                    if first == 0 {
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
        Advance { steps, from, to, kept }: Advance,
    ) -> Result<(), usize> {
        let mut alpha = *course.before.unwrap_or(&Vector::EMPTY);
        if let Some(slot) = from {
            rows.load(slot, &mut alpha);
        }
        let observations = course.observations.get(steps.clone()).unwrap_or_default();
        let exponent =
            run_forward(course.hmm, course.form, &mut alpha, observations, &mut rows.part(to..to + kept))
                .map_err(|index| steps.start + index)?;
        if self.ahead.form == Form::Empty {
            self.exponent += exponent;
            if steps.end == course.observations.len() {
                self.likelihood = alpha.total(course.finish, self.exponent);
                if self.likelihood.is_zero() {
                    return Err(steps.end);
                }
            }
        }
        Ok(())
    }
}

/// A function of its own, so that the compiler knows that writing rows leaves the model alone.
#[inline(never)]
fn run_forward<const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    form: Form,
    alpha: &mut Vector<N>,
    observations: &[impl Observation<N>],
    kept: &mut Rows<'_, N>,
) -> Result<i64, usize> {
    forward::run(hmm, form, alpha, observations, kept)
}
