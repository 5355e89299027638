//! Reads named columns from a CSV file, as people and spreadsheets save one.

#![allow(dead_code, reason = "each example uses a part of this")]

use std::{cmp::Reverse, fs, path::Path};

use csv::{ReaderBuilder, StringRecord, Trim};

/// In a file of one column the first is taken, which leaves decimal commas whole.
const SEPARATORS: [u8; 4] = *b"\t,;|";
/// How far down titles and notes may push the header.
const HEADER_SEARCH: usize = 100;
const MISSING_MARKERS: [&str; 10] = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "?"];
const SUMMARY_WORDS: [&str; 7] = ["total", "totals", "grand total", "sum", "average", "mean", "count"];

/// The rows under a header. Every error is a message for the user.
pub struct Table {
    text: String,
    separator: u8,
    header: StringRecord,
    rows: Vec<StringRecord>,
}

/// One value, which knows where it stands.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    table: &'a Table,
    row: &'a StringRecord,
    column: usize,
}

impl Table {
    /// Reads the file whose header has these `columns`, in any letter case.
    pub fn open(path: &Path, columns: &[&str]) -> Result<Self, String> {
        let text =
            fs::read_to_string(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        Self::parse(text, columns)
    }

    pub fn parse(text: String, columns: &[&str]) -> Result<Self, String> {
        let (separator, place, header) = find_header(&text, columns).ok_or("the file is empty")?;
        // In a single column, an empty cell in quotes is a missing value and no blank row.
        let is_blank = |row: &StringRecord| header.len() > 1 && filled_width(row) == 0;
        let rows = records(&text, separator).skip(place + 1).filter(|row| !is_blank(row)).collect();
        let mut table = Self { text, separator, header, rows };
        columns.iter().try_for_each(|name| table.index_of(name).map(drop))?;
        if table.starts_with_units() {
            table.rows.remove(0);
        }
        table.check_rows()?;
        Ok(table)
    }

    /// The cells of one column, from the top.
    pub fn column(&self, name: &str) -> Result<Vec<Cell<'_>>, String> {
        let column = self.index_of(name)?;
        Ok(self.rows.iter().map(|row| Cell { table: self, row, column }).collect())
    }

    /// A column of numbers, with decimal points or decimal commas. A missing one is NaN.
    pub fn numbers(&self, name: &str) -> Result<Vec<f32>, String> {
        let cells = self.column(name)?;
        let numbers = cells.iter().map(Cell::number).collect::<Result<_, _>>()?;
        self.check_decimal_marks(&cells)?;
        Ok(numbers)
    }

    fn index_of(&self, name: &str) -> Result<usize, String> {
        let mut matches = (0..self.header.len()).filter(|&index| is_named(&self.header[index], name));
        let line = self.line_of(&self.header);
        match (matches.next(), matches.next()) {
            (Some(index), None) => Ok(index),
            (Some(_), Some(_)) => Err(format!("line {line} names two columns {name:?}: rename one")),
            (None, _) => {
                let names: Vec<_> = self.header.iter().collect();
                Err(format!("no column is named {name:?}: the header, on line {line}, has {names:?}"))
            }
        }
    }

    /// Whether the first row has a word above a number, and no number, date or time of its own.
    fn starts_with_units(&self) -> bool {
        let [first, second, ..] = &self.rows[..] else { return false };
        let is_numeric =
            |cell: &str| cell.trim_start_matches(['+', '-', '−', '.']).starts_with(char::is_numeric);
        let is_word = |column| Cell { table: self, row: first, column }.parsed().is_none();
        !first.iter().any(is_numeric)
            && second.iter().enumerate().any(|(column, cell)| is_numeric(cell) && is_word(column))
    }

    fn check_rows(&self) -> Result<(), String> {
        let last = self.rows.last().ok_or("there are no rows under the header")?;
        let rest = &self.text[self.start_of(last)..];
        if rest.trim_end().contains('\n') && rest.matches('"').count() % 2 == 1 {
            return Err(format!("line {}: a quotation mark is never closed", self.line_of(last)));
        }
        if let Some(word) = last.iter().find(|cell| !cell.is_empty())
            && SUMMARY_WORDS.iter().any(|summary| is_named(word.trim_end_matches(':'), summary))
            && self.rows.iter().flatten().filter(|&cell| cell == word).count() == 1
        {
            return Err(format!("line {}: {word:?} starts a summary row: delete it", self.line_of(last)));
        }
        let width = filled_width(&self.header);
        match self.rows.iter().find(|row| row.len() < width || filled_width(row) > self.header.len()) {
            Some(row) => Err(format!(
                "line {}: the header has {width} cells, but this row has {}: {:?}",
                self.line_of(row),
                row.len(),
                row.iter().collect::<Vec<_>>()
            )),
            None => Ok(()),
        }
    }

