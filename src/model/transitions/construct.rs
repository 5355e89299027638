//! Making transitions from what a person typed, and reading them back.

use super::{Chains, Dense, Transitions};
use crate::{
    Error, Group,
    kernel::Pair,
    model::{
        transpose::transposed,
        validate::{RowCheck, check, normalise},
    },
};

impl<const N: usize> Dense<N> {
    /// Transitions from the probability of starting in each state, `transition[from][to]`, and, if
    /// sequences end, the probability of ending in each state. That completes its row of `transition`.
    ///
    /// A row that sums to within 0.025 of one is scaled to one. Within 1e-6, it keeps its bits.
    ///
    /// # Errors
    /// [`Error::Entry`] or [`Error::RowSum`].
    pub const fn from_matrix(
        initial: [f32; N],
        transition: [[f32; N]; N],
        end: Option<[f32; N]>,
    ) -> Result<Self, Error> {
        let mut dense = Self::BLANK;
        check!(dense.set_matrix(&initial, &transition, &end));
        Ok(dense)
    }

    /// [`from_matrix`](Self::from_matrix), in place on a blank.
    pub(crate) const fn set_matrix(
        &mut self,
        initial: &[f32; N],
        transition: &[[f32; N]; N],
        end: &Option<[f32; N]>,
    ) -> Result<(), Error> {
        self.table.0.0 = *transition;
        self.normalise(initial, end)
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize> Chains<N, WIDTH, K> {
    /// Chains of these `lengths`, one after another.
    ///
    /// `moves[state][d]` is the probability of going on by d states within a chain, so the first is
    /// that of staying. `links[k][l]` leads from the last state of chain k to the first of chain l.
    /// A state's moves, links and `end` sum to one, as closely as a row of a dense model does.
    ///
    /// ```
    /// use microhmm::Chains;
    ///
    /// // Two chains of two states, each of which leads into the other.
    /// let moves = [[0.9, 0.1], [0.8, 0.0], [0.5, 0.5], [0.7, 0.0]];
    /// let links = [[0.0, 0.2], [0.3, 0.0]];
    /// let chains = Chains::joined([1.0, 0.0, 0.0, 0.0], [2, 2], moves, links, None)?;
    /// assert_eq!(chains.lengths(), [2, 2]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Lengths`], [`Error::Entry`] or [`Error::RowSum`]. [`Error::NoSuchMove`] for a move
    /// past the end of a chain, a link that touches a chain of length 0, or a link from a chain of one state to
    /// itself, which is that state's stay.
    pub const fn joined(
        initial: [f32; N],
        lengths: [usize; K],
        moves: [[f32; WIDTH]; N],
        links: [[f32; K]; K],
        end: Option<[f32; N]>,
    ) -> Result<Self, Error> {
        let (mut chains, mut sum, mut chain) = (Self::BLANK, 0usize, 0);
        while chain < K {
            chains.layout.set_length(chain, lengths[chain]);
            (sum, chain) = (sum.saturating_add(lengths[chain]), chain + 1);
        }
        if sum != N {
            return Err(Error::Lengths { sum, states: N });
        }
        chains.table.0 = Pair(links, transposed(&moves));
        if WIDTH > 0 {
            check!(chains.check_moves());
        }
        check!(chains.normalise(&initial, &end));
        Ok(chains)
    }

    /// Refuses a move that leaves its chain, and a link that has no state to leave from or lead to.
    const fn check_moves(&self) -> Result<(), Error> {
        let mut from = 0;
        while from < N {
            let mut distance =
                self.layout.ends_of(self.layout.chain(from)).1.wrapping_sub(from).wrapping_add(1);
            while distance < WIDTH {
                if self.table.0.1[distance][from].to_bits() << 1 != 0 {
                    return Err(Error::NoSuchMove { from, to: from + distance });
                }
                distance += 1;
            }
            from += 1;
        }
        let mut link = 0;
        while link < K * K {
            let (source, target) = (link / K, link % K);
            if !self.layout.has_link(source, target) && self.table.0.0[source][target].to_bits() << 1 != 0 {
                let (first, last) = self.layout.ends_of(source);
                let from = if self.layout.length_of(source) == 0 { first } else { last };
                return Err(Error::NoSuchMove { from, to: self.layout.ends_of(target).0 });
            }
            link += 1;
        }
        Ok(())
    }

    /// Takes the starts and the ends, and checks and scales every distribution.
    const fn normalise(&mut self, initial: &[f32; N], end: &Option<[f32; N]>) -> Result<(), Error> {
        self.table.1[1] = *initial;
        if let Some(end) = end {
            (self.shape.has_end, self.table.1[0]) = (true, *end);
        }
        check!(normalise(RowCheck::new(Group::Initial, 0), &mut [&mut self.table.1[1]], &mut 0.0));
        let mut from = 0;
        while from < N {
            let chain = self.layout.chain(from);
            let is_last = self.layout.ends_of(chain).1 == from;
            let Pair(Pair(links, band), [end, _]) = &mut self.table;
            let mut moves = column(band, from);
            let links: &mut [f32] = if is_last { &mut links[chain] } else { &mut [] };
            check!(normalise(
                RowCheck::new(Group::Transition, from),
                &mut [&mut moves, links],
                &mut end[from]
            ));
            let mut distance = 0;
            while distance < WIDTH {
                (band[distance][from], distance) = (moves[distance], distance + 1);
            }
            from += 1;
        }
        self.find_structure();
        Ok(())
    }

    /// The probability of one move.
    pub(crate) const fn probability(&self, from: usize, to: usize) -> f32 {
        let (source, target) = (self.layout.chain(from), self.layout.chain(to));
        if from < N && source == target && to.wrapping_sub(from) < WIDTH {
            self.table.0.1[to.wrapping_sub(from)][from]
        } else if self.layout.ends_of(source).1 == from && self.layout.ends_of(target).0 == to {
            self.table.0.0[source][target]
        } else {
            0.0
        }
    }

    /// The number of states in each chain.
    pub const fn lengths(&self) -> [usize; K] {
        let (mut lengths, mut chain) = ([1; K], 0);
        while chain < K {
            (lengths[chain], chain) = (self.layout.length_of(chain), chain + 1);
        }
        lengths
    }

    /// The moves within chains, as `[from][distance]`.
    pub const fn moves(&self) -> [[f32; WIDTH]; N] {
        transposed(&self.table.0.1)
    }

    /// The moves between chains, as `[from][to]`.
    pub const fn links(&self) -> [[f32; K]; K] {
        self.table.0.0
    }
}

const fn column<const ROWS: usize, const N: usize>(matrix: &[[f32; N]; ROWS], index: usize) -> [f32; ROWS] {
    let (mut column, mut row) = ([0.0; ROWS], 0);
    while row < ROWS && index < N {
        (column[row], row) = (matrix[row][index], row + 1);
    }
    column
}
