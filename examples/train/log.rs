//! The readings to learn from, and what else is known about them.

use std::path::Path;

use crate::{labels::Labels, learn::Model, table::Table};

pub struct Log {
    /// Where the readings come from, for the report.
    pub title: String,
    /// NaN is a missing reading.
    pub readings: Vec<f32>,
    pub labels: Option<Labels>,
    /// The model behind a simulated log.
    pub truth: Option<Model>,
}

impl Log {
    pub fn read(file: &Path, column: &str, label: Option<&str>) -> Result<Self, String> {
        let columns: Vec<&str> = [column].into_iter().chain(label).collect();
        let table = Table::open(file, &columns)?;
        let readings = table.numbers(column)?;
        if readings.iter().all(|reading| reading.is_nan()) {
            return Err(format!("column {column} has no readings: every cell is empty"));
        }
        let labels = label.map(|label| Labels::read(&table, label)).transpose()?;
        Ok(Self { title: format!("Column {column} of {}", file.display()), readings, labels, truth: None })
    }
}
