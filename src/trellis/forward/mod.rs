//! The forward recursion: α₁(j) = πⱼ bⱼ(o₁), and αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! A stretch of steps runs on plain numbers for as long as its [scaling](super::scaling) allows. Then
//! one step is taken on extended numbers, and the next stretch begins from that.

mod folded;
mod shared;

use core::ops::Range;

use super::{
    Accuracy, Row, Segment, StoredRows,
    scaling::{
        self,
        folded::{FoldedMoves, can_fold},
    },
};
use crate::{
    Probability,
    kernel::{self, ExtendedF32},
    model::{Emissions, Model, Observation, Transitions},
};

/// α of one step: the numbers of `row`, times 2^`exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Alpha<const N: usize> {
    pub row: Row<N>,
    pub exponent: i64,
}

impl<const N: usize> Alpha<N> {
    /// Before the first step.
    pub const EMPTY: Self = Self { row: Row::EMPTY, exponent: 0 };

    /// Σᵢ α(i) weights(i), or one before the first step.
    #[inline]
    pub fn total(&self, weights: &[f32; N]) -> Probability {
        if self.row.is_empty() {
            Probability::ONE
        } else {
            self.row.as_ref().dot(weights).to_probability(self.exponent)
        }
    }

    #[inline(always)]
    fn add_to_exponent(&mut self, bits: i32) {
        if bits != 0 {
            self.exponent = self.exponent.wrapping_add(bits.into());
        }
    }
}

/// One step, for a caller that has one observation at a time. If it is `REVERSED`, it goes against the
/// moves, and `start` takes the place of π. `None` if the observation is invalid or impossible, and
/// nothing has changed.
#[inline(always)]
pub fn step<const REVERSED: bool, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    start: &[f32; N],
    alpha: &mut Alpha<N>,
    observation: &O,
    accuracy: Accuracy,
) -> Option<()> {
    if shared::step::<REVERSED, O, E, N>(transitions, emissions, alpha, observation, accuracy).is_some() {
        return Some(());
    }
    kernel::rarely();
    extended_step::<REVERSED, E, N>(transitions, emissions, start, alpha, observation, accuracy)
}

/// Takes `alpha` through the `steps` of `segment`. If it `KEEPS` rows, the last ones are left in `kept`.
/// Unless it `FOLDS`, every kept row is complete in itself.
///
/// Returns the position of the observation that fails, if one does.
#[inline(always)]
pub fn run<const KEEPS: bool, const FOLDS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Result<(), usize> {
    let transitions = segment.model.transitions();
    let mut rest = segment.observations.get(steps.clone()).ok_or(steps.start)?;
    let outcome = if FOLDS && can_fold(transitions) {
        let goes_on = steps.end < segment.observations.len();
        transitions.with_scratch(|scratch| {
            let moves = FoldedMoves::new(transitions, scratch);
            folded::run::<KEEPS, T, E, N>(segment.model, moves, &mut rest, goes_on, alpha, kept)
        })
    } else {
        shared::run::<KEEPS, T, E, N>(segment.model, &mut rest, alpha, kept)
    };
    outcome.ok_or(steps.end - rest.len())
}

/// [`extended_step`] within a sequence, whose model cannot change.
#[inline(always)]
fn step_in_segment<E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    alpha: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
) -> Option<()> {
    let Model { transitions, emissions } = model;
    extended_step::<false, E, N>(
        transitions,
        emissions,
        transitions.starts(),
        alpha,
        observation,
        Accuracy::SameModel,
    )
}

/// A step on extended numbers. The new row takes a shared scale if it can.
#[inline(never)]
fn extended_step<const REVERSED: bool, E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    start: &[f32; N],
    alpha: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
    accuracy: Accuracy,
) -> Option<()> {
    let mut scratch = (None, None);
    let weights = observation.evidence().extended_weights(emissions, &mut scratch)?;
    let shift = scaling::extended::step::<REVERSED, N>(transitions, &mut alpha.row, start, weights)?;
    if transitions.matrix().is_some() {
        scaling::shared::share(
            &mut alpha.row,
            transitions.shape().is_mixing && accuracy == Accuracy::SameModel,
        );
    }
    alpha.exponent = alpha.exponent.wrapping_sub(i64::from(shift) * i64::from(ExtendedF32::LEVEL_BITS));
    Some(())
}
