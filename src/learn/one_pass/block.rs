//! The steps of a stream that an accumulator has yet to count, and backward passes over them.

use core::ops::Range;

use crate::{
    Emissions, Filter, Model, Reading, Transitions,
    model::Stored,
    trellis::{Posterior, Row, RowBuffer, Segment, Sink, backward, shift_down},
};

#[derive(Clone, Debug)]
pub struct Block<R: Reading, const N: usize, const CAPACITY: usize> {
    rows: RowBuffer<N, CAPACITY>,
    observations: [Stored<R>; CAPACITY],
    pub length: usize,
    /// How many of the last steps have no row yet.
    waiting: usize,
}

impl<R: Reading, const N: usize, const CAPACITY: usize> Block<R, N, CAPACITY> {
    pub const EMPTY: Self =
        Self { rows: RowBuffer::EMPTY, observations: [Stored::MISSING; CAPACITY], length: 0, waiting: 0 };

    /// Keeps a step. The block is not full.
    pub fn push(
        &mut self,
        model: &Model<N, impl Transitions<N>, impl Emissions<N>>,
        alpha: &Row<N>,
        observation: Stored<R>,
    ) {
        debug_assert!(self.length < CAPACITY);
        if let Some(kept) = self.observations.get_mut(self.length) {
            *kept = observation;
            self.rows.rows(model).store(self.length, alpha);
            self.length += 1;
        }
    }

    /// Keeps a step that is sure to be possible, and leaves its row until [`catch_up`](Self::catch_up). Returns
    /// whether there was room.
    pub fn put_off(&mut self, observation: Stored<R>) -> bool {
        let Some(kept) = self.observations.get_mut(self.length) else { return false };
        (*kept, self.length, self.waiting) = (observation, self.length + 1, self.waiting + 1);
        true
    }

    /// Takes `filter` through the steps that were put off, and keeps their rows.
    #[inline(always)]
    pub fn catch_up<E: Emissions<N, Reading = R>>(
        &mut self,
        model: &Model<N, impl Transitions<N>, E>,
        filter: &mut Filter<N>,
    ) {
        if E::IS_TABLE && self.waiting > 0 {
            let steps = self.length - core::mem::take(&mut self.waiting)..self.length;
            if let Some(mut kept) = self.rows.rows(model).part(steps.clone()) {
                filter.run(&Segment::whole(model, &self.observations), steps, &mut kept);
            }
        }
    }

    pub fn clear(&mut self) {
        (self.length, self.waiting) = (0, 0);
    }

    /// Drops the first `count` steps of a full block.
    pub fn drop_front(&mut self, model: &Model<N, impl Transitions<N>, impl Emissions<N>>, count: usize) {
        self.rows.rows(model).drop_front(count);
        shift_down(&mut self.observations, count);
        self.length = CAPACITY.saturating_sub(count);
    }

    /// Goes back through `steps`, from the `posterior` after them. An empty one ends the sequence.
    pub fn go_back<T: Transitions<N>, E: Emissions<N, Reading = R>>(
        &mut self,
        model: &Model<N, T, E>,
        steps: Range<usize>,
        posterior: &mut Posterior<N>,
        sink: &mut impl Sink<R, N>,
    ) {
        let (segment, rows) = (Segment::whole(model, &self.observations), &mut self.rows.rows(model));
        let outcome = backward::run::<T, E, _, N>(&segment, steps.clone(), rows, steps.end, posterior, sink);
        debug_assert!(outcome.is_some(), "the block holds every step, and each is valid");
    }
}
