//! What the two kinds of monitor have in common: each tells which states a reading could be in.

use super::{Alarm, routine::Routine};

/// The states of a [`Monitor`](super::Monitor): [`Symbols`](super::Symbols) or [`Levels`](super::Levels). It is sealed.
pub trait States<const N: usize>: Memory<N> {}

/// How states take in an event that turns out to be normal.
pub trait Memory<const N: usize> {
    /// Nothing learnt, in zero bytes.
    const BLANK: Self;

    /// Drops what was noted of the last event.
    fn clear_notes(&mut self);

    /// Learns what was noted.
    fn accept(&mut self, routine: &mut Routine<N>);
}

/// What the states make of one reading.
#[derive(Clone, Copy, Default)]
pub struct Sighting {
    /// The likeliest state, unless the reading is missing or in none.
    pub state: Option<usize>,
    /// The states that the reading is typical of.
    pub typical: StateSet,
    /// The states in which it would raise no alarm.
    pub possible: StateSet,
    pub alarm: Option<Alarm>,
    /// The worst finding on an axis that had been quiet.
    pub fresh: Option<Alarm>,
}

impl Sighting {
    /// Follows the merging of state `gone` into state `kept`.
    pub fn rename(&mut self, gone: usize, kept: usize) {
        self.state = self.state.map(|state| if state == gone { kept } else { state });
        for set in [&mut self.typical, &mut self.possible] {
            if set.has(gone) {
                set.insert(kept);
            }
        }
    }
}

/// One bit for each of up to 32 states.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StateSet(pub u32);

impl StateSet {
    pub const EMPTY: Self = Self(0);

    pub const fn only(state: usize) -> Self {
        Self(1 << (state % 32))
    }

    pub const fn has(self, state: usize) -> bool {
        self.0 & Self::only(state).0 != 0
    }

    pub const fn is_within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    pub const fn insert(&mut self, state: usize) {
        self.0 |= Self::only(state).0;
    }

    pub const fn remove(&mut self, state: usize) {
        self.0 &= !Self::only(state).0;
    }

    /// The members among the first `N` states.
    pub fn iter<const N: usize>(self) -> impl Iterator<Item = usize> + Clone {
        (0..N).filter(move |&state| self.has(state))
    }
}
