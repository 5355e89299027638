//! What a model file keeps of its logs, so that later ones are read in the same way.

use serde::{Deserialize, Serialize};

use super::Options;

/// Everything between the cells of a log and the readings that a model sees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Format {
    /// The user's options, with the choices that were left open filled in.
    pub options: Options,
    /// One for each of `options.columns`.
    pub axes: Vec<Axis>,
    /// The names of the labels, or of the classes.
    pub labels: Vec<String>,
}

/// One column of readings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Axis {
    /// As the header spells it.
    pub name: String,
    /// The categories, of which a reading is the index. A column of numbers has none.
    pub words: Vec<String>,
    /// Whether a reading is the change in the column since the reading before.
    pub difference: bool,
    /// Whether the column is a running total, which falls only when it is reset. That reading is missing.
    pub is_total: bool,
    /// Subtracted from each number, after any difference, if an `f32` would otherwise lose its detail.
    pub offset: f64,
}

impl Format {
    /// For columns of plain numbers.
    pub fn of_numbers(names: &[&str]) -> Self {
        let columns: Vec<String> = names.iter().map(|&name| name.into()).collect();
        let axes = columns.iter().map(|name| Axis { name: name.clone(), ..Axis::default() }).collect();
        Self { options: Options { columns, ..Options::default() }, axes, labels: Vec::new() }
    }

    /// The time between readings, if they were resampled: in seconds, or in the unit of a column of numbers.
    pub fn step(&self) -> Option<f64> {
        self.options.step
    }
}
