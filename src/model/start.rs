//! Seeded models for training to start from. Their states are never all alike.

use rand_core::Rng;

use super::{Hmm, Row, Table};
use crate::kernel;

/// The kinds of random start. Baum-Welch seldom turns states that last into states that take turns,
/// or the reverse, so no one kind suits every source.
#[derive(Clone, Copy, PartialEq)]
pub enum StartKind {
    /// States tend to stay.
    Sticky,
    /// States stay longer, and each favours its own range of symbols, like the levels of a sensor.
    Levels,
    /// All moves are about as likely, so that the data decides.
    Flat,
    /// Each state tends to move on to the next, and the last to the first.
    Cyclic,
}

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// A random model in which every state can follow every state.
    ///
    /// In some draws the states tend to stay, and in others no move is favoured, which suits a source
    /// that alternates or cycles. [`Trainer::restarts`](crate::Trainer::restarts) tries every kind.
    ///
    /// ```
    /// use microhmm::Hmm;
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let hmm = Hmm::<3, 5>::fully_connected(Xoshiro128PlusPlus::seed_from_u64(7));
    /// assert!(hmm.transition().as_flattened().iter().all(|&p| p > 0.0));
    /// ```
    pub fn fully_connected(mut rng: impl Rng) -> Self {
        // Sticky starts learn faint states best. The fewer their states, the less often they learn a cycle.
        let flat_in_eight = match N {
            ..=2 => 5,
            3 => 3,
            _ => 1,
        };
        let kind = match rng.next_u32() % 8 {
            draw if draw < flat_in_eight => StartKind::Flat,
            draw if draw % 3 == 0 => StartKind::Sticky,
            _ => StartKind::Levels,
        };
        let mut hmm = Self::BLANK;
        hmm.edit(false, |table| {
            table.initial.fill(1.0);
            table.transition.as_flattened_mut().fill(1.0);
            table.emission.as_flattened_mut().fill(1.0);
            table.draw(Row::all(N), kind, rng);
        });
        hmm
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
        let mut hmm = Self::BLANK;
        hmm.edit(ends, |table| {
            table.shape_left_right(skips, ends);
            table.draw((0..N).map(|state| Row::Emission { state }), StartKind::Sticky, rng);
        });
        hmm
    }
}

impl<const N: usize, const M: usize> Table<N, M> {
    /// How to draw a row afresh: the weight of a column, given a random word.
    pub(crate) fn random_weights(&self, row: Row, kind: StartKind) -> impl Fn(usize, u32) -> f32 + use<N, M> {
        use StartKind::{Cyclic, Flat, Levels, Sticky};

        let columns = if let Row::Emission { .. } = row { M } else { N };
        let entries = self.row(row).take(columns).filter(|entry| entry.to_bits() != 0).count();
        move |column, word| {
            let favour = match (row, kind) {
                (Row::Initial, _) => return 1.0,
                (Row::Transition { state, .. }, _) if column == N => return end_weight::<N>(state),
                (Row::Transition { state, .. }, Sticky) if column == state => entries as f32 / 2.0,
                (Row::Transition { state, .. }, Levels) if column == state => 2.0 * entries as f32,
                (Row::Transition { state, .. }, Cyclic) if column == (state + 1) % N => 2.0 * entries as f32,
                (Row::Transition { .. }, Flat) => 1.0,
                // The emissions alone must part the states, so each has a few strong favourites.
                (Row::Emission { .. }, Flat) if entries > 2 => {
                    return 0.01 + weight(word) * weight(word) * weight(word);
                }
                // The symbols whose share of the row overlaps this state's share of the states.
                (Row::Emission { state }, Levels)
                    if column * N < (state + 1) * entries && state * entries < (column + 1) * N =>
                {
                    2.0
                }
                // However few the symbols, two states then lean opposite ways.
                (Row::Emission { state: state @ (0 | 1) }, Sticky | Flat | Cyclic) if column == state => 1.1,
                _ => 0.0,
            };
            weight(word) + favour
        }
    }

    /// Draws the entries of `rows` that are not zero.
    fn draw(&mut self, rows: impl Iterator<Item = Row>, kind: StartKind, mut rng: impl Rng) {
        for row in rows {
            let weight = self.random_weights(row, kind);
            for (column, entry) in self.row_mut(row).enumerate().filter(|(_, entry)| entry.to_bits() != 0) {
                *entry = weight(column, rng.next_u32());
            }
            self.normalise(row);
        }
    }

    /// Makes a blank table into a left-right model whose emissions are uniform.
    pub(crate) fn shape_left_right(&mut self, skips: usize, ends: bool) {
        self.initial[0] = 1.0;
        self.emission.as_flattened_mut().fill(1.0);
        for (from, (row, end)) in self.transition.iter_mut().zip(&mut self.end).enumerate() {
            for (jump, entry) in row.iter_mut().skip(from).take(skips.saturating_add(2)).enumerate() {
                *entry = match jump {
                    0 => 0.6,
                    1 => 0.3,
                    _ => 0.1 / (jump - 1) as f32,
                };
            }
            if ends {
                *end = end_weight::<N>(from);
            }
        }
        Row::all(N).for_each(|row| self.normalise(row));
    }

    #[inline(never)]
    fn normalise(&mut self, row: Row) {
        let total = kernel::long_sum(self.row(row));
        self.row_mut(row).for_each(|entry| *entry /= total);
    }
}

/// Any state may end a sequence, so that a short one is never impossible.
fn end_weight<const N: usize>(state: usize) -> f32 {
    if state + 1 == N { 0.3 } else { 0.001 }
}

/// A number from 0.1 to 1.1, mostly small: varied enough to set states apart, and never near zero.
fn weight(word: u32) -> f32 {
    let uniform = (word >> 8) as f32 / (1 << 24) as f32;
    0.1 + uniform * uniform
}
