//! What the commands that follow a log have in common: reading it, and writing CSV.

use std::{
    io::{self, StdoutLock},
    path::{self, Path, PathBuf},
};

use anyhow::{Result, ensure};

use crate::{
    engine::Readings,
    log::{self, Log, Overrides},
    model::ModelFile,
    text,
};

/// Prints what the user should know about a `log`.
pub fn remarked(log: Log) -> Log {
    log.remarks.iter().for_each(|remark| eprintln!("note: {remark}"));
    log
}

/// Reads `files` as the `model`'s own log was read.
pub fn read_for(model: &ModelFile, files: &[PathBuf], overrides: &Overrides) -> Result<Log> {
    Ok(remarked(log::read_as(files, &model.format, overrides)?))
}

pub fn readings<'a>(model: &ModelFile, log: &'a Log) -> Result<Readings<'a>> {
    Readings::new(log, model.inputs.iter().enumerate())
}

/// Refuses, before any work is done, an `output` that has no folder to go in or that would replace one of the `logs`.
pub fn check_output(output: &Path, logs: &[PathBuf]) -> Result<()> {
    let has_folder = path::absolute(output)?.parent().is_some_and(Path::is_dir);
    ensure!(has_folder, "cannot write {output:?}: there is no such folder");
    let is_log = output
        .canonicalize()
        .is_ok_and(|output| logs.iter().flat_map(|log| log.canonicalize()).any(|log| log == output));
    ensure!(!is_log, "cannot write {output:?}: it is one of the files to read");
    Ok(())
}

/// CSV on standard output, in which text stays text.
pub struct Csv(csv::Writer<StdoutLock<'static>>);

impl Csv {
    pub fn new(header: &[&str]) -> Result<Self> {
        let mut csv = Self(csv::Writer::from_writer(io::stdout().lock()));
        csv.row(header)?;
        Ok(csv)
    }

    pub fn row(&mut self, cells: &[&str]) -> Result<()> {
        let written =
            cells.iter().try_for_each(|cell| self.0.write_field(text::spreadsheet(cell).as_bytes()));
        // As an error of its own kind, a closed pipe is known for what it is.
        written.and_then(|()| self.0.write_record(None::<&str>)).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error.into(),
            other => anyhow::anyhow!("{other:?}"),
        })
    }

    pub fn finish(mut self) -> Result<()> {
        Ok(self.0.flush()?)
    }
}
