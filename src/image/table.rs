//! One number for each parameter, in the order of the format: row by row.

use super::fields::{Reader, Writer};
use crate::model::{Row, Table};

/// Initial, transition with the ends, and emission.
pub const fn words(states: usize, symbols: usize) -> usize {
    states + states * (states + 1) + states * symbols
}

pub const fn row_length(row: Row, states: usize, symbols: usize) -> usize {
    match row {
        Row::Initial => states,
        Row::Transition { .. } => states + 1,
        Row::Emission { .. } => symbols,
    }
}

#[inline(never)]
pub fn write<const N: usize, const M: usize>(body: &mut Writer<'_>, table: &Table<N, M>) {
    for row in Row::all(N) {
        table.row(row).for_each(|entry| body.float(entry));
    }
}

#[inline(never)]
pub fn read<const N: usize, const M: usize>(body: &mut Reader<'_>, table: &mut Table<N, M>) {
    for row in Row::all(N) {
        table.row_mut(row).for_each(|entry| *entry = body.float());
    }
}
