//! The moves between chains, which a band does not hold.

use crate::{
    infer::viterbi::{cost::is_forbidden, transition_costs::TransitionCosts},
    kernel::{ScoreCells, TAG_MASK},
};

/// Calls `relax_band`, which steps from `row` to `next` and adds `entries`. Then lets the first state of each
/// chain take a link where that is cheaper than staying.
#[inline]
pub fn with_links<const N: usize, const WIDTH: usize, const K: usize>(
    transitions: &TransitionCosts<N, WIDTH, K>,
    row: &ScoreCells<N>,
    next: &ScoreCells<N>,
    entries: &[u32; N],
    relax_band: impl FnOnce(),
) {
    let arrivals = (WIDTH > 0 && transitions.has_links).then(|| best_links(transitions, row));
    relax_band();
    for (chain, arrival) in arrivals.iter().flatten().enumerate() {
        let first = transitions.layout.ends_of(chain).0;
        if let (Some(score), Some(&entry)) = (next.get(first), entries.get(first)) {
            score.set(score.get().min(arrival.saturating_add(entry)));
        }
    }
}

/// The score of the best way into each chain by a link, or `u32::MAX` if there is none.
fn best_links<const N: usize, const WIDTH: usize, const K: usize>(
    transitions: &TransitionCosts<N, WIDTH, K>,
    row: &ScoreCells<N>,
) -> [u32; K] {
    let mut arrivals = [u32::MAX; K];
    for (chain, best) in arrivals.iter_mut().enumerate() {
        transitions.for_each_link(transitions.layout.ends_of(chain).0, |from, link| {
            if !is_forbidden(link) {
                *best = (*best).min((row[from].get() & !TAG_MASK) + link);
            }
        });
    }
    arrivals
}
