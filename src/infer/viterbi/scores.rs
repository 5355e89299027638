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
    const ORIGIN_BITS: u32 = u8::BITS;
    const IMPOSSIBLE: i64 = i64::MAX;
    /// A state lags by at most this, 7e10 bits, so that no stream is long enough to wrap a score.
    const FURTHEST: i64 = 1 << 62;

    /// Rules a state out.
    pub fn forbid(&mut self, state: usize) {
        if let Some(score) = self.0.get_mut(state) {
            *score = Self::IMPOSSIBLE;
        }
    }

    /// Adds an observation's costs, and moves the least score to `base`.
    #[inline]
    fn observed(mut self, costs: &[u32; N], base: &mut i64) -> Option<Self> {
        let mut least = Self::IMPOSSIBLE;
        for (score, &entry) in self.0.iter_mut().zip(costs) {
            *score = Self::plus(*score, entry);
            least = least.min(*score);
        }
        if least == Self::IMPOSSIBLE {
            return None;
        }
        let shared = least >> Self::ORIGIN_BITS;
        for score in self.0.iter_mut().filter(|score| **score != Self::IMPOSSIBLE) {
            *score -= shared << Self::ORIGIN_BITS;
            if *score >= Self::FURTHEST {
                *score = Self::FURTHEST | *score & i64::from(u8::MAX);
            }
        }
        *base = base.saturating_add(shared);
        Some(self)
    }

    #[inline(always)]
    fn plus(score: i64, entry: u32) -> i64 {
        match signed_cost(entry) {
            Some(cost) if score != Self::IMPOSSIBLE => score + (cost << Self::ORIGIN_BITS),
            _ => Self::IMPOSSIBLE,
        }
    }
}

impl<const N: usize> Scores<N> for Broad<N> {
    fn first(initial: &[u32; N], costs: &[u32; N], base: &mut i64) -> Option<Self> {
        let mut scores = [0; N];
        for (score, &entry) in scores.iter_mut().zip(initial) {
            *score = Self::plus(0, entry);
        }
        Self(scores).observed(costs, base)
    }

    #[inline]
    fn advance<const M: usize>(
        &mut self,
        viterbi: &Viterbi<N, M>,
        costs: &[u32; N],
        base: &mut i64,
    ) -> Option<()> {
        let mut out = [Self::IMPOSSIBLE; N];
        for ((best, column), span) in out.iter_mut().zip(&viterbi.arrivals).zip(&viterbi.sources) {
            for from in span.within::<N>() {
                let (score, entry) = (self.0[from], column[from]);
                if score != Self::IMPOSSIBLE {
                    *best = Self::plus(score & !i64::from(u8::MAX) | from as i64, entry).min(*best);
                }
            }
        }
        *self = Self(out).observed(costs, base)?;
        Some(())
    }

    #[inline(always)]
    fn cost(&self, state: usize) -> Option<i64> {
        self.0.get(state).filter(|&&score| score != Self::IMPOSSIBLE).map(|score| score >> Self::ORIGIN_BITS)
    }

    #[inline(always)]
    fn origin(&self, state: u8) -> u8 {
        self.0.get(usize::from(state)).map_or(0, |&score| score as u8)
    }
}
