//! Checking and comparing the rows of probabilities in an image.

use super::fields::Reader;
use crate::{Group, kernel, model::RowCheck};

impl Reader<'_> {
    /// A field that must be zero unless it `has_room` for a probability.
    #[inline(never)]
    pub fn probability(&mut self, has_room: bool) -> f32 {
        let bits = self.word();
        // `RowCheck` would pass -0.0, which the kernels misread.
        if bits == (-0f32).to_bits() || bits != 0 && !has_room {
            self.refuse_field(self.at - 1);
        }
        f32::from_bits(bits)
    }

    /// Takes `length` entries into a `row`. Only the first `room` of them may be above zero.
    #[inline(never)]
    pub fn entries(&mut self, row: &mut RowCheck, length: usize, room: usize) {
        for column in 0..length {
            let entry = self.probability(column < room);
            self.require(row.entry(entry));
        }
    }

    #[inline(never)]
    pub fn close(&mut self, row: &RowCheck) {
        self.require(row.exact());
    }

    /// Checks this many `rows` of a `group`, each of which sums to one.
    #[inline(never)]
    pub fn distributions(&mut self, group: Group, rows: usize, length: usize) {
        for index in 0..rows {
            let mut row = RowCheck::new(group, index);
            self.entries(&mut row, length, length);
            self.close(&row);
        }
    }

    /// The probability that has changed places between the next fields and `row`.
    pub fn moved(&mut self, row: impl Iterator<Item = f32>) -> f32 {
        // What one entry loses another gains, so the sum counts it twice.
        kernel::long_sum(row.map(|now| (now - self.float()).abs())) / 2.0
    }
}
