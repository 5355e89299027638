//! Finds the separator, the header and the first row of data in the top of a file.

use std::cmp::Reverse;

use csv::StringRecord;

use super::records::Records;
use crate::log::{
    Fault,
    cells::{is_numeric, is_word, number},
};

/// On a tie the first is taken, which leaves decimal commas whole.
const SEPARATORS: [u8; 4] = *b"\t;,|";
/// How far down titles and notes may push the header.
const HEADER_SEARCH: usize = 100;
const SAMPLE_ROWS: usize = 1000;
const MOST_UNIT_ROWS: usize = 3;

pub type Row = Vec<String>;

/// Where the data of a file is.
pub struct Layout {
    pub separator: u8,
    pub header: Option<Row>,
    /// The cells in a row.
    pub width: usize,
    /// The cells up to the last that the header fills, which a row must have.
    pub filled_width: usize,
    /// The records above the data: titles, the header, and rows of units.
    pub preamble: usize,
    /// How many of those were taken for units.
    pub unit_rows: usize,
    /// The first rows of data.
    pub sample: Vec<Row>,
}

impl Layout {
    /// The header is the row with the most of the `wanted` names. If none has any, the rows' shape decides.
    pub fn find(top: &[u8], wanted: &[&str]) -> Option<Self> {
        let splits = SEPARATORS.map(|separator| (separator, rows_of(top, separator)));
        let (separator, rows, start, has_header) = match by_names(&splits, wanted) {
            Some((separator, rows, start)) => (separator, rows, start, true),
            None => {
                let (separator, rows, start) = by_shape(&splits)?;
                (separator, rows, start, is_header(&rows[start], &rows[start + 1..]))
            }
        };
        let below = &rows[start + usize::from(has_header)..];
        let unit_rows = if has_header { count_unit_rows(below) } else { 0 };
        Some(Self {
            separator,
            header: has_header.then(|| rows[start].clone()),
            width: rows[start].len(),
            filled_width: rows[start].iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1),
            preamble: rows.len() - below.len() + unit_rows,
            unit_rows,
            sample: below[unit_rows..].iter().filter(|row| filled(row) > 0).cloned().collect(),
        })
    }

    /// The column with this name in any letter case, or else with this number.
    pub fn index_of(&self, name: &str) -> Result<usize, Fault> {
        let header = self.header.as_deref().unwrap_or_default();
        let mut named = (0..header.len()).filter(|&index| is_named(&header[index], name));
        let numbered = name.trim().parse().ok().filter(|number| (1..=self.width).contains(number));
        match (named.next(), named.next(), numbered) {
            (Some(index), None, _) => Ok(index),
            (Some(_), Some(_), _) => Err(Fault::TwoColumns(name.into())),
            (None, _, Some(number)) => Ok(number - 1),
            _ if header.is_empty() => Err(Fault::NoHeader { name: name.into(), width: self.width }),
            _ => Err(match header.iter().find(|cell| cell.contains(char::REPLACEMENT_CHARACTER)) {
                Some(cell) if !name.is_ascii() => Fault::NotUtf8(cell.clone()),
                _ => Fault::NoSuchColumn { name: name.into(), header: header.to_vec() },
            }),
        }
    }

    /// What finds this column again: its name if it has one of its own, or else its number.
    pub fn name_of(&self, index: usize) -> String {
        let name = self.header.as_ref().map(|header| bare(&header[index]));
        let name = name.filter(|name| !name.is_empty() && self.index_of(name).is_ok_and(|i| i == index));
        name.map_or_else(|| (index + 1).to_string(), str::to_owned)
    }

    /// A column's cells in the first rows.
    pub fn sample_of(&self, index: usize) -> impl Iterator<Item = &str> {
        self.sample.iter().filter_map(move |row| row.get(index)).map(String::as_str)
    }
}

/// Some loggers write their header as a comment.
fn bare(cell: &str) -> &str {
    cell.trim_start_matches('#').trim()
}

fn is_named(cell: &str, name: &str) -> bool {
    bare(cell).to_lowercase() == bare(name).to_lowercase()
}

