//! Quantisers with any number of cuts.

use std::array::from_fn;

use anyhow::{Result, bail, ensure};
use microhmm::{Error, Latch, Quantiser, SignalFault};

use super::MOST_SYMBOLS;

const MOST_CUTS: usize = MOST_SYMBOLS - 1;

/// A quantiser whose cuts are followed by the greatest floats, up to the most that it can have.
pub struct Bins {
    quantiser: Quantiser<f32, MOST_CUTS>,
    last: u8,
}

impl Bins {
    pub fn new(cuts: &[f32], hysteresis: f32) -> Result<Self> {
        ensure!(cuts.len() <= MOST_CUTS, "there are {} cuts, and the limit is {MOST_CUTS}", cuts.len());
        let beyond = |index: usize| f32::from_bits(f32::MAX.to_bits() - (MOST_CUTS - 1 - index) as u32);
        let padded = from_fn(|index| cuts.get(index).copied().unwrap_or(beyond(index)));
        let quantiser = match Quantiser::new(padded) {
            Err(Error::Signal(SignalFault::CutOrder { index })) if index < cuts.len() => {
                bail!("the cuts must rise, but {} follows {}", cuts[index], cuts[index - 1])
            }
            Err(Error::Signal(SignalFault::CutOrder { index })) => {
                bail!("the cut {} is too large", padded[index - 1])
            }
            quantiser => quantiser?.with_hysteresis(hysteresis)?,
        };
        Ok(Self { quantiser, last: cuts.len() as u8 })
    }

    /// The bin of each value of one sequence.
    pub fn follow(&self, values: impl Iterator<Item = f32>) -> impl Iterator<Item = Option<u8>> {
        let mut latch = Latch::new();
        values.map(move |value| Some(latch.update(&self.quantiser, value)?.min(self.last)))
    }
}

/// The cuts of `Quantiser::from_readings`: so many `bins` share the `values`, and one more lies beyond each end.
/// There are fewer bins if there are fewer different values, and no cuts if there is only one.
pub fn even_cuts(values: &mut [f32], bins: usize) -> Vec<f32> {
    let mut cuts = vec![0.0; bins + 1];
    match microhmm::choose_cuts(values, &mut cuts) {
        Ok(()) => cuts,
        Err(SignalFault::TooFewValues { found, .. }) if (2..bins).contains(&found) => {
            even_cuts(values, found)
        }
        Err(_) => Vec::new(),
    }
}
