//! What a stream keeps of a symbol.

use super::Symbol;

/// A valid [`Symbol`] in the four bytes that a stream keeps of it.
///
/// The low half is the symbol, or [`NO_SYMBOL`]. The high half is one more than the state, or 0 for none.
#[derive(Clone, Copy, Debug)]
pub struct Reading(u32);

/// A model has at most 65,535 symbols, so none has this index.
const NO_SYMBOL: u16 = u16::MAX;

impl Reading {
    pub const MISSING: Self = Self(NO_SYMBOL as u32);
    /// All zero bytes, for a place that is yet to be written.
    pub const BLANK: Self = Self(0);

    #[inline(always)]
    pub fn of(symbol: &impl Symbol) -> Self {
        let state = symbol.state().map_or(0, |state| (state as u32).wrapping_add(1));
        Self(state << u16::BITS | u32::from(symbol.index().map_or(NO_SYMBOL, |index| index as u16)))
    }
}

impl Symbol for Reading {
    #[inline(always)]
    fn index(&self) -> Option<i64> {
        (self.0 as u16 != NO_SYMBOL).then_some(i64::from(self.0 as u16))
    }

    #[inline(always)]
    fn state(&self) -> Option<usize> {
        ((self.0 >> u16::BITS) as usize).checked_sub(1)
    }
}
