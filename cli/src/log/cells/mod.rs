//! From the text of cells to numbers and categories.

mod column;
mod marks;
mod vocabulary;

pub use column::Column;
pub use vocabulary::Vocabulary;

const MISSING: [&str; 12] =
    ["", "na", "n/a", "#n/a", "nan", "-nan", "null", "-", "--", "---", "?", "unavailable"];
/// These mark a gap among numbers, but are fair names for a category.
const NO_NUMBER: [&str; 2] = ["none", "unknown"];

/// A number with a decimal point or a decimal comma.
pub fn number(cell: &str) -> Option<f64> {
    let respelt = || cell.contains([',', '−']).then(|| cell.replace(',', ".").replace('−', "-"));
    cell.parse().ok().or_else(|| respelt()?.parse().ok())
}

/// Whether it starts as a number, a date or a time does.
pub fn is_numeric(cell: &str) -> bool {
    cell.trim_start_matches(['+', '-', '−', '.']).starts_with(char::is_numeric)
}

/// Whether it is text, and no marker of a gap.
pub fn is_word(cell: &str) -> bool {
    !is_numeric(cell) && !is_one_of(cell, &MISSING) && !is_one_of(cell, &NO_NUMBER)
}

/// Whether two cells say the same: "On" is "on", and 1.0 is 1.
pub fn are_alike(a: &str, b: &str) -> bool {
    a == b || plain_spelling(a) == plain_spelling(b)
}

/// One spelling for all the cells that say the same.
pub fn plain_spelling(cell: &str) -> String {
    let whole = cell.split_once(['.', ',']).filter(|(whole, fraction)| {
        whole.parse::<i64>().is_ok() && fraction.bytes().all(|digit| digit == b'0')
    });
    whole.map_or(cell, |(whole, _)| whole).to_lowercase()
}

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// The values that stand for a missing one: the usual markers, and those that the user names.
pub struct Markers {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Markers {
    pub fn new(named: &[String]) -> Self {
        let words: Vec<_> = named.iter().map(|marker| marker.trim().to_owned()).collect();
        Self { numbers: words.iter().filter_map(|marker| number(marker)).collect(), words }
    }

    pub fn contains(&self, cell: &str) -> bool {
        is_one_of(cell, &MISSING)
            || self.words.iter().any(|word| cell.eq_ignore_ascii_case(word))
            || !self.numbers.is_empty() && number(cell).is_some_and(|value| self.numbers.contains(&value))
    }
}
