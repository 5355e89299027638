//! Scores in 32 bits: the quick form, for models in which no state can fall far behind.

use bytemuck::{Pod, Zeroable};

use super::{
    costs::{PLACES, Viterbi},
    scores::Scores,
};
use crate::kernel::{self, TAG_BITS, TAG_MASK, lanes};

/// Scores in the format of the table. Every cost but an initial one is at most 34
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
