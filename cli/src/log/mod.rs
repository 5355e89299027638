//! From a logger's CSV files to sequences of readings.
//!
//! [`table`] splits a file into rows, [`roles`] finds the columns, and [`cells`] reads them into [`rows`].
//! [`file`] parts those into sequences, [`steady`] resamples them by their [`time`], and [`readings`]
//! makes of them what a model takes.

mod cells;
mod error;
mod file;
mod format;
mod glitches;
mod keys;
mod numbers;
mod options;
mod readings;
mod roles;
mod rows;
mod stacked;
mod steady;
mod table;
#[cfg(test)]
mod tests;
mod time;

use std::{ops::Range, path::PathBuf};

pub use error::{Error, Fault, Place};
use file::File;
pub use format::{Axis, Format};
pub use options::{Options, Overrides};
use roles::Roles;
use rows::Rows;
use table::Table;

/// In one column of words or of labels.
const MOST_WORDS: usize = 256;
/// Readings times axes, in all the files together.
const MOST_VALUES: usize = 100_000_000;

/// The readings of some files, as a model takes them.
#[derive(Debug, Default)]
pub struct Log {
    /// How they were read. Labels that training never met are added at the end of its list.
    pub format: Format,
    /// Every sequence end to end, with a value for each axis in each reading. NaN is a missing value.
    pub readings: Vec<f32>,
    /// For each reading, the row of its file that it came from, counting data rows from 1.
    pub rows: Vec<u32>,
    /// For each reading, an index into the format's labels. It is empty if no reading has a label.
    pub labels: Vec<Option<u8>>,
    pub sequences: Vec<Sequence>,
    /// What the user should know, as lines for the terminal.
    pub remarks: Vec<String>,
}

/// Readings that follow one another without a break.
#[derive(Clone, Debug, PartialEq)]
pub struct Sequence {
    /// An index into the files that were read.
    pub file: usize,
    /// Which readings. There is at least one.
    pub range: Range<usize>,
    /// An index into the format's labels.
    pub class: Option<u8>,
}

/// Reads the logs that a model learns from, and settles their format.
pub fn read(files: &[PathBuf], options: &Options) -> Result<Log, Error> {
    let first = files.first().ok_or(Fault::NoRows)?;
    let mut options = options.clone();
    let table = Table::open(first, options.encoding.as_deref(), &options.named_columns())?;
    roles::settle(&mut options, &table.layout).map_err(|fault| fault.at(table.file()))?;

    let mut rows = Rows::new(&options);
    gather(&mut rows, files, Some(table), &options, &options.named_columns())?;
    rows.settle();
    readings::of(rows, Format { options, ..Format::default() }, files)
}

/// Reads logs in the way that a model's own were read. They need have no labels, classes or sequences.
pub fn read_as(files: &[PathBuf], format: &Format, overrides: &Overrides) -> Result<Log, Error> {
    let format = Format { options: overrides.applied_to(&format.options), ..format.clone() };
    if format.axes.is_empty() || format.axes.len() != format.options.columns.len() {
        return Err(Fault::NoColumns.into());
    }
    let mut rows = Rows::like(&format);
    gather(&mut rows, files, None, &format.options, &overrides.named_columns())?;
    readings::of(rows, format, files)
}

/// The `first` file may be open already: a pipe can be opened only once.
fn gather(
    rows: &mut Rows,
    files: &[PathBuf],
    mut first: Option<Table>,
    options: &Options,
    required: &[&str],
) -> Result<(), Error> {
    for (index, path) in files.iter().enumerate() {
        let open = || Table::open(path, options.encoding.as_deref(), &options.named_columns());
        let table = first.take().map_or_else(open, Ok)?;
        let roles = Roles::find(&table, options, required)?;
        File::new(table, roles, options, rows).read(index)?;
    }
    Ok(())
}

impl Log {
    /// The number of readings.
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// How many readings have every axis missing.
    pub fn missing(&self) -> usize {
        let readings = self.readings.chunks(self.format.axes.len());
        readings.filter(|reading| reading.iter().all(|value| value.is_nan())).count()
    }

    /// The values of one sequence, a reading after another.
    pub fn readings_of(&self, sequence: &Sequence) -> &[f32] {
        let axes = self.format.axes.len();
        &self.readings[sequence.range.start * axes..sequence.range.end * axes]
    }

    /// One axis of every reading.
    pub fn axis(&self, axis: usize) -> impl Iterator<Item = f32> {
        self.readings.iter().copied().skip(axis).step_by(self.format.axes.len())
    }
}
