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
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// Save the model, for the other commands
    #[arg(long, short, value_name = "MODEL.json")]
    output: Option<PathBuf>,

    /// Write what was found as one HTML page too
    #[arg(long, value_name = "PAGE.html")]
    report: Option<PathBuf>,

    #[command(flatten, next_help_heading = "The log")]
    options: log::Options,

    /// Learn from lone values that are far from all the rest, which are otherwise taken as missing
    #[arg(long)]
    keep_glitches: bool,

    #[command(flatten)]
    settings: Settings,
}

pub fn run(Arguments { files, output, report, options, keep_glitches, settings }: Arguments) -> Result<()> {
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
        let mut log = log::read(&files, &options)?;
        // No value moves the cuts that a user gives, and one of them may be there to catch the spikes.
        if !keep_glitches && settings.cuts.is_none() {
            log.drop_glitches(&files);
        }
        log.remarks.extend(train::doubts(&log, &settings));
        train::train(&files::remarked(log), &settings)?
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
