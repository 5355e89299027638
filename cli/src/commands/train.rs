//! `microhmm train`.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};

use super::files;
use crate::{
    log, report, terminal,
    train::{self, Settings, simulation},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// CSV files, with their rows in time order [default: a simulated log]
    #[arg(value_name = "FILE", requires = "columns")]
    files: Vec<PathBuf>,

    /// Save the model, for the other commands
    #[arg(long, short, value_name = "MODEL.json")]
    output: Option<PathBuf>,

    /// Write what was found as one HTML page too
    #[arg(long, value_name = "PAGE.html")]
    report: Option<PathBuf>,

    #[command(flatten, next_help_heading = "The log")]
    options: log::Options,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(Arguments { files, output, report, options, settings }: Arguments) -> Result<()> {
    for path in output.iter().chain(&report) {
        files::check_output(path, &files)?;
    }
    let (model, findings) = if files.is_empty() {
        ensure!(
            options == log::Options::default(),
            "there are options for reading a log, but no file to read"
        );
        simulation::train(&settings)?
    } else {
        train::train(&files::remarked(log::read(&files, &options)?), &settings)?
    };
    if let Some(path) = &output {
        model.write(path)?;
    }
    if let Some(path) = report {
        fs::write(&path, report::html(&findings)?).with_context(|| format!("cannot write {path:?}"))?;
    }
    terminal::print_findings(&findings)?;
    match output {
        Some(path) => eprintln!("Saved {path:?}. `microhmm export` turns it into Rust or C."),
        None => eprintln!(
            "To keep the model, add --output MODEL.json. `microhmm export` turns that into Rust or C."
        ),
    }
    Ok(())
}
