//! How well a sequence fits one class: the number behind [`Verdict::score`](super::Verdict::score).
//!
//! This is the Viterbi recursion without back-pointers: the best path into each state carries the
//! few sums that its score needs. A *visit* is a run of readings that a path spends in one state.

use core::f32::consts::LN_2;

use super::paths::{BIT, MOST_APART, UNREACHED, WayIn, cost_of, reading_costs, rough_cost_of, way_in};
use crate::{
    Emissions, Model, Transitions,
    model::{Distribution, Entry, Evidence},
    number::{FRACTION_BITS, to_f32},
};

/// A visit is judged on this many readings, and a path on this many visits, so that their sums fit
/// 32 bits. The mean over all readings has no such limit.
const MOST_COUNTED: u16 = 2048;

/// The best path into each state of one class.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fit<const N: usize> {
    /// Of all the moves and readings of each path, less the offset.
    costs: [i32; N],
    visits: [Visits; N],
    /// What has been taken off the cost of every path to keep it small.
    offset: i64,
}

impl<const N: usize> Fit<N> {
    /// All zero bytes. It is of no use until [`start`](Self::start).
    pub const BLANK: Self = Self { costs: [0; N], visits: [Visits::NONE; N], offset: 0 };

    /// Begins a sequence.
    pub fn start(&mut self, model: &impl Transitions<N>) {
        *self = Self::BLANK;
        self.costs.iter_mut().zip(model.starts()).for_each(|(cost, &start)| *cost = cost_of(start));
    }

    /// Takes a valid observation. It `is_first` if all before it were missing.
    #[inline]
    pub fn step<E: Emissions<N>>(
        &mut self,
        model: &Model<N, impl Transitions<N>, E>,
        evidence: Evidence<'_, E::Reading, N>,
        is_first: bool,
    ) {
        if evidence.is_missing::<E>() {
            return self.skip(model.transitions());
        }
        self.read(model.transitions(), &reading_costs(model.emissions(), evidence, cost_of), is_first);
    }

    #[inline(never)]
    fn read(&mut self, model: &impl Transitions<N>, reading: &[i32; N], is_first: bool) {
        let (costs, visits, mut least) = (self.costs, self.visits, UNREACHED);
        for state in 0..N {
            let (mut cost, mut path) = (costs[state], visits[state]);
            if !is_first {
                cost = UNREACHED;
                // The choice rests on rough costs, and only the move that is chosen gets an accurate one.
                let rough = |_, probability| rough_cost_of(probability);
                if let Some(WayIn { from, cell }) = way_in(model, state, &costs, rough, |_, _| {}) {
                    let move_cost = cost_of(model.cell(cell));
                    (cost, path) = (costs[from] + move_cost, visits[from]);
                    if from != state {
                        path.leave(model.stay(from), move_cost);
                    }
                }
            }
            path.read(reading[state]);
            cost = if cost.max(reading[state]) == UNREACHED { UNREACHED } else { cost + reading[state] };
            (self.costs[state], self.visits[state], least) = (cost, path, least.min(cost));
        }
        for cost in self.costs.iter_mut().filter(|cost| **cost != UNREACHED) {
            *cost = (*cost - least).min(MOST_APART);
        }
        self.offset = self.offset.wrapping_add(least.into());
    }

    /// Passes a missing reading, at no cost. Paths stay where they are, so that a gap cannot stand in
    /// for part of a gesture. But in a model that can go back, a path takes any move that is more
    /// likely than not, or else a cycle would be out of phase after each gap.
    #[inline(never)]
    fn skip(&mut self, model: &impl Transitions<N>) {
        if model.shape().is_left_right {
            return;
        }
        let (costs, visits) = (self.costs, self.visits);
        self.costs.fill(UNREACHED);
        for from in 0..N {
            let is_likely = |entry: &Entry| model.cell(entry.cell).to_bits() > 0.5f32.to_bits();
            let likely = model.entries(Distribution::Moves { from, with_end: false }).find(is_likely);
            let to = likely.map_or(from, |entry| entry.to.min(N - 1));
            if costs[from] < self.costs[to] {
                (self.costs[to], self.visits[to]) = (costs[from], visits[from]);
            }
        }
    }

