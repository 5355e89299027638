//! From a sensor log to a model that is ready to paste into firmware.
//!
//! ```text
//! cargo run --release --example train
//! cargo run --release --example train -- log.csv --column light --states 3 --cuts 100,200,300 --label occupied
//! ```
//!
//! [`log`] gets the readings, [`symbols`] quantises them, [`learn`] trains and decodes, [`labels`]
//! scores the result, and [`report`] and [`source`] show it.

#[path = "../common/draw.rs"]
mod draw;
#[path = "../common/table.rs"]
mod table;

mod labels;
mod learn;
mod log;
mod report;
mod simulation;
mod source;
mod symbols;
#[cfg(test)]
mod tests;

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::{Parser, value_parser};
use learn::{MOST_STATES, Search};
use log::Log;
use symbols::{Bins, MOST_BINS, Symbols};

/// Learns a hidden Markov model from one column of a CSV file, and prints it as Rust for firmware.
///
/// With no file, it learns from a simulated log and shows the result beside the true model.
#[derive(Parser)]
#[command(name = "train")]
struct Options {
    /// A CSV file with a header, and its rows in time order at a steady rate
    #[arg(requires = "column")]
    file: Option<PathBuf>,

    /// The column of readings; an empty cell is a missing reading
    #[arg(long, value_name = "NAME", requires = "file")]
    column: Option<String>,

    /// A column of true states, to report accuracy against; training does not see it
    #[arg(long, value_name = "NAME", requires = "file")]
    label: Option<String>,

    /// The number of hidden states, 1 to 8, or "auto" to choose by BIC
    #[arg(long, value_name = "N", default_value = "auto", value_parser = parse_states)]
    states: States,

    /// Rising thresholds between the bins, such as 100,200,300
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_cut, requires = "file")]
    cuts: Option<Vec<f32>>,

    /// Choose cuts that fill this many bins evenly, 2 to 32, and add one for each side of the data [default: up to 6]
    #[arg(long, value_name = "K", conflicts_with = "cuts", requires = "file")]
    #[arg(value_parser = value_parser!(u8).range(2..=MOST_BINS as i64))]
    bins: Option<u8>,

    /// How far a reading must pass a cut to change its bin
    #[arg(
        long,
        value_name = "MARGIN",
        default_value_t = 0.0,
        allow_negative_numbers = true,
        requires = "file"
    )]
    hysteresis: f32,

    /// How many random starts to try after the first; the best is kept
    #[arg(long, value_name = "COUNT", default_value_t = 7, value_parser = value_parser!(u32).range(..=1000))]
    restarts: u32,

    /// Picks the random starts, and the simulated log
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

/// `None` leaves the choice to BIC.
#[derive(Clone, Copy)]
struct States(Option<usize>);

fn parse_states(text: &str) -> Result<States, String> {
    match text.parse() {
        Ok(states @ 1..=MOST_STATES) => Ok(States(Some(states))),
        _ if text == "auto" => Ok(States(None)),
        _ => Err(format!("this example takes 1 to {MOST_STATES} states, or \"auto\"")),
    }
}

fn parse_cut(text: &str) -> Result<f32, std::num::ParseFloatError> {
    text.trim().parse()
}

fn main() -> ExitCode {
    match run(Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: Options) -> Result<(), Box<dyn Error>> {
    let (log, bins) = match options.file.zip(options.column) {
        Some((file, column)) => {
            let bins = options.cuts.map(Bins::Cuts).or(options.bins.map(|bins| Bins::Even(bins.into())));
            (Log::read(&file, &column, options.label.as_deref())?, bins)
        }
        None => (simulation::log(options.seed), Some(Bins::Cuts(simulation::CUTS.to_vec()))),
    };
    let symbols = Symbols::of(&log.readings, bins, options.hysteresis)?;
    let search = Search { symbols: &symbols, restarts: options.restarts, seed: options.seed };
    let fits = match options.states {
        States(Some(states)) => vec![search.fit(states)?],
        States(None) => search.fit_every_size()?,
    };
    Ok(draw::print(&report::paragraphs(&log, &symbols, &fits))?)
}
