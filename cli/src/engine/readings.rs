//! A log's readings as a model's inputs make them: levels, and a symbol.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{MOST_AXES, MOST_SYMBOLS, quantise::Bins};
use crate::{log::Log, model::Input};

pub struct Readings<'a> {
    /// Every axis of the log, a reading at a time.
    values: &'a [f32],
    stride: usize,
    /// The axes of the log that are levels.
    levels: Vec<usize>,
    /// The step between the values of each level, where they have been rounded to one.
    resolutions: Vec<f32>,
    /// The symbol of each reading. It is empty if every input is a level.
    sequence: Vec<Option<u8>>,
    symbols: usize,
    /// What the library is given for each reading: its own index, or [`MISSING`](Self::MISSING).
    indices: Vec<u32>,
}

impl<'a> Readings<'a> {
    pub const MISSING: u32 = u32::MAX;

    /// Each of the `inputs` comes with the axis of the `log` that it reads.
    pub fn new<'b>(log: &'a Log, inputs: impl IntoIterator<Item = (usize, &'b Input)>) -> Result<Self> {
        let (values, stride) = (&log.readings[..], log.format.axes.len());
        let mut readings = Self {
            values,
            stride,
            levels: Vec::new(),
            resolutions: Vec::new(),
            sequence: Vec::new(),
            symbols: 0,
            indices: Vec::new(),
        };
        for (axis, input) in inputs {
            match input {
                Input::Level => {
                    readings.levels.push(axis);
                    readings.resolutions.push(resolution(log, axis));
                }
                Input::Words { count } => readings
                    .add_digits(*count, log.axis(axis).map(|word| (!word.is_nan()).then_some(word as u8)))?,
                Input::Bins { cuts, hysteresis } => {
                    let bins = Bins::new(cuts, *hysteresis)?;
                    let sequences = log.sequences.iter().map(|sequence| log.readings_of(sequence));
                    let digits = sequences
                        .flat_map(|values| bins.follow(values[axis..].iter().step_by(stride).copied()));
                    readings.add_digits(cuts.len() + 1, digits)?;
                }
            }
        }
        ensure!(
            readings.axes() <= MOST_AXES,
            "there are {} columns of numbers, and the limit is {MOST_AXES}",
            readings.axes()
        );
        let is_known =
            |index| readings.symbol(index).is_some() || readings.levels(index).any(|level| !level.is_nan());
        readings.indices =
            (0..log.len() as u32).map(|index| if is_known(index) { index } else { Self::MISSING }).collect();
        Ok(readings)
    }

    /// Makes each symbol longer by one digit, which has `base` values.
    fn add_digits(&mut self, base: usize, digits: impl Iterator<Item = Option<u8>>) -> Result<()> {
        self.symbols = self.symbols.max(1) * base;
        ensure!(
            self.symbols <= MOST_SYMBOLS,
            "the words and bins of the columns make at least {} symbols together, and the limit is {MOST_SYMBOLS}",
            self.symbols
        );
        self.sequence.resize(self.values.len() / self.stride, Some(0));
        for (symbol, digit) in self.sequence.iter_mut().zip(digits) {
            *symbol = symbol.zip(digit).map(|(symbol, digit)| (usize::from(symbol) * base) as u8 + digit);
        }
        Ok(())
    }

    /// How many levels a reading has.
    pub fn axes(&self) -> usize {
        self.levels.len()
    }

    /// How many different symbols there can be, or 0.
    pub fn symbols(&self) -> usize {
        self.symbols
    }

    pub fn levels(&self, index: u32) -> impl Iterator<Item = f32> {
        self.levels.iter().map(move |axis| self.values[index as usize * self.stride + axis])
    }

    pub(super) fn resolutions(&self) -> &[f32] {
        &self.resolutions
    }

    pub fn symbol(&self, index: u32) -> Option<usize> {
        self.sequence.get(index as usize)?.map(usize::from)
    }

    /// The readings of some `sequences` that are not missing.
    pub fn known(&self, sequences: &[Range<usize>]) -> impl Iterator<Item = u32> {
        sequences
            .iter()
            .flat_map(|range| self.observations(range))
            .copied()
            .filter(|&index| index != Self::MISSING)
    }

    /// The mean and the deviation of each level in some `sequences`. Where there is no spread, the deviation is 1.
    pub fn spreads(&self, sequences: &[Range<usize>]) -> Vec<(f32, f32)> {
        let spread = |axis: &usize| {
            let values = || {
                self.known(sequences)
                    .map(|index| f64::from(self.values[index as usize * self.stride + axis]))
                    .filter(|value| !value.is_nan())
            };
            let count = values().count().max(1) as f64;
            let mean = values().sum::<f64>() / count;
            let deviation = (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt() as f32;
            (mean as f32, if deviation.is_normal() { deviation.min(1e37) } else { 1.0 })
        };
        self.levels.iter().map(spread).collect()
    }

    pub(super) fn observations_of(&self, sequences: &[Range<usize>]) -> Vec<&[u32]> {
        sequences.iter().map(|range| self.observations(range)).collect()
    }

    pub(super) fn observations(&self, range: &Range<usize>) -> &[u32] {
        &self.indices[range.clone()]
    }
}

/// The least step between the values of an axis. With under four values it is 0: those are levels, not rounded noise.
fn resolution(log: &Log, axis: usize) -> f32 {
    const SAMPLE: usize = 4096;
    let sample = log.axis(axis).step_by(log.len().div_ceil(SAMPLE) | 1);
    let mut values: Vec<_> = sample.filter(|value| !value.is_nan()).collect();
    values.sort_by(f32::total_cmp);
    values.dedup();
    let steps = values.windows(2).map(|pair| pair[1] - pair[0]);
    if values.len() < 4 { 0.0 } else { steps.fold(1e37, f32::min) }
}
