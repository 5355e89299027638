//! `microhmm`, the tool: from a logger's CSV file to firmware, and back.
//!
//! Results go to standard output, and progress and remarks to standard error.

// The layers, from the bottom up. Each uses only those above it in this list.
mod text;

mod log;

mod model;

mod image;

mod fleet;

mod findings;

mod report;

mod engine;

mod train;

mod inspect;

mod terminal;

mod export;

mod commands;

use std::{io, process::ExitCode};

use clap::Parser;

/// Learns hidden Markov models from sensor logs, and turns them into firmware.
#[derive(Parser)]
#[command(name = "microhmm", version)]
enum Command {
    /// Learn a model from CSV files, or from a simulated log
    Train(Box<commands::train::Arguments>),
    /// Score a model against the labels or classes in CSV files
    Test(commands::test::Arguments),
    /// Print the state or the label of each row, as CSV
    Decode(commands::decode::Arguments),
    /// Find a model's classes in a stream with no marks between them, as CSV
    Spot(commands::spot::Arguments),
    /// Learn what is normal as a log goes on, and print each alarm, as CSV
    Monitor(Box<commands::monitor::Arguments>),
    /// Write a model as Rust, as a library for C, or as an image to load
    Export(commands::export::Arguments),
    /// Explain a model file, or any image from a device
    Inspect(commands::inspect::Arguments),
    /// Make a model file of an image from a device
    Import(commands::import::Arguments),
    /// Make a new model from the counts of many devices
    Merge(commands::merge::Arguments),
}

impl Command {
    fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Train(arguments) => commands::train::run(*arguments),
            Self::Test(arguments) => commands::test::run(arguments),
            Self::Decode(arguments) => commands::decode::run(arguments),
            Self::Spot(arguments) => commands::spot::run(arguments),
            Self::Monitor(arguments) => commands::monitor::run(*arguments),
            Self::Export(arguments) => commands::export::run(arguments),
            Self::Inspect(arguments) => commands::inspect::run(arguments),
            Self::Import(arguments) => commands::import::run(arguments),
            Self::Merge(arguments) => commands::merge::run(arguments),
        }
    }
}

fn main() -> ExitCode {
    let command = Command::parse();
    let threads = rayon::ThreadPoolBuilder::new().stack_size(engine::STACK_BYTES).build();
    let outcome = threads.map_err(Into::into).and_then(|threads| threads.install(|| command.run()));
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

/// A reader that stops early, as `head` does, is no fault.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
