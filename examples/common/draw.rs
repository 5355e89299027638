//! Charts and tables as lines of plain text, which read the same in a terminal and in a file.

#![allow(dead_code, reason = "each example uses a part of this")]

use std::io::{self, ErrorKind, Write};

pub type Lines = Vec<String>;

/// The columns that the labels take, to the left of a chart or a lane.
pub const MARGIN: usize = 12;
const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const SHADES: [char; 5] = [' ', '░', '▒', '▓', '█'];

/// An area chart. NaN leaves a gap.
pub struct Chart {
    pub height: usize,
    pub low: f64,
    pub high: f64,
}

impl Chart {
    /// A chart whose scale just holds `values`.
    pub fn spanning(values: &[f64], height: usize) -> Self {
        let (low, high) = (f64::INFINITY, f64::NEG_INFINITY);
        let (low, high) = values.iter().fold((low, high), |(low, high), &v| (low.min(v), high.max(v)));
        Self { height, low, high }
    }

    /// One column for each value.
    pub fn draw(&self, values: &[f64]) -> Lines {
        let line = |row: usize| {
            let cell = |&value: &f64| EIGHTHS[self.eighths(value).saturating_sub(8 * row).min(8)];
            let ends = [(self.height - 1, self.high), (0, self.low)];
            let label = ends.iter().find(|end| end.0 == row).map(|end| self.label(end.1)).unwrap_or_default();
            framed(&label, values.iter().map(cell))
        };
        (0..self.height).rev().map(line).collect()
    }

    /// How many eighths of a row a value fills. The lowest fills one, to differ from a gap.
    fn eighths(&self, value: f64) -> usize {
        let share = if self.high > self.low { (value - self.low) / (self.high - self.low) } else { 1.0 };
        (1.0 + share.clamp(0.0, 1.0) * (8 * self.height - 1) as f64).round() as usize
    }

    /// Enough decimals to tell the ends of the scale apart.
    fn label(&self, level: f64) -> String {
        let span = if self.high > self.low { self.high - self.low } else { 1.0 };
        let plain = format!("{level:.*}", (2.0 - span.log10()).clamp(0.0, 12.0).ceil() as usize);
        if plain.len() <= MARGIN - 2 { plain } else { format!("{level:.2e}") }
    }
}

/// One line that is darker where a share, from 0 to 1, is higher. Only 0 is blank.
pub fn lane(name: &str, shares: &[f64]) -> String {
    framed(name, shares.iter().map(|share| SHADES[(share * 4.0).ceil() as usize]))
}

/// The line under a chart, and the names of its two ends.
pub fn axis(width: usize, first: &str, last: &str) -> Lines {
    let rest = width.saturating_sub(first.chars().count());
    vec![format!("{:>MARGIN$}{}", '└', "─".repeat(width)), format!("{:MARGIN$}{first}{last:>rest$}", "")]
}

/// Stretches or squeezes a series to `width` means. NaN is left out of them.
pub fn resample(values: impl IntoIterator<Item = f64>, width: usize) -> Vec<f64> {
    let values: Vec<f64> = values.into_iter().collect();
    let mean = |column: usize| {
        let (start, end) = (column * values.len() / width, (column + 1) * values.len() / width);
        let known = values[start..end.max(start + 1)].iter().filter(|value| !value.is_nan());
        known.clone().sum::<f64>() / known.count() as f64
    };
    (0..width).map(mean).collect()
}

/// Indents the rows and lines up their cells, the first to the left and the others to the right.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> Lines {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column: usize| widest(rows.iter().filter_map(|row| row.get(column)));
    let cell = |(column, cell): (usize, &String)| match (column, width(column)) {
        (0, width) => format!("  {cell:<width$}"),
        (_, width) => format!("  {cell:>width$}"),
    };
    rows.iter().map(|row| row.iter().enumerate().map(cell).collect()).collect()
}

pub fn side_by_side(left: &[String], right: &[String]) -> Lines {
    let (width, blank) = (widest(left.iter()) + 2, String::new());
    let line =
        |row| format!("{:width$}{}", left.get(row).unwrap_or(&blank), right.get(row).unwrap_or(&blank));
    (0..left.len().max(right.len())).map(line).collect()
}

/// Prints paragraphs with a blank line between them. A reader that stops early, as `head` does, is fine.
pub fn print(paragraphs: &[Lines]) -> io::Result<()> {
    let paragraph = |lines: &Lines| lines.iter().map(|line| line.trim_end().to_owned() + "\n").collect();
    let text = paragraphs.iter().map(paragraph).collect::<Vec<String>>().join("\n");
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

fn framed(label: &str, cells: impl Iterator<Item = char>) -> String {
    format!("{label:>room$.room$} │{}", cells.collect::<String>(), room = MARGIN - 2)
}

fn widest<'a>(lines: impl Iterator<Item = &'a String>) -> usize {
    lines.map(|line| line.chars().count()).max().unwrap_or(0)
}
