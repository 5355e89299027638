//! The part of an image that holds transitions.

use super::fields::{Reader, Writer};
use crate::{
    Chains, Error, Group, Transitions,
    kernel::{Floats, cells, cells_mut},
    model::{Layout, RowCheck, StoredRow, Table},
};

impl<const N: usize, const WIDTH: usize, const K: usize> Chains<N, WIDTH, K> {
    pub(super) const LENGTHS: usize = if WIDTH > 0 { K } else { 0 };
    /// The flag for ends, the lengths of the chains, and the probabilities.
    pub(super) const WORDS: usize = 1 + Self::LENGTHS + Table::<Self, N>::CELLS;

    /// Writes transitions that have these probabilities, and the chains of `self`.
    pub(super) fn write(&self, body: &mut Writer<'_>, table: &Table<Self, N>, has_end: bool) {
        body.word(has_end.into());
        (0..Self::LENGTHS).for_each(|chain| body.word(self.layout.length_of(chain) as u32));
        Self::write_table(body, table);
    }

    #[inline(never)]
    pub(super) fn write_table(body: &mut Writer<'_>, table: &Table<Self, N>) {
        body.rows(cells(table), StoredRow::of_transitions::<Self, N>());
    }

    /// Takes transitions that have been checked.
    pub(super) fn read(&mut self, body: &mut Reader<'_>) {
        let has_end = body.word() != 0;
        self.set_lengths((0..Self::LENGTHS).map(|_| body.word() as usize));
        self.rebuild(has_end, |table| Self::read_table(body, table));
    }

    #[inline(never)]
    pub(super) fn read_table(body: &mut Reader<'_>, table: &mut Table<Self, N>) {
        body.rows(cells_mut(table), StoredRow::of_transitions::<Self, N>());
    }

    pub(super) fn check(body: &mut Reader<'_>) {
        let has_end = body.flag();
        let (mut layout, mut sum) = (Layout::<N, WIDTH, K>::BLANK, 0);
        for chain in 0..Self::LENGTHS {
            let length = body.up_to(N as u32) as usize;
            layout.set_length(chain, length);
            sum += length;
        }
        if WIDTH > 0 && sum != N {
            return body.refuse(Error::Lengths { sum, states: N });
        }
        body.distributions(Group::Initial, 1, N);
        let links = body.at + N * (WIDTH + 1);
        for state in 0..N {
            let (mut row, chain) = (RowCheck::new(Group::Transition, state), layout.chain(state));
            let ahead = layout.ends_of(chain).1.wrapping_sub(state);
            if WIDTH == 0 {
                body.entries(&mut row, N, N);
            } else {
                body.entries(&mut row, WIDTH, ahead.wrapping_add(1));
            }
            // A chain's links are stored apart, and complete the moves of its last state.
            if WIDTH > 0 && ahead == 0 {
                let end = core::mem::replace(&mut body.at, links + chain * K);
                body.entries(&mut row, K, K);
                body.at = end;
            }
            let end = body.probability(has_end);
            body.require(row.end(end));
            body.close(&row);
        }
        for source in 0..Self::LENGTHS {
            (0..K).for_each(|target| _ = body.probability(layout.has_link(source, target)));
        }
    }

    /// The most probability that has changed places in any one row, since the transitions in `body`.
    pub(super) fn moved(&self, body: &mut Reader<'_>) -> f32 {
        body.at += 1;
        let changed =
            (0..Self::LENGTHS).filter(|&chain| body.word() as usize != self.layout.length_of(chain));
        let (mut most, mut of_last_states) = (if changed.count() > 0 { 1.0 } else { 0.0 }, [0.0; K]);
        for (place, row) in StoredRow::of_transitions::<Self, N>().enumerate() {
            let index = row.index;
            let mut moved = body.moved(row.map(|cell| self.cell(cell)));
            if place > N {
                moved += of_last_states[index % K];
            } else if WIDTH > 0 && place > 0 {
                of_last_states[self.layout.chain(index)] = moved;
            }
            most = moved.max(most);
        }
        most
    }
}
