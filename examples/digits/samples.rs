//! Pen tracks, and reading them from a file.

use std::path::Path;

use crate::table::{Cell, Table};

pub const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
const FOLDS: u32 = 3;
const COLUMNS: [&str; 5] = ["split", "writer", "sample", "digit", "symbols"];

pub struct Sample {
    pub writer: u32,
    /// Its place among the writer's samples.
    pub number: u32,
    pub class: usize,
    pub symbols: Vec<u8>,
}

/// Each list is in order of writer and number.
#[derive(Default)]
pub struct Samples {
    pub train: Vec<Sample>,
    pub test: Vec<Sample>,
}

impl Samples {
    pub fn read(path: &Path) -> Result<Self, String> {
        let table = Table::open(path, &COLUMNS)?;
        let [splits, writers, numbers, digits, tracks] = COLUMNS.map(|name| table.column(name));
        let (writers, numbers, digits, tracks) = (writers?, numbers?, digits?, tracks?);
        let mut samples = Self::default();
        for (row, split) in splits?.iter().enumerate() {
            let list = match split.text().to_lowercase().as_str() {
                "train" => &mut samples.train,
                "test" => &mut samples.test,
                _ => return Err(split.error("is neither train nor test")),
            };
            list.push(Sample {
                writer: whole_number(writers[row], 999_999)?,
                number: whole_number(numbers[row], 999_999)?,
                class: whole_number(digits[row], 9)? as usize,
                symbols: symbols(tracks[row])?,
            });
        }
        for list in [&mut samples.train, &mut samples.test] {
            list.sort_by_key(|sample| (sample.writer, sample.number));
        }
        Ok(samples)
    }

    /// What to train and test on: the two splits, or else each third of the training writers against the rest.
    pub fn rounds(&self, hold_out: bool) -> Vec<(Vec<&Sample>, Vec<&Sample>)> {
        if hold_out {
            (0..FOLDS)
                .map(|fold| self.train.iter().partition(|sample| sample.writer % FOLDS != fold))
                .collect()
        } else {
            vec![(self.train.iter().collect(), self.test.iter().collect())]
        }
    }
}

fn whole_number(cell: Cell<'_>, most: u32) -> Result<u32, String> {
    let number = cell.number()?;
    if number.fract() == 0.0 && (0.0..=most as f32).contains(&number) {
        Ok(number as u32)
    } else {
        Err(cell.error(&format!("is not a whole number from 0 to {most}")))
    }
}

fn symbols(cell: Cell<'_>) -> Result<Vec<u8>, String> {
    let digits: Option<Vec<u8>> = cell.text().chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect();
    digits.filter(|digits| !digits.is_empty()).ok_or_else(|| {
        cell.error(
            "is not a string of hex digits. A spreadsheet spoils this column unless it imports it as text",
        )
    })
}
