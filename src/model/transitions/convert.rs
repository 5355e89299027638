//! From one form of transitions to another.

use super::{Chains, Transitions};
use crate::{Error, model::validate::check};

impl<const N: usize, const WIDTH: usize, const K: usize> Chains<N, WIDTH, K> {
    /// The same transitions in another form, or a move that it has no room for.
    pub(crate) const fn convert<const OTHER_WIDTH: usize, const CHAINS: usize>(
        &self,
    ) -> Result<Chains<N, OTHER_WIDTH, CHAINS>, Error> {
        let mut other = Chains::<N, OTHER_WIDTH, CHAINS>::BLANK;
        if OTHER_WIDTH > 0 {
            check!(self.cut_into(&mut other));
        }
        let mut from = 0;
        while from < N {
            let mut to = 0;
            while to < N {
                let (source, target) = (other.layout.chain(from), other.layout.chain(to));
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
            other.layout.set_length(chain, state - first);
            chain += 1;
        }
        Ok(())
    }
}
