//! A level for each state, held for a stretch of steps and folded into the moves.
//!
//! With a′ᵢⱼ = aᵢⱼ 2^(32 (levelᵢ - levelⱼ)), a step on the values alone is a step on the numbers that they
//! stand for. The kernel takes a *run* of such steps at once, with no test between them.

mod moves;
mod plan;
mod underflow;

use moves::FoldedMoves;
use plan::Plan;
pub use plan::{allows_every_symbol, can_fold};
pub use underflow::Underflow;

use crate::{
    kernel::{self, Run, RunBuffer, Tallies},
    model::{Emissions, Model, Observation, Transitions},
    number::power_of_two,
    trellis::{
        Alpha, Gamma, Pending, Posterior, Sink, StoredRows,
        row::{Kind, Tag},
        stored_rows::Steps,
        unanchored,
    },
};

/// Takes steps off the front of `rest`, for as long as they can be folded.
#[inline(never)]
pub fn forward<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    model: &Model<N, T, E>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    model.transitions().with_scratch(|band, links| {
        let mut moves = FoldedMoves::new(model.transitions(), band, links);
        let mut plan = Plan::new(model);
        if alpha.row.tag.kind.is_folded() {
            plan.fit(&mut moves, &alpha.row.levels);
        }
        while forward_run::<KEEPS, T, E, N>(model.emissions(), &mut moves, &mut plan, rest, alpha, kept)
            .is_some()
        {}
    });
}

/// Takes one run off the front of `rest`, if there can be one.
fn forward_run<const KEEPS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    emissions: &E,
    moves: &mut FoldedMoves<'_, T, N>,
    plan: &mut Plan,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Option<()> {
    // Any step but a symbol with no label is left to extended numbers, which keep smaller γs. A sweep that lets
    // states underflow cannot go back to those, so it folds missing readings too.
    let evidence = rest.first()?.evidence();
    if alpha.underflow == Underflow::Prevented || !evidence.says_nothing::<E>() {
        evidence.table_row(emissions)?;
    }
    let first = match alpha.row.tag.safe_steps {
        0 => plan.make_room(moves, alpha)?,
        safe_steps => Tag { safe_steps, ..Tag::of(Kind::FOLDED) },
    };
    // A run has either no rows to keep, or only such.
    let unkept = rest.len().checked_sub(kept.slots()).filter(|&unkept| KEEPS && unkept > 0);
    let most = unkept.unwrap_or(rest.len()).min(moves.longest_run()).min(first.safe_steps.into());
    let mut buffer = RunBuffer::new();
    let run = gather(emissions, rest.get(..most)?, &mut buffer);
    let later = rest.get(run.len()..).filter(|_| run.len() > 0)?;

    let slots = kept.slot_before(rest).wrapping_add(1)..kept.slot_before(later).wrapping_add(1);
    let rows = if KEEPS { kept.values.get_mut(slots.clone()).unwrap_or_default() } else { &mut [] };
    let before = plan.may_lose_states.then_some(alpha.row.values);
    moves.forward::<KEEPS>(&mut alpha.row.values, &run, rows);
    if let Some(before) = before.filter(|_| kernel::largest(&alpha.row.values).to_bits() == 0) {
        // Extended steps will find the observation that is impossible.
        kernel::copy(&mut alpha.row.values, &before);
        return None;
    }
    let safe_steps = first.safe_steps - run.len() as u8;
    (*rest, alpha.row.tag) = (later, Tag { safe_steps, ..first });
    if KEEPS {
        // Only the last row of a run is ever read with its levels, or stepped on from.
        let mut tag = alpha.row.tag;
        for (kept, steps_before) in kept.tags.get_mut(slots.clone()).unwrap_or_default().iter_mut().zip(1..) {
            (*kept, tag) = (tag, Tag { steps_before, safe_steps, ..Tag::of(Kind::FOLDED) });
        }
        kept.store_levels(slots.end.wrapping_sub(1), &alpha.row.levels);
    }
    Some(())
}

