//! The rows of a CSV file, as loggers, people and spreadsheets save one. Only one row is held at a time.

mod layout;
mod records;

use std::{
    fs::File,
    io::{Cursor, Read},
    mem,
    path::Path,
};

use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
pub use layout::Layout;
use records::Records;

use super::{
    Error, Fault, Place,
    cells::{is_numeric, number},
};

/// The layout is found in this much of the text.
const TOP_BYTES: u64 = 256 * 1024;
const SUMMARY_WORDS: [&str; 7] = ["total", "totals", "grand total", "sum", "average", "mean", "count"];

/// A file, open at one of its rows of data.
pub struct Table<'a> {
    path: &'a Path,
    pub layout: Layout,
    records: Records<Box<dyn Read>>,
    record: StringRecord,
    /// The current row, from 1.
    pub row: u32,
    line: u64,
    /// Whether the header came again just above this row, as it does when a logger restarts.
    pub is_restart: bool,
    /// Whether a row of empty cells is a missing reading, as it is when every column holds readings.
    pub keeps_empty_rows: bool,
    /// The empty rows still to give, and the record that waits below them.
    waiting: Option<(u64, StringRecord)>,
    /// The empty rows that were left out from between rows of data.
    empty_rows: u64,
    /// The error to give if this row turns out to be the last.
    summary: Option<Error>,
    /// Whether a word such as "Total" has started a row, among other words.
    has_summary_words: bool,
    pub remarks: Vec<String>,
}

impl<'a> Table<'a> {
    /// Opens the file whose header has the `wanted` columns, and stops above its first row of data.
    pub fn open(path: &'a Path, encoding: Option<&str>, wanted: &[&str]) -> Result<Self, Error> {
        let mut table = Self::at_top(path, encoding, wanted).map_err(|fault| fault.at(Place::of(path)))?;
        let Layout { preamble, unit_rows, .. } = table.layout;
        for above in (0..preamble).rev() {
            table.read_record()?;
            if above < unit_rows {
                table.remark("taken as units, and left out");
            } else if above == 0 && table.layout.header.is_none() {
                table.remark("taken as a title, above rows that have no header");
            } else if above == unit_rows && table.cells().any(|cell| number(cell).is_some()) {
                table.remark("taken as the header, though it has numbers");
            }
        }
        Ok(table)
    }

