//! The levels for a stretch of folded steps, and how many of those steps are safe.
//!
//! A step can shrink a value by no more than a move and a weight. It can grow one only through a move that
//! folding has raised. So the room that is left in an f32 says how many steps need no test.

use super::{
    moves::{FoldedMoves, LevelGaps},
    underflow::{Underflow, level_out},
};
use crate::{
    kernel::{self, ExtendedF32, LONGEST_RUN},
    model::{Emissions, Model, Transitions},
    number::{FRACTION_BITS, LeastNonZero, exponent_of, power_of_two},
    trellis::{
        Alpha,
        row::{Kind, LOWEST_LEVEL, Tag},
    },
};

/// No value passes 2 to this power, so that β, which is about 1 / α, keeps every γ down to 2⁻³⁸.
pub const CEILING: i32 = 108;
/// A term is negligible if it is this many bits under a value.
const NEGLIGIBLE_BITS: i32 = 26;
/// No value but zero is under 2 to this power, so that a term that underflows is negligible.
const FLOOR: i32 = -126 + NEGLIGIBLE_BITS;
/// A state takes the level of the one before it, unless its own is lower by more than this. Moves between
/// states of one level stay as they are, and grow nothing.
const MOST_LEVELS_SHARED: i32 = 2;
/// Once the values span more bits than this, new levels are worth their time.
const MOST_SPREAD: i32 = 160;
/// The largest power of two that a row is shifted by, either way.
pub const MOST_SHIFT: i32 = 124;
/// A stay and a weight that take more bits than this leave too few steps to pay for the plan.
const MOST_SHRINKAGE: i32 = 80;

/// Whether the moves form a band, and none of them and no emission is too small.
pub fn can_fold<E: Emissions<N>, const N: usize>(model: &Model<N, impl Transitions<N>, E>) -> bool {
    let shape = model.transitions().shape();
    let is_normal = shape.least_move.to_bits() >= f32::MIN_POSITIVE.to_bits();
    E::IS_TABLE && shape.width > 0 && is_normal && bits_lost_by_staying(model) <= MOST_SHRINKAGE
}

