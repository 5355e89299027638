//! Why a log cannot be read, and where.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use super::{MOST_VALUES, MOST_WORDS};
use crate::text::terminal;

/// A fault and its place.
#[derive(Debug)]
pub struct Error {
    pub place: Box<Place>,
    pub fault: Fault,
}

/// As much as is known of where a fault lies.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub file: Option<PathBuf>,
    /// Among the data rows, from 1.
    pub row: Option<u32>,
    /// In the text, from 1.
    pub line: Option<u64>,
    pub column: Option<String>,
}

/// What is wrong, and what to do about it.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("no encoding is named {0:?}: try latin1, utf-16le or shift_jis")]
    UnknownEncoding(String),
    #[error("this is not text: save it as CSV, or if it is UTF-16, add --encoding utf-16le")]
    NotText,
    #[error("{0:?} is not UTF-8: name the encoding, as in --encoding latin1")]
    NotUtf8(String),
    #[error("there are no rows of data")]
    NoRows,
    #[error("no row has {0}")]
    NoRowMatches(String),
    #[error("name the columns of readings with --column")]
    NoColumns,
    #[error("name the columns of readings with --column: the file has {0:?}")]
    WhichColumns(Vec<String>),
    #[error("no column is named {name:?}: the header has {header:?}")]
    NoSuchColumn { name: String, header: Vec<String> },
    #[error("no column is named {name:?}, since there is no header: give a number from 1 to {width}")]
    NoHeader { name: String, width: usize },
    #[error("two columns are named {0:?}: rename one, or give its number")]
    TwoColumns(String),
    #[error("it is named twice among the readings and the labels")]
    UsedTwice,
    #[error("--{option} names {name:?}, which is not one of --column")]
    NotAReading { option: &'static str, name: String },
    #[error("--characters takes one column of readings")]
    CharactersInColumns,
    #[error("a quotation mark is never closed")]
    OpenQuote,
    #[error("{expected} cells are expected, but this row has {}: {cells:?}", cells.len())]
    Width { expected: usize, cells: Vec<String> },
    #[error("{0:?} starts a summary row: delete it")]
    Summary(String),
    #[error("{0:?} is not a number: if it marks a gap, name it with --missing; for categories, use --words")]
    NotANumber(String),
    #[error(
        "{0:?} is not a plain number: remove units and thousands separators; for categories, use --words"
    )]
    NotPlain(String),
    #[error("{0:?} is too large for a reading: if it marks a gap, name it with --missing")]
    TooLarge(String),
    #[error("{comma:?} has a decimal comma, and {point:?} a point: use one of them")]
    MixedMarks { comma: String, point: String },
    #[error(
        "{0:?} could be a fraction or thousands: save with commas between cells, decimal points and no grouping"
    )]
    FractionOrThousands(String),
    #[error("{0:?} is one different value too many: the limit is {MOST_WORDS}")]
    TooManyWords(String),
    #[error("it holds words, which have no differences")]
    DifferenceOfWords,
    #[error("every value is missing")]
    AllMissing,
    #[error(
        "{0:?} is not a number or an ISO 8601 time: give its form, as in --time-format \"%d/%m/%Y %H:%M\""
    )]
    NotATime(String),
    #[error("{text:?} does not fit the time format {format:?}: {cause}")]
    TimeFormat { text: String, format: String, cause: Box<jiff::Error> },
    #[error(
        "most rows have the time of the row before: pick one sensor with --where, keep one row a step with \
         --step, or leave out --time"
    )]
    TimesRepeat,
    #[error(
        "the file holds several series, {first:?} and then {second:?}: pick one with --where {:?}, or keep \
         them apart with --sequence {column:?}", format!("{column}={first}")
    )]
    Stacked { column: String, first: String, second: String },
    #[error("there are more than {MOST_VALUES} values: read fewer rows or columns, or use a longer --step")]
    TooLong,
}

impl Place {
    pub(super) fn of(file: &Path) -> Self {
        Self { file: Some(file.into()), ..Self::default() }
    }

    /// The file, if there is only one.
    pub(super) fn among(files: &[PathBuf]) -> Self {
        if let [file] = files { Self::of(file) } else { Self::default() }
    }

    pub(super) fn in_column(self, name: &str) -> Self {
        Self { column: Some(name.into()), ..self }
    }

    /// Something that the user should know about this place, as a line for the terminal.
    pub(super) fn remark(&self, remark: impl fmt::Display) -> String {
        let parts = [
            self.file.as_ref().map(|file| file.display().to_string()),
            match (self.row, self.line) {
                (Some(row), Some(line)) => Some(format!("row {row} (line {line})")),
                (Some(row), None) => Some(format!("row {row}")),
                (None, line) => line.map(|line| format!("line {line}")),
            },
            self.column.as_ref().map(|column| format!("column {column}")),
        ];
        let place = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let colon = if place.is_empty() { "" } else { ": " };
        terminal(&format!("{place}{colon}{remark}")).into()
    }
}

impl Fault {
    pub(super) fn at(self, place: Place) -> Error {
        Error { place: Box::new(place), fault: self }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.at(Place::default())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A fault quotes the file, whose cells may be of any length.
        const MOST_CHARACTERS: usize = 1000;
        write!(f, "{:.MOST_CHARACTERS$}", self.place.remark(&self.fault))
    }
}

impl std::error::Error for Error {}
