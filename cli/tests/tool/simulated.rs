//! Simulated logs, as CSV.

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

/// A log of so many `rows`. Each is made from its index, and from a source of noise whose deviation is 1.
pub fn log(
    header: &str,
    rows: usize,
    mut row: impl FnMut(usize, &mut dyn FnMut() -> f64) -> String,
) -> String {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(rows as u64);
    let mut noise = || (0..12).map(|_| f64::from(rng.next_u32()) / f64::from(u32::MAX) - 0.5).sum();
    (0..rows).fold(format!("{header}\n"), |log, index| log + &row(index, &mut noise) + "\n")
}

/// A fan that is off, slow and fast in turn, for 20 to 40 readings each. Its `drift` tells nothing.
pub fn fan(rows: usize) -> String {
    log("amps,drift,door,speed", rows, |t, noise| {
        let speed = [0, 0, 1, 1, 1, 2, 2, 2, 2][t / 10 % 9];
        let (amps, drift) = (f64::from(speed) + 0.25 * noise(), t as f64 / 100.0 + 0.01 * noise());
        let door = if noise() > f64::from(speed) { "open" } else { "shut" };
        format!("{amps:.3},{drift:.3},{door},{}", ["off", "slow", "fast"][speed as usize])
    })
}

/// Strokes of 12 readings each: up and down, down and up, and a rise.
pub fn strokes(samples: usize) -> String {
    const SHAPES: [(&str, [f64; 4]); 3] =
        [("peak", [1.0, 5.0, 3.0, -1.0]), ("dip", [-1.0, -5.0, -3.0, 1.0]), ("rise", [-4.0, -2.0, 2.0, 4.0])];
    log("sample,shape,x", 12 * samples, |t, noise| {
        let (name, levels) = SHAPES[t / 12 * 7 / 5 % 3];
        format!("{},{name},{:.3}", t / 12, levels[t % 12 / 3] + 0.3 * noise())
    })
}
