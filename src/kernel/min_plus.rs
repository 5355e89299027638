//! Viterbi's step through a band of moves, in plain Rust.
//!
//! `band[d][i]` is the move from state i to state i + d. No sum overflows.

use core::cell::Cell;

use super::TAG_MASK;

/// A row of scores. A step may write to the row that it reads.
pub type ScoreCells<const N: usize> = [Cell<u32>; N];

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
        super::lanes!(distance in WIDTH => {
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
