//! The forward recursion: α₁(j) = πⱼ bⱼ(o₁), and αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! A stretch of steps runs on plain numbers for as long as its [scaling](super::scaling) allows. Then
//! one step is taken on extended numbers, and the next stretch begins from that.

use core::ops::Range;

use super::{
    Accuracy, Row, Scaling, Segment, StoredRows,
    row::{Step, Tag},
    scaling::{
        extended,
        folded::{self, FoldedMoves},
        shared::{self, Check},
    },
};
use crate::{
    Probability,
    kernel::{self, ExtendedF32, Matrix},
    model::{Emissions, LEAST_MIXING, Model, Observation, Transitions},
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

    fn add_levels(&mut self, levels: i32) {
        self.exponent = self.exponent.wrapping_add(i64::from(levels) * i64::from(ExtendedF32::LEVEL_BITS));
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
    let mut scratch = None;
    if alpha.row.tag.scaling() == Scaling::Shared
        && let Some(matrix) = transitions.matrix()
        && let Some(weights) = observation.evidence().weights(emissions, &mut scratch)
    {
        let matrix = if REVERSED { matrix.transposed() } else { matrix };
        let check = Check::for_steps::<O, E, N>(transitions, emissions, accuracy);
        // A short row is stepped as a copy in registers. A long one is stepped in place, and the copy undoes a failure.
        let (mut copy, in_place) = (alpha.row.values, N > 5);
        let (row, old) =
            if in_place { (&mut alpha.row.values, &mut copy) } else { (&mut copy, &mut alpha.row.values) };
        let shift = shared::step(row, old, matrix, weights.values, check);
        if shift.is_some() != in_place {
            alpha.row.values = copy;
        }
        if let Some(shift) = shift {
            alpha.row.tag = Tag::shared(Step::Plain { shift });
            alpha.add_to_exponent(weights.exponent - shift);
            return Some(());
        }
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
    if FOLDS {
        transitions
            .with_scratch(|scratch| run_with::<KEEPS, T, E, N>(segment, steps, alpha, kept, Some(scratch)))
    } else {
        run_with::<KEEPS, T, E, N>(segment, steps, alpha, kept, None)
    }
}

#[inline(never)]
fn run_with<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
    scratch: Option<&mut [f32]>,
) -> Result<(), usize> {
    let (model, transitions) = (segment.model, segment.model.transitions());
    let mut moves = scratch.and_then(|scratch| FoldedMoves::new(transitions, scratch));
    let mut rest = segment.observations.get(steps.clone()).ok_or(steps.start)?;
    while !rest.is_empty() {
        // A row's slot follows from how many steps are left after it.
        let slot = |rest: &[_], kept: &StoredRows<'_, N>| kept.slots().wrapping_sub(rest.len() + 1);
        let (left, mut least_weight) = (rest.len(), None);
        match (alpha.row.tag.scaling(), transitions.matrix(), &mut moves) {
            (Scaling::Shared, Some(matrix), _) => {
                shared_stretch::<KEEPS, _, E, N>(model, matrix, &mut rest, alpha, kept)
            }
            (Scaling::Folded, _, Some(moves)) => {
                least_weight = folded_stretch::<KEEPS, T, E, N>(model, moves, &mut rest, alpha, kept);
                if KEEPS && rest.len() < left {
                    kept.store_exponents(slot(rest, kept).wrapping_sub(1), &alpha.row.exponents);
                }
            }
            _ => {}
        }
        if rest.len() == left {
            let observation = rest.split_off_first().ok_or(steps.end)?;
            extended_step::<false, E, N>(
                transitions,
                model.emissions(),
                transitions.starts(),
                alpha,
                observation,
                Accuracy::SameModel,
            )
            .ok_or(steps.end - left)?;
            least_weight = moves.as_ref().and_then(|_| least_weight_of(model, observation, &mut None));
        }
        if let (Some(moves), Some(least_weight)) = (&mut moves, least_weight)
            && steps.end - rest.len() < segment.observations.len()
        {
            let step = alpha.row.tag.step();
            if moves.begin_stretch(transitions, &mut alpha.row, folded::cost(least_weight))
                && let Step::Extended { shift } = step
            {
                // The new exponents have taken the step's shift back.
                alpha.add_levels(shift);
            }
        }
        if KEEPS {
            kept.store(slot(rest, kept), alpha.row.as_ref());
        }
    }
    Ok(())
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
    let (mut scratch, mut next) = ((None, None), Row::EMPTY);
    let weights = observation.evidence().extended_weights(emissions, &mut scratch)?;
    let shift = extended::step::<REVERSED, N>(transitions, &alpha.row, start, weights, &mut next)?;
    if transitions.matrix().is_some() {
        shared::share(&mut next, transitions.shape().is_mixing && accuracy == Accuracy::SameModel);
    }
    alpha.row.set(next.as_ref());
    alpha.add_levels(-shift);
    Some(())
}

/// Takes steps off the front of `rest` under a shared scale, for as long as that is right.
#[inline(never)]
fn shared_stretch<const KEEPS: bool, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    matrix: Matrix<'_, N>,
    rest: &mut &[O],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let check = Check::for_steps::<O, E, N>(model.transitions(), model.emissions(), Accuracy::SameModel);
    let (mut row, mut tag, mut observations) = (alpha.row.values, alpha.row.tag, *rest);
    while let [observation, later @ ..] = observations {
        let mut scratch = None;
        let Some(weights) = observation.evidence().weights(model.emissions(), &mut scratch) else { break };
        let Some(shift) = shared::step(&mut row, &mut alpha.row.values, matrix, weights.values, check) else {
            // With nothing to check, this was a row of zeros, and so is any step from it.
            row = if check == Check::Nothing { [0.0; N] } else { alpha.row.values };
            break;
        };
        alpha.add_to_exponent(weights.exponent - shift);
        if KEEPS {
            tag = Tag::shared(Step::Plain { shift });
            let slot = kept.slots().wrapping_sub(observations.len());
            if let (Some(values), Some(kept)) = (kept.values.get_mut(slot), kept.tags.get_mut(slot)) {
                (*values, *kept) = (row, tag);
            }
        }
        observations = later;
    }
    (alpha.row.values, alpha.row.tag, *rest) = (row, tag, observations);
}

