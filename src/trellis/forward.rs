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
        folded::{self, FoldedMoves, can_fold},
        shared::{self, Check},
    },
};
use crate::{
    Probability,
    kernel::{self, ExtendedF32, Matrix, Run},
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
    let mut rest = segment.observations.get(steps.clone()).ok_or(steps.start)?;
    let outcome = if FOLDS && can_fold(transitions) {
        let goes_on = steps.end < segment.observations.len();
        transitions.with_scratch(|scratch| {
            let moves = FoldedMoves::new(transitions, scratch);
            run_folded::<KEEPS, T, E, N>(segment.model, moves, &mut rest, goes_on, alpha, kept)
        })
    } else {
        run_shared::<KEEPS, T, E, N>(segment.model, &mut rest, alpha, kept)
    };
    outcome.ok_or(steps.end - rest.len())
}

/// Takes every step of `rest`, under a shared scale wherever that is right. If one fails, it is left in front.
#[inline(never)]
fn run_shared<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<()> {
    loop {
        if let (Scaling::Shared, Some(matrix)) = (alpha.row.tag.scaling(), model.transitions().matrix()) {
            shared_stretch::<KEEPS, _, E, N>(model, matrix, rest, alpha, kept);
        }
        let [observation, later @ ..] = *rest else { return Some(()) };
        step_in_segment(model, alpha, observation)?;
        *rest = later;
        if KEEPS {
            kept.store(kept.slot_before(later), alpha.row.as_ref());
        }
    }
}

/// Takes every step of `rest`, on folded `moves` wherever the row has the budget. If one fails, it is left in
/// front. `goes_on` is whether the segment has more steps after these.
#[inline(never)]
fn run_folded<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    mut moves: FoldedMoves<'_, N>,
    rest: &mut &[impl Observation<N, E::Reading>],
    goes_on: bool,
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<()> {
    let (transitions, emissions) = (model.transitions(), model.emissions());
    if alpha.row.tag.budget().steps > 0 {
        moves.fold(transitions, &alpha.row.exponents);
    }
    // The least of a whole table will do for any of its rows, and saves a search, unless it is tiny.
    let table_least = emissions.least_in_table().filter(|least| least.all_reach(LEAST_MIXING));
    while let [observation, ..] = *rest {
        let (budget, mut scratch) = (alpha.row.tag.budget(), None);
        let (mut run, mut cost) = (Run::new(emissions.parameters()), u32::MAX);
        if let Some(least) = table_least {
            cost = folded::cost(least.value());
            // A run has either no rows to keep, or only such.
            let unkept = rest.len().checked_sub(kept.slots()).filter(|&unkept| KEEPS && unkept > 0);
            let most = budget.steps_at(cost).min(moves.longest_run::<T>()).min(unkept.unwrap_or(rest.len()));
            run.gather(rest.get(..most)?, |observation| observation.evidence().table_row(emissions));
        }
        if run.len() == 0 {
            let evidence = observation.evidence();
            let weights = evidence.weights(emissions, &mut scratch);
            cost = match (weights, table_least, evidence.table_row(emissions)) {
                (None, ..) => u32::MAX,
                (_, Some(_), Some(_)) => cost,
                (Some(weights), ..) => folded::cost(kernel::least(weights.values)),
            };
            if let Some(weights) = weights.filter(|_| budget.steps_at(cost) > 0) {
                run.set_one(weights.values);
                alpha.add_to_exponent(weights.exponent);
            }
        }

        let count = run.len().max(1);
        let slot = kept.slot_before(rest.get(count..)?);
        if run.len() == 0 {
            step_in_segment(model, alpha, observation)?;
        } else {
            let slots = slot.wrapping_sub(count - 1)..slot.wrapping_add(1);
            let rows = if KEEPS { kept.fill(slots, Tag::FOLDED_PLAIN) } else { &mut [] };
            moves.forward::<KEEPS, T>(transitions, &mut alpha.row.values, &run, rows);
            alpha.row.tag = Tag::folded(Step::Plain { shift: 0 }, budget.after(count as u32, cost));
            if KEEPS {
                // If this row takes new exponents, the one before it is the last with the old ones.
                kept.store_exponents(slot.wrapping_sub(1), &alpha.row.exponents);
            }
        }
        *rest = rest.get(count..)?;
        if alpha.row.tag.budget().steps == 0 && (goes_on || !rest.is_empty()) {
            // The next weights are likely to cost as much as these.
            let shift = moves.begin_stretch(transitions, &mut alpha.row, cost);
            alpha.add_to_exponent(-shift);
        }
        if KEEPS {
            kept.store(slot, alpha.row.as_ref());
        }
    }
    Some(())
}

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
    let (mut scratch, mut next) = ((None, None), Row::EMPTY);
    let weights = observation.evidence().extended_weights(emissions, &mut scratch)?;
    let shift = extended::step::<REVERSED, N>(transitions, &alpha.row, start, weights, &mut next)?;
    if transitions.matrix().is_some() {
        shared::share(&mut next, transitions.shape().is_mixing && accuracy == Accuracy::SameModel);
    }
    alpha.row.set(next.as_ref());
    alpha.exponent = alpha.exponent.wrapping_sub(i64::from(shift) * i64::from(ExtendedF32::LEVEL_BITS));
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
