//! Readings to symbols, with the quantiser that firmware will use.

use microhmm::{Error, Latch, Quantiser, SignalFault};

pub const MOST_BINS: usize = 32;
/// One bin for readings below all of the data, and one for those above.
const OUTER_BINS: usize = 2;
pub const MOST_SYMBOLS: usize = MOST_BINS + OUTER_BINS;
const DEFAULT_BINS: usize = 6;

pub enum Bins {
    Cuts(Vec<f32>),
    /// This many, with equal shares of the readings, between the two outer bins.
    Even(usize),
}

pub struct Symbols {
    pub sequence: Vec<Option<u8>>,
    pub cuts: Vec<f32>,
    pub has_hysteresis: bool,
    /// The `quantiser!` that gave them.
    pub literal: String,
}

impl Symbols {
    pub fn of(readings: &[f32], bins: Option<Bins>, hysteresis: f32) -> Result<Self, String> {
        let is_default = bins.is_none();
        let bins = bins.unwrap_or(Bins::Even(DEFAULT_BINS));
        let count = match &bins {
            Bins::Cuts(cuts) if cuts.len() >= MOST_BINS => {
                return Err(format!("this example takes at most {} cuts", MOST_BINS - 1));
            }
            Bins::Cuts(cuts) => cuts.len() + 1,
            Bins::Even(count) => count + OUTER_BINS,
        };
        // The number of cuts is a const generic, so each number has its own function.
        macro_rules! by_cuts {
            ($($cuts:literal)*) => { [$(quantise::<$cuts>),*] };
        }
        let sizes: [_; MOST_SYMBOLS] = by_cuts!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33);

        match (sizes[count - 1](readings, &bins, hysteresis), bins) {
            (Ok(symbols), _) => symbols.checked(readings),
            (Err(Error::Signal(SignalFault::TooFewValues { found, .. })), _) => match found {
                ..2 => Err("the readings never change, so there is nothing to learn".into()),
                _ if is_default => Self::of(readings, Some(Bins::Even(found)), hysteresis),
                _ => Err(format!("the readings have only {found} different values: use --bins {found}")),
            },
            (Err(Error::Signal(SignalFault::CutOrder { index })), Bins::Cuts(cuts)) => {
                Err(format!("--cuts must rise, but {} follows {}", cuts[index], cuts[index - 1]))
            }
            (Err(error), _) => Err(error.to_string()),
        }
    }

    pub fn bins(&self) -> usize {
        self.cuts.len() + 1
    }

    /// How many readings are not missing.
    pub fn known(&self) -> usize {
        self.sequence.iter().flatten().count()
    }

    pub fn empty_bins(&self) -> impl Iterator<Item = usize> {
        (0..self.bins()).filter(|&bin| !self.sequence.contains(&Some(bin as u8)))
    }

    fn checked(self, readings: &[f32]) -> Result<Self, String> {
        if self.bins() - self.empty_bins().count() > 1 {
            return Ok(self);
        }
        let [low, high] = [f32::min, f32::max].map(|pick| readings.iter().copied().fold(f32::NAN, pick));
        let options = if self.has_hysteresis { "--cuts and --hysteresis" } else { "--cuts" };
        Err(format!("every reading falls in one bin: they run from {low} to {high}, so check {options}"))
    }
}

fn quantise<const CUTS: usize>(readings: &[f32], bins: &Bins, hysteresis: f32) -> Result<Symbols, Error> {
    let quantiser = match bins {
        Bins::Cuts(cuts) => Quantiser::<f32, CUTS>::new(std::array::from_fn(|index| cuts[index]))?,
        Bins::Even(_) => Quantiser::from_readings(&mut readings.to_vec())?,
    };
    let (quantiser, mut latch) = (quantiser.with_hysteresis(hysteresis)?, Latch::new());
    Ok(Symbols {
        sequence: readings.iter().map(|&reading| latch.update(&quantiser, reading)).collect(),
        cuts: quantiser.cuts().to_vec(),
        has_hysteresis: hysteresis > 0.0,
        literal: quantiser.to_string(),
    })
}
