//! The exponents for a stretch of folded steps, and how long it may be.
//!
//! A step can shrink a value by no more than its stay and its weight, and grow one by no more than the sum
//! of the folded moves into it. So the room left in an f32 says how many steps need no check.
//!
//! Costs are in quarters of a bit.

use super::{CEILING, EXPONENT_LIMIT, FLOOR, FoldedMoves};
use crate::{
    kernel::ExtendedF32,
    model::Transitions,
    number::{FRACTION_BITS, exponent_of},
    trellis::row::{Budget, Row, Scaling, Step, Tag},
};

/// A state takes the exponent of the one before it, unless its value would then be this many bits under one.
/// The moves between states with the same exponent stay as they are, and grow nothing.
const MOST_DEFICIT: i32 = 48;
/// With fewer bits than this between the values and the limits, new exponents are worth their time.
const LEAST_ROOM: i32 = 72;

/// How far multiplying by a `probability` can take a value down; far more than any budget if it is zero.
#[inline(always)]
pub fn cost_of(probability: f32) -> u32 {
    // As an integer, an f32 is at most its own logarithm.
    let cost = (1f32.to_bits() + (1 << 21) - 1).saturating_sub(probability.to_bits()) >> 21;
    if cost > 4 * FLOOR.unsigned_abs() { 1 << 20 } else { cost }
}

impl<const N: usize> FoldedMoves<'_, N> {
    /// Begins a stretch at `row`, which a step has just made, for weights that cost about `forecast`.
    /// If none can begin, it is left with no budget. Its numbers are multiplied by 2 to the power returned.
    #[inline(never)]
    pub fn begin_stretch(
        &mut self,
        transitions: &impl Transitions<N>,
        row: &mut Row<N>,
        forecast: u32,
    ) -> i32 {
        let step = row.tag.step();
        if forecast > 2 * (CEILING - FLOOR) as u32 || !Tag::can_fold(step) {
            return 0;
        }
        // Mostly it is enough to move all the values together.
        let mut refolds = row.tag.scaling() != Scaling::Folded;
        let (shift, budget) = loop {
            if refolds {
                if !choose_exponents(row) {
                    return 0;
                }
                self.fold(transitions, &row.exponents);
            }
            match self.plan(transitions, &row.values, forecast, if refolds { 0 } else { LEAST_ROOM }) {
                None if !refolds => refolds = true,
                plan => break plan.unwrap_or_default(),
            }
        };
        for value in row.values.iter_mut().filter(|value| value.to_bits() != 0) {
            *value = f32::from_bits(value.to_bits().wrapping_add_signed(shift << FRACTION_BITS));
        }
        if !refolds {
            row.tag = Tag::folded(Step::Plain { shift }, budget);
            return shift;
        }
        row.exponents.iter_mut().for_each(|exponent| *exponent -= shift);
        row.tag = Tag::folded(if let Step::Plain { .. } = step { Step::Refolded } else { step }, budget);
        0
    }

    /// The shift that gives `values` the longest stretch, and its budget. `None` if they leave less than
    /// `least_room` bits, or too little for two steps.
    #[inline(always)]
    fn plan(
        &self,
        transitions: &impl Transitions<N>,
        values: &[f32; N],
        forecast: u32,
        least_room: i32,
    ) -> Option<(i32, Budget)> {
        let (mut least, mut most) = (u32::MAX, 0);
        for bits in values.iter().map(|value| value.to_bits()) {
            (least, most) = (least.min(bits), most.max(bits));
        }
        let (growth, mut shrinkage) = (self.growth, cost_of(transitions.shape().least_stay));
        if least == 0 || !transitions.shape().always_stays {
            least = least_not_zero(values);
            shrinkage = shrinkage.max(self.cost_of_entering(transitions, values)?);
            // Where α is zero nothing bounds β, which can grow as fast as α does. A higher α leaves it the room.
            shrinkage += growth;
        }
        let (top, bottom) = (exponent_of(f32::from_bits(most)) + 1, exponent_of(f32::from_bits(least)));
        let room = CEILING - self.floor - (top - bottom) - 2;
        let steps = (4 * room.max(0) as u32 / (growth + shrinkage + forecast).max(1)).min(Budget::MOST_STEPS);
        if room < least_room || steps < 2 {
            return None;
        }
        let budget = Budget { steps, quarter_bits: 4 * room as u32 - steps * (growth + shrinkage) };
        // The shift is odd, and so never zero: by that the backward pass sees where the stretch began.
        Some(((CEILING - top - (steps * growth).div_ceil(4) as i32 - 1) | 1, budget))
    }

    /// The cost of the weakest folded move into a state that cannot count on its own value: one that is zero,
    /// or cannot stay. `None` if no state can, since the whole row may then become zero.
    #[inline(never)]
    fn cost_of_entering<T: Transitions<N>>(&self, transitions: &T, values: &[f32; N]) -> Option<u32> {
        let (band, stays, mut weakest) = (transitions.band(), self.band.first()?, f32::MAX.to_bits());
        let needs_a_move = |to: usize| values[to].to_bits() == 0 || stays[to].to_bits() == 0;
        for (distance, (folded, moves)) in self.band.iter().zip(band).enumerate().skip(1) {
            for to in (distance..N).filter(|&to| needs_a_move(to)) {
                let from = (to - distance).min(N - 1);
                if moves[from].to_bits() != 0 {
                    weakest = weakest.min(folded[from].to_bits());
                }
            }
        }
        for (link, (folded, probability)) in self.links.iter().zip(transitions.band_links()).enumerate() {
            let to = transitions.ends_of(link % T::CHAINS).0.min(N - 1);
            if probability.to_bits() != 0 && needs_a_move(to) {
                weakest = weakest.min(folded.to_bits());
            }
        }
        (!(0..N).all(needs_a_move)).then_some(cost_of(f32::from_bits(weakest)))
    }
}

fn least_not_zero<const N: usize>(values: &[f32; N]) -> u32 {
    // Zero wraps round to the top, and so is passed over.
    values.iter().fold(u32::MAX, |least, value| least.min(value.to_bits().wrapping_sub(1))).wrapping_add(1)
}

/// Gives a folded or extended `row` new exponents, unless one would be too large. Says whether it did.
#[inline(never)]
fn choose_exponents<const N: usize>(row: &mut Row<N>) -> bool {
    let scale = if row.tag.scaling() == Scaling::Extended { ExtendedF32::LEVEL_BITS.ilog2() } else { 0 };
    let (mut exponent, limit) = (None, (EXPONENT_LIMIT as u32 / 4) >> scale);
    for (value, &old) in row.values.iter().zip(&row.exponents) {
        if value.to_bits() != 0 {
            if old.unsigned_abs() >= limit {
                return false;
            }
            // States before the first that is not zero take the exponent of that one.
            exponent.get_or_insert((old << scale) + exponent_of(*value));
        }
    }
    let mut exponent = exponent.unwrap_or(0);
    for (value, old) in row.values.iter_mut().zip(&mut row.exponents) {
        if value.to_bits() != 0 {
            let own = (*old << scale) + exponent_of(*value);
            exponent = exponent.max(own).min(own + MOST_DEFICIT);
            let raised = ((*old << scale) - exponent) << FRACTION_BITS;
            *value = f32::from_bits(value.to_bits().wrapping_add_signed(raised));
        }
        *old = exponent;
    }
    true
}
