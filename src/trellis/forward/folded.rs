//! The forward recursion on folded moves.

use super::{Alpha, step_in_segment};
use crate::{
    kernel::{self, Run},
    model::{Emissions, LEAST_MIXING, Model, Observation, Transitions},
    trellis::{
        StoredRows,
        row::{Budget, Step, Tag},
        scaling::folded::{FoldedMoves, cost_of},
    },
};

/// Takes every step of `rest`, on folded `moves` wherever the row has the budget. If one fails, it is left in
/// front. `goes_on` is whether the segment has more steps after these.
#[inline(never)]
pub fn run<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    mut moves: FoldedMoves<'_, N>,
    rest: &mut &[impl Observation<N, E::Reading>],
    goes_on: bool,
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<()> {
    if alpha.row.tag.budget().steps > 0 {
        moves.fold(model.transitions(), &alpha.row.exponents);
    }
    while let [observation, later @ ..] = *rest {
        let cost = stretch::<KEEPS, T, E, N>(model, &moves, rest, alpha, kept);
        if rest.len() > later.len() {
            step_in_segment(model, alpha, observation)?;
            *rest = later;
        }
        if alpha.row.tag.budget().steps == 0 && (goes_on || !rest.is_empty()) {
            // The next weights are likely to cost as much as the last.
            let shift = moves.begin_stretch(model.transitions(), &mut alpha.row, cost);
            alpha.add_to_exponent(-shift);
        }
        if KEEPS {
            kept.store(kept.slot_before(rest), alpha.row.as_ref());
        }
    }
    Some(())
}

/// Takes steps off the front of `rest`, for as long as the row's budget pays for them. Returns the cost of
/// the last weights that it looked at.
#[inline(never)]
fn stretch<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    moves: &FoldedMoves<'_, N>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> u32 {
    let (emissions, mut budget) = (model.emissions(), alpha.row.tag.budget());
    loop {
        // A run has either no rows to keep, or only such.
        let unkept = rest.len().checked_sub(kept.slots()).filter(|&unkept| KEEPS && unkept > 0);
        let most = unkept.unwrap_or(rest.len()).min(moves.longest_run::<T>());
        let (mut scratch, mut run) = (None, Run::new(emissions.parameters()));
        let cost = gather(emissions, rest.get(..most).unwrap_or(rest), budget, &mut scratch, &mut run, alpha);
        let Some(later) = rest.get(run.len()..).filter(|_| run.len() > 0) else { return cost };

        let (first, last) = (kept.slot_before(rest).wrapping_add(1), kept.slot_before(later));
        let rows = if KEEPS { kept.fill(first..last.wrapping_add(1), Tag::FOLDED_PLAIN) } else { &mut [] };
        moves.forward::<KEEPS, T>(model.transitions(), &mut alpha.row.values, &run, rows);
        (*rest, budget) = (later, budget.after(run.len() as u32, cost));
        alpha.row.tag = Tag::folded(Step::Plain { shift: 0 }, budget);
        if budget.steps == 0 || later.is_empty() {
            if KEEPS {
                // If this row takes new exponents, the one before it is the last with the old ones.
                kept.store_exponents(last.wrapping_sub(1), &alpha.row.exponents);
            }
            return cost;
        }
    }
}

/// Fills `run` with the weights of the first `observations`, as far as the `budget` pays for them, and gives
/// `alpha` the power of two that was taken out of them. Returns what the first costs, which each other does too.
#[inline(always)]
fn gather<'a, E: Emissions<N>, const N: usize>(
    emissions: &'a E,
    observations: &[impl Observation<N, E::Reading>],
    budget: Budget,
    scratch: &'a mut Option<[f32; N]>,
    run: &mut Run<'a, N>,
    alpha: &mut Alpha<N>,
) -> u32 {
    let Some(first) = observations.first().map(Observation::evidence) else { return u32::MAX };
    // The least of a whole table will do for any of its rows, and saves a search, unless it is tiny.
    if let Some(least) = emissions.least_in_table().filter(|least| least.all_reach(LEAST_MIXING))
        && first.table_row(emissions).is_some()
    {
        let cost = cost_of(least.value());
        let paid_for = observations.get(..budget.steps_at(cost)).unwrap_or(observations);
        run.gather(paid_for, |observation| observation.evidence().table_row(emissions));
        return cost;
    }
    let Some(weights) = first.weights(emissions, scratch) else { return u32::MAX };
    let cost = cost_of(kernel::least(weights.values));
    if budget.steps_at(cost) > 0 {
        run.set_one(weights.values);
        alpha.add_to_exponent(weights.exponent);
    }
    cost
}
