//! Seeded models for training to start from. No two of their states are alike.

use rand_core::Rng;

use super::{Hmm, Row, Table};
use crate::kernel;

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// A random model in which every state can follow every state, and tends to stay.
    ///
    /// ```
    /// use microhmm::Hmm;
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let hmm = Hmm::<3, 5>::fully_connected(Xoshiro128PlusPlus::seed_from_u64(7));
    /// assert!(hmm.transition().as_flattened().iter().all(|&p| p > 0.0));
    /// ```
    pub fn fully_connected(mut rng: impl Rng) -> Self {
        let mut table = Table::ZERO;
        table.draw_weights(|| rng.next_u32());
        table.end = [0.0; N];
        Self::from_weights(table, false)
    }

    /// A random model that starts in state 0, and from each state stays, moves to the next, or jumps
    /// over up to `skips` states.
    ///
    /// With `ends`, a sequence may end in any state, and most likely does in the last.
    ///
    /// ```
    /// use microhmm::Hmm;
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let hmm = Hmm::<4, 8>::left_right(1, true, Xoshiro128PlusPlus::seed_from_u64(7));
    /// assert_eq!(hmm.transition()[0].map(|p| p > 0.0), [true, true, true, false]);
    /// ```
    pub fn left_right(skips: usize, ends: bool, rng: impl Rng) -> Self {
        Self::with_random_emissions(Table::left_right(skips, ends), ends, rng)
    }

    fn with_random_emissions(mut table: Table<N, M>, has_end: bool, mut rng: impl Rng) -> Self {
        table.emission.as_flattened_mut().iter_mut().for_each(|entry| *entry = weight(rng.next_u32()));
        Self::from_weights(table, has_end)
    }

    /// The model whose rows are in proportion to those of `table`, none of which is all zero.
    pub(crate) fn from_weights(mut table: Table<N, M>, has_end: bool) -> Self {
        for row in Row::all(N) {
            let total = kernel::long_sum(table.row(row));
            table.row_mut(row).for_each(|entry| *entry /= total);
        }
        Self::from_table(table, has_end)
    }
}

impl<const N: usize, const M: usize> Table<N, M> {
    /// Random weights for every entry, of which a model takes those where it has no zero.
    pub(crate) fn draw_weights(&mut self, mut word: impl FnMut() -> u32) {
        self.initial = [1.0; N];
        for (from, (row, end)) in self.transition.iter_mut().zip(&mut self.end).enumerate() {
            for (to, entry) in row.iter_mut().enumerate() {
                *entry = weight(word()) + if from == to { N as f32 / 2.0 } else { 0.0 };
            }
            *end = if from + 1 == N { 0.3 } else { 0.001 };
        }
        self.emission.as_flattened_mut().iter_mut().for_each(|entry| *entry = weight(word()));
    }

    /// The weights of a left-right chain, without emissions.
    pub(crate) fn left_right(skips: usize, ends: bool) -> Self {
        let mut table = Self::ZERO;
        table.initial[0] = 1.0;
        for (from, (row, end)) in table.transition.iter_mut().zip(&mut table.end).enumerate() {
            for (jump, entry) in row.iter_mut().skip(from).take(skips.saturating_add(2)).enumerate() {
                *entry = match jump {
                    0 => 0.6,
                    1 => 0.3,
                    _ => 0.1 / (jump - 1) as f32,
                };
            }
            if ends {
                *end = if from + 1 == N { 0.3 } else { 0.001 };
            }
        }
        table
    }
}

/// A number from 0.1 to 1.1, mostly small: varied enough to set states apart, and never near zero.
fn weight(word: u32) -> f32 {
    let uniform = (word >> 8) as f32 / (1 << 24) as f32;
    0.1 + uniform * uniform
}
