//! Decides which row each reading comes from, at a steady rate.

use std::iter::repeat_n;

use super::Rate;
use crate::log::{Fault, Sequence};

/// One step of the steady rate.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The last row written by this step, as an index into the log's rows.
    pub row: u32,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The row was written in this step.
    Written,
    /// The row is older, and still stands.
    Held,
    /// The row is too old to stand.
    Missing,
}

/// The slots of the sequences so far.
pub struct Resampler {
    rate: Rate,
    most_slots: usize,
    pub slots: Vec<Slot>,
    /// Their ranges are of slots.
    pub sequences: Vec<Sequence>,
    /// The rows that came after a wait too long to fill: one of missing readings, or one that ends a sequence.
    pub after_gaps: Vec<u32>,
    /// The rows that gave way to a later one in the same step.
    pub replaced: usize,
}

impl Resampler {
    pub fn new(rate: Rate, most_slots: usize) -> Self {
        Self {
            rate,
            most_slots,
            slots: Vec::new(),
            sequences: Vec::new(),
            after_gaps: Vec::new(),
            replaced: 0,
        }
    }

    /// Adds a sequence of rows, whose times never go back. Long gaps split it.
    pub fn add(&mut self, sequence: &Sequence, times: &[f64]) -> Result<(), Fault> {
        let (mut first, gap) = (sequence.range.start, self.rate.gap);
        for part in times[sequence.range.clone()].chunk_by(|earlier, later| later - earlier <= gap) {
            if first > sequence.range.start {
                self.after_gaps.push(first as u32);
            }
            let start = self.slots.len();
            self.add_part(first as u32, part)?;
            self.sequences.push(Sequence { range: start..self.slots.len(), ..*sequence });
            first += part.len();
        }
        Ok(())
    }

    fn add_part(&mut self, first: u32, times: &[f64]) -> Result<(), Fault> {
        let mut slot_time = times[0];
        self.slots.push(Slot { row: first, source: Source::Written });
        for (pair, row) in times.windows(2).zip(first + 1..) {
            let (time, interval) = (pair[1], pair[1] - pair[0]);
            let steps;
            (steps, slot_time) = if self.rate.is_one_step(interval) {
                (1.0, time)
            } else {
                let steps = ((time - slot_time) / self.rate.step).round();
                (steps, slot_time + steps * self.rate.step)
            };
            if self.slots.len() as f64 + steps > self.most_slots as f64 {
                return Err(Fault::TooLong);
            }
            match steps as usize {
                0 => self.replaced += usize::from(self.slots.pop().is_some()),
                1 => {}
                steps => self.wait(row, steps - 1, interval),
            }
            self.slots.push(Slot { row, source: Source::Written });
        }
        Ok(())
    }

    /// Fills the steps before `row` in which nothing was written.
    fn wait(&mut self, row: u32, steps: usize, interval: f64) {
        let source = if interval <= self.rate.hold { Source::Held } else { Source::Missing };
        if source == Source::Missing {
            self.after_gaps.push(row);
        }
        self.slots.extend(repeat_n(Slot { row: row - 1, source }, steps));
    }
}
