//! How well a sequence fits one class: the number behind [`Verdict::score`](super::Verdict::score).
//!
//! This is the Viterbi recursion without back-pointers: the best path into each state carries the
//! few sums that its score needs. A *visit* is a run of readings that a path spends in one state.

use core::f32::consts::LN_2;

use super::paths::{BIT, MOST_APART, UNREACHED, cost_of, reading_costs, rough_log_rank};
use crate::{
    Emissions, Model, Transitions,
    kernel::{copy, to_fixed},
    model::{Distribution, Entry, Evidence, Move},
    number::to_f32,
};

/// A visit is judged on this many readings, and a path on this many visits, so that their sums fit
/// 32 bits. The mean over all readings has no such limit.
const MOST_COUNTED: u16 = 2048;
/// Up to this many dense states, a loop over them all is quicker than finding those that have a move.
const MOST_UNROLLED: usize = 8;
/// The cost of the best path is brought back to zero once it is this far off.
const MOST_DRIFT: i32 = MOST_APART / 4;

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
    #[inline(always)]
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
        let (costs, mut visits, mut least) = (self.costs, [Visits::NONE; N], UNREACHED);
        copy(&mut visits, &self.visits);
        for state in 0..N {
            // Some targets lose sight of the loop's limit, and would keep a bounds check.
            let (Some(kept), Some(path), Some(&reading)) =
                (self.costs.get_mut(state), self.visits.get_mut(state), reading.get(state))
            else {
                break;
            };
            let (from, move_cost) = if is_first { (state, 0) } else { way_in(model, state, &costs) };
            if from >= N || costs[from] == UNREACHED || reading == UNREACHED {
                *kept = UNREACHED;
                continue;
            }
            let cost = (costs[from] + move_cost + reading).min(2 * MOST_APART);
            (*kept, least) = (cost, least.min(cost));
            if from != state {
                *path = visits[from];
                path.leave(model.stay(from), move_cost);
            }
            path.read(reading);
        }
        if !(-MOST_DRIFT..MOST_DRIFT).contains(&least) {
            self.lower(least);
        }
    }

    /// Moves a `cost` from every path to the offset.
    #[cold]
    fn lower(&mut self, cost: i32) {
        for path in &mut self.costs {
            *path = if *path == UNREACHED { UNREACHED } else { *path - cost };
        }
        self.offset = self.offset.wrapping_add(cost.into());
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

/// The source and the cost of the cheapest move into `state` from paths that have these `costs`, or of the first of
/// equals. The source is `N` if there is none. The choice rests on rough costs, so that only the move that is chosen
/// needs an accurate one.
#[inline(always)]
fn way_in<const N: usize, T: Transitions<N>>(model: &T, state: usize, costs: &[i32; N]) -> (usize, i32) {
    let (mut source, mut least, mut chosen) = (N, i32::MAX, 0);
    // The sources come last first.
    let mut consider = |Move { from, probability, cell }| {
        if probability.to_bits() != 0 && from < N {
            let rank = costs[from] - rough_log_rank(probability);
            if rank <= least {
                (source, least, chosen) = (from, rank, cell);
            }
        }
    };
    if T::WIDTH == 0 && N <= MOST_UNROLLED {
        for from in (0..N).rev() {
            let cell = from * N + state;
            consider(Move { from, probability: model.cell(cell), cell });
        }
    } else {
        model.for_each_move_into(state, consider);
    }
    // A dense model's cell follows from its source, which leaves the loop one thing less to carry.
    (source, cost_of(model.cell(if T::WIDTH == 0 { source * N + state } else { chosen })))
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
        let leave = ONE - to_fixed(stay, ONE.ilog2());
        if readings * leave <= ONE {
            return self.reading_costs.saturating_add(moves) / readings;
        }
        // The moves are multiplied in two halves, so that neither product overflows.
        let (high, low) = (moves >> u16::BITS, u32::from(moves as u16));
        self.reading_costs / readings + high * leave + ((low * leave as u32) >> u16::BITS) as i32
    }
}
