//! The few states of a class that are worth keeping from one reading to the next.

/// What a [`Shortlist`] keeps for a state.
pub trait Ranked: Copy {
    /// All zero bytes.
    const BLANK: Self;

    fn cost(&self) -> i32;
}

impl Ranked for i32 {
    const BLANK: Self = 0;

    fn cost(&self) -> i32 {
        *self
    }
}

/// Up to `ROOM` states, each with its item, in no order.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Shortlist<T, const ROOM: usize> {
    items: [T; ROOM],
    states: [u8; ROOM],
    len: u16,
}

impl<T: Ranked, const ROOM: usize> Shortlist<T, ROOM> {
    pub const EMPTY: Self = Self { items: [T::BLANK; ROOM], states: [0; ROOM], len: 0 };

    /// Becomes the cheapest of the `candidates`, which are states with their items.
    #[inline(always)]
    pub fn refill(&mut self, candidates: impl Iterator<Item = (usize, T)>) {
        let (mut len, mut dearest) = (0, None);
        for (state, item) in candidates {
            let mut slot = len;
            if len < ROOM {
                len += 1;
            } else {
                slot = *dearest.get_or_insert_with(|| self.dearest());
                if item.cost() >= self.items[slot % ROOM].cost() {
                    continue;
                }
                dearest = None;
            }
            (self.items[slot % ROOM], self.states[slot % ROOM]) = (item, state as u8);
        }
        self.len = len as u16;
    }

    fn dearest(&self) -> usize {
        self.items.iter().enumerate().max_by_key(|(_, item)| item.cost()).map_or(0, |(slot, _)| slot)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.states.iter().map(|&state| state.into()).zip(&self.items).take(self.len.into())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        self.states.iter().map(|&state| state.into()).zip(&mut self.items).take(self.len.into())
    }
}
