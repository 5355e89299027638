//! How well a sequence fits one class: the number behind [`Verdict::score`](super::Verdict::score).
//!
//! This is the Viterbi recursion without back-pointers: the best path into each state carries the
//! few sums that its score needs. A *visit* is a run of readings that a path spends in one state.
//!
//! A *cost* is -log₂ of a probability, in fixed point, so that a step needs no floating point.

use core::f32::consts::LN_2;

use crate::{
    Emissions, Model, Transitions,
    kernel::Log2,
    model::{Evidence, Given, Move, Scratch},
    number::{FRACTION_BITS, split, to_f32},
};

/// The binary places of a cost.
const PLACES: u32 = 12;
/// The cost of a state that no path reaches.
const UNREACHED: i32 = 1 << 30;
/// No path falls further behind the best than this, so that sums of costs cannot overflow.
const MOST_BEHIND: i32 = UNREACHED / 2;
/// A likelihood counts as no more than this many bits from one, for the same reason.
const MOST_BITS: i64 = 1 << 15;
/// A visit is judged on this many readings, and a path on this many visits, so that their sums fit
/// 32 bits. The mean over all readings has no such limit.
const MOST_COUNTED: u16 = 2048;

/// The best path into each state of one class.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Fit<const N: usize> {
    paths: [Path; N],
    /// What has been taken off the cost of every path to keep it small.
    offset: i64,
}

impl<const N: usize> Fit<N> {
    /// All zero bytes. It is of no use until [`start`](Self::start).
    pub const BLANK: Self = Self { paths: [Path::at(0); N], offset: 0 };

    /// Begins a sequence.
    pub fn start(&mut self, model: &impl Transitions<N>) {
        for (path, &start) in self.paths.iter_mut().zip(model.starts()) {
            *path = Path::at(cost_of(start).unwrap_or(UNREACHED));
        }
        self.offset = 0;
    }

    /// Takes a valid observation.
    #[inline]
    pub fn step<E: Emissions<N>>(
        &mut self,
        model: &Model<N, impl Transitions<N>, E>,
        evidence: Evidence<'_, E::Reading, N>,
    ) {
        if evidence.is_missing::<E>() {
            return self.skip(model.transitions());
        }
        let (mut costs, mut scratch) = ([None; N], Scratch::new());
        let Some(given) = evidence.given(model.emissions(), &mut scratch) else { return };
        for state in (0..N).filter(|state| evidence.allowed().contains(state)) {
            costs[state] = match given {
                Given::Plain(likelihoods) => cost_of(likelihoods[state].abs()),
                Given::Logarithms(logarithms) => cost_of_logarithm(logarithms[state]),
            };
        }
        self.read(model.transitions(), &costs);
    }

    #[inline(never)]
    fn read(&mut self, model: &impl Transitions<N>, costs: &[Option<i32>; N]) {
        let (before, mut least) = (self.paths, UNREACHED);
        let is_first = before.iter().all(|path| path.readings == 0);
        for (state, path) in self.paths.iter_mut().enumerate() {
            if !is_first {
                path.arrive(state, &before, model);
            }
            match costs[state] {
                Some(cost) if path.cost != UNREACHED => path.read(cost),
                _ => path.cost = UNREACHED,
            }
            least = least.min(path.cost);
        }
        for path in self.paths.iter_mut().filter(|path| path.cost != UNREACHED) {
            path.cost = (path.cost - least).min(MOST_BEHIND);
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
        let mut after = [Path::at(UNREACHED); N];
        for (state, best) in after.iter_mut().enumerate() {
            model.for_each_move_into(state, |Move { from, probability, .. }| {
                if let Some(path) =
                    self.paths.get_mut(from).filter(|_| probability.to_bits() > 0.5f32.to_bits())
                {
                    let mut moved = core::mem::replace(path, Path::at(UNREACHED));
                    moved.keep_better(*best);
                    *best = moved;
                }
            });
        }
        self.paths.iter_mut().zip(after).for_each(|(path, moved)| path.keep_better(moved));
    }

    /// The score in nats, after this many `readings` that were not missing.
    #[inline(never)]
    pub fn score(&self, model: &impl Transitions<N>, readings: u64, is_ended: bool) -> f32 {
        if readings == 0 {
            return 0.0;
        }
        let mut best = Path::at(UNREACHED);
        for (state, path) in self.paths.iter().enumerate().filter(|(_, path)| path.cost != UNREACHED) {
            if let Some(end) = if is_ended { cost_of(model.ending()[state % N]) } else { Some(0) } {
                let mut path = *path;
                path.cost += end;
                path.leave(model.stay(state), end);
                best.keep_better(path);
            }
        }
        if best.cost == UNREACHED {
            return f32::NEG_INFINITY;
        }
        let by_reading = to_f32(self.offset.wrapping_add(best.cost.into())) / to_f32(readings as i64);
        let by_visit = best.visit_costs as f32 / f32::from(best.visits);
        let worse = if by_visit > by_reading { by_visit } else { by_reading };
        worse * (-LN_2 / (1 << PLACES) as f32)
    }
}

/// What is kept of a path.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
struct Path {
    /// Of all its moves and readings, less the offset.
    cost: i32,
    /// The sum over its finished visits, each as a cost for one reading.
    visit_costs: i32,
    visits: u16,
    /// The readings of the visit in progress, and the sum of their costs.
    readings: u16,
    reading_costs: i32,
}

impl Path {
    const fn at(cost: i32) -> Self {
        Self { cost, visit_costs: 0, visits: 0, readings: 0, reading_costs: 0 }
    }

