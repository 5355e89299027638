//! Seeded models for training to start from. Their states are never all alike.

use rand_core::Rng;

use super::{Categorical, Distribution, Entry, Hmm, Model, Transitions};
use crate::kernel::{self, cells_mut};

/// How many states a left-right model may jump over in one move. With `Skips(0)`, a state only stays or goes to
/// the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Skips(pub usize);

/// Whether a left-right model has end probabilities. With `Ends(true)`, it learns where sequences stop, so it can
/// tell a whole gesture from the start of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ends(pub bool);

impl From<usize> for Skips {
    #[inline]
    fn from(skips: usize) -> Self {
        Self(skips)
    }
}

impl From<bool> for Ends {
    #[inline]
    fn from(has_ends: bool) -> Self {
        Self(has_ends)
    }
}

/// The kinds of random start. Baum-Welch seldom turns sticky states into states that alternate,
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
        hmm.transitions.rebuild(false, |table| {
            cells_mut(&mut table.0).fill(1.0);
            table.1[1].fill(1.0);
        });
        for of in Distribution::all(N) {
            let entries = hmm.transitions.entries(of).filter(|entry| entry.to < N);
            let weight = kind.transition_weights(&hmm.transitions, of);
            fill_row(cells_mut(&mut hmm.transitions.table), entries, |entry| {
                weight(entry.to, rng.next_u32())
            });
        }
        hmm.transitions.refresh();
        hmm.draw_emissions(kind, rng);
        hmm
    }
}

impl<const N: usize, const M: usize, T: Transitions<N>> Model<N, T, Categorical<N, M>> {
    /// A random model that starts in state 0, and from each state stays, moves to the next, or jumps
    /// over up to `skips` states.
    ///
    /// With `Ends(true)`, a sequence may end in any state, and most likely does in the last. In
    /// [`Chains`](crate::Chains), the first chain has every state, and skips no further than its width allows.
    ///
    /// ```
    /// use microhmm::{Ends, Hmm, Skips};
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let hmm = Hmm::<4, 8>::left_right(Skips(1), Ends(true), Xoshiro128PlusPlus::seed_from_u64(7));
    /// assert_eq!(hmm.transition()[0].map(|p| p > 0.0), [true, true, true, false]);
    /// ```
    pub fn left_right(skips: impl Into<Skips>, ends: impl Into<Ends>, rng: impl Rng) -> Self {
        let mut hmm = Self::BLANK;
        hmm.shape_left_right(skips.into().0, ends.into().0);
        hmm.draw_emissions(StartKind::Sticky, rng);
        hmm
    }

    /// Makes a blank model into a left-right one whose emissions are uniform.
    pub(crate) fn shape_left_right(&mut self, skips: usize, ends: bool) {
        shape_left_right(&mut self.transitions, skips, ends);
        self.emissions.edit(|table| table.as_flattened_mut().fill(1.0 / M as f32));
    }

    fn draw_emissions(&mut self, kind: StartKind, mut rng: impl Rng) {
        self.emissions.edit(|table| {
            for state in 0..N {
                let (entries, weight) =
                    (Categorical::<N, M>::entries(state), kind.emission_weights::<N>(state, M));
                fill_row(table.as_flattened_mut(), entries, |entry| weight(entry.to, rng.next_u32()));
            }
        });
    }
}

/// Makes blank transitions into left-right ones.
pub fn shape_left_right<T: Transitions<N>, const N: usize>(transitions: &mut T, skips: usize, ends: bool) {
    transitions.set_lengths((0..T::CHAINS).map(|chain| if chain == 0 { N } else { 0 }));
    transitions.rebuild(ends, |table| {
        table.1[1][0] = 1.0;
        for from in 0..N {
            let jumps = (0..skips.saturating_add(2)).map_while(|jump| {
                T::cell_in_one_chain(from, from + jump).map(|cell| Entry { to: from + jump, cell })
            });
            let end = ends.then_some(Entry { to: N, cell: T::END + from });
            fill_row(cells_mut(table), jumps.chain(end), |entry| match entry.to - from {
                _ if entry.to == N => end_weight::<N>(from),
                0 => 0.6,
                1 => 0.3,
                jump => 0.1 / (jump - 1) as f32,
            });
        }
    });
}

impl StartKind {
    /// How to draw a distribution afresh: the weight of the entry for each state, given a random word.
    pub(crate) fn transition_weights<T: Transitions<N>, const N: usize>(
        self,
        transitions: &T,
        of: Distribution,
    ) -> impl Fn(usize, u32) -> f32 + use<T, N> {
        let is_move = |entry: &Entry| entry.to < N && transitions.cell(entry.cell).to_bits() != 0;
        let moves = transitions.entries(of).filter(is_move).count() as f32;
        move |to, word| {
            let Distribution::Moves { from, .. } = of else { return 1.0 };
            let favour = match self {
                _ if to == N => return end_weight::<N>(from),
                Self::Sticky if to == from => moves / 2.0,
                Self::Levels if to == from => 2.0 * moves,
                Self::Cyclic if to == (from + 1) % N => 2.0 * moves,
                Self::Flat => 1.0,
                _ => 0.0,
            };
            weight(word) + favour
        }
    }

    /// The same for each symbol of `state`, in which this many `symbols` are possible.
    pub(crate) fn emission_weights<const N: usize>(
        self,
        state: usize,
        symbols: usize,
    ) -> impl Fn(usize, u32) -> f32 {
        move |symbol, word| {
            let favour = match self {
                // The emissions alone must part the states, so each has a few strong favourites.
                Self::Flat if symbols > 2 => return 0.01 + weight(word) * weight(word) * weight(word),
                // The symbols whose share of the row overlaps this state's share of the states.
                Self::Levels if symbol * N < (state + 1) * symbols && state * symbols < (symbol + 1) * N => {
                    2.0
                }
                // However few the symbols, two states then lean opposite ways.
                Self::Sticky | Self::Flat | Self::Cyclic if state < 2 && symbol == state => 1.1,
                _ => 0.0,
            };
            weight(word) + favour
        }
    }
}

/// Sets the `entries` of one distribution in proportion to their weights.
fn fill_row(
    cells: &mut [f32],
    entries: impl Iterator<Item = Entry> + Clone,
    mut weight: impl FnMut(Entry) -> f32,
) {
    let total = kernel::long_sum(entries.clone().filter_map(|entry| {
        let cell = cells.get_mut(entry.cell)?;
        *cell = weight(entry);
        Some(*cell)
    }));
    for entry in entries {
        cells.get_mut(entry.cell).into_iter().for_each(|cell| *cell /= total);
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
