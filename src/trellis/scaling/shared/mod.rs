//! One scale for all states, on the dense kernel.

mod check;
mod runs;
mod window;

use core::mem::MaybeUninit;

use check::{Check, checked_step, is_in_range};
pub use window::{step_with_weights, window_beta};

use super::Accuracy;
use crate::{
    kernel::{self, ExtendedF32, Matrix},
    model::{Emissions, Model, Observation, Transitions, Weights},
    number::power_of_two,
    trellis::{
        Alpha, Gamma, Moves, Posterior, Row, Sink, StoredRows,
        forward::Direction,
        row::{Kind, Tag},
        stored_rows::Steps,
    },
};

/// A normalised number this many levels down is still far above underflow.
const LEVELS_IN_REACH: i32 = 3;

/// Gives a shared scale to the `row` that an extended step has just made, if that loses nothing that matters.
pub fn share<const N: usize>(transitions: &impl Transitions<N>, row: &mut Row<N>, accuracy: Accuracy) {
    let may_drop = transitions.shape().is_mixing && accuracy == Accuracy::SameModel;
    let is_in_reach =
        |state: usize| row.levels[state] >= -LEVELS_IN_REACH || row.values[state].to_bits() == 0;
    if transitions.matrix().is_some() && (may_drop || (0..N).all(is_in_reach)) {
        for (value, &level) in row.values.iter_mut().zip(&row.levels) {
            *value = ExtendedF32 { value: *value, level }.value_at(0);
        }
        row.tag = Tag::of(Kind::FIRST_SHARED);
    }
}

/// One step on its own. `None` if a shared scale may not be right for it, and nothing has changed.
#[inline(always)]
pub fn step<D: Direction<N>, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    alpha: &mut Alpha<N>,
    observation: &O,
    accuracy: Accuracy,
) -> Option<()> {
    let mut scratch = None;
    let matrix = transitions.matrix().filter(|_| alpha.row.tag.kind.is_shared())?;
    let matrix = if D::IS_REVERSED { matrix.transposed() } else { matrix };
    let weights = observation.evidence().weights(emissions, &mut scratch)?;
    weighted_step(matrix, alpha, weights, || Check::for_steps::<O, E, N>(transitions, emissions, accuracy))?;
    keep_weights::<E, N>(&mut alpha.row.levels, weights.values);
    Some(())
}

/// [`step`], once the weights are known.
#[inline(always)]
fn weighted_step<const N: usize>(
    matrix: Matrix<'_, N>,
    alpha: &mut Alpha<N>,
    weights: Weights<'_, N>,
    check: impl Fn() -> Check,
) -> Option<()> {
    if check().refuses(weights) {
        return None;
    }
    let (row, mut old) = (&mut alpha.row.values, MaybeUninit::uninit());
    let (size, old) = kernel::lone_step(row, &mut old, matrix, weights.values);
    if is_in_range(size) && (check() == Check::Nothing || check().passes(row, size)) {
        alpha.row.tag = tag_after(0);
    } else {
        kernel::rarely();
        let Some(shift) = check().shift_into_range(row, size, old, weights.values) else {
            kernel::copy(row, old);
            return None;
        };
        alpha.row.tag = tag_after(shift);
        alpha.raise_by_bits(-shift);
    }
    alpha.raise_by_bits(weights.exponent);
    Some(())
}

/// Takes steps off the front of `rest`, for as long as a shared scale is right.
#[inline(never)]
pub fn forward<const KEEPS: bool, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    matrix: Matrix<'_, N>,
    rest: &mut &[O],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let check = Check::for_steps::<O, E, N>(model.transitions(), model.emissions(), Accuracy::SameModel);
    if let Some(runner) = runs::runner::<E, O, N>(matrix) {
        return runs::forward::<KEEPS, O, E, N>(model.emissions(), (runner, check), rest, alpha, kept);
    }
    // Hidden from the compiler, which would otherwise test `check` again at every step.
    let unchecked = if E::IS_TABLE { core::hint::black_box(check.unchecked_sizes()) } else { 0 };
    let (mut row, mut observations) = (kernel::copied(&alpha.row.values), *rest);
    let slots = kept.values.len().min(kept.tags.len());
    let (values, tags, mut is_right) = (&mut kept.values[..slots], &mut kept.tags[..slots], true);
    while let [observation, later @ ..] = observations {
        let mut scratch = None;
        let Some(weights) = observation.evidence().weights(model.emissions(), &mut scratch) else { break };
        let Some(shift) = checked_step(&mut row, &mut alpha.row.values, matrix, weights, (check, unchecked))
        else {
            // With nothing to check, this was a row of zeros, and so is any step from it.
            is_right = check == Check::Nothing;
            break;
        };
        alpha.raise_by_bits(weights.exponent - shift);
        let slot = values.len().wrapping_sub(observations.len());
        if KEEPS && slot < values.len() {
            kernel::copy(&mut values[slot], &row);
            tags[slot] = Tag::of(Kind::SHARED);
            if shift != 0 {
                tags[slot] = tag_after(shift);
            }
            kept.levels.get_mut(slot).into_iter().for_each(|kept| keep_weights::<E, N>(kept, weights.values));
        }
        observations = later;
    }
    if is_right {
        kernel::copy(&mut alpha.row.values, &row);
    }
    *rest = observations;
}

