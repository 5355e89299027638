//! The steps of a stream that an accumulator has yet to count, and backward passes over them.

use core::ops::Range;

use crate::{
    Emissions, Model, Reading, Transitions,
    model::Stored,
    trellis::{Beta, Gamma, Row, RowBuffer, Segment, Sink, backward, shift_down},
};

#[derive(Clone, Debug)]
pub struct Block<R: Reading, const N: usize, const CAPACITY: usize> {
    rows: RowBuffer<N, CAPACITY>,
    observations: [Stored<R>; CAPACITY],
    pub length: usize,
}

impl<R: Reading, const N: usize, const CAPACITY: usize> Block<R, N, CAPACITY> {
    pub const EMPTY: Self =
        Self { rows: RowBuffer::EMPTY, observations: [Stored::MISSING; CAPACITY], length: 0 };

    /// Keeps a step. The block is not full.
    #[inline(always)]
    pub fn push(&mut self, transitions: &impl Transitions<N>, alpha: &Row<N>, observation: Stored<R>) {
        debug_assert!(self.length < CAPACITY);
        if let Some(kept) = self.observations.get_mut(self.length) {
            *kept = observation;
            self.rows.rows(transitions.shape()).store(self.length, alpha.as_ref());
            self.length += 1;
        }
    }

    /// Drops the first `count` steps of a full block.
    pub fn drop_front(&mut self, transitions: &impl Transitions<N>, count: usize) {
        self.rows.rows(transitions.shape()).drop_front(count);
        shift_down(&mut self.observations, count);
        self.length = CAPACITY.saturating_sub(count);
    }

    /// Starts `beta` from knowing that the step after a full block, whose row is `after`, is in state `next`.
    #[inline(never)]
    pub fn condition(
        &mut self,
        transitions: &impl Transitions<N>,
        after: &Row<N>,
        next: usize,
        beta: &mut Beta<N>,
    ) {
        let mut arrivals = [0.0; N];
        transitions.for_each_source(next, |from, probability| arrivals[from % N] = probability);
        if let Some(alpha) = self.rows.rows(transitions.shape()).get(CAPACITY - 1) {
            beta.set_next_state(next, alpha, &arrivals, after.tag);
        }
    }

    /// Goes back through `steps`, from the `beta` after them. An empty one ends the sequence.
    #[inline(always)]
    pub fn go_back<T: Transitions<N>, E: Emissions<N, Reading = R>>(
        &mut self,
        model: &Model<N, T, E>,
        steps: Range<usize>,
        beta: &mut Beta<N>,
        sink: &mut impl Sink<T, R, N>,
    ) {
        let (segment, rows) =
            (Segment::whole(model, &self.observations), &mut self.rows.rows(model.transitions().shape()));
        let outcome = backward::run::<false, T, E, N>(&segment, steps.clone(), rows, steps.end, beta, sink);
        debug_assert!(outcome.is_some(), "the block holds every step, and each is valid");
    }

    /// Goes back through `steps`, and sets `gamma` if they include the very first.
    #[inline(never)]
    pub fn probe(
        &mut self,
        model: &Model<N, impl Transitions<N>, impl Emissions<N, Reading = R>>,
        steps: Range<usize>,
        beta: &mut Beta<N>,
        gamma: &mut [f32; N],
    ) {
        self.go_back(model, steps, beta, &mut FirstGamma(gamma));
    }
}

/// Keeps γ of step 0.
struct FirstGamma<'a, const N: usize>(&'a mut [f32; N]);

impl<T: Transitions<N>, R, const N: usize> Sink<T, R, N> for FirstGamma<'_, N> {
    fn end_run(&mut self, first: usize, _: usize, gamma: Gamma<'_, N>) {
        if first == 0 {
            *self.0 = gamma.values();
        }
    }
}
