//! δₜ(j), the cost of the best path into each state, with that path's previous state in its low bits.

use bytemuck::Pod;

use super::costs::{Viterbi, is_forbidden};
use crate::kernel::TAG_BITS;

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
        let total =
            |(state, &end)| Some((state as u8, self.cost(state)? + i64::from(end as i32 >> TAG_BITS)));
        let exits = end.iter().enumerate().filter(|(_, end)| !is_forbidden(**end));
        exits.filter_map(total).min_by_key(|&(_, cost)| cost)
    }
}
