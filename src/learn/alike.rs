//! Whether online learning is stuck on states that all emit alike. The limits are those of batch training.

use super::Counts;
use crate::{
    Hmm,
    model::{Row, Table},
};

/// States whose emissions differ by less than this, summed over the symbols, are the same.
const ALIKE: f32 = 1e-3;
/// States further apart than this have been separated, however few the readings.
const NEARLY_ALIKE: f32 = 0.1;
/// The start and the end of the data alone part alike states by up to this many readings' worth.
const EDGE_READINGS: f32 = 20.0;

/// Whether the states of `start` emit alike, and learning `hmm` from `counts` has not separated them.
#[inline(never)]
pub fn is_still_alike<const N: usize, const M: usize>(
    start: &Table<N, M>,
    hmm: &Hmm<N, M>,
    counts: &Counts<N, M>,
) -> bool {
    if N == 1 || M == 1 || !emits_within(ALIKE, start) {
        return false;
    }
    let readings: f32 = (0..N).map(|state| counts.row_total(Row::Emission { state })).sum();
    // Forbidden moves, as in a left-right model, give each state its own part of a sequence. The
    // difference is then real, though the pull keeps it small at first.
    let has_forbidden_move = start.transition.as_flattened().iter().any(|entry| entry.to_bits() == 0);
    let edge_effect = if has_forbidden_move { 0.0 } else { EDGE_READINGS / readings.max(1.0) };
    emits_within((ALIKE + edge_effect).min(NEARLY_ALIKE), hmm.table())
}

/// Whether the emissions of every state are within `limit` of the first's.
#[inline(never)]
fn emits_within<const N: usize, const M: usize>(limit: f32, table: &Table<N, M>) -> bool {
    let emissions = |state| table.row(Row::Emission { state });
    (1..N).all(|state| emissions(state).zip(emissions(0)).map(|(a, b)| (a - b).abs()).sum::<f32>() < limit)
}
