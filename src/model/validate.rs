//! What makes a row of probabilities valid.

use crate::{Error, Group, error::is_within, number::Sum};

/// How far a typed row, such as 0.33, 0.33, 0.33, may sum from one.
const TYPED_SLACK: f32 = 0.025;
/// How far a row may sum from one and keep its bits. Every row that the library makes is this close.
const EXACT_SLACK: f32 = 1e-6;
/// In a row of many like entries, the low half of the sum would grow until its own rounding passed that.
const CARRY_PERIOD: usize = 512;

/// Checks the entries of one row as they come, and then their sum.
pub struct RowCheck {
    group: Group,
    row: usize,
    column: usize,
    sum: Sum,
}

impl RowCheck {
    pub const fn new(group: Group, row: usize) -> Self {
        Self { group, row, column: 0, sum: Sum::ZERO }
    }

    pub const fn entry(&mut self, value: f32) -> Result<(), Error> {
        self.column += 1;
        if self.column.is_multiple_of(CARRY_PERIOD) {
            self.sum = Sum::of(self.sum.high, self.sum.low);
        }
        self.take(self.group, self.column - 1, value)
    }

    /// The end probability that completes a transition row.
    pub const fn end(&mut self, value: f32) -> Result<(), Error> {
        self.take(Group::End, 0, value)
    }

    const fn take(&mut self, group: Group, column: usize, value: f32) -> Result<(), Error> {
        if !is_within(value, f32::MAX) {
            return Err(Error::Entry { group, row: self.row, column, value });
        }
        self.sum.add(value);
        Ok(())
    }

    /// Succeeds if the row may keep its bits.
    pub const fn exact(&self) -> Result<(), Error> {
        self.within(EXACT_SLACK)
    }

    const fn within(&self, slack: f32) -> Result<(), Error> {
        if ((self.sum.high - 1.0) + self.sum.low).abs() <= slack {
            return Ok(());
        }
        let sum = if self.sum.high.is_finite() { self.sum.value() } else { f32::INFINITY };
        Err(Error::RowSum { group: self.group, row: self.row, sum })
    }
}

/// `?` for constant functions.
macro_rules! check {
    ($result:expr) => {
        if let Err(error) = $result {
            return Err(error);
        }
    };
}
pub(crate) use check;

/// Checks a row as a person typed it, in one or more `parts`, and scales it and its `end` to sum to one.
pub const fn normalise(mut row: RowCheck, parts: &mut [&mut [f32]], end: &mut f32) -> Result<(), Error> {
    let mut unchecked = &*parts;
    while let [part, later @ ..] = unchecked {
        let mut entries = &**part;
        while let [entry, rest @ ..] = entries {
            check!(row.entry(*entry));
            entries = rest;
        }
        unchecked = later;
    }
    check!(row.end(*end));
    // The extra slack admits a decimal row that is off by exactly the limit.
    check!(row.within(TYPED_SLACK + EXACT_SLACK));

    let sum = if row.exact().is_ok() { 1.0 } else { row.sum.value() };
    *end = divided(*end, sum);
    let mut unscaled = parts;
    while let [part, later @ ..] = unscaled {
        let mut entries = &mut **part;
        while let [entry, rest @ ..] = entries {
            (*entry, entries) = (divided(*entry, sum), rest);
        }
        unscaled = later;
    }
    Ok(())
}

/// `entry` / `sum`, for a sum near one. It is the same whether or not subnormals are flushed to zero.
const fn divided(entry: f32, sum: f32) -> f32 {
    // The kernels would misread the sign of -0.0.
    let entry = entry.abs();
    if entry.to_bits() < (1.5 * f32::MIN_POSITIVE).to_bits() {
        // Below twice the least normal f32, a number is in proportion to its bits. A sum under two
        // leaves the least of them over a half, which rounds up.
        let scaled = entry.to_bits() as f32 / sum;
        f32::from_bits(((2.0 * scaled) as u32).div_ceil(2))
    } else {
        entry / sum
    }
}
