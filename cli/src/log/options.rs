//! The command line's options for reading a log.

use std::{fmt, str::FromStr};

use clap::Args;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

/// How to read the logs that a model learns from.
#[derive(Args, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[group(id = "reading")]
#[serde(default)]
pub struct Options {
    /// The columns of readings, each by its name or by its number from 1 [default: the only one]
    #[arg(long = "column", value_name = "COL", value_delimiter = ',')]
    pub columns: Vec<String>,

    /// The column that gives the true state of each row
    #[arg(long, value_name = "COL")]
    pub label: Option<String>,

    /// The column that gives the class of each whole sequence
    #[arg(long, value_name = "COL", conflicts_with = "label")]
    pub class: Option<String>,

    /// Start a new sequence wherever one of these columns changes
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    pub sequence: Vec<String>,

    /// Resample to a steady rate by this column of times, or by two such as date,time
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    pub time: Vec<String>,

    /// How times are written, if not as numbers or in ISO 8601, such as "%d/%m/%Y %H:%M"
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,

    /// The time between readings, such as 10s or 5m [default: the usual time between rows]
    #[arg(long, value_name = "TIME", requires = "time", value_parser = parse_duration)]
    pub step: Option<f64>,

    /// The longest that a row lasts; a longer wait is missing readings [default: from the log]
    #[arg(long, value_name = "TIME", requires = "time", value_parser = parse_duration)]
    pub hold: Option<f64>,

    /// Start a new sequence after a longer wait than this [default: 1000 steps]
    #[arg(long, value_name = "TIME", requires = "time", value_parser = parse_duration)]
    pub gap: Option<f64>,

    /// Read only the rows with this value; repeat it for more values or more columns
    #[arg(long = "where", value_name = "COL=VALUE")]
    #[serde(rename = "where")]
    pub conditions: Vec<Condition>,

    /// Values that stand for a missing reading, beside empty cells, NA and the like
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// Take the change in these columns from one reading to the next, as for a meter's running total
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    pub difference: Vec<String>,

    /// Take the values in these columns as categories, even if they look like numbers
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    pub words: Vec<String>,

    /// Each cell is a whole sequence, with a character for each reading
    #[arg(long, conflicts_with_all = ["time", "difference"])]
    pub characters: bool,

    /// The text's encoding, such as latin1 [default: UTF-8, or UTF-16 with a byte-order mark]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
}

/// What may differ between a later log and those that the model learnt from.
#[derive(Args, Clone, Debug, Default)]
pub struct Overrides {
    /// Read only the rows with this value [default: as in training]
    #[arg(long = "where", value_name = "COL=VALUE")]
    pub conditions: Vec<Condition>,

    /// Start a new sequence wherever one of these columns changes [default: as in training]
    #[arg(long, value_name = "COL", value_delimiter = ',')]
    pub sequence: Vec<String>,

    /// More values that stand for a missing reading
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_hyphen_values = true)]
    pub missing: Vec<String>,

    /// How times are written [default: as in training]
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,

    /// The text's encoding [default: as in training]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
}

/// A value that a row must have to be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    pub column: String,
    pub value: String,
}

impl Options {
    /// The column of labels or of classes.
    pub(super) fn truth(&self) -> Option<&String> {
        self.label.as_ref().or(self.class.as_ref())
    }

    /// Every column that these options name.
    pub(super) fn named_columns(&self) -> Vec<&str> {
        let conditions = self.conditions.iter().map(|condition| &condition.column);
        let others = self.truth().into_iter().chain(&self.sequence).chain(&self.time).chain(conditions);
        self.columns.iter().chain(others).map(String::as_str).collect()
    }
}

impl Overrides {
    pub(super) fn applied_to(&self, trained: &Options) -> Options {
        let mut options = trained.clone();
        if !self.conditions.is_empty() {
            options.conditions.clone_from(&self.conditions);
        }
        if !self.sequence.is_empty() {
            options.sequence.clone_from(&self.sequence);
        }
        options.missing.extend(self.missing.iter().cloned());
        options.time_format = self.time_format.clone().or(options.time_format);
        options.encoding = self.encoding.clone().or(options.encoding);
        options
    }

    /// The columns that these name, which a log must therefore have.
    pub(super) fn named_columns(&self) -> Vec<&str> {
        let conditions = self.conditions.iter().map(|condition| &condition.column);
        self.sequence.iter().chain(conditions).map(String::as_str).collect()
    }
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (column, value) = text.split_once('=').ok_or("write it as COL=VALUE")?;
        Ok(Self { column: column.trim().into(), value: value.trim().into() })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.column, self.value)
    }
}

/// In seconds. A bare number is in the unit of the time column, which is seconds for dates.
fn parse_duration(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().or_else(|_| text.parse().map(|time: SignedDuration| time.as_secs_f64()));
    seconds
        .ok()
        .filter(|&time| time > 0.0 && time.is_finite())
        .ok_or("give a time such as 20ms, 10s, 5m or 24h")
}