    /// Refuses a column in which a point or a comma may be there to group thousands.
    fn check_decimal_marks(&self, cells: &[Cell<'_>]) -> Result<(), String> {
        let marked = |mark: char| cells.iter().filter(move |cell| cell.text().contains(mark));
        let all_group = |mark: char| marked(mark).all(|cell| could_group_thousands(cell.text(), mark));
        let has_whole = cells.iter().any(|cell| !cell.is_missing() && !cell.text().contains(['.', ',']));
        // Semicolons part the cells in the countries where the comma is the decimal mark.
        let has_semicolons = self.separator == b';';
        let doubtful = match (marked('.').next(), marked(',').next()) {
            (Some(point), Some(comma)) => {
                let (line, text) = (self.line_of(point.row), point.text());
                return Err(comma.error(&format!("has a comma, and line {line} a point ({text:?}): use one")));
            }
            (Some(point), None) if has_semicolons && has_whole && all_group('.') => point,
            (None, Some(comma)) if !has_semicolons && all_group(',') => comma,
            _ => return Ok(()),
        };
        Err(doubtful.error(
            "could be a fraction or thousands: save with commas between cells, decimal points and no grouping",
        ))
    }

    /// The reader starts a record at the line ends before it.
    fn start_of(&self, row: &StringRecord) -> usize {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        self.text.len() - self.text[start..].trim_start_matches(['\u{feff}', '\r', '\n']).len()
    }

    fn line_of(&self, row: &StringRecord) -> usize {
        let before = &self.text[..self.start_of(row)];
        1 + before.matches(['\r', '\n']).count() - before.matches("\r\n").count()
    }
}

impl<'a> Cell<'a> {
    /// The value, without the spaces round it.
    pub fn text(&self) -> &'a str {
        self.row.get(self.column).unwrap_or_default()
    }

    /// Whether it is empty, or says NA or the like.
    pub fn is_missing(&self) -> bool {
        MISSING_MARKERS.iter().any(|marker| self.text().eq_ignore_ascii_case(marker))
    }

    /// A message that gives the line, the column and the value, and then `fault`: "is not a digit".
    pub fn error(&self, fault: &str) -> String {
        let (line, column) = (self.table.line_of(self.row), &self.table.header[self.column]);
        format!("line {line}, column {column}: {:?} {fault}", self.text())
    }

    /// The value as a number, or NaN if it is missing. For a whole column, use [`Table::numbers`].
    pub fn number(&self) -> Result<f32, String> {
        match self.parsed() {
            Some(number) if number.is_infinite() => Err(self.error("is too large for an f32")),
            Some(number) => Ok(number),
            None => Err(self.error("is not a plain number, without units or thousands separators")),
        }
    }

    fn parsed(&self) -> Option<f32> {
        if self.is_missing() {
            return Some(f32::NAN);
        }
        self.text().replace(',', ".").replace('−', "-").parse().ok()
    }
}

fn records(text: &str, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut reader = ReaderBuilder::new();
    reader.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    reader
        .from_reader(text.as_bytes())
        .into_records()
        .map(|row| row.expect("any UTF-8 parses as flexible CSV"))
}

/// The separator and the row that give the most of `columns`, and then the most names.
fn find_header(text: &str, columns: &[&str]) -> Option<(u8, usize, StringRecord)> {
    let candidates = SEPARATORS.into_iter().flat_map(|separator| {
        records(text, separator)
            .take(HEADER_SEARCH)
            .enumerate()
            .map(move |(place, row)| (separator, place, row))
    });
    candidates.min_by_key(|(_, _, row)| {
        let wanted = columns.iter().filter(|name| row.iter().any(|cell| is_named(cell, name))).count();
        Reverse((wanted, row.iter().filter(|cell| cell.starts_with(char::is_alphabetic)).count()))
    })
}

fn is_named(cell: &str, name: &str) -> bool {
    cell.to_lowercase() == name.trim().to_lowercase()
}

/// The cells up to the last that is not empty.
fn filled_width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

fn could_group_thousands(number: &str, mark: char) -> bool {
    let (before, after) = number.trim_start_matches(['+', '-', '−']).split_once(mark).unwrap_or_default();
    matches!(before.len(), 1..=3) && !before.starts_with('0') && after.len() == 3
}
