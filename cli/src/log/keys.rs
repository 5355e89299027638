//! Numbers the sequences that `--sequence` names.

use std::collections::HashMap;

use super::{cells::plain_spelling, table::Table};

/// A key for each different value of the sequence's columns.
#[derive(Default)]
pub struct Keys {
    known: HashMap<Vec<String>, u32>,
    /// The cells of the row before, and their key.
    last: Option<(Vec<String>, u32)>,
    count: u32,
}

impl Keys {
    /// The key of the table's row. Empty cells carry on the row above, as under a merged cell.
    pub fn of(&mut self, table: &Table, columns: &[usize]) -> u32 {
        let cells = || columns.iter().map(|&column| table.cell(column));
        let above = match &self.last {
            Some((above, key))
                if cells().zip(above).all(|(cell, above)| cell.is_empty() || cell == above) =>
            {
                return *key;
            }
            Some((above, _)) => &above[..],
            None => &[],
        };
        let filled = |(index, cell): (usize, &str)| {
            above.get(index).filter(|_| cell.is_empty()).cloned().unwrap_or(cell.into())
        };
        let cells: Vec<_> = cells().enumerate().map(filled).collect();
        let key =
            *self.known.entry(cells.iter().map(|cell| plain_spelling(cell)).collect()).or_insert(self.count);
        self.count = self.count.max(key + 1);
        self.last = Some((cells, key));
        key
    }

    /// Gives every row from here on a key that no earlier row has.
    pub fn restart(&mut self) {
        (self.known, self.last) = (HashMap::new(), None);
    }

    /// Whether the sequences take turns, a few rows each, as when several sensors write to one file.
    pub fn take_turns(&self, keys: &[u32]) -> bool {
        let turns = keys.chunk_by(u32::eq).count();
        turns >= 4 * self.count as usize && keys.len() < 4 * turns
    }
}