    fn at_top(path: &'a Path, encoding: Option<&str>, wanted: &[&str]) -> Result<Self, Fault> {
        let named =
            |name: &str| Encoding::for_label(name.as_bytes()).ok_or(Fault::UnknownEncoding(name.into()));
        let mut text = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding.map_or(Ok(UTF_8), named)?))
            .bom_override(true)
            .build(File::open(path)?);
        let mut top = Vec::new();
        text.by_ref().take(TOP_BYTES).read_to_end(&mut top)?;
        if top.iter().take(64).any(|&byte| byte == 0) {
            return Err(Fault::NotText);
        }
        let layout = Layout::find(&top, wanted).ok_or(Fault::NoRows)?;
        Ok(Self {
            path,
            records: Records::new(Box::new(Cursor::new(top).chain(text)), layout.separator),
            layout,
            record: StringRecord::new(),
            row: 0,
            line: 0,
            is_restart: false,
            keeps_empty_rows: false,
            waiting: None,
            empty_rows: 0,
            summary: None,
            has_summary_words: false,
            remarks: Vec::new(),
        })
    }

    /// Moves to the next row of data, if there is one.
    pub fn advance(&mut self) -> Result<bool, Error> {
        self.is_restart = false;
        let mut empty_rows = 0;
        while self.next_record()? {
            empty_rows += if self.layout.filled_width > 1 { self.records.empty_lines } else { 0 };
            let is_kept_empty = self.keeps_empty_rows && self.record.len() >= self.layout.filled_width;
            if self.is_header() {
                self.is_restart = true;
            } else if !is_kept_empty && self.cells().all(str::is_empty) {
                empty_rows += 1;
            } else if !self.is_comment() {
                self.empty_rows += if self.row > 0 && !self.is_restart { empty_rows } else { 0 };
                self.row = self.row.checked_add(1).ok_or(Fault::TooLong)?;
                return self.check_row();
            }
        }
        if self.empty_rows > 0 {
            self.remarks
                .push(self.file().remark(format!("empty rows are left out ({} in all)", self.empty_rows)));
        }
        self.summary.take().map_or(Ok(false), Err)
    }

    /// A cell of the current row, without the spaces round it.
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or_default().trim()
    }

    /// Where the current row is.
    pub fn place(&self) -> Place {
        Place { row: Some(self.row), line: Some(self.line), ..self.file() }
    }

    /// Where one of its cells is.
    pub fn place_of(&self, column: usize) -> Place {
        self.place().in_column(&self.layout.name_of(column))
    }

    pub fn file(&self) -> Place {
        Place::of(self.path)
    }

    fn remark(&mut self, remark: &str) {
        self.remarks.push(Place { line: Some(self.line), ..self.file() }.remark(remark));
    }

    fn read_record(&mut self) -> Result<bool, Error> {
        let result = self.records.read(&mut self.record);
        self.line = self.records.line;
        result.map_err(|fault| fault.at(Place { line: Some(self.line), ..self.file() }))
    }

    /// In a file of one column, an empty line is an empty cell, and so a record too.
    fn next_record(&mut self) -> Result<bool, Error> {
        if self.waiting.is_none() {
            let is_read = self.read_record()?;
            if !is_read || self.layout.filled_width > 1 || self.records.empty_lines == 0 {
                return Ok(is_read);
            }
            let empty = StringRecord::from(vec![""]);
            self.waiting = Some((self.records.empty_lines, mem::replace(&mut self.record, empty)));
        }
        if let Some((empty_rows, below)) = self.waiting.take() {
            self.line = self.records.line - empty_rows;
            match empty_rows {
                0 => self.record = below,
                _ => self.waiting = Some((empty_rows - 1, below)),
            }
        }
        Ok(true)
    }

    fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(str::trim)
    }

    fn is_header(&self) -> bool {
        self.layout.header.as_ref().is_some_and(|header| self.cells().eq(header))
    }

    fn is_comment(&self) -> bool {
        self.cell(0).starts_with("# ")
            || self.record.len() < self.layout.width && self.cell(0).starts_with('#')
    }

    /// Whether the row is whole. The last may not be, since a logger can lose power as it writes.
    fn check_row(&mut self) -> Result<bool, Error> {
        self.check_summary()?;
        let expected = self.layout.filled_width;
        let is_short = self.record.len() < expected;
        if !is_short && self.cells().skip(self.layout.width).all(str::is_empty) {
            return Ok(true);
        }
        let fault = Fault::Width { expected, cells: self.cells().map(String::from).collect() };
        let place = self.place();
        if is_short && self.row > 1 && !self.read_record()? {
            self.remarks.push(place.remark("the last row is cut short, and is left out"));
            return Ok(false);
        }
        Err(fault.at(place))
    }

    /// A summary starts with a word such as "Total". Among other words, it is one only if it is new and last.
    fn check_summary(&mut self) -> Result<(), Error> {
        let is_summary = |word: &str| {
            SUMMARY_WORDS.iter().any(|summary| word.trim_end_matches(':').eq_ignore_ascii_case(summary))
        };
        let first = self.cells().enumerate().find(|(_, cell)| !cell.is_empty());
        let Some((column, word)) = first.filter(|&(_, word)| is_summary(word) && !self.has_summary_words)
        else {
            self.summary = None;
            return Ok(());
        };
        let error = Fault::Summary(word.into()).at(self.place());
        if self.layout.sample_of(column).any(is_numeric) {
            return Err(error);
        }
        (self.summary, self.has_summary_words) = (Some(error), true);
        Ok(())
    }
}