/// Goes back from the last of `steps`, for as long as they have the same levels. Returns the index of the step
/// that it took last, whose β is left in `beta`.
#[inline(never)]
pub fn backward<T: Transitions<N>, E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
    model: &Model<N, T, E>,
    steps: Steps<'_, O, N>,
    posterior: &mut Posterior<N>,
    beta: &mut [f32; N],
    sink: &mut impl Sink<E::Reading, N>,
) -> Option<usize> {
    model.transitions().with_scratch(|band, links| {
        let mut moves = FoldedMoves::new(model.transitions(), band, links);
        moves.fold(&posterior.levels);
        let mut index = steps.len();
        while index > 0 {
            index -= backward_run(
                model.emissions(),
                &moves,
                steps.before(index)?,
                [&mut posterior.values, beta],
                sink,
            )?;
            let (tag, alpha) = (steps.tags.get(index)?, steps.alphas.get(index)?);
            if !tag.kind.is_plain() {
                break;
            }
            if tag.shift != 0 {
                // Where α is zero, nothing else keeps β from growing until it overflows.
                for (value, alpha) in posterior.values.iter_mut().zip(alpha) {
                    *value = if alpha.to_bits() == 0 {
                        0.0
                    } else {
                        kernel::mul(*value, power_of_two(tag.shift.into()))
                    };
                }
            }
        }
        Some(index)
    })
}

/// Takes w and β back through one run at the end of `steps`, and returns its length.
fn backward_run<
    T: Transitions<N>,
    E: Emissions<N>,
    O: Observation<N, E::Reading>,
    S: Sink<E::Reading, N>,
    const N: usize,
>(
    emissions: &E,
    moves: &FoldedMoves<'_, T, N>,
    steps: Steps<'_, O, N>,
    [weighted, beta]: [&mut [f32; N]; 2],
    sink: &mut S,
) -> Option<usize> {
    let (last, mut buffer) = (steps.len().checked_sub(1)?, RunBuffer::new());
    // Where γ is simply summed for each symbol, the kernel can do that too, and so take many steps at once.
    let is_missing = steps.observations[last].evidence().says_nothing::<E>();
    let is_alone = !S::SUMS_BY_SYMBOL || moves.longest_run() == 1 || is_missing;
    let first = if is_alone { last } else { last.saturating_sub(steps.tags[last].steps_before.into()) };
    let run = gather(emissions, steps.observations.get(first..)?, &mut buffer);
    if run.len() != last + 1 - first {
        return None;
    }
    let run = if is_alone { Run::of_one(run.first()) } else { run };
    let mut unused = None;
    let tallies = sink.pending().and_then(|Pending { moves, symbols, weight }| {
        let (links, band) =
            moves.split_at_mut_checked(if T::WIDTH > 0 { T::CHAINS * T::CHAINS } else { 0 })?;
        let states = if is_alone { unused.insert([[0.0; N]]) } else { symbols };
        Some((links, Tallies { moves: band.as_chunks_mut().0, states, factor: unanchored(weight) }))
    });
    moves.backward([weighted, beta], &run, steps.alphas, tallies);
    if is_alone {
        sink.state(
            steps.first + last,
            steps.observations[last].evidence(),
            Gamma { alpha: &steps.alphas[last], beta },
        );
    }
    Some(run.len())
}

/// The first of `observations`, for as long as they are valid symbols with no label. A missing reading
/// has no row in the table, and so is a run of its own.
fn gather<'a, E: Emissions<N>, const N: usize>(
    emissions: &'a E,
    observations: &[impl Observation<N, E::Reading>],
    buffer: &'a mut RunBuffer,
) -> Run<'a, N> {
    if observations.first().is_some_and(|first| first.evidence().says_nothing::<E>()) {
        return Run::of_one(const { &[1.0; N] });
    }
    Run::gather(emissions.parameters(), buffer, observations, |each| each.evidence().table_row(emissions))
}
