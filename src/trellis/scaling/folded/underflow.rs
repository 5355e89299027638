//! Letting the states that are far behind underflow, and proving afterwards that they did not matter.
//!
//! A trained left-right model has emissions at the floor, so its states part by 33 bits a step. To keep them all,
//! a [`Plan`](super::plan::Plan) needs new levels every few steps. Yet a state that far behind seldom comes back.
//! So a whole sequence is first swept with one level for all, which can only understate its likelihood. That
//! stands if it is too large for any loss to show, or if a sweep that overstates each loss comes to the same.

use super::plan::{CEILING, MOST_SHIFT, bits_lost_by_staying, can_fold, sum_bits};
use crate::{
    Probability,
    kernel::{self, ExtendedF32},
    model::{Emissions, LEAST_MIXING, Model, Transitions},
    number::{exponent_of, power_of_two},
    trellis::Alpha,
};

/// If a step takes no more bits than this from a state, a plan is as quick.
const MOST_BITS_PLANNED: i32 = 20;
/// The steps between shifts. In more, the readings might take every state out of range.
const STEPS: u8 = 16;
/// A row stays scaled up by 2⁹⁹ or more, so an underflow loses a probability of under 2⁻²²⁵. No sequence has enough
/// of them to change a likelihood of 2 to this power.
const SURE_LIKELIHOOD: i64 = -160;
/// This is more than a state can lose between shifts. It is also large enough to keep β, about 1 / α, in range.
const OVERSTATED_LOSS: f32 = power_of_two(-80);
/// Beside a total of 2 to this power, the loss since the last shift is negligible.
const SURE_TOTAL: i64 = -56;
/// A normalised number can be raised by this many bits without overflow.
const HEADROOM: i32 = 92;

/// What a sweep through a sequence does about underflow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Underflow {
    Prevented,
    Ignored,
    Overstated,
}

impl Underflow {
    /// For the first sweep through a whole sequence.
    pub fn for_model<E: Emissions<N>, const N: usize>(model: &Model<N, impl Transitions<N>, E>) -> Self {
        let transitions = model.transitions();
        let is_quicker = can_fold(model)
            && transitions.band_links().is_empty()
            && transitions.shape().least_move.to_bits() >= LEAST_MIXING.to_bits()
            && bits_lost_by_staying(model) > MOST_BITS_PLANNED;
        if is_quicker { Self::Ignored } else { Self::Prevented }
    }

    /// What the next sweep must do, unless the one that ended in `alpha` is right. It `found` this likelihood,
    /// which is zero if it stopped short, and the one before it found `earlier`.
    pub fn next<const N: usize>(alpha: &Alpha<N>, found: Probability, earlier: Probability) -> Option<Self> {
        match alpha.underflow {
            Self::Prevented => None,
            Self::Ignored if found.exponent() >= SURE_LIKELIHOOD => None,
            Self::Ignored if !found.is_zero() => Some(Self::Overstated),
            Self::Overstated if found == earlier && found.exponent() >= alpha.exponent + SURE_TOTAL => None,
            _ => Some(Self::Prevented),
        }
    }
}

/// Gives every state of `alpha` level zero. Returns the shift that takes the row to the top of the range, and the
/// number of steps until the next.
#[inline(never)]
pub fn level_out<const N: usize>(alpha: &mut Alpha<N>) -> (i32, u8) {
    if !alpha.row.tag.kind.is_folded() {
        for (value, level) in alpha.row.values.iter_mut().zip(&mut alpha.row.levels) {
            let raised = kernel::mul(*value, power_of_two(HEADROOM));
            *value = ExtendedF32 { value: raised, level: core::mem::take(level) }.value_at(0);
        }
        alpha.raise_by_bits(-HEADROOM);
    }
    if alpha.underflow == Underflow::Overstated {
        alpha.row.values.iter_mut().for_each(|value| *value = kernel::add(*value, OVERSTATED_LOSS));
    }
    let top = exponent_of(kernel::largest(&alpha.row.values)) + 1;
    ((CEILING - sum_bits(N) - top).min(MOST_SHIFT), STEPS)
}
