//! Whether a model's states all emit alike, so that learning cannot tell them apart.

use super::Learnable;

/// States whose emissions differ by less than this, summed over the parameters, are the same.
pub const ALIKE: f32 = 1e-3;
/// States nearer than this may be on a plateau, and about to draw apart. Further apart, they are separated.
pub const NEARLY_ALIKE: f32 = 0.1;
/// The first and last readings can make equal states differ, by as much as this many readings would.
const EDGE_READINGS: f32 = 20.0;

/// How far apart states that began alike can be after this many `readings`, without having been separated.
pub fn limit_after(readings: f32) -> f32 {
    let limit = ALIKE + EDGE_READINGS / readings;
    if limit < NEARLY_ALIKE { limit } else { NEARLY_ALIKE }
}

/// Whether there are emissions to learn, and those of every state are within `limit` of the first's.
#[inline(never)]
pub fn emits_within<E: Learnable<N>, const N: usize>(limit: f32, emissions: &E) -> bool {
    N > 1 && emissions.emits_within(limit) == Some(true)
}

/// Whether the `difference` of each state from the first, summed over the `rows`, is under `limit`.
pub fn rows_are_within<const N: usize>(
    limit: f32,
    rows: &[[f32; N]],
    difference: impl Fn(f32, f32) -> f32,
) -> bool {
    (1..N).all(|state| {
        let mut distance = 0.0;
        rows.iter().all(|row| {
            distance += difference(row[state], row[0]);
            distance < limit
        })
    })
}
