//! δₜ(j), the cost of the best path into each state, with that path's previous state in its low bits.

use bytemuck::{Pod, Zeroable};

use super::costs::{FORBIDDEN, PLACES, Viterbi};
use crate::kernel::{self, TAG_BITS, TAG_MASK, lanes};

/// One row of δ, known up to a cost that the caller keeps. Both forms give the same paths.
pub trait Scores<const N: usize>: Pod {
    /// δ₁(j) = cost(j) + `costs`(j). `None` if no state is possible.
    fn first(initial: &[u32; N], costs: &[u32; N], base: &mut i64) -> Option<Self>;

    /// δₜ(j) = `costs`(j) + minᵢ δₜ₋₁(i) + cost(i, j), with a part that all states share moved to
    /// `base` if it is time to. `None` if no state is left; the row is then of no use.
    fn advance<const M: usize>(
        &mut self,
        viterbi: &Viterbi<N, M>,
        costs: &[u32; N],
        base: &mut i64,
    ) -> Option<()>;

    /// The cost of `state`, if a path leads to it.
    fn cost(&self, state: usize) -> Option<i64>;

    /// The state before `state` on the best path to it.
    fn origin(&self, state: u8) -> u8;

    /// The best state to stop in at these `end` costs, and its cost.
    fn best(&self, end: &[u32; N]) -> Option<(u8, i64)> {
        let total = |(state, &end)| Some((state as u8, self.cost(state)? + signed_cost(end)?));
        end.iter().enumerate().filter_map(total).min_by_key(|&(_, cost)| cost)
    }
}

#[inline(always)]
fn signed_cost(entry: u32) -> Option<i64> {
    ((entry as i32) < FORBIDDEN as i32).then_some(i64::from(entry as i32 >> TAG_BITS))
}

/// Scores in 32 bits, in the format of the table. Every cost but an initial one is at most 34
/// here, so no state is ever impossible, or more than 68 behind.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub struct Narrow<const N: usize>([u32; N]);

impl<const N: usize> Narrow<N> {
    /// Once state 0 costs this much, the scores are taken down. No sum then passes 144 + 68 + 34.
    const HIGHEST: u32 = 144 << (PLACES + TAG_BITS);
    /// Stands in for an impossible start: more than any other start and the move after it.
    const HOPELESS: u32 = 104 << (PLACES + TAG_BITS);
}

impl<const N: usize> Scores<N> for Narrow<N> {
    #[inline(always)]
    fn first(initial: &[u32; N], costs: &[u32; N], _: &mut i64) -> Option<Self> {
        let mut scores = *initial;
        lanes!(j in N => scores[j] = scores[j].min(Self::HOPELESS) + costs[j]);
        Some(Self(scores))
    }

    #[inline(always)]
    fn advance<const M: usize>(
        &mut self,
        viterbi: &Viterbi<N, M>,
        costs: &[u32; N],
        base: &mut i64,
    ) -> Option<()> {
        kernel::relax(&mut self.0, &viterbi.dense, costs);
        if self.0.first().is_some_and(|&score| score >= Self::HIGHEST) {
            kernel::rarely();
            let mut least = u32::MAX;
            lanes!(j in N => least = least.min(self.0[j]));
            lanes!(j in N => self.0[j] -= least & !TAG_MASK);
            *base += i64::from(least >> TAG_BITS);
        }
        Some(())
    }

    #[inline(always)]
    fn cost(&self, state: usize) -> Option<i64> {
        self.0.get(state).map(|score| i64::from(score >> TAG_BITS))
    }

    #[inline(always)]
    fn origin(&self, state: u8) -> u8 {
        // Masking by N, which changes no tag, lets the next call skip its range check.
        self.0
            .get(usize::from(state))
            .map_or(0, |&score| (score as usize & (N.next_power_of_two() - 1)) as u8)
    }
}

/// Scores in 64 bits, for every other model and observation.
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

    /// Rules a state out.
    pub fn forbid(&mut self, state: usize) {
        if let Some(score) = self.0.get_mut(state) {
            *score = Self::IMPOSSIBLE;
        }
    }

    /// Sets each score to what `reach` gives for its state, plus the observation's cost.
    #[inline(always)]
    fn fill(&mut self, reach: impl Fn(usize) -> i64, costs: &[u32; N], base: &mut i64) -> Option<()> {
        // The high word alone says whether the scores are in range.
        let mut least = i32::MAX;
        for (state, (score, &entry)) in self.0.iter_mut().zip(costs).enumerate() {
            *score = Self::plus(reach(state), entry);
            if *score >= Self::FURTHEST {
                *score = if *score >= Self::HOPELESS {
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

    #[inline(always)]
    fn plus(score: i64, entry: u32) -> i64 {
        match signed_cost(entry) {
            None => Self::IMPOSSIBLE,
            Some(_) if Self::ORIGIN_BITS == TAG_BITS => score + i64::from(entry as i32),
            Some(cost) => score + (cost << Self::ORIGIN_BITS),
        }
    }
}

impl<const N: usize> Scores<N> for Broad<N> {
    fn first(initial: &[u32; N], costs: &[u32; N], base: &mut i64) -> Option<Self> {
        let mut scores = Self::zeroed();
        scores.fill(
            |state| initial.get(state).map_or(Self::IMPOSSIBLE, |&entry| Self::plus(0, entry)),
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
        let mut previous = self.0;
        for (score, from) in previous.iter_mut().zip(0..) {
            *score = *score & !Self::ORIGIN_MASK | if Self::ORIGIN_BITS == TAG_BITS { 0 } else { from };
        }
        let reach = core::convert::identity(
            #[inline(always)]
            |to: usize| {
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
