//! The levels for a stretch of folded steps, and how many of those steps are safe.
//!
//! A step can shrink a value by no more than a move and a weight. It can grow one only through a move that
//! folding has raised. So the room that is left in an f32 says how many steps need no test.

use super::FoldedMoves;
use crate::{
    kernel::{ExtendedF32, Run},
    model::{Emissions, Model, Transitions},
    number::{FRACTION_BITS, LeastNonZero, exponent_of},
    trellis::{
        Alpha,
        row::{Kind, LOWEST_LEVEL, Tag},
    },
};

/// No value passes 2 to this power, so that β, which is about 1 / α, keeps every γ down to 2⁻³⁸.
const CEILING: i32 = 108;
/// A term is negligible if it is this many bits under a value.
const NEGLIGIBLE_BITS: i32 = 26;
/// No value but zero is under 2 to this power, so that a term that underflows is negligible.
const FLOOR: i32 = -126 + NEGLIGIBLE_BITS;
/// A state takes the level of the one before it, unless its own is lower by more than this. Moves between
/// states of one level stay as they are, and grow nothing.
const MOST_LEVELS_SHARED: i32 = 2;
/// Once the values span more bits than this, new levels are worth their time.
const MOST_SPREAD: i32 = 150;
/// A move and a weight that take more bits than this leave too few steps to pay for the plan.
const MOST_SHRINKAGE: i32 = 80;

/// Whether the moves form a band, and none of them and no emission is too small.
pub fn can_fold<E: Emissions<N>, const N: usize>(model: &Model<N, impl Transitions<N>, E>) -> bool {
    let shape = model.transitions().shape();
    let least_stay = exponent_of(shape.least_stay).min(0);
    E::IS_TABLE
        && shape.width > 0
        && shape.least_move.to_bits() >= f32::MIN_POSITIVE.to_bits()
        && least_stay + exponent_of(model.emissions().least_in_table().value()) >= -MOST_SHRINKAGE
}

/// Whether a step can take a state's value to zero.
pub fn may_lose_states<const N: usize>(
    transitions: &impl Transitions<N>,
    least_weight: LeastNonZero,
) -> bool {
    least_weight.has_zero() || !transitions.shape().always_stays
}

/// Shifts the values of `alpha` so that as many steps as can be are safe, with new levels if they are
/// needed. Returns the tag for the first of those steps, if there are any.
#[inline(never)]
pub fn make_room<const N: usize>(
    moves: &mut FoldedMoves<'_, impl Transitions<N>, N>,
    least_weight: LeastNonZero,
    alpha: &mut Alpha<N>,
) -> Option<Tag> {
    let mut kind = if alpha.row.tag.kind.is_folded() { Kind::FOLDED } else { Kind::FIRST_FOLDED };
    let (shift, safe_steps) = loop {
        if kind == Kind::FIRST_FOLDED {
            choose_levels(alpha);
            moves.fold(&alpha.row.levels);
        }
        match plan(moves, least_weight, &alpha.row.values) {
            None if kind == Kind::FOLDED => kind = Kind::FIRST_FOLDED,
            plan => break plan?,
        }
    };
    for value in alpha.row.values.iter_mut().filter(|value| value.to_bits() != 0) {
        *value = f32::from_bits(value.to_bits().wrapping_add_signed(shift << FRACTION_BITS));
    }
    alpha.take_out(-shift);
    Some(Tag { kind, safe_steps, shift: shift as i16 })
}

/// The shift that makes the most steps safe, and their number. `None` if new levels would do better.
fn plan<const N: usize>(
    moves: &FoldedMoves<'_, impl Transitions<N>, N>,
    least_weight: LeastNonZero,
    values: &[f32; N],
) -> Option<(i32, u8)> {
    let (mut least, mut largest) = (LeastNonZero::NEW, 0);
    for &value in values {
        least.take(value);
        largest = largest.max(value.to_bits());
    }
    // The values of a row may all flow into one state.
    let sum_bits = const { N.next_power_of_two().ilog2() as i32 };
    let (top, extremes) = (exponent_of(f32::from_bits(largest)) + 1, moves.extremes);
    let spread = top - exponent_of(least.value());
    let growth = extremes.largest_raised.map_or(0, |raised| (raised + 1).max(0) + sum_bits);
    let move_bits = if least.has_zero() || may_lose_states(moves.transitions, least_weight) {
        // Any move may be a state's only way in. And where α is zero, β can grow as fast as α does elsewhere.
        growth - extremes.least
    } else {
        -exponent_of(moves.transitions.shape().least_stay)
    };
    // A move that became zero may have carried a value from the ceiling.
    let floor = extremes.largest_lost.map_or(FLOOR, |lost| FLOOR.max(lost + 1 + CEILING + NEGLIGIBLE_BITS));
    // One more move must fit, since the backward pass shifts w before it takes the first move of the next run.
    let room = CEILING - sum_bits - 2 - floor - spread - move_bits;
    let step_bits = growth + move_bits - exponent_of(least_weight.value());
    let steps = (room.max(0) as u32 / step_bits.max(1) as u32).min(Run::<N>::LONGEST as u32) as i32;
    // The shift is odd, and so never zero: by that the backward pass sees where a run began.
    let shift = (CEILING - sum_bits - top - steps * growth - 1) | 1;
    (steps > 0 && spread <= MOST_SPREAD).then_some((shift, steps as u8))
}

/// Gives the row new levels. The highest number gets level zero.
fn choose_levels<const N: usize>(alpha: &mut Alpha<N>) {
    // States before the first that is not zero take the level of that one.
    let (row, mut level, mut top) = (&mut alpha.row, 0, ExtendedF32::ZERO.level);
    for (value, own) in
        row.values.iter_mut().zip(&mut row.levels).rev().filter(|(value, _)| value.to_bits() != 0)
    {
        ExtendedF32 { value: *value, level: *own } = ExtendedF32 { value: *value, level: *own }.normalised();
        (level, top) = (*own, top.max(*own));
    }
    for (value, own) in row.values.iter_mut().zip(&mut row.levels) {
        if value.to_bits() != 0 {
            level = level.max(*own).min(*own + MOST_LEVELS_SHARED);
            let lowering = ((level - *own) * ExtendedF32::LEVEL_BITS) << FRACTION_BITS;
            *value = f32::from_bits(value.to_bits() - lowering as u32);
        }
        *own = level.wrapping_sub(top).max(LOWEST_LEVEL);
    }
    alpha.take_out(top.wrapping_mul(ExtendedF32::LEVEL_BITS));
}
