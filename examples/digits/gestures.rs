//! Simulated gestures, drawn by writers who each have a slant of their own.

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::samples::{Sample, Samples};

pub const NAMES: [&str; 4] = ["tick", "vee", "ell", "zed"];
/// The direction of each stroke, in eighths of a turn. With enough slant, one looks like another.
const STROKES: [&[f32]; 4] = [&[6.5, 1.0, 1.0], &[6.5, 1.5], &[6.0, 0.0], &[0.0, 5.0, 0.0]];
const MOST_WOBBLE: f32 = 1.0;
const REPEATS: usize = 12;

/// `most_slant` is in eighths of a turn.
pub fn simulate(most_slant: f32) -> Samples {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    let mut write = |writer| write_all(writer, within(most_slant, &mut rng), &mut rng);
    Samples { train: (0..12).flat_map(&mut write).collect(), test: (12..20).flat_map(&mut write).collect() }
}

fn write_all(writer: u32, slant: f32, rng: &mut impl Rng) -> Vec<Sample> {
    let classes = (0..STROKES.len()).cycle().take(STROKES.len() * REPEATS);
    let sample =
        |(number, class)| Sample { writer, number, class, symbols: draw(STROKES[class], slant, rng) };
    (0..).zip(classes).map(sample).collect()
}

fn draw(strokes: &[f32], slant: f32, rng: &mut impl Rng) -> Vec<u8> {
    let mut symbols = Vec::new();
    for direction in strokes {
        for _ in 0..5 + rng.next_u32() % 5 {
            symbols.push((direction + slant + within(MOST_WOBBLE, rng)).round().rem_euclid(8.0) as u8);
        }
    }
    symbols
}

/// A number from -`limit` to `limit`.
fn within(limit: f32, rng: &mut impl Rng) -> f32 {
    limit * (rng.next_u32() as i32 as f32 / i32::MAX as f32)
}
