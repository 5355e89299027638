//! Viterbi's step through a band of moves, which is the same on every chip.

use super::TAG_MASK;

/// scores(j) = costs(j) + min over d of (scores(j - d) without its tag) + band(d, j - d). No sum overflows.
#[inline(always)]
pub fn relax_band<const N: usize>(from: &[u32; N], to: &mut [u32; N], band: &[[u32; N]], costs: &[u32; N]) {
    // With the width known, the last few scores stay in registers. That halves the time.
    match band.len() {
        2 if N >= 2 => relax_narrow::<N, 2>(from, to, band, costs),
        3 if N >= 3 => relax_narrow::<N, 3>(from, to, band, costs),
        4 if N >= 4 => relax_narrow::<N, 4>(from, to, band, costs),
        5 if N >= 5 => relax_narrow::<N, 5>(from, to, band, costs),
        _ => relax(to, band, costs, |state, distance| from.get(state - distance).map_or(0, untagged)),
    }
}

#[inline(always)]
fn relax_narrow<const N: usize, const WIDTH: usize>(
    from: &[u32; N],
    to: &mut [u32; N],
    band: &[[u32; N]],
    costs: &[u32; N],
) {
    let Some(band) = band.first_chunk::<WIDTH>() else { return };
    let mut recent = [0; WIDTH];
    relax(to, band, costs, |state, distance| {
        if distance == 0 {
            recent = core::array::from_fn(
                |back| if back == 0 { untagged(&from[state]) } else { recent[back - 1] },
            );
        }
        recent[distance]
    });
}

/// `score` gives the old score of the state that lies some distance before a state.
#[inline(always)]
fn relax<const N: usize>(
    to: &mut [u32; N],
    band: &[[u32; N]],
    costs: &[u32; N],
    mut score: impl FnMut(usize, usize) -> u32,
) {
    for state in 0..N {
        let mut least = u32::MAX;
        for (distance, moves) in band.iter().enumerate() {
            if let Some(source) = state.checked_sub(distance) {
                least = least.min(score(state, distance).wrapping_add(moves[source]));
            }
        }
        to[state] = least.wrapping_add(costs[state]);
    }
}

#[inline(always)]
fn untagged(score: &u32) -> u32 {
    score & !TAG_MASK
}
