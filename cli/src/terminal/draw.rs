//! Charts and tables of characters. Any text that is given to them is made safe for a terminal.

use crate::text;

pub type Lines = Vec<String>;

/// The columns of a chart, and those of the names to its left. Together they fit a terminal of 80.
const WIDTH: usize = 66;
const NAME: usize = 11;

/// An area chart of so many `rows`, with its highest and lowest value named. NaN leaves a gap.
pub fn chart(values: &[f64], rows: usize) -> Lines {
    const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let columns = to_width(values);
    let [low, high] = [f64::min, f64::max].map(|pick| columns.iter().copied().fold(f64::NAN, pick));
    let span = if high > low { high - low } else { 1.0 };
    let name = |level: f64| {
        let plain = format!("{level:.*}", (2.0 - span.log10()).clamp(0.0, 12.0).ceil() as usize);
        if plain.len() <= NAME { plain } else { format!("{level:.2e}") }
    };
    // The lowest value fills one eighth of a row, to differ from a gap.
    let heights =
        columns.iter().map(|value| (1.0 + (value - low) / span * (8 * rows - 1) as f64).round() as usize);
    let line = |row: usize| {
        let level = [(rows - 1, high), (0, low)].into_iter().find(|end| end.0 == row).map(|end| name(end.1));
        beside(
            &level.unwrap_or_default(),
            heights.clone().map(|height| EIGHTHS[height.saturating_sub(8 * row).min(8)]),
        )
    };
    (0..rows).rev().map(line).collect()
}

/// One line that is darker where a share, from 0 to 1, is higher. Only 0 is blank.
pub fn lane(name: &str, shares: &[f64]) -> String {
    beside(
        name,
        to_width(shares).into_iter().map(|share| [' ', '░', '▒', '▓', '█'][(share * 4.0).ceil() as usize]),
    )
}

/// Names the chart or the lanes below it.
pub fn heading(name: &str) -> String {
    beside("", text::terminal(name).chars().take(WIDTH))
}

/// The line under a chart, and the names of its two ends.
pub fn axis(first: &str, last: &str) -> Lines {
    let indent = " ".repeat(NAME + 1);
    vec![
        format!("{indent}└{}", "─".repeat(WIDTH)),
        format!("{indent} {first}{last:>0$}", WIDTH - first.len()),
    ]
}

/// Indents the rows and lines up their cells, the first to the left and the others to the right.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) -> Lines {
    let safe = |row: Vec<String>| row.iter().map(|cell| text::terminal(cell).into_owned()).collect();
    let rows: Vec<Vec<String>> = rows.into_iter().map(safe).collect();
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, Vec::len) {
        let width = rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        for (line, row) in lines.iter_mut().zip(&rows) {
            let (cell, gap) = (&row[column], " ".repeat(width - row[column].chars().count()));
            *line += &if column == 0 { format!("  {cell}{gap}") } else { format!("  {gap}{cell}") };
        }
    }
    lines
}

/// Stretches or squeezes a series to the width of a chart, by means that leave NaN out.
fn to_width(values: &[f64]) -> Vec<f64> {
    let edge = |column: usize| column * values.len() / WIDTH;
    let spans = (0..WIDTH).map(|column| &values[edge(column)..edge(column + 1).max(edge(column) + 1)]);
    let known = spans.map(|span| span.iter().filter(|value| !value.is_nan()));
    known.map(|known| known.clone().sum::<f64>() / known.count() as f64).collect()
}

fn beside(name: &str, cells: impl Iterator<Item = char>) -> String {
    format!("{:>NAME$.NAME$} │{}", text::terminal(name), String::from_iter(cells))
}