fn rows_of(top: &[u8], separator: u8) -> Vec<Row> {
    let (mut records, mut record, mut rows) = (Records::new(top, separator), StringRecord::new(), Vec::new());
    // A fault here is met again, and reported, when the file is read.
    while rows.len() < HEADER_SEARCH + SAMPLE_ROWS && records.read(&mut record).unwrap_or(false) {
        rows.push(record.iter().map(|cell| cell.trim().into()).collect());
    }
    rows
}

fn filled(row: &Row) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// A separator, the rows that it gives, and the first of them that is as wide as the data.
type Start<'a> = (u8, &'a [Row], usize);

fn by_names<'a>(splits: &'a [(u8, Vec<Row>)], wanted: &[&str]) -> Option<Start<'a>> {
    // A row of data may well hold the number of a column.
    let names: Vec<_> = wanted.iter().filter(|name| name.trim().parse::<usize>().is_err()).collect();
    let found = |row: &Row| names.iter().filter(|name| row.iter().any(|cell| is_named(cell, name))).count();
    let candidates = splits.iter().flat_map(|(separator, rows)| {
        (0..rows.len().min(HEADER_SEARCH)).map(move |start| (*separator, &rows[..], start))
    });
    candidates.filter(|&(_, rows, start)| found(&rows[start]) > 0).min_by_key(|&(_, rows, start)| {
        Reverse((found(&rows[start]), rows[start].iter().filter(|cell| is_word(cell)).count()))
    })
}

/// Takes the separator that splits the most rows alike, and passes over titles, which fill one cell.
fn by_shape(splits: &[(u8, Vec<Row>)]) -> Option<Start<'_>> {
    let shapes = splits.iter().filter_map(|(separator, rows)| {
        let mut widths: Vec<_> = rows.iter().filter(|row| filled(row) > 0).map(Vec::len).collect();
        widths.sort_unstable();
        let usual = widths.chunk_by(usize::eq).max_by_key(|alike| alike.len())?;
        Some((*separator, rows, usual[0], usual.len()))
    });
    let (separator, rows, width, _) =
        shapes.min_by_key(|&(.., width, count)| Reverse(if width > 1 { count } else { 0 }))?;
    let has_pairs = rows.iter().any(|row| filled(row) > 1);
    let is_title = |row: &Row| has_pairs && filled(row) == 1 && is_word(&row[0]);
    let start = rows.iter().position(|row| row.len() == width && filled(row) > 0 && !is_title(row))?;
    Some((separator, rows, start))
}

fn is_header(row: &Row, below: &[Row]) -> bool {
    let recurs = |column: usize| below.iter().any(|other| other.get(column) == Some(&row[column]));
    let all_new_words = (0..row.len()).all(|column| is_word(&row[column]) && !recurs(column));
    all_new_words || has_word_over_numbers(row, below)
}

fn has_word_over_numbers(row: &Row, below: &[Row]) -> bool {
    (0..row.len()).filter(|&column| is_word(&row[column])).any(|column| {
        let cells =
            || below.iter().skip(MOST_UNIT_ROWS.min(below.len() / 2)).filter_map(|row| row.get(column));
        cells().any(|cell| is_numeric(cell)) && !cells().any(|cell| is_word(cell))
    })
}

/// A row of units has a word above numbers or only dashes, and nothing that data has: a number, a date, a
/// spreadsheet's error, or a word that comes again below.
fn count_unit_rows(rows: &[Row]) -> usize {
    let is_data = |index: usize, (column, cell): (usize, &String)| {
        let recurs =
            || rows[index + 1..].iter().skip(MOST_UNIT_ROWS).any(|row| row.get(column) == Some(cell));
        is_numeric(cell) || is_word(cell) && (number(cell).is_some() || cell.starts_with('#') || recurs())
    };
    let wordy = (0..rows.len().min(MOST_UNIT_ROWS))
        .take_while(|&index| !rows[index].iter().enumerate().any(|cell| is_data(index, cell)))
        .count();
    let is_dashes = |row: &Row| {
        row.len() > 1 && filled(row) > 0 && row.iter().all(|cell| cell.trim_matches('-').is_empty())
    };
    let is_units = |row: &Row| is_dashes(row) || has_word_over_numbers(row, &rows[wordy..]);
    rows[..wordy].iter().rposition(is_units).map_or(0, |last| last + 1)
}
