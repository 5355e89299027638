//! What a stream keeps of a symbol.

use super::Symbol;

/// A valid [`Symbol`] in the four bytes that a stream keeps of it.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    // Each is one more than the index, and 0 for none.
    symbol: u16,
    state: u16,
}

impl Reading {
    pub const MISSING: Self = Self { symbol: 0, state: 0 };

    #[inline(always)]
    pub fn of(symbol: &impl Symbol) -> Self {
        Self {
            symbol: symbol.index().map_or(0, |index| (index as u16).wrapping_add(1)),
            state: symbol.state().map_or(0, |state| (state as u16).wrapping_add(1)),
        }
    }
}

impl Symbol for Reading {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        self.symbol.checked_sub(1).map(i64::from)
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        self.state.checked_sub(1).map(usize::from)
    }
}
