//! The steps of a stream that an accumulator has yet to count, and backward passes over them.

use core::ops::Range;

use crate::{
    Hmm,
    kernel::rarely,
    model::{Evidence, Reading},
    trellis::{Course, Form, Gamma, Rows, Sink, Vector, View, backward},
};

#[derive(Clone, Debug)]
pub struct Block<const N: usize, const CAPACITY: usize> {
    values: [[f32; N]; CAPACITY],
    /// Under a shared scale there are none, and the backward pass borrows their room.
    levels: [[i32; N]; CAPACITY],
    shifts: [i32; CAPACITY],
    readings: [Reading; CAPACITY],
    pub length: usize,
    form: Form,
    beta: Vector<N>,
}

impl<const N: usize, const CAPACITY: usize> Block<N, CAPACITY> {
    pub const EMPTY: Self = Self {
        values: [[0.0; N]; CAPACITY],
        levels: [[0; N]; CAPACITY],
        shifts: [0; CAPACITY],
        readings: [Reading::BLANK; CAPACITY],
        length: 0,
        form: Form::Empty,
        beta: Vector::EMPTY,
    };

    /// Keeps a step, if there is room.
    #[inline(always)]
    pub fn push(&mut self, alpha: &Vector<N>, shift: i32, reading: Reading) {
        let t = self.length;
        if t < CAPACITY {
            (self.values[t], self.shifts[t], self.readings[t]) = (alpha.values, shift, reading);
            if alpha.form == Form::PerState {
                rarely();
                self.levels[t] = alpha.levels;
            }
            (self.length, self.form) = (t + 1, alpha.form);
        }
    }

    /// Drops the first `count` steps of a full block.
    pub fn drop_front(&mut self, count: usize) {
        fn shift_down<T: Copy>(items: &mut [T], count: usize) {
            let cells = core::cell::Cell::from_mut(items).as_slice_of_cells();
            cells.iter().zip(cells.iter().skip(count)).for_each(|(to, from)| to.set(from.get()));
        }
        shift_down(&mut self.values, count);
        shift_down(&mut self.shifts, count);
        shift_down(&mut self.readings, count);
        if self.form == Form::PerState {
            shift_down(&mut self.levels, count);
        }
        self.length = CAPACITY.saturating_sub(count);
    }

    /// Sets `ahead` to the w of the step after a full block, given that it is in state `next`.
    #[inline(never)]
    pub fn condition<const M: usize>(&self, hmm: &Hmm<N, M>, next: usize, ahead: &mut Vector<N>) {
        let (Some(arrivals), Some(values), Some(levels)) =
            (hmm.forwards().links.matrix.columns.get(next), self.values.last(), self.levels.last())
        else {
            return;
        };
        let alpha = if self.form == Form::Shared { View::plain(values) } else { View { values, levels } };
        // Here β is the column of A that leads to `next`.
        ahead.set(arrivals);
        let joint = alpha.dot(ahead.view());
        ahead.set_unit(next, joint, self.form);
    }

    /// Goes back through `steps`, from the w after them. An empty one ends the sequence.
    #[inline(always)]
    pub fn retreat<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        steps: Range<usize>,
        ahead: &mut Vector<N>,
        sink: &mut impl Sink<N>,
    ) {
        let (levels, spare) = match self.form {
            Form::Shared => (&mut [][..], bytemuck::must_cast_slice_mut(&mut self.levels)),
            _ => (&mut self.levels[..], &mut [][..]),
        };
        let mut rows = Rows { values: &mut self.values, levels, shifts: &mut self.shifts, spare };
        backward::run(
            &Course::whole(hmm, &self.readings, self.form),
            &mut rows,
            steps.clone(),
            steps.end,
            ahead,
            &mut self.beta,
            sink,
        );
    }

    /// Goes back through `steps`, and sets `gamma` if they include the very first.
    #[inline(never)]
    pub fn probe<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        steps: Range<usize>,
        ahead: &mut Vector<N>,
        gamma: &mut [f32; N],
    ) {
        self.retreat(hmm, steps, ahead, &mut First(gamma));
    }
}

/// Keeps γ of step 0.
struct First<'a, const N: usize>(&'a mut [f32; N]);

impl<const N: usize> Sink<N> for First<'_, N> {
    #[inline(always)]
    fn state(&mut self, t: usize, _: Evidence<'_, N>, gamma: Gamma<'_, N>) {
        if t == 0 {
            rarely();
            *self.0 = gamma.values();
        }
    }
}
