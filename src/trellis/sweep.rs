//! Forward-backward over one sequence, in any amount of memory and in pieces of any size.

use super::{
    Held, Move, Schedule, Slots, Vector, Workspace,
    backward::{self, Sink, Stretch},
    forward,
    schedule::Advance,
    shares_scale, with_vector,
};
use crate::{
    Error, Location, Probability,
    model::{Hmm, Observation},
};

/// The observations to smooth, and what lies on either side of them.
pub struct Course<'a, O, const N: usize, const M: usize> {
    pub hmm: &'a Hmm<N, M>,
    pub observations: &'a [O],
    /// α before the first observation, if that does not start a sequence.
    pub before: &'a Held<N>,
    /// β of the last observation.
    pub finish: &'a [f32; N],
}

impl<'a, O, const N: usize, const M: usize> Course<'a, O, N, M> {
    #[inline(always)]
    pub fn whole(hmm: &'a Hmm<N, M>, observations: &'a [O]) -> Self {
        Self { hmm, observations, before: const { &Held::Nothing }, finish: hmm.ending() }
    }
}

/// The state of one forward-backward pass. Every error comes before the sink hears anything.
#[derive(Clone, Debug)]
pub struct Sweep<const N: usize> {
    schedule: Schedule,
    /// w of the step last used; nothing while the first forward sweep lasts.
    ahead: Held<N>,
    /// The power of two taken out of α in that sweep.
    exponent: i64,
    likelihood: Probability,
}

impl<const N: usize> Sweep<N> {
    pub const fn new(length: usize) -> Self {
        Self {
            schedule: Schedule::new(length),
            ahead: Held::Nothing,
            exponent: 0,
            likelihood: Probability::ONE,
        }
    }

    /// Runs a whole sequence, and returns its likelihood.
    #[inline(always)]
    pub fn complete<const M: usize, const BYTES: usize>(
        hmm: &Hmm<N, M>,
        observations: &[impl Observation<N>],
        workspace: &mut Workspace<BYTES>,
        sink: &mut impl Sink<N>,
    ) -> Result<Probability, Error> {
        let (memory, _) = workspace.claim(N, observations.len())?;
        let (mut sweep, mut unlimited) = (Self::new(observations.len()), usize::MAX);
        let (course, shared) = (Course::whole(hmm, observations), shares_scale(hmm, observations));
        while !sweep.is_done() {
            sweep.advance(&course, shared, memory, &mut unlimited, sink)?;
            unlimited = usize::MAX;
        }
        Ok(sweep.likelihood)
    }

    pub const fn is_done(&self) -> bool {
        self.schedule.unused() == 0
    }

    pub const fn likelihood(&self) -> Probability {
        self.likelihood
    }

    /// Works until the pass is done or `budget`, in forward and backward steps, is spent.
    #[inline(always)]
    pub fn advance<const M: usize>(
        &mut self,
        course: &Course<'_, impl Observation<N>, N, M>,
        shared: bool,
        memory: &mut [u8],
        budget: &mut usize,
        sink: &mut impl Sink<N>,
    ) -> Result<(), Error> {
        with_vector!(shared, V => self.advance_as::<V<N>, _, M>(course, memory, budget, sink))
    }

    #[inline(never)]
    fn advance_as<V: Vector<N>, O: Observation<N>, const M: usize>(
        &mut self,
        course: &Course<'_, O, N, M>,
        memory: &mut [u8],
        budget: &mut usize,
        sink: &mut impl Sink<N>,
    ) -> Result<(), Error> {
        let mut slots = Slots::<V>::new(memory, course.observations.len());
        while *budget > 0 && !self.is_done() {
            match self.schedule.next(slots.rows.len(), slots.gaps, *budget).ok_or(Error::Disturbed)? {
                Move::Forward(advance) => {
                    *budget -= advance.steps.len();
                    self.forward(course, &mut slots, advance)?;
                }
                Move::Backward { steps, slots: held } => {
                    *budget -= steps.len();
                    let stretch = Stretch {
                        first: steps.start,
                        alphas: slots.rows.get(held.clone()).ok_or(Error::Disturbed)?,
                        shifts: slots.shifts.get(held).ok_or(Error::Disturbed)?,
                        observations: course.observations.get(steps).ok_or(Error::Disturbed)?,
                    };
                    self.backward(course, stretch, sink);
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn forward<V: Vector<N>, O: Observation<N>, const M: usize>(
        &mut self,
        course: &Course<'_, O, N, M>,
        slots: &mut Slots<'_, V>,
        advance: Advance,
    ) -> Result<(), Error> {
        let Course { hmm, observations, before, finish } = *course;
        let (end, top) = (advance.steps.end, advance.to + advance.kept - 1);
        let exponent =
            slots.advance(hmm, M, V::from_held(before).map(|(alpha, _)| alpha), observations, advance)?;
        if self.schedule.unused() < observations.len() {
            return Ok(());
        }
        self.exponent += exponent;
        if let Some(last) = slots.rows.get(top).filter(|_| end == observations.len()) {
            self.likelihood = forward::finish(*last, finish, self.exponent);
            if self.likelihood.is_zero() {
                return Err(Error::CannotEnd { at: Location::at(end as u64 - 1) });
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn backward<V: Vector<N>, O: Observation<N>, const M: usize>(
        &mut self,
        course: &Course<'_, O, N, M>,
        mut stretch: Stretch<'_, V, O>,
        sink: &mut impl Sink<N>,
    ) {
        let mut ahead = match V::from_held(&self.ahead) {
            Some((ahead, _)) => ahead,
            None => backward::begin(course.hmm, &mut stretch, course.finish, sink),
        };
        backward::run(course.hmm, stretch, &mut ahead, sink);
        if self.is_done() {
            sink.close(&ahead);
        } else {
            self.ahead = ahead.hold();
        }
    }
}
