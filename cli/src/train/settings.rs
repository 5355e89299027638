//! The command line's options for training.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum, value_parser};

use crate::engine::{MOST_CLASS_STATES, MOST_SYMBOLS};

/// Whatever is not given, training chooses.
#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "The model")]
pub struct Settings {
    /// The number of states: in all, or for each label or class
    #[arg(long, value_name = "N", default_value = "auto", value_parser = parse_states)]
    pub states: States,

    /// How numbers are read
    #[arg(long, value_name = "KIND")]
    pub emission: Option<Kind>,

    /// Rising thresholds between the bins of one column, such as 100,200,300
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_number)]
    pub cuts: Option<Vec<f64>>,

    /// Choose cuts that fill this many bins evenly, and add one bin beyond each end of the data
    #[arg(long, value_name = "K", conflicts_with = "cuts")]
    #[arg(value_parser = value_parser!(u16).range(2..=MOST_SYMBOLS as i64 - 2))]
    pub bins: Option<u16>,

    /// How far a reading must pass a cut to change its bin
    #[arg(long, value_name = "MARGIN", allow_negative_numbers = true)]
    pub hysteresis: Option<f32>,

    /// How much one reading counts; under 1 if readings overlap or columns are correlated
    #[arg(long, value_name = "W", allow_negative_numbers = true, value_parser = parse_weight)]
    pub weight: Option<f32>,

    /// The fewest readings that a state or a label may last
    #[arg(long, value_name = "READINGS", default_value_t = 1, conflicts_with = "class")]
    #[arg(value_parser = value_parser!(u16).range(1..=10_000))]
    pub least_duration: u16,

    /// The most bytes that the model may take on the device, in flash and RAM together
    #[arg(long, value_name = "BYTES")]
    pub bytes: Option<usize>,

    /// Use every column, even if fewer label held-out readings better
    #[arg(long, requires = "label")]
    pub all_columns: bool,

    /// Without labels or classes, how many starts to try after the first
    #[arg(long, value_name = "COUNT", default_value_t = 7, value_parser = value_parser!(u32).range(..=1000))]
    pub restarts: u32,

    /// Picks the starts, and the simulated log
    #[arg(long, default_value_t = 1)]
    pub seed: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Kind {
    /// As they are, with a mean and a deviation in each state
    Gaussian,
    /// Cut into bins, with a probability for each in each state
    Bins,
}

/// `None` leaves the choice to training.
#[derive(Clone, Copy, Debug)]
pub struct States(pub Option<usize>);

impl Settings {
    pub fn allows(&self, bytes: usize) -> bool {
        self.bytes.is_none_or(|budget| bytes <= budget)
    }

    /// Those of some `candidates` that are within the budget. It is an error if none is.
    pub fn affordable<'a, T>(&self, candidates: &'a [T], bytes: impl Fn(&T) -> usize) -> Result<Vec<&'a T>> {
        let least = candidates.iter().map(&bytes).min().unwrap_or(0);
        ensure!(
            self.allows(least),
            "--bytes is too low: the smallest model with these settings takes {least}"
        );
        Ok(candidates.iter().filter(|candidate| self.allows(bytes(candidate))).collect())
    }
}

fn parse_states(text: &str) -> Result<States, String> {
    match text.parse() {
        Ok(states @ 1..=MOST_CLASS_STATES) => Ok(States(Some(states))),
        _ if text == "auto" => Ok(States(None)),
        _ => Err(format!("give \"auto\", or 1 to {MOST_CLASS_STATES} states")),
    }
}

fn parse_number(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.abs() < f32::MAX.into())
        .ok_or("give a finite number")
}

fn parse_weight(text: &str) -> Result<f32> {
    Ok(microhmm::Weighted::new(text.parse()?, ())?.weight())
}
