//! The random numbers behind one start.

use crate::model::StartKind;

/// Gives a [`Roll`] for each distribution of a start of this `kind`.
pub struct Dice {
    pub kind: StartKind,
    key: u32,
}

/// A list of random words. Unlike a generator, it can be read twice.
#[derive(Clone, Copy)]
pub struct Roll(u32);

impl Dice {
    pub fn new(kind: StartKind, seed: u32, start: u32) -> Self {
        Self { kind, key: hash(hash(seed).wrapping_add(start)) }
    }

    pub fn roll(&mut self) -> Roll {
        self.key = hash(self.key.wrapping_add(1));
        Roll(self.key)
    }
}

impl Roll {
    pub fn word(self, index: usize) -> u32 {
        hash(self.0.wrapping_add(index as u32))
    }

    /// The same word as a number from 0 to under 1.
    pub fn uniform(self, index: usize) -> f32 {
        (self.word(index) >> 8) as f32 / (1 << 24) as f32
    }
}

/// Scrambles a counter into a random word.
fn hash(word: u32) -> u32 {
    (0..3).fold(word, |word, _| (word ^ word >> 16).wrapping_mul(0x9e37_79b9))
}
