//! Scores in 64 bits: the general form, for every model and observation.

use bytemuck::{Pod, Zeroable};

use super::{
    costs::{FORBIDDEN, Viterbi, is_forbidden},
    scores::Scores,
};
use crate::kernel::{self, TAG_BITS};

/// Each score is a cost above the state that its path came from.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Broad<const N: usize>([i64; N]);

impl<const N: usize> Broad<N> {
    /// While the table's tags can name every state, its entries are added as they are.
    const ORIGIN_BITS: u32 = if N <= 1 << TAG_BITS { TAG_BITS } else { u8::BITS };
    const ORIGIN_MASK: i64 = (1 << Self::ORIGIN_BITS) - 1;
    /// A state's score stops here, over 5e10 bits up, so that no stream is long enough to wrap it.
    const FURTHEST: i64 = 3 << 60;
    /// From here up a score is impossible, even after the few costs of one step are added to it.
    const HOPELESS: i64 = 4 << 60;
    const IMPOSSIBLE: i64 = 5 << 60;
    /// The scores are taken down once the least is this far from zero.
    const DRIFT_BITS: u32 = 44;

    /// Sets each score in turn to what `reach` gives for its state and old score, plus the observation's cost.
    #[inline(always)]
    fn fill(
        &mut self,
        mut reach: impl FnMut(usize, i64) -> i64,
        costs: &[u32; N],
        base: &mut i64,
    ) -> Option<()> {
        // The high word alone says whether the scores are in range.
        let mut least = i32::MAX;
        for (state, (score, &entry)) in self.0.iter_mut().zip(costs).enumerate() {
            *score = reach(state, *score) + Self::widened(entry);
            if *score >= Self::FURTHEST || is_forbidden(entry) {
                kernel::rarely();
                *score = if *score >= Self::HOPELESS || is_forbidden(entry) {
                    Self::IMPOSSIBLE
                } else {
                    Self::FURTHEST | *score & Self::ORIGIN_MASK
                };
            }
            least = least.min((*score >> 32) as i32);
        }
        if least.unsigned_abs() >> (Self::DRIFT_BITS - 32) != 0 {
            self.lower(i64::from(least) << 32, base)?;
        }
        Some(())
    }

    #[cold]
    fn lower(&mut self, least: i64, base: &mut i64) -> Option<()> {
        if least >= Self::HOPELESS {
            return None;
        }
        self.0.iter_mut().filter(|score| **score < Self::HOPELESS).for_each(|score| *score -= least);
        *base = base.saturating_add(least >> Self::ORIGIN_BITS);
        Some(())
    }

    /// The score of a path as it leaves `state`.
    #[inline(always)]
    fn leaving(score: i64, state: usize) -> i64 {
        score & !Self::ORIGIN_MASK | if Self::ORIGIN_BITS == TAG_BITS { 0 } else { state as i64 }
    }

    /// The step of a left-right model, in place: a state is reached from itself or the two before it.
    #[inline(always)]
    fn advance_in_band(&mut self, arrivals: &[[u32; N]; N], costs: &[u32; N], base: &mut i64) -> Option<()> {
        let (mut near, mut far) = (Self::IMPOSSIBLE, Self::IMPOSSIBLE);
        let reach = core::convert::identity(
            #[inline(always)]
            |to: usize, score| {
                let entry = |back| {
                    arrivals.get(to)?.get(to.checked_sub(back)?).copied().filter(|&entry| entry < FORBIDDEN)
                };
                let own = Self::leaving(score, to);
                let mut best = own + Self::widened(arrivals[to][to]);
                if let Some(entry) = entry(1) {
                    best = best.min(near + Self::widened(entry));
                }
                if let Some(entry) = entry(2) {
                    best = best.min(far + Self::widened(entry));
                }
                (near, far) = (own, near);
                best
            },
        );
        self.fill(reach, costs, base)
    }

    #[inline(always)]
    fn plus(score: i64, entry: u32) -> i64 {
        if is_forbidden(entry) { Self::IMPOSSIBLE } else { score + Self::widened(entry) }
    }

    /// A table entry in the format of a score.
    #[inline(always)]
    fn widened(entry: u32) -> i64 {
        let entry = i64::from(entry as i32);
        if Self::ORIGIN_BITS == TAG_BITS { entry } else { entry >> TAG_BITS << Self::ORIGIN_BITS }
    }
}

impl<const N: usize> Scores<N> for Broad<N> {
    fn first(initial: &[u32; N], costs: &[u32; N], base: &mut i64) -> Option<Self> {
        let mut scores = Self::zeroed();
        scores.fill(
            |state, _| initial.get(state).map_or(Self::IMPOSSIBLE, |&entry| Self::plus(0, entry)),
            costs,
            base,
        )?;
        Some(scores)
    }

    #[inline(always)]
    fn advance<const M: usize>(
        &mut self,
        viterbi: &Viterbi<N, M>,
        costs: &[u32; N],
        base: &mut i64,
    ) -> Option<()> {
        if viterbi.is_banded {
            return self.advance_in_band(&viterbi.arrivals, costs, base);
        }
        let mut previous = self.0;
        previous.iter_mut().enumerate().for_each(|(from, score)| *score = Self::leaving(*score, from));
        let reach = core::convert::identity(
            #[inline(always)]
            |to: usize, _| {
                let (Some(column), Some(span)) = (viterbi.arrivals.get(to), viterbi.sources.get(to)) else {
                    return Self::IMPOSSIBLE;
                };
                let mut best = Self::IMPOSSIBLE;
                for from in span.within::<N>() {
                    best = best.min(Self::plus(previous[from], column[from]));
                }
                best
            },
        );
        self.fill(reach, costs, base)
    }

    #[inline(always)]
    fn cost(&self, state: usize) -> Option<i64> {
        self.0.get(state).filter(|&&score| score < Self::HOPELESS).map(|score| score >> Self::ORIGIN_BITS)
    }

    #[inline(always)]
    fn origin(&self, state: u8) -> u8 {
        self.0.get(usize::from(state)).map_or(0, |&score| (score & Self::ORIGIN_MASK) as u8)
    }
}
