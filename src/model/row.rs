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
}

/// The cells of a row: every `stride`th of `body`, and then `end`.
#[derive(Clone)]
pub struct Cells<Body, Cell> {
    body: Body,
    stride: usize,
    end: Option<Cell>,
}

impl<const N: usize, const M: usize> Table<N, M> {
    pub fn row(&self, row: Row) -> Cells<&[f32], &f32> {
        let (body, stride, end) = match row {
            Row::Initial => (Some(&self.initial[..]), 1, None),
            Row::Transition { state, with_end } => {
                (self.transition.get(state).map(|row| &row[..]), 1, self.end.get(state).filter(|_| with_end))
            }
            Row::Emission { state } => (self.emission.as_flattened().get(state..), N, None),
        };
        Cells { body: body.unwrap_or_default(), stride, end }
    }

    pub fn row_mut(&mut self, row: Row) -> Cells<&mut [f32], &mut f32> {
        let (body, stride, end) = match row {
            Row::Initial => (Some(&mut self.initial[..]), 1, None),
            Row::Transition { state, with_end } => {
                let body = self.transition.get_mut(state).map(|row| &mut row[..]);
                (body, 1, self.end.get_mut(state).filter(|_| with_end))
            }
            Row::Emission { state } => (self.emission.as_flattened_mut().get_mut(state..), N, None),
        };
        Cells { body: body.unwrap_or_default(), stride, end }
    }
}

impl Iterator for Cells<&[f32], &f32> {
    type Item = f32;

    #[inline(always)]
    fn next(&mut self) -> Option<f32> {
        let Some(&cell) = self.body.first() else { return self.end.take().copied() };
        self.body = self.body.get(self.stride..).unwrap_or_default();
        Some(cell)
    }
}

impl<'a> Iterator for Cells<&'a mut [f32], &'a mut f32> {
    type Item = &'a mut f32;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a mut f32> {
        let Some((cell, rest)) = core::mem::take(&mut self.body).split_first_mut() else {
            return self.end.take();
        };
        self.body = rest.get_mut(self.stride - 1..).unwrap_or_default();
        Some(cell)
    }
}
