//! The command line of the examples that read pen tracks.

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser};

use super::{
    gestures,
    samples::{DIGITS, Samples},
};

#[derive(Parser)]
struct Options {
    /// A CSV file with the columns split, writer, sample, digit and symbols [default: simulated gestures]
    file: Option<PathBuf>,
    /// Leave the test writers alone, and score each third of the training writers in turn
    #[arg(long)]
    hold_out: bool,
}

/// An example's work, given the names of its classes, their samples, and whether to hold writers out.
type Run<const K: usize> = fn([&str; K], &Samples, bool) -> Result<(), Box<dyn Error>>;

/// Runs `on_digits` with the user's file, or else `on_simulated` with gestures of up to `most_slant`.
pub fn main(
    about: &'static str,
    most_slant: f32,
    on_digits: Run<{ DIGITS.len() }>,
    on_simulated: Run<{ gestures::NAMES.len() }>,
) -> ExitCode {
    let matches = Options::command().about(about).get_matches();
    let Options { file, hold_out } = Options::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let outcome = match file {
        Some(path) => {
            Samples::read(&path).map_err(Into::into).and_then(|samples| on_digits(DIGITS, &samples, hold_out))
        }
        None => {
            println!("No file was given, so these gestures are simulated.");
            on_simulated(gestures::NAMES, &gestures::simulate(most_slant), hold_out)
        }
    };
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}
