//! The model of everything that is no gesture: all the states of the bank, in any order.
//!
//! Staying in a state is free, and a switch to any other has a fixed cost. So it explains a held pose at
//! least as well as any gesture can, and a gesture gains on it only by passing through its states in their order.
//! One more state, the mean of all the others, explains movement that has no order.

use super::shortlist::Shortlist;
use crate::recognise::paths::{BIT, UNREACHED, cost_of_total, rough_cost_of};

/// The states of each class in which a background path is kept. It reaches the others by a switch.
const LEADERS: usize = 4;
/// The mean of fewer states than this would explain their own gestures nearly as well as their order does.
const LEAST_STATES: u32 = 8;

/// The costs of the best background paths through the states of one class.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Background(Shortlist<i32, LEADERS>);

impl Background {
    pub const NEW: Self = Self(Shortlist::EMPTY);

    /// Takes a reading that has these `costs` in the `states` that are in use. `last_cost` is what the one before
    /// cost the whole background.
    pub fn step<const N: usize>(
        &mut self,
        costs: &mut [i32; N],
        states: u32,
        last_cost: i32,
        switch_bits: f32,
    ) -> Share {
        let total = cost_of_total(costs.iter().copied());
        // At the start of a stream it may be in any state.
        let switch = if self.0.is_empty() { 0 } else { (switch_bits * BIT as f32) as i32 };
        for (state, cost) in self.0.iter() {
            costs[state % N] -= switch - (cost - last_cost).min(switch).max(0);
        }
        self.0.refill(costs.iter().map(|cost| cost + switch).enumerate());
        Share { least: self.0.iter().fold(UNREACHED, |least, (_, &cost)| least.min(cost)), total, states }
    }
}

/// What the states of one class make of a reading.
#[derive(Clone, Copy)]
pub struct Share {
    /// The cost of the best background path through them.
    least: i32,
    /// The cost of the sum of their likelihoods.
    total: i32,
    states: u32,
}

impl Share {
    /// The share of a class that is left out.
    pub const NONE: Self = Self { least: UNREACHED, total: UNREACHED, states: 0 };
}

/// The best background path into the state that is the mean of all others.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mixture {
    behind: i32,
}

impl Mixture {
    pub const NEW: Self = Self { behind: 0 };

    /// Takes a reading from the `shares` of every class, and returns what it costs the whole background. One that
    /// no state can produce has ended every gesture in progress, and costs nothing.
    pub fn step<const K: usize>(&mut self, shares: &[Share; K], switch_bits: f32) -> i32 {
        let total = cost_of_total(shares.iter().map(|share| share.total));
        if total == UNREACHED {
            self.behind = 0;
            return 0;
        }
        let states: u32 = shares.iter().map(|share| share.states).sum();
        let cost = self.behind + total - rough_cost_of(states.max(LEAST_STATES) as f32);
        let least = shares.iter().fold(cost, |least, share| least.min(share.least));
        self.behind = (cost - least).min((switch_bits * BIT as f32) as i32);
        least
    }
}
