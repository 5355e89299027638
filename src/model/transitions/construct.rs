//! Making transitions from what a person typed, converting them, and reading them back.

use super::{Chains, Dense};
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
    pub const fn from_matrix(initial: [f32; N], transition: [[f32; N]; N], end: Option<[f32; N]>) -> Result<Self, Error> {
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
    /// assert_eq!(chains.transition()[3], [0.3, 0.0, 0.0, 0.7]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Lengths`], [`Error::Entry`] or [`Error::RowSum`]. [`Error::NoSuchMove`] for a move
    /// past the end of a chain, or a link that touches a chain of length 0.
    pub const fn joined(
        initial: [f32; N],
        lengths: [usize; K],
        moves: [[f32; WIDTH]; N],
        links: [[f32; K]; K],
        end: Option<[f32; N]>,
    ) -> Result<Self, Error> {
        const { assert!(WIDTH > 0, "chains have a width of at least 1") };
        let (mut chains, mut sum, mut chain) = (Self::BLANK, 0usize, 0);
        while chain < K {
            chains.set_length(chain, lengths[chain]);
            (sum, chain) = (sum.saturating_add(lengths[chain]), chain + 1);
        }
        if sum != N {
            return Err(Error::Lengths { sum, states: N });
        }
        chains.table.0 = Pair(links, transposed(&moves));
        check!(chains.check_moves());
        check!(chains.normalise(&initial, &end));
        Ok(chains)
    }

    /// Refuses a move that leaves its chain, and a link that has no state to leave from or lead to.
    const fn check_moves(&mut self) -> Result<(), Error> {
        let mut from = 0;
        while from < N {
            let mut distance = self.first_and_last(self.chain(from)).1.wrapping_sub(from).wrapping_add(1);
            while distance < WIDTH {
                if self.table.0.1[distance][from].abs().to_bits() != 0 {
                    return Err(Error::NoSuchMove { from, to: from + distance });
                }
                distance += 1;
            }
            from += 1;
        }
        let mut link = 0;
        while link < K * K {
            let (source, target) = (link / K, link % K);
            let (from, to) = (self.first_and_last(source), self.first_and_last(target));
            let is_empty = from.0 == from.1.wrapping_add(1) || to.0 == to.1.wrapping_add(1);
            // A chain of one state follows itself by staying.
            if is_empty || source == target && from.0 == from.1 {
                if self.table.0.0[source][target].abs().to_bits() != 0 {
                    return Err(Error::NoSuchMove { from: if is_empty { from.0 } else { from.1 }, to: to.0 });
                }
                self.table.0.0[source][target] = 0.0;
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
            let chain = self.chain(from);
            let is_last = self.first_and_last(chain).1 == from;
            let Pair(Pair(links, band), [end, _]) = &mut self.table;
            let mut moves = column(band, from);
            let links: &mut [f32] = if is_last { &mut links[chain] } else { &mut [] };
            check!(normalise(RowCheck::new(Group::Transition, from), &mut [&mut moves, links], &mut end[from]));
            let mut distance = 0;
            while distance < WIDTH {
                (band[distance][from], distance) = (moves[distance], distance + 1);
            }
            from += 1;
        }
        self.find_structure();
        Ok(())
    }

    /// The same transitions in another form, bit for bit. Chains are cut only where a move calls for it,
    /// and any that are not needed have length 0.
    ///
    /// # Errors
    /// [`Error::NoSuchMove`] with a move that the other form has no room for.
    pub const fn convert<const OTHER_WIDTH: usize, const CHAINS: usize>(
        &self,
    ) -> Result<Chains<N, OTHER_WIDTH, CHAINS>, Error> {
        let mut other = Chains::BLANK;
        if OTHER_WIDTH > 0 {
            check!(self.cut_into(&mut other));
        }
        let mut from = 0;
        while from < N {
            let mut to = 0;
            while to < N {
                let (source, target) = (other.chain(from), other.chain(to));
                if source == target && to.wrapping_sub(from) < OTHER_WIDTH {
                    other.table.0.1[to - from][from] = self.probability(from, to);
                } else if self.probability(from, to).to_bits() != 0 {
                    other.table.0.0[source][target] = self.probability(from, to);
                }
                to += 1;
            }
            from += 1;
        }
        (other.table.1, other.shape.has_end) = (self.table.1, self.shape.has_end);
        other.find_structure();
        Ok(other)
    }

    /// Gives `other` the fewest chains in which each move here is either within a chain's band or a link.
    const fn cut_into<const OTHER_WIDTH: usize, const CHAINS: usize>(
        &self,
        other: &mut Chains<N, OTHER_WIDTH, CHAINS>,
    ) -> Result<(), Error> {
        let (mut starts_chain, mut chains, mut is_settled) = ([false; N], 1, false);
        starts_chain[0] = true;
        // A cut makes a link of each move across it, and that link may need cuts of its own.
        while !core::mem::replace(&mut is_settled, true) {
            let mut from = 0;
            while from < N {
                let (mut to, mut is_in_chain) = (0, false);
                while to < N {
                    is_in_chain = to == from || is_in_chain && !starts_chain[to];
                    let is_link = !is_in_chain || to - from >= OTHER_WIDTH;
                    if is_link && self.probability(from, to).to_bits() != 0 {
                        let mut cuts: &[usize] = &[from + 1, to];
                        while let [cut, rest @ ..] = cuts {
                            if *cut < N && !starts_chain[*cut] {
                                (starts_chain[*cut], chains, is_settled) = (true, chains + 1, false);
                            }
                            cuts = rest;
                        }
                        if chains > CHAINS {
                            return Err(Error::NoSuchMove { from, to });
                        }
                    }
                    to += 1;
                }
                from += 1;
            }
        }
        let (mut chain, mut state) = (0, 0);
        while chain < CHAINS {
            let first = state;
            while state < N && (state == first || !starts_chain[state]) {
                state += 1;
            }
            other.set_length(chain, state - first);
            chain += 1;
        }
        Ok(())
    }

    /// The probability of one move.
    pub(crate) const fn probability(&self, from: usize, to: usize) -> f32 {
        let (source, target) = (self.chain(from), self.chain(to));
        if from < N && source == target && to.wrapping_sub(from) < WIDTH {
            self.table.0.1[to.wrapping_sub(from)][from]
        } else if self.first_and_last(source).1 == from && self.first_and_last(target).0 == to {
            self.table.0.0[source][target]
        } else {
            0.0
        }
    }

    /// The probability of starting in each state.
    pub const fn initial(&self) -> [f32; N] {
        self.table.1[1]
    }

    /// The probability of each move, as `[from][to]`.
    pub const fn transition(&self) -> [[f32; N]; N] {
        let (mut matrix, mut cell) = ([[0.0; N]; N], 0);
        while cell < N * N {
            (matrix[cell / N][cell % N], cell) = (self.probability(cell / N, cell % N), cell + 1);
        }
        matrix
    }

    /// The probability of ending in each state, if sequences end.
    pub const fn end(&self) -> Option<[f32; N]> {
        if self.shape.has_end { Some(self.table.1[0]) } else { None }
    }

    /// The number of states in each chain.
    pub const fn lengths(&self) -> [usize; K] {
        let (mut lengths, mut chain) = ([1; K], 0);
        while WIDTH > 0 && chain < K {
            (lengths[chain], chain) = (self.bounds[chain].end.wrapping_sub(self.bounds[chain].start) as usize, chain + 1);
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
