//! The distributions in a table, each of which sums to one in a model.

use super::Table;
use crate::Group;

/// One distribution in a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    Initial,
    /// The moves out of a state, followed by its end probability if `with_end`.
    Transition {
        state: usize,
        with_end: bool,
    },
    Emission {
        state: usize,
    },
}

impl Row {
    /// Every row of a table with `states` states, the transition rows with their ends.
    #[inline(always)]
    pub fn all(states: usize) -> impl Iterator<Item = Self> {
        (0..1 + 2 * states).map(move |index| match index.checked_sub(1) {
            None => Self::Initial,
            Some(state) if state < states => Self::Transition { state, with_end: true },
            Some(state) => Self::Emission { state: state - states },
        })
    }

    pub fn group(self) -> Group {
        match self {
            Self::Initial => Group::Initial,
            Self::Transition { .. } => Group::Transition,
            Self::Emission { .. } => Group::Emission,
        }
    }

    /// The state that the row belongs to.
    pub fn state(self) -> Option<usize> {
        match self {
            Self::Initial => None,
            Self::Transition { state, .. } | Self::Emission { state } => Some(state),
        }
    }

    /// Where the row's entries are in [`Table::cells`], in ascending order.
    #[inline]
    pub fn cells<const N: usize, const M: usize>(self) -> Cells<N, M> {
        let (next, stride, count, end) = match self {
            Self::Initial => (Table::<N, M>::INITIAL, 1, N, None),
            Self::Transition { state, with_end } => {
                (state * N, 1, N, with_end.then_some(Table::<N, M>::END + state))
            }
            Self::Emission { state } => (Table::<N, M>::EMISSION + state, N, M, None),
        };
        Cells { next, stride, stop: next + stride * count, end }
    }
}

/// Every `stride`th index up to `stop`, and then `end`.
#[derive(Clone)]
pub struct Cells<const N: usize, const M: usize> {
    next: usize,
    stride: usize,
    stop: usize,
    end: Option<usize>,
}

impl<const N: usize, const M: usize> Iterator for Cells<N, M> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.next == self.stop {
            self.next = self.end.take()?;
            self.stop = self.next + self.stride;
        }
        self.next += self.stride;
        Some(self.next - self.stride)
    }

    /// A plain loop, in which the compiler can see that every index is within the table.
    #[inline(always)]
    fn fold<T, F: FnMut(T, usize) -> T>(mut self, mut value: T, mut step: F) -> T {
        loop {
            let stop = self.stop.min(Table::<N, M>::CELLS);
            while self.next < stop {
                value = step(value, self.next);
                self.next += self.stride;
            }
            let Some(end) = self.end.take() else { return value };
            (self.next, self.stop) = (end, end + 1);
        }
    }
}

impl<const N: usize, const M: usize> Table<N, M> {
    #[inline(always)]
    pub fn cell(&self, index: usize) -> f32 {
        self.cells().get(index).map_or(0.0, |&value| value)
    }

    #[inline(always)]
    pub fn row(&self, row: Row) -> impl Iterator<Item = f32> + Clone {
        row.cells::<N, M>().map(|index| self.cell(index))
    }

    #[inline(always)]
    pub fn row_mut(&mut self, row: Row) -> impl Iterator<Item = &mut f32> {
        let (mut rest, mut taken) = (self.cells_mut().iter_mut(), 0);
        row.cells::<N, M>()
            .map_while(move |index| rest.nth(index - core::mem::replace(&mut taken, index + 1)))
    }
}