/// Takes steps off the front of `rest` with the row's exponents folded in, for as long as its budget
/// lasts. If they use that up, returns the least weight of the last one.
#[inline(never)]
fn folded_stretch<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    moves: &mut FoldedMoves<'_, N>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<f32> {
    let mut budget = Some(alpha.row.tag.budget()).filter(|budget| budget.steps > 0)?;
    if !moves.is_current {
        moves.fold(model.transitions(), &alpha.row.exponents);
    }
    let (mut one, mut other) = (alpha.row.values, alpha.row.values);
    let (mut row, mut next) = (&mut one, &mut other);
    let (mut observations, mut last) = (*rest, None);
    let first_slot = kept.values.len().saturating_sub(observations.len());
    let mut slots = kept.values.iter_mut().zip(&mut *kept.tags).skip(first_slot);
    while let [observation, later @ ..] = observations {
        let mut scratch = None;
        let Some(weights) = observation.evidence().weights(model.emissions(), &mut scratch) else { break };
        let least = least_of(model, observation, weights.values);
        let Some(left) = budget.quarter_bits.checked_sub(folded::cost(least)) else { break };
        if KEEPS
            && observations.len() <= slots.len()
            && let Some((values, tag)) = slots.next()
        {
            (next, *tag) = (values, Tag::FOLDED_PLAIN);
        }
        moves.forward_step(model.transitions(), row, next, weights.values);
        core::mem::swap(&mut row, &mut next);
        alpha.add_to_exponent(weights.exponent);
        (observations, budget.quarter_bits, budget.steps) = (later, left, budget.steps - 1);
        // The next weights are likely to cost as much as these.
        if budget.steps == 0 || left < folded::cost(least) {
            (budget.steps, last) = (0, Some(least));
            break;
        }
    }
    if observations.len() < rest.len() {
        (alpha.row.values, alpha.row.tag) = (*row, Tag::folded(Step::Plain { shift: 0 }, budget));
        *rest = observations;
    }
    last
}

/// No weight of `observation` is less than this.
#[inline(always)]
fn least_of<O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    observation: &O,
    weights: &[f32; N],
) -> f32 {
    match model.emissions().least_in_table() {
        // The least of the whole table will do, and saves a search, unless it is tiny.
        Some(least)
            if least.all_reach(LEAST_MIXING)
                && !O::IS_LIKELIHOODS
                && observation.evidence().label().is_none() =>
        {
            least.value()
        }
        _ => kernel::least(weights),
    }
}

#[inline(always)]
fn least_weight_of<E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    observation: &impl Observation<N, E::Reading>,
    scratch: &mut Option<[f32; N]>,
) -> Option<f32> {
    Some(least_of(model, observation, observation.evidence().weights(model.emissions(), scratch)?.values))
}