    fn keep_better(&mut self, other: Self) {
        if other.cost < self.cost {
            *self = other;
        }
    }

    /// Becomes the cheapest of `paths` once moved into `state`, or the first of equals. The choice
    /// rests on rough costs, and only the move that is chosen gets an accurate one.
    #[inline(always)]
    fn arrive<const N: usize>(&mut self, state: usize, paths: &[Self; N], model: &impl Transitions<N>) {
        let (mut from, mut probability, mut least) = (0, 0.0, UNREACHED);
        // The sources come last first.
        model.for_each_move_into(state, |Move { from: source, probability: move_probability, .. }| {
            // No move has a negative cost, so a path that is already behind is passed over.
            if let Some(path) = paths.get(source).filter(|path| path.cost <= least && path.cost != UNREACHED)
                && let Some(cost) = rough_cost_of(move_probability)
                && path.cost + cost <= least
            {
                (from, probability, least) = (source, move_probability, path.cost + cost);
            }
        });
        let (Some(path), Some(cost)) = (paths.get(from), cost_of(probability)) else {
            self.cost = UNREACHED;
            return;
        };
        *self = Self { cost: path.cost + cost, ..*path };
        if from != state {
            self.leave(model.stay(from), cost);
        }
    }

    #[inline(always)]
    fn read(&mut self, cost: i32) {
        self.cost += cost;
        if self.readings < MOST_COUNTED {
            self.readings += 1;
            self.reading_costs = self.reading_costs.saturating_add(cost);
        }
    }

    /// Finishes the visit to a state that follows itself with probability `stay`, by a move that costs `exit`.
    #[inline(never)]
    fn leave(&mut self, stay: f32, exit: i32) {
        if self.visits < MOST_COUNTED {
            self.visits += 1;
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
        let moves = (readings - 1) * cost_of(stay).unwrap_or(0) + exit;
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

/// The cost of a probability to within 0.09, or `None` for zero. Read as an integer, a normal f32 is
/// nearly its own logarithm.
#[inline(always)]
fn rough_cost_of(probability: f32) -> Option<i32> {
    match probability.to_bits() {
        0 => None,
        bits if bits >> FRACTION_BITS == 0 => cost_of(probability),
        bits => Some((1f32.to_bits().wrapping_sub(bits) as i32) >> (FRACTION_BITS - PLACES)),
    }
}

/// -log₂ of a finite number that is not negative, to within 0.0003, or `None` for zero.
#[inline(never)]
fn cost_of(value: f32) -> Option<i32> {
    const BITS: u32 = 16;
    if value.to_bits() == 0 {
        return None;
    }
    let (mantissa, exponent) = split(value);
    let x = (mantissa.to_bits() % (1 << FRACTION_BITS)) >> (FRACTION_BITS - BITS);
    // log₂(1 + x) ≈ x + x (1 - x) (0.4381 - 0.2367 x + 0.0803 x²), which is exact at 0 and at 1.
    let quadratic = 28_709 - ((x * (15_512 - ((x * 5_263) >> BITS))) >> BITS);
    let log = x + ((((x * ((1 << BITS) - x)) >> BITS) * quadratic) >> BITS);
    let rounded = (log + (1 << (BITS - PLACES - 1))) >> (BITS - PLACES);
    Some(-(exponent << PLACES) - rounded as i32)
}

fn cost_of_logarithm(log: Log2) -> Option<i32> {
    let rounded = ((log.0 >> (Log2::PLACES - PLACES - 1)) + 1) >> 1;
    (!log.is_of_zero()).then_some(-rounded.clamp(-MOST_BITS << PLACES, MOST_BITS << PLACES) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_are_right_from_the_least_subnormal_to_the_largest_number() {
        for value in (1..f32::MAX.to_bits()).step_by(9973).map(f32::from_bits) {
            let cost = f64::from(cost_of(value).unwrap()) / f64::from(1 << PLACES);
            assert!((cost + libm::log2(value.into())).abs() < 3e-4, "{value}");
        }
        assert_eq!([0.0, 0.5, 1.0].map(cost_of), [None, Some(1 << PLACES), Some(0)]);
        assert_eq!([0.0, 1e-30, 0.75, 1.0].map(|p| in_fixed_point(p, 4)), [0, 0, 12, 16]);
    }
}