/// Goes back from the last of `steps`, for as long as they were plain. Returns the index of the step that it
/// took last, whose β is left in `beta`. ξ is summed over as many steps at once as `spare` has rows.
#[inline(never)]
pub fn backward<E: Emissions<N>, O: Observation<N, E::Reading>, S: Sink<E::Reading, N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    matrix: Matrix<'_, N>,
    steps: Steps<'_, O, N>,
    spare: &mut [[f32; N]],
    posterior: &mut Posterior<N>,
    beta: &mut [f32; N],
    sink: &mut S,
) -> Option<usize> {
    let mut one_row = [posterior.values];
    let aheads = if spare.is_empty() { &mut one_row[..] } else { spare };
    let skipped = if S::MOVES == Moves::Summed { steps.len().saturating_sub(aheads.len()) } else { 0 };
    let steps = steps.after(skipped)?;
    let aheads = aheads.get_mut(..if S::MOVES == Moves::Summed { steps.len() } else { 0 })?;
    let (emissions, reversed, weighted) = (model.emissions(), matrix.transposed(), &mut posterior.values);
    let index = match runs::runner::<E, O, N>(reversed) {
        Some(runner) if const { S::SUMS_BY_SYMBOL && matches!(S::MOVES, Moves::Summed) } => {
            runs::steps_back(emissions, runner, steps, aheads, [weighted, beta], sink.pending()?)?
        }
        _ => steps_back(emissions, reversed, steps, aheads, weighted, beta, sink),
    };
    if let Some(pending) = sink.pending() {
        let sums = pending.moves.as_chunks_mut().0.first_chunk_mut()?;
        kernel::add_outer(sums, steps.alphas.get(index..)?, aheads.get(index..)?);
    }
    Some(skipped + index)
}

/// The loop of [`backward`], which keeps each w in `aheads`. As arguments, its arrays are known not to overlap.
#[inline(always)]
fn steps_back<E: Emissions<N>, O: Observation<N, E::Reading>, S: Sink<E::Reading, N>, const N: usize>(
    emissions: &E,
    reversed: Matrix<'_, N>,
    steps: Steps<'_, O, N>,
    aheads: &mut [[f32; N]],
    last_weighted: &mut [f32; N],
    last_beta: &mut [f32; N],
    sink: &mut S,
) -> usize {
    let (mut weighted, mut beta) = (kernel::copied(last_weighted), kernel::copied(last_beta));
    let mut index = if S::MOVES == Moves::Summed { steps.len().min(aheads.len()) } else { steps.len() };
    while index > 0 {
        index -= 1;
        if S::MOVES == Moves::Summed {
            kernel::copy(&mut aheads[index], &weighted);
        }
        // Without weights this step was an extended one, and its w is of no use.
        let (evidence, mut scratch) = (steps.observations[index].evidence(), None);
        let weights = steps.weights(emissions, index, evidence, &mut scratch).unwrap_or(const { &[1.0; N] });
        kernel::backward_step(&mut weighted, &mut beta, reversed, weights);
        sink.state(steps.first + index, evidence, Gamma { alpha: &steps.alphas[index], beta: &beta });
        let tag = &steps.tags[index];
        if *tag != Tag::of(Kind::SHARED) {
            kernel::rarely();
            if !tag.kind.is_plain() {
                break;
            }
            kernel::scale(&mut weighted, power_of_two(tag.shift.into()));
        }
    }
    kernel::copy(last_weighted, &weighted);
    kernel::copy(last_beta, &beta);
    index
}

fn tag_after(shift: i32) -> Tag {
    Tag { shift: shift as i8, ..Tag::of(Kind::SHARED) }
}

/// Weights that came from logarithms are kept for the backward pass, in place of the row's levels.
fn keep_weights<E: Emissions<N>, const N: usize>(levels: &mut [i32; N], weights: &[f32; N]) {
    if E::IN_LOGARITHMS {
        kernel::lanes!(state in N => levels[state] = weights[state].to_bits() as i32);
    }
}
