//! Numbers the different words of a column.

use std::collections::HashMap;

use super::{number, plain_spelling};
use crate::log::{Fault, MOST_WORDS};

/// Words, each with its index.
pub struct Vocabulary {
    /// As each was first spelt.
    words: Vec<String>,
    /// Every spelling met so far, so that most cells take one look-up.
    spellings: HashMap<String, u8>,
    /// Whether "A" and "a" are different words.
    is_exact: bool,
}

impl Vocabulary {
    pub fn new(words: &[String], is_exact: bool) -> Self {
        Self { words: words.to_vec(), spellings: HashMap::new(), is_exact }
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    /// The index of a known word.
    pub fn find(&mut self, cell: &str) -> Option<u8> {
        if let Some(&index) = self.spellings.get(cell) {
            return Some(index);
        }
        let plain = |word: &str| if self.is_exact { word.into() } else { plain_spelling(word) };
        let wanted = plain(cell);
        let index = u8::try_from(self.words.iter().position(|word| plain(word) == wanted)?).ok()?;
        self.spellings.insert(cell.into(), index);
        Some(index)
    }

    /// The index of a word, which is added if it is new.
    pub fn add(&mut self, cell: &str) -> Result<u8, Fault> {
        if let Some(index) = self.find(cell) {
            return Ok(index);
        } else if cell.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Fault::NotUtf8(cell.into()));
        } else if self.words.len() >= MOST_WORDS {
            return Err(Fault::TooManyWords(cell.into()));
        }
        self.words.push(cell.into());
        Ok((self.words.len() - 1) as u8)
    }

    /// Sorts the words, numbers first and by value, and returns the new index of each old one.
    ///
    /// A model then does not depend on which word a log happens to start with.
    pub fn sort(&mut self) -> Vec<u8> {
        let old = self.words.clone();
        let value = |word: &str| number(word).unwrap_or(f64::INFINITY);
        self.words.sort_by(|a, b| {
            value(a).total_cmp(&value(b)).then_with(|| (a.to_lowercase(), a).cmp(&(b.to_lowercase(), b)))
        });
        self.spellings.clear();
        old.iter().filter_map(|word| self.find(word)).collect()
    }
}
