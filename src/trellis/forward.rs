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
    kernel::{self, ExtendedF32, Matrix, Run},
    model::{Emissions, Evidence, LEAST_MIXING, Model, Observation, Parts, Transitions},
    number::LeastNonZero,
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
        let (left, mut forecast) = (rest.len(), None);
        match (alpha.row.tag.scaling(), transitions.matrix(), &mut moves) {
            (Scaling::Shared, Some(matrix), _) => {
                shared_stretch::<KEEPS, _, E, N>(model, matrix, &mut rest, alpha, kept)
            }
            (Scaling::Folded, _, Some(moves)) => {
                forecast = folded_stretch::<KEEPS, T, E, N>(model, moves, &mut rest, alpha, kept);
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
            if let Some(moves) = &mut moves {
                moves.is_current = false;
                let mut scratch = None;
                let weights = observation.evidence().weights(model.emissions(), &mut scratch);
                forecast = weights.map(|weights| cost_of(model, observation, weights.values));
            }
        }
        if let (Some(moves), Some(forecast)) = (&mut moves, forecast)
            && steps.end - rest.len() < segment.observations.len()
        {
            moves.begin_stretch(transitions, &mut alpha.row, forecast);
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

/// Takes steps off the front of `rest` with the row's exponents folded in, for as long as its budget
/// lasts. If they use that up, returns the cost of the last one's weights.
#[inline(never)]
fn folded_stretch<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    moves: &mut FoldedMoves<'_, N>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<u32> {
    let mut budget = Some(alpha.row.tag.budget()).filter(|budget| budget.steps > 0)?;
    if !moves.is_current {
        moves.fold(model.transitions(), &alpha.row.exponents);
    }
    let emissions = model.emissions();
    while let Some(observation) = rest.first() {
        let (mut scratch, mut run) = (None, Run::new(emissions.parameters()));
        let mut cost = emissions.least_in_table().filter(is_worth_using).map_or(u32::MAX, |least| folded::cost(least.value()));
        // A run has either no rows to keep, or only such.
        let unkept = if KEEPS { rest.len().saturating_sub(kept.slots()) } else { 0 };
        let most = (budget.steps.min(budget.quarter_bits / cost.max(1)) as usize).min(moves.longest_run::<T>());
        let symbols = rest.iter().take(if unkept > 0 { most.min(unkept) } else { most });
        for observation in symbols {
            if !observation.evidence().table_row(emissions).is_some_and(|row| run.push(row)) {
                break;
            }
        }
        if run.len() == 0 {
            let weights = observation.evidence().weights(emissions, &mut scratch)?;
            cost = Some(cost_of(model, observation, weights.values)).filter(|&cost| cost <= budget.quarter_bits)?;
            run.set_one(weights.values);
            alpha.add_to_exponent(weights.exponent);
        }

        let slot = kept.slots().wrapping_sub(rest.len());
        let rows = if KEEPS { kept.fill(slot..slot.wrapping_add(run.len()), Tag::FOLDED_PLAIN) } else { &mut [] };
        moves.forward::<KEEPS, T>(model.transitions(), &mut alpha.row.values, &run, rows);
        *rest = rest.get(run.len()..)?;
        budget.quarter_bits -= run.len() as u32 * cost;
        // The next weights are likely to cost as much as these.
        budget.steps = if budget.quarter_bits < cost { 0 } else { budget.steps - run.len() as u32 };
        alpha.row.tag = Tag::folded(Step::Plain { shift: 0 }, budget);
        if budget.steps == 0 {
            return Some(cost);
        }
    }
    None
}

/// The least of a whole table will do for any of its rows, and saves a search, unless it is tiny.
fn is_worth_using(least: &LeastNonZero) -> bool {
    least.all_reach(LEAST_MIXING)
}

/// The most that the `weights` of `observation` can take out of a folded row's budget.
#[inline(always)]
fn cost_of<E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    observation: &impl Observation<N, E::Reading>,
    weights: &[f32; N],
) -> u32 {
    let of_table = model.emissions().least_in_table().filter(is_worth_using);
    folded::cost(match (of_table, observation.evidence()) {
        (Some(least), Evidence::Parts(Parts { label: None, .. })) => least.value(),
        _ => kernel::least(weights),
    })
}