/// Whether steps can be folded, and no valid symbol is ever impossible.
pub fn allows_every_symbol<const N: usize>(model: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> bool {
    can_fold(model) && !may_lose_states(model)
}

fn may_lose_states<const N: usize>(model: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> bool {
    model.emissions().least_in_table().has_zero() || !model.transitions().shape().always_stays
}

/// How far a state's value can fall in one step if it stays.
pub fn bits_lost_by_staying<const N: usize>(model: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> i32 {
    bits_lost(kernel::mul(model.transitions().shape().least_stay, model.emissions().least_in_table().value()))
}

/// How far a value can fall when it is multiplied by a `probability`.
fn bits_lost(probability: f32) -> i32 {
    -exponent_of(probability)
}

/// How far one step on some folded moves can take a value, in bits.
pub struct Plan {
    /// Whether a step can take a state's value to zero.
    pub may_lose_states: bool,
    /// What the least weight takes, and what it takes together with the least stay.
    weight: i32,
    stay: i32,
    /// What the weakest move takes, if it may be a state's only way in.
    weakest_move: i32,
    growth: i32,
    /// [`FLOOR`], or higher where a folded move has underflowed.
    floor: i32,
}

impl Plan {
    /// It is of no use until it is [fitted](Self::fit) to some levels.
    pub fn new<const N: usize>(model: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> Self {
        Self {
            may_lose_states: may_lose_states(model),
            weight: bits_lost(model.emissions().least_in_table().value()),
            stay: bits_lost_by_staying(model),
            weakest_move: 0,
            growth: 0,
            floor: 0,
        }
    }

    /// Folds `levels` into the `moves`, and plans for those.
    pub fn fit<const N: usize>(
        &mut self,
        moves: &mut FoldedMoves<'_, impl Transitions<N>, N>,
        levels: &[i32; N],
    ) {
        let LevelGaps { least, largest, largest_lost } = moves.fold(levels);
        self.growth = if largest > 0 { largest * ExtendedF32::LEVEL_BITS + sum_bits(N) } else { 0 };
        // Where α is zero, β can grow as fast as α does elsewhere, and needs that room too.
        self.weakest_move =
            bits_lost(moves.transitions.shape().least_move) - least * ExtendedF32::LEVEL_BITS + self.growth;
        // A move that became zero may have carried a value from the ceiling.
        self.floor =
            FLOOR.max((largest_lost * ExtendedF32::LEVEL_BITS).min(-126) + CEILING + NEGLIGIBLE_BITS);
    }

    /// Shifts the values of `alpha` so that as many steps as can be are safe, with new levels if they are
    /// needed. Returns the tag for the first of those steps, if there are any.
    #[inline(always)]
    pub fn make_room<const N: usize>(
        &mut self,
        moves: &mut FoldedMoves<'_, impl Transitions<N>, N>,
        alpha: &mut Alpha<N>,
    ) -> Option<Tag> {
        let mut kind = if alpha.row.tag.kind.is_folded() { Kind::FOLDED } else { Kind::FIRST_FOLDED };
        let (shift, safe_steps) = loop {
            if alpha.underflow != Underflow::Prevented {
                break level_out(alpha);
            }
            if kind == Kind::FIRST_FOLDED {
                choose_levels(alpha);
                self.fit(moves, &alpha.row.levels);
            }
            match self.safest(&alpha.row.values) {
                None if kind == Kind::FOLDED => kind = Kind::FIRST_FOLDED,
                safest => break safest?,
            }
        };
        kernel::scale(&mut alpha.row.values, power_of_two(shift));
        alpha.exponent = alpha.exponent.wrapping_sub(shift.into());
        Some(Tag { kind, shift: shift as i8, steps_before: 0, safe_steps })
    }

    /// The shift that makes the most steps safe, and their number. `None` if new levels would do better.
    #[inline(always)]
    fn safest<const N: usize>(&self, values: &[f32; N]) -> Option<(i32, u8)> {
        let (mut least, largest) = kernel::extremes(values);
        let (mut move_bits, mut step_bits) = (self.stay - self.weight + 1, self.stay);
        if least.to_bits() == 0 || self.may_lose_states {
            least = LeastNonZero::of(values).value();
            (move_bits, step_bits) = (self.weakest_move, self.weakest_move + self.weight);
        }
        let (top, bottom) = (exponent_of(largest) + 1, exponent_of(least));
        let most_shift = (CEILING - sum_bits(N) - top).min(MOST_SHIFT);
        // One more move must fit, since the backward pass shifts w before it takes the first move of the next run.
        let room = bottom + most_shift - 2 - self.floor - move_bits;
        let room = if self.growth > 0 { room.min(MOST_SHIFT - 2 * sum_bits(N)) } else { room };
        let steps = (room.max(0) as u32 / (self.growth + step_bits).max(1) as u32).min(LONGEST_RUN as u32);
        // The shift is odd, and so never zero: by that the backward pass knows when to clear β where α is zero.
        let shift = (most_shift - steps as i32 * self.growth - 1) | 1;
        (steps > 0 && top - bottom <= MOST_SPREAD).then_some((shift, steps as u8))
    }
}

/// The bits that a value gains if those of all `states` flow into it.
pub const fn sum_bits(states: usize) -> i32 {
    states.next_power_of_two().ilog2() as i32
}

/// Gives the row new levels. The highest number gets level zero.
#[inline(never)]
fn choose_levels<const N: usize>(alpha: &mut Alpha<N>) {
    // States before the first that is not zero take the level of that one.
    let (row, mut level, mut top) = (&mut alpha.row, 0, ExtendedF32::ZERO.level);
    for (value, own) in row.values.iter_mut().zip(&mut row.levels).rev() {
        if value.to_bits() != 0 {
            ExtendedF32 { value: *value, level: *own } =
                ExtendedF32 { value: *value, level: *own }.times_power_of_two(0);
            (level, top) = (*own, top.max(*own));
        }
    }
    for (value, own) in row.values.iter_mut().zip(&mut row.levels) {
        if value.to_bits() != 0 {
            level = level.max(*own).min(*own + MOST_LEVELS_SHARED);
            let lowering = ((level - *own) * ExtendedF32::LEVEL_BITS) << FRACTION_BITS;
            *value = f32::from_bits(value.to_bits() - lowering as u32);
        }
        *own = level.wrapping_sub(top).max(LOWEST_LEVEL);
    }
    row.tag = Tag::of(Kind::FIRST_FOLDED);
    alpha.raise_by_levels(top);
}
