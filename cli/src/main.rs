//! `microhmm`, the tool: from a logger's CSV file to firmware, and back.
//!
//! Results go to standard output, and progress and remarks to standard error.

#![allow(dead_code, reason = "the commands that use these types are still to come")]

// The layers, from the bottom up. Each uses only those above it in this list.
mod text;

mod log;

mod model;

mod image;

mod fleet;

mod findings;

mod report;

mod commands;

use std::{io, process::ExitCode};

use clap::Parser;

/// Learns hidden Markov models from sensor logs, and turns them into firmware.
#[derive(Parser)]
#[command(name = "microhmm", version)]
enum Command {
    /// Learn a model from CSV files, or from a simulated log
    Train(commands::train::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Train(arguments) => commands::train::run(arguments),
    };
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
