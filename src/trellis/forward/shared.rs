//! The forward recursion under a shared scale.

use super::{Alpha, step_in_segment};
use crate::{
    kernel::{self, Matrix},
    model::{Emissions, Model, Observation, Transitions},
    trellis::{
        Accuracy, Scaling, StoredRows,
        row::{Step, Tag},
        scaling::shared::{self, Check},
    },
};

/// One step on its own. `None` if a shared scale may not be right for it, and nothing has changed.
#[inline(always)]
pub fn step<const REVERSED: bool, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    alpha: &mut Alpha<N>,
    observation: &O,
    accuracy: Accuracy,
) -> Option<()> {
    let mut scratch = None;
    let matrix = transitions.matrix().filter(|_| alpha.row.tag.scaling() == Scaling::Shared)?;
    let matrix = if REVERSED { matrix.transposed() } else { matrix };
    let weights = observation.evidence().weights(emissions, &mut scratch)?;
    let check = Check::for_steps::<O, E, N>(transitions, emissions, accuracy);
    // A short row is stepped as a copy in registers. A long one is stepped in place, and the copy undoes a failure.
    let (mut copy, in_place) = (kernel::copied(&alpha.row.values), N > 5);
    let (row, old) =
        if in_place { (&mut alpha.row.values, &mut copy) } else { (&mut copy, &mut alpha.row.values) };
    let shift = shared::step(row, old, matrix, weights.values, check);
    if shift.is_some() != in_place {
        kernel::copy(&mut alpha.row.values, &copy);
    }
    let shift = shift?;
    alpha.row.tag = Tag::shared(Step::Plain { shift });
    alpha.add_to_exponent(weights.exponent - shift);
    Some(())
}

/// Takes every step of `rest`, under a shared scale wherever that is right. If one fails, it is left in front.
#[inline(never)]
pub fn run<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<()> {
    loop {
        if let (Scaling::Shared, Some(matrix)) = (alpha.row.tag.scaling(), model.transitions().matrix()) {
            stretch::<KEEPS, _, E, N>(model, matrix, rest, alpha, kept);
        }
        let [observation, later @ ..] = *rest else { return Some(()) };
        step_in_segment(model, alpha, observation)?;
        *rest = later;
        if KEEPS {
            kept.store(kept.slot_before(later), alpha.row.as_ref());
        }
    }
}

/// Takes steps off the front of `rest` under a shared scale, for as long as that is right.
#[inline(never)]
fn stretch<const KEEPS: bool, O: Observation<N, E::Reading>, E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    matrix: Matrix<'_, N>,
    rest: &mut &[O],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let check = Check::for_steps::<O, E, N>(model.transitions(), model.emissions(), Accuracy::SameModel);
    let (mut row, mut tag, mut observations) = (kernel::copied(&alpha.row.values), alpha.row.tag, *rest);
    let mut is_right = true;
    while let [observation, later @ ..] = observations {
        let mut scratch = None;
        let Some(weights) = observation.evidence().weights(model.emissions(), &mut scratch) else { break };
        let Some(shift) = shared::step(&mut row, &mut alpha.row.values, matrix, weights.values, check) else {
            // With nothing to check, this was a row of zeros, and so is any step from it.
            is_right = check == Check::Nothing;
            break;
        };
        alpha.add_to_exponent(weights.exponent - shift);
        if KEEPS {
            tag = Tag::shared(Step::Plain { shift });
            let slot = kept.slots().wrapping_sub(observations.len());
            if let (Some(values), Some(kept)) = (kept.values.get_mut(slot), kept.tags.get_mut(slot)) {
                kernel::copy(values, &row);
                *kept = tag;
            }
        }
        observations = later;
    }
    if is_right {
        kernel::copy(&mut alpha.row.values, &row);
    }
    (alpha.row.tag, *rest) = (tag, observations);
}
