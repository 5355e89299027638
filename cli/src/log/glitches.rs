//! Finds the few wild values that a bad contact or a garbled message leaves in a log.
//!
//! One of them is enough to take a state for itself, or to widen a Gaussian until its column tells nothing.

use std::{ops::RangeInclusive, path::PathBuf};

use super::{Log, Place};

/// Values that are more than one in this many of their label or class are part of its signal.
const RARITY: usize = 100;
/// So is a level that lasts this many readings, however rare it is.
const LASTING: usize = 3;
/// A glitch is beyond the usual values by this many times their range.
const RANGES: f64 = 5.0;

impl Log {
    /// Makes each glitch a missing value, with a remark for each column that had any.
    pub fn drop_glitches(&mut self, files: &[PathBuf]) {
        let axes = self.format.axes.len();
        for axis in 0..axes {
            let glitches = self.glitches(axis);
            let Some(&first) = glitches.first() else { continue };
            let file = self.sequences[self.sequence_of(first)].file;
            let place = Place { row: Some(self.rows[first]), ..Place::of(&files[file]) };
            self.remarks.push(place.in_column(&self.format.axes[axis].name).remark(format!(
                "a lone value far from the rest ({} in all) is taken as a glitch, and is missing in training: if \
                 such values are real, add --keep-glitches",
                glitches.len()
            )));
            glitches.iter().for_each(|reading| self.readings[reading * axes + axis] = f32::NAN);
        }
    }

    /// The readings that have a glitch on an `axis`.
    fn glitches(&self, axis: usize) -> Vec<usize> {
        let are_numbers = self.format.axes[axis].words.is_empty();
        let Some(credible) = credible(self.axis(axis)).filter(|_| are_numbers) else { return Vec::new() };
        let is_wild = |&(_, value): &(usize, f32)| !value.is_nan() && !credible.contains(&value.into());
        let mut wild: Vec<_> =
            self.axis(axis).enumerate().filter(is_wild).map(|(reading, _)| reading).collect();
        if !wild.is_empty() {
            let (strays, all) = (self.tally(wild.iter().copied()), self.tally(0..self.len()));
            wild.retain(|&reading| RARITY * strays[self.group_of(reading)] <= all[self.group_of(reading)]);
        }
        wild
    }

    /// How many of some `readings` are in each group.
    fn tally(&self, readings: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut counts = vec![0; self.format.labels.len() + 1];
        readings.for_each(|reading| counts[self.group_of(reading)] += 1);
        counts
    }

    /// The index of a reading's label or class. Those that have none come after the last.
    fn group_of(&self, reading: usize) -> usize {
        let class = || self.sequences[self.sequence_of(reading)].class;
        self.labels.get(reading).copied().unwrap_or_else(class).map_or(self.format.labels.len(), usize::from)
    }

    fn sequence_of(&self, reading: usize) -> usize {
        self.sequences.partition_point(|sequence| sequence.range.end <= reading)
    }
}

/// The values that are no glitch. If the usual ones never change, then spikes are all the signal that there is.
fn credible(values: impl Iterator<Item = f32>) -> Option<RangeInclusive<f64>> {
    let mut values: Vec<_> = values.filter(|value| !value.is_nan()).collect();
    let (last, tail) = (values.len().checked_sub(1)?, values.len() / RARITY);
    let (mut low, mut high) = (f32::MAX, f32::MIN);
    for run in values.windows(LASTING) {
        low = low.min(run.iter().copied().fold(f32::MIN, f32::max));
        high = high.max(run.iter().copied().fold(f32::MAX, f32::min));
    }
    let mut ranked = |rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1;
    let (low, high) = (f64::from(low.min(ranked(tail))), f64::from(high.max(ranked(last - tail))));
    let margin = RANGES * (high - low);
    (low < high).then_some(low - margin..=high + margin)
}
