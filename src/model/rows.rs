//! The rows of a model's table or of its counts, as they are stored, whatever the lengths of its chains.

use super::{Table, Transitions};
use crate::{Group, kernel::Floats};

/// One row, in the cells of a [`Table`] that is followed by rows of emissions.
#[derive(Clone)]
pub struct StoredRow {
    pub group: Group,
    /// The state that it belongs to; for a row of links, the chain. The initial row has 0.
    pub index: usize,
    next: usize,
    stride: usize,
    left: usize,
    /// The cell of the end, which follows a state's moves.
    end: Option<usize>,
}

impl StoredRow {
    /// The initial row; each state's moves and end; each chain's links, if there is a band; and each
    /// state's `emissions`, of which it has that many.
    pub fn all<T: Transitions<N>, const N: usize>(emissions: usize) -> impl Iterator<Item = Self> + Clone {
        (0..1 + 2 * N + Self::link_rows::<T, N>()).map(move |row| Self::numbered::<T, N>(row, emissions))
    }

    /// The rows of the transitions alone.
    pub fn of_transitions<T: Transitions<N>, const N: usize>() -> impl Iterator<Item = Self> {
        (0..1 + N + Self::link_rows::<T, N>()).map(|row| Self::numbered::<T, N>(row, 0))
    }

    fn link_rows<T: Transitions<N>, const N: usize>() -> usize {
        if T::WIDTH > 0 { T::CHAINS } else { 0 }
    }

    #[inline]
    fn numbered<T: Transitions<N>, const N: usize>(row: usize, emissions: usize) -> Self {
        let (chains, linked) = (T::CHAINS, Self::link_rows::<T, N>());
        let (group, index, next, stride, left) = match row.wrapping_sub(1) {
            usize::MAX => (Group::Initial, 0, T::INITIAL, 1, N),
            state if state < N && T::WIDTH == 0 => (Group::Transition, state, state * N, 1, N),
            state if state < N => (Group::Transition, state, chains * chains + state, N, T::WIDTH),
            row if row < N + linked => (Group::Transition, row - N, (row - N) * chains, 1, chains),
            row => (Group::Emission, row - N - linked, Table::<T, N>::CELLS + row - N - linked, N, emissions),
        };
        Self { group, index, next, stride, left, end: (1..=N).contains(&row).then_some(T::END + index) }
    }

    /// The cells that are left.
    pub fn len(&self) -> usize {
        self.left + usize::from(self.end.is_some())
    }
}

impl Iterator for StoredRow {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let Some(left) = self.left.checked_sub(1) else { return self.end.take() };
        (self.left, self.next) = (left, self.next + self.stride);
        Some(self.next - self.stride)
    }
}
