//! The model of everything that is no gesture: all the states of the bank, in any order.
//!
//! Staying in a state is free, and a switch to any other has a fixed cost. So it explains a held pose at
//! least as well as any gesture can, and a gesture gains on it only by passing through its states in their order.
//! Movement that has no order is left to *mean states*: one for the states of each class, and one for all of them.

use crate::recognise::paths::{BIT, UNREACHED, cost_of_sum, cost_of_total, rough_log2};

/// The states of each class in which a background path is kept. It reaches the others by a switch.
const LEADERS: usize = 4;
/// The mean of fewer states than this would explain their own gestures nearly as well as their order does.
const LEAST_STATES: u32 = 8;
/// A switch to a mean state costs this much less than any other, so that even a short stretch of junk is worth it.
const MEAN_DISCOUNT: i32 = 5 * BIT;

/// A state in the low byte, under the cost of its path. So the cheaper of two is the lesser number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Leader(u32);

impl Leader {
    const NONE: Self = Self(u32::MAX);

    /// A `cost` that is too high to fit is far above that of a switch, and so of no account.
    fn new(state: usize, cost: i32) -> Self {
        Self((cost.min(Self::NONE.cost()) as u32) << u8::BITS | state as u32)
    }

    fn state(self) -> usize {
        (self.0 as u8).into()
    }

    fn cost(self) -> i32 {
        (self.0 >> u8::BITS) as i32
    }
}

/// The best background paths through the states of one class.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Background {
    /// The cheapest first. Their costs are less `base`.
    leaders: [Leader; LEADERS],
    base: i32,
    mean: Mean,
}

impl Background {
    pub const NEW: Self = Self { leaders: [Leader(0); LEADERS], base: 0, mean: Mean::NEW };

    pub fn has_begun(&self) -> bool {
        // Leaders differ, so only the first can be all zeros.
        self.leaders[1] != Leader(0)
    }

    /// Takes a reading that has these `costs` in the `states` that are in use. `last_cost` is what the one before
    /// cost the whole background.
    pub fn step<const N: usize>(
        &mut self,
        costs: &mut [i32; N],
        states: u32,
        last_cost: i32,
        switch: i32,
    ) -> Share {
        let base = costs.iter().fold(UNREACHED, |least, &cost| least.min(cost));
        // At the start of a stream it may be in any state.
        let switch = if self.has_begun() { switch } else { 0 };
        let total = cost_of_total(costs, base);
        self.mean.step(total, states, last_cost, switch);
        for leader in self.leaders {
            let saving = switch - (self.base + leader.cost() - last_cost).max(0);
            if let Some(cost) = costs.get_mut(leader.state()) {
                *cost -= saving.max(0);
            }
        }
        let mut leaders = [Leader::NONE; LEADERS];
        for (state, cost) in costs.iter().enumerate() {
            let mut rival = Leader::new(state, cost + switch - base);
            if rival < leaders[LEADERS - 1] {
                for leader in &mut leaders {
                    (*leader, rival) = (rival.min(*leader), rival.max(*leader));
                }
            }
        }
        (self.leaders, self.base) = (leaders, base);
        Share { least: self.mean.0.min(base + leaders[0].cost()), total, states }
    }

    /// The state that the best path is in, if that has this `cost` and is not in the mean state.
    pub fn state_at(&self, cost: i32) -> Option<u8> {
        (self.base + self.leaders[0].cost() == cost).then_some(self.leaders[0].state() as u8)
    }
}

/// What the states of some classes make of a reading.
#[derive(Clone, Copy)]
pub struct Share {
    /// The cost of the best background path through them.
    pub least: i32,
    /// The cost of the sum of their likelihoods.
    total: i32,
    states: u32,
}

impl Share {
    pub const NONE: Self = Self { least: UNREACHED, total: UNREACHED, states: 0 };

    pub fn add(&mut self, other: Self) {
        self.least = self.least.min(other.least);
        if other.total != UNREACHED {
            self.total = cost_of_sum(self.total, other.total);
        }
        self.states += other.states;
    }
}

/// The cost of the best background path into a mean state.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mean(i32);

impl Mean {
    pub const NEW: Self = Self(0);

    /// Takes a reading whose likelihoods in so many `states` have a sum that costs `total`.
    #[inline(never)]
    fn step(&mut self, total: i32, states: u32, last_cost: i32, switch: i32) {
        let way_in = (self.0 - last_cost).min(switch - MEAN_DISCOUNT).max(0);
        self.0 = way_in + total + rough_log2(states.max(LEAST_STATES));
    }

    /// Steps the mean of `all` the states in the bank, and returns what the reading costs the whole background. One
    /// that no state can produce has ended every gesture in progress, and costs nothing.
    pub fn step_bank(&mut self, all: Share, last_cost: i32, switch: i32) -> i32 {
        self.step(all.total, all.states, last_cost, switch);
        if all.total == UNREACHED { 0 } else { all.least.min(self.0) }
    }
}

/// The state that the best background path is in, and for how many readings it has been there.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pose {
    class: u16,
    state: u8,
    /// It saturates.
    pub readings: u16,
}

impl Pose {
    pub const NONE: Self = Self { class: 0, state: 0, readings: 0 };

    /// Takes the `state` of the next reading, if it has one.
    pub fn follow(&mut self, class: u16, state: Option<u8>) {
        *self = match state {
            Some(state) if (class, state) == (self.class, self.state) => {
                Self { readings: self.readings.saturating_add(1), ..*self }
            }
            Some(state) => Self { class, state, readings: 1 },
            None => Self::NONE,
        };
    }
}
