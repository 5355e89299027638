//! Viterbi's steps, in plain Rust.
//!
//! `band[d][i]` is the move from state i to state i + d. No sum overflows.

use core::cell::Cell;

use super::{TAG_MASK, lanes};

/// A row of scores. A step may write to the row that it reads.
pub type ScoreCells<const N: usize> = [Cell<u32>; N];

/// The columns of a matrix are already in the order that [`relax`] reads them.
#[allow(dead_code, reason = "some chips have their own")]
pub const fn arrange_costs<const N: usize>(_: &mut [[u32; N]; N]) {}

/// The step through a dense matrix. `simd` documents it.
#[allow(dead_code, reason = "some chips have their own")]
#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: Option<&[u32; N]>) {
    let costs = costs.unwrap_or(const { &[0; N] });
    let mut untagged = *scores;
    lanes!(i in N => untagged[i] &= !TAG_MASK);
    let reach = core::convert::identity(
        #[inline(always)]
        |j: usize| {
            let mut least = u32::MAX;
            lanes!(i in N => least = untagged[i].wrapping_add(matrix[j][i]).min(least));
            least.wrapping_add(costs[j])
        },
    );
    // Unrolling both loops is worth its flash only while that keeps the scores in registers.
    if N <= 4 {
        lanes!(j in N => scores[j] = reach(j));
    } else {
        for (j, score) in scores.iter_mut().enumerate() {
            *score = reach(j);
        }
    }
}

/// Writes the `path` through `rows` that ends in state `last`, and returns the state before it. `None` if it meets a
/// tag of all ones. If the rows are known to have none, `is_whole` saves looking for one.
#[inline(always)]
pub fn follow_tags<const N: usize>(
    rows: &[[u32; N]],
    path: &mut [u8],
    last: u8,
    is_whole: bool,
) -> Option<u8> {
    // With N a power of two, any tag's low bits name a state, so one test at the end does for every step.
    let (mut tag, watched) = (u32::from(last), if N.is_power_of_two() && !is_whole { N as u32 } else { 0 });
    for (row, out) in rows.iter().zip(path).rev() {
        let state = tag as usize % N.next_power_of_two();
        (*out, tag) = (state as u8, row.get(state)? | tag & watched);
    }
    Some((tag & TAG_MASK) as u8).filter(|&state| usize::from(state) < N)
}

/// to(j) = costs(j) + min over d of (from(j - d) without its tag) + band(d, j - d)
#[inline(always)]
pub fn relax_band<const N: usize>(
    from: &ScoreCells<N>,
    to: &ScoreCells<N>,
    band: &[[u32; N]],
    costs: &[u32; N],
) {
    // From the last state down, so that each still finds the old scores before it.
    for (state, (to, cost)) in to.iter().zip(costs).enumerate().rev() {
        let (mut least, mut source) = (u32::MAX, state);
        for moves in band {
            let (Some(score), Some(entry)) = (from.get(source), moves.get(source)) else { break };
            least = least.min((score.get() & !TAG_MASK).wrapping_add(*entry));
            source = source.wrapping_sub(1);
        }
        to.set(least.wrapping_add(*cost));
    }
}

/// The same for a known width, at which the last few scores stay in registers. That halves the time.
#[inline(always)]
pub fn relax_narrow_band<const N: usize, const WIDTH: usize>(
    from: &ScoreCells<N>,
    to: &ScoreCells<N>,
    band: &[[u32; N]; WIDTH],
    costs: &[u32; N],
) {
    let mut recent = [0; WIDTH];
    for state in 0..N {
        let (mut least, mut score) = (u32::MAX, from[state].get() & !TAG_MASK);
        lanes!(distance in WIDTH => {
            if let Some(entry) = band[distance].get(state.wrapping_sub(distance)) {
                least = least.min(score.wrapping_add(*entry));
            }
            core::mem::swap(&mut score, &mut recent[distance]);
        });
        to[state].set(least.wrapping_add(costs[state]));
    }
}

/// The moves alone, in place. A few scores are left to the compiler, which keeps them in registers between steps.
#[inline(always)]
pub fn relax_short_band<const N: usize, const WIDTH: usize>(row: &ScoreCells<N>, band: &[[u32; N]; WIDTH]) {
    if const { N <= 6 } {
        relax_narrow_band(row, row, band, const { &[0; N] });
    } else {
        super::relax_narrow_band(row, row, band, const { &[0; N] });
    }
}
