//! Tells a decimal mark from a separator of thousands, or refuses to guess.

use crate::log::{Error, Fault, Place};

/// The points and commas in one file's column of numbers.
#[derive(Default)]
pub struct Marks {
    point: Option<Mark>,
    comma: Option<Mark>,
    pub has_whole_numbers: bool,
}

struct Mark {
    /// The first number with this mark, and where it is.
    first: (String, Place),
    /// Whether every number with it reads as well as thousands.
    could_group: bool,
}

impl Marks {
    pub fn note(&mut self, number: &str, place: impl Fn() -> Place) {
        let Some(at) = number.find(['.', ',']) else {
            self.has_whole_numbers = true;
            return;
        };
        let mark = if number[at..].starts_with('.') { &mut self.point } else { &mut self.comma };
        let mark = mark.get_or_insert_with(|| Mark { first: (number.into(), place()), could_group: true });
        let (before, after) = (number[..at].trim_start_matches(['+', '-', '−']), &number[at + 1..]);
        mark.could_group &= matches!(before.len(), 1..=3) && !before.starts_with('0') && after.len() == 3;
    }

    /// Semicolons part the cells in the countries where the comma is the decimal mark.
    pub fn check(self, has_semicolons: bool) -> Result<(), Error> {
        let (number, place) = match (self.point, self.comma) {
            (Some(Mark { first: (point, _), .. }), Some(Mark { first: (comma, place), .. })) => {
                return Err(Fault::MixedMarks { comma, point }.at(place));
            }
            (Some(point), None) if has_semicolons && self.has_whole_numbers && point.could_group => {
                point.first
            }
            (None, Some(comma)) if !has_semicolons && comma.could_group => comma.first,
            _ => return Ok(()),
        };
        Err(Fault::FractionOrThousands(number).at(place))
    }
}
