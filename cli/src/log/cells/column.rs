//! Reads one column of readings, and finds out whether it holds numbers or words.

use std::mem;

use super::{Markers, NO_NUMBER, Vocabulary, is_one_of, marks::Marks, number};
use crate::log::{Axis, Error, Fault, Place};

/// The values of a column, through every file. A word is its index, and a missing value is NaN.
pub struct Column {
    pub values: Vec<f64>,
    pub vocabulary: Vocabulary,
    kind: Kind,
    marks: Marks,
    /// The first word that the model does not know, and how many cells hold such words.
    strangers: Option<(String, Place, usize)>,
}

enum Kind {
    /// No cell has shown it yet. It holds the cells such as "none", whose meaning depends on it.
    Undecided(Vec<(usize, String)>),
    /// Only single characters so far, which are words if any is no digit, as in hexadecimal.
    Characters,
    Numbers,
    /// Words, with the first of them: a number among them shows that it was a stray one.
    FoundWords(String, Place),
    /// Words, since the user says so.
    Words,
    /// The words of a model, to which none can be added.
    KnownWords,
}

impl Column {
    /// For training.
    pub fn new(is_words: bool, is_exact: bool) -> Self {
        Self::of(if is_words { Kind::Words } else { Kind::Undecided(Vec::new()) }, &[], is_exact)
    }

    /// For a model's axis.
    pub fn like(axis: &Axis, is_exact: bool) -> Self {
        Self::of(if axis.words.is_empty() { Kind::Numbers } else { Kind::KnownWords }, &axis.words, is_exact)
    }

    fn of(kind: Kind, words: &[String], is_exact: bool) -> Self {
        let vocabulary = Vocabulary::new(words, is_exact);
        Self { values: Vec::new(), vocabulary, kind, marks: Marks::default(), strangers: None }
    }

    pub fn push(&mut self, cell: &str, markers: &Markers, place: impl Fn() -> Place) -> Result<(), Error> {
        let value = if markers.contains(cell) { f64::NAN } else { self.value_of(cell, &place)? };
        self.values.push(value);
        Ok(())
    }

    /// Makes the checks that need the whole of a file, and gives a remark if it had unknown words.
    pub fn end_file(&mut self, has_semicolons: bool) -> Result<Option<String>, Error> {
        mem::take(&mut self.marks).check(has_semicolons)?;
        Ok(self.strangers.take().map(|(word, place, count)| {
            place.remark(format!(
                "the model does not know {word:?}; unknown words are missing: {count} in all"
            ))
        }))
    }

    /// Ends training's last file: digits alone are numbers, and words are put in order.
    pub fn settle(&mut self) {
        if matches!(self.kind, Kind::Characters) && self.first_letter().is_none() {
            return self.digits_to_numbers();
        }
        let new_indices = self.vocabulary.sort();
        if !new_indices.is_empty() {
            self.replace_words(|index| new_indices[index].into());
        }
    }

    /// A letter that has made words of a column's digits, without the user's saying so.
    pub fn letter_among_digits(&self) -> Option<&String> {
        self.first_letter().filter(|_| matches!(self.kind, Kind::Characters) && self.has_digits())
    }

    fn value_of(&mut self, cell: &str, place: &impl Fn() -> Place) -> Result<f64, Error> {
        let here = |fault: Fault| fault.at(place());
        let is_character = || cell.chars().nth(1).is_none();
        match &mut self.kind {
            Kind::Numbers => return self.number_of(cell, place).map_err(here),
            Kind::KnownWords => return Ok(self.known_word(cell, place)),
            Kind::Words => {}
            Kind::Characters if is_character() => {}
            Kind::FoundWords(word, place) if number(cell).is_some() => {
                return Err(Fault::NotANumber(word.clone()).at(place.clone()));
            }
            Kind::FoundWords(..) if is_amount(cell) => return Err(here(Fault::NotPlain(cell.into()))),
            Kind::FoundWords(..) => {}
            Kind::Undecided(doubtful) if is_one_of(cell, &NO_NUMBER) => {
                doubtful.push((self.values.len(), cell.into()));
                return Ok(f64::NAN);
            }
            Kind::Undecided(_) | Kind::Characters => {
                self.decide(cell, is_character(), place).map_err(here)?;
                return self.value_of(cell, place);
            }
        }
        self.vocabulary.add(cell).map(f64::from).map_err(here)
    }

    /// Takes the kind that `cell` shows the column to be of.
    fn decide(&mut self, cell: &str, is_character: bool, place: impl Fn() -> Place) -> Result<(), Fault> {
        if is_character {
            self.kind = Kind::Characters;
        } else if self.has_digits() || number(cell).is_some() {
            if let Some(letter) = self.first_letter() {
                return Err(Fault::NotANumber(letter.clone()));
            }
            self.digits_to_numbers();
        } else if let Kind::Undecided(doubtful) =
            mem::replace(&mut self.kind, Kind::FoundWords(cell.into(), place()))
        {
            for (index, word) in doubtful {
                self.values[index] = self.vocabulary.add(&word)?.into();
            }
        }
        Ok(())
    }

    fn number_of(&mut self, cell: &str, place: impl Fn() -> Place) -> Result<f64, Fault> {
        match number(cell) {
            Some(value) if value.abs() > f32::MAX.into() => Err(Fault::TooLarge(cell.into())),
            Some(value) => {
                self.marks.note(cell, place);
                Ok(value)
            }
            None if is_one_of(cell, &NO_NUMBER) => Ok(f64::NAN),
            None if is_amount(cell) => Err(Fault::NotPlain(cell.into())),
            None => Err(Fault::NotANumber(cell.into())),
        }
    }

    fn known_word(&mut self, cell: &str, place: impl Fn() -> Place) -> f64 {
        self.vocabulary.find(cell).map(f64::from).unwrap_or_else(|| {
            self.strangers.get_or_insert_with(|| (cell.into(), place(), 0)).2 += 1;
            f64::NAN
        })
    }

    fn has_digits(&self) -> bool {
        self.vocabulary.words().iter().any(|word| number(word).is_some())
    }

    fn first_letter(&self) -> Option<&String> {
        self.vocabulary.words().iter().find(|word| number(word).is_none())
    }

    fn digits_to_numbers(&mut self) {
        let digits = mem::replace(&mut self.vocabulary, Vocabulary::new(&[], false));
        let digits: Vec<_> = digits.words().iter().filter_map(|digit| number(digit)).collect();
        self.marks.has_whole_numbers |= !digits.is_empty();
        self.replace_words(|index| digits[index]);
        self.kind = Kind::Numbers;
    }

    fn replace_words(&mut self, new_value: impl Fn(usize) -> f64) {
        for value in self.values.iter_mut().filter(|value| !value.is_nan()) {
            *value = new_value(*value as usize);
        }
    }
}

/// Whether it is a number with something round it, such as "5 lx", "$5" or "1,200.5".
fn is_amount(cell: &str) -> bool {
    cell.trim_start_matches(|c: char| !c.is_alphanumeric()).starts_with(char::is_numeric)
}
