//! The backward recursion: β_T(i) = eᵢ, and βₜ(i) = Σⱼ aᵢⱼ wₜ₊₁(j), where wₜ(j) = bⱼ(oₜ) βₜ(j).
//!
//! It runs against stored rows of α, and hands γ = α β and ξ(i, j) = α(i) aᵢⱼ w(j) to a [`Sink`].
//! β needs no scaling of its own. Each β(i) takes the inverse of the scale of α(i), so their product is
//! a plain probability. That bounds β from above, and a β that underflows stands for a γ that is negligible.

mod beta;
mod folded;
mod shared;

use core::ops::Range;

pub use beta::Beta;

use super::{
    Accuracy, Alpha, Moves, RowRef, Scaling, Segment, Sink, StoredRows, forward,
    row::Step,
    scaling::folded::{FoldedMoves, can_fold},
};
use crate::model::{Emissions, Observation, Transitions};

/// Rounding makes Σ α β drift, so β is scaled against α this often. The places depend on t alone,
/// so that the size of the workspace and pauses change no bit.
pub const ANCHOR_PERIOD: usize = 64;

/// w of the step before `weighted`, or `ending` times the weights if that is empty, for a caller that has
/// no α to scale by. That is the forward step against the moves. `None` if the observation is invalid or
/// impossible, and nothing has changed.
#[inline(never)]
pub fn step<E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    ending: &[f32; N],
    weighted: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
) -> Option<()> {
    forward::step::<true, _, E, N>(
        transitions,
        emissions,
        ending,
        weighted,
        observation,
        Accuracy::EveryState,
    )
}

/// Goes back through the `steps` of `segment`, whose rows end just before slot `slots_end`.
///
/// Unless it `FOLDS`, the forward pass did not either. `None` only if the rows or the observations are not all there.
#[inline(always)]
pub fn run<const FOLDS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    rows: &mut StoredRows<'_, N>,
    slots_end: usize,
    beta: &mut Beta<N>,
    sink: &mut impl Sink<T, E::Reading, N>,
) -> Option<()> {
    let transitions = segment.model.transitions();
    if FOLDS && can_fold(transitions) {
        transitions.with_scratch(|scratch| {
            let mut moves = FoldedMoves::new(transitions, scratch);
            run_with(segment, steps, rows, slots_end, beta, sink, Some(&mut moves))
        })
    } else {
        run_with(segment, steps, rows, slots_end, beta, sink, None)
    }
}

/// The loop of [`run`]. Each turn goes back the way that the forward pass came, as far as its scaling holds.
#[inline(never)]
fn run_with<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    rows: &mut StoredRows<'_, N>,
    mut slot: usize,
    beta: &mut Beta<N>,
    sink: &mut S,
    mut moves: Option<&mut FoldedMoves<'_, N>>,
) -> Option<()> {
    let transitions = segment.model.transitions();
    // Whether `moves` have the exponents of w.
    let (mut t, mut is_folded) = (steps.end, false);
    while t > steps.start {
        let most = (t - steps.start).min((t - 1) % ANCHOR_PERIOD + 1).min(sink.begin_run(t).max(1));
        let is_plain = beta.is_plain && S::MOVES != Moves::EachStep;
        if is_plain && beta.weighted.tag.scaling() == Scaling::Extended {
            beta.take_scaling_of(rows.get(slot.wrapping_sub(1))?);
            is_folded = false;
        }
        let mut run = rows.part(slot.wrapping_sub(most)..slot)?;
        let count = match (transitions.matrix(), &mut moves) {
            (Some(matrix), _) if is_plain => shared::run(segment, matrix, t, &mut run, beta, sink)?,
            (_, Some(moves)) if is_plain => {
                if !core::mem::replace(&mut is_folded, true) {
                    moves.fold(transitions, &beta.weighted.exponents);
                }
                folded::run(segment, moves, t, &mut run, beta, sink)?
            }
            _ => {
                is_folded = false;
                extended_step(segment, t - 1, run.get(most - 1)?, beta, sink)?
            }
        };
        (t, slot) = (t - count, slot - count);
        let alpha = rows.get(slot)?;
        sink.end_run(t, count, beta.gamma(alpha.values));
        if t == 0 && segment.before.is_empty() {
            break;
        }
        if t.is_multiple_of(ANCHOR_PERIOD) {
            beta.anchor(alpha.values);
        } else if is_folded && matches!(alpha.tag.step(), Step::Plain { .. }) {
            // The kernel's w stands. Another way to it might round otherwise, and a pause would change a bit.
            continue;
        }
        beta.weigh(segment.model.emissions(), segment.observations.get(t)?, alpha)?;
    }
    Some(())
}

/// Goes back to step `t` on extended numbers, or begins there if it is the last. Returns 1.
#[inline(never)]
fn extended_step<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    t: usize,
    alpha: RowRef<'_, N>,
    beta: &mut Beta<N>,
    sink: &mut S,
) -> Option<usize> {
    let is_last = beta.weighted.is_empty();
    if is_last {
        beta.set_ending(alpha, segment.ending);
    } else {
        beta.step_back(segment.model.transitions(), alpha, |from, entry, xi| {
            sink.one_move(t, from, entry, xi)
        });
    }
    let gamma = beta.gamma(alpha.values);
    sink.state(t, segment.observations.get(t)?.evidence(), gamma);
    if is_last {
        sink.last(gamma);
    }
    Some(1)
}