    /// The score in nats, after this many `readings` that were not missing.
    #[inline(never)]
    pub fn score(&self, model: &impl Transitions<N>, readings: u64, is_ended: bool) -> f32 {
        if readings == 0 {
            return 0.0;
        }
        let (mut least, mut best) = (UNREACHED, Visits::NONE);
        for state in 0..N {
            let (cost, end) = (self.costs[state], if is_ended { cost_of(model.ending()[state]) } else { 0 });
            if cost < least - end && end != UNREACHED {
                (least, best) = (cost + end, self.visits[state]);
                best.leave(model.stay(state), end);
            }
        }
        if least == UNREACHED {
            return f32::NEG_INFINITY;
        }
        let by_reading = to_f32(self.offset.wrapping_add(least.into())) / to_f32(readings as i64);
        let by_visit = best.visit_costs as f32 / f32::from(best.finished);
        let worse = if by_visit > by_reading { by_visit } else { by_reading };
        worse * (-LN_2 / BIT as f32)
    }
}

/// What is kept of the visits of a path.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Visits {
    /// The sum over its finished visits, each as a cost for one reading.
    visit_costs: i32,
    finished: u16,
    /// The readings of the visit in progress, and the sum of their costs.
    readings: u16,
    reading_costs: i32,
}

impl Visits {
    const NONE: Self = Self { visit_costs: 0, finished: 0, readings: 0, reading_costs: 0 };

    fn read(&mut self, cost: i32) {
        if self.readings < MOST_COUNTED {
            self.readings += 1;
            self.reading_costs = self.reading_costs.saturating_add(cost);
        }
    }

    /// Finishes the visit to a state that follows itself with probability `stay`, by a move that costs `exit`.
    #[inline]
    fn leave(&mut self, stay: f32, exit: i32) {
        if self.finished < MOST_COUNTED {
            self.finished += 1;
            self.visit_costs = self.visit_costs.saturating_add(self.visit_cost(stay, exit));
        }
        (self.readings, self.reading_costs) = (0, 0);
    }

    /// The mean cost of the visit's readings, plus that of its moves. The moves are shared among no
    /// more readings than the state usually lasts, 1 / (1 - `stay`), so holding on dilutes nothing.
    fn visit_cost(&self, stay: f32, exit: i32) -> i32 {
        const ONE: i32 = 1 << 16;
        let readings = i32::from(self.readings);
        if readings <= 1 {
            return self.reading_costs.saturating_add(exit);
        }
        let moves = (readings - 1) * if stay.to_bits() == 0 { 0 } else { cost_of(stay) } + exit;
        let leave = ONE - in_fixed_point(stay, ONE.ilog2());
        if readings * leave <= ONE {
            self.reading_costs.saturating_add(moves) / readings
        } else {
            self.reading_costs / readings + (i64::from(moves) * i64::from(leave) / i64::from(ONE)) as i32
        }
    }
}

/// A probability times 2^`places`, rounded down.
fn in_fixed_point(probability: f32, places: u32) -> i32 {
    let bits = probability.to_bits();
    let significand = (bits % (1 << FRACTION_BITS)) | (1 << FRACTION_BITS);
    let halvings = (1f32.to_bits() >> FRACTION_BITS).saturating_sub(bits >> FRACTION_BITS);
    significand.checked_shr(FRACTION_BITS - places + halvings).unwrap_or(0) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn probabilities_round_down_to_fixed_point() {
        assert_eq!([0.0, 1e-30, 0.75, 1.0].map(|p| in_fixed_point(p, 4)), [0, 0, 12, 16]);
    }
}
