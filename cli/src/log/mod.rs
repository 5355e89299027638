//! From a logger's CSV file to readings.

use serde::{Deserialize, Serialize};

/// How a log is read.
#[derive(Clone, Serialize, Deserialize)]
pub struct Format {
    pub axes: Vec<Axis>,
    /// The names of the labels or the classes.
    pub labels: Vec<String>,
}

/// One column of readings.
#[derive(Clone, Serialize, Deserialize)]
pub struct Axis {
    pub name: String,
    /// Empty for numbers. Otherwise a reading is an index into this.
    pub words: Vec<String>,
}
