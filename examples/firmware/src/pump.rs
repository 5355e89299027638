//! A simulated pump that is off, idling, working or straining, and whose vibration is read at 8 levels.

use microhmm::{Error, Filter, Hmm, hmm};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

pub const STATES: usize = 4;
pub const LEVELS: usize = 8;
pub const STRAINING: usize = 3;

pub type Model = Hmm<STATES, LEVELS>;

/// The model that the device ships with.
pub const FACTORY: Model = hmm! {
    initial: [0.25, 0.25, 0.25, 0.25],
    transition: [
        [0.94, 0.04, 0.01, 0.01],
        [0.02, 0.94, 0.03, 0.01],
        [0.01, 0.03, 0.94, 0.02],
        [0.01, 0.01, 0.04, 0.94],
    ],
    emission: [
        [0.80, 0.14, 0.01, 0.01, 0.01, 0.01, 0.01, 0.01],
        [0.05, 0.45, 0.40, 0.06, 0.01, 0.01, 0.01, 0.01],
        [0.01, 0.01, 0.06, 0.50, 0.35, 0.05, 0.01, 0.01],
        [0.01, 0.01, 0.01, 0.01, 0.10, 0.45, 0.35, 0.06],
    ],
};

/// The pump where it is installed, which shakes more. Only the simulation knows this model.
pub static INSTALLED: Model = hmm! {
    initial: [0.25, 0.25, 0.25, 0.25],
    transition: [
        [0.97, 0.01, 0.01, 0.01],
        [0.01, 0.96, 0.02, 0.01],
        [0.01, 0.01, 0.97, 0.01],
        [0.01, 0.01, 0.02, 0.96],
    ],
    emission: [
        [0.45, 0.45, 0.05, 0.01, 0.01, 0.01, 0.01, 0.01],
        [0.01, 0.06, 0.50, 0.35, 0.05, 0.01, 0.01, 0.01],
        [0.01, 0.01, 0.01, 0.06, 0.50, 0.35, 0.05, 0.01],
        [0.01, 0.01, 0.01, 0.01, 0.01, 0.05, 0.40, 0.50],
    ],
};

/// An endless stream of the installed pump's levels.
pub fn levels(seed: u64) -> impl Iterator<Item = u16> {
    INSTALLED.sample(Xoshiro128PlusPlus::seed_from_u64(seed)).map(|sample| sample.symbol)
}

/// Checks, on readings that it has not seen, that `adapted` has come most of the way from the
/// factory model to the true one.
pub fn check_adaptation(adapted: &Model) -> Result<(), Error> {
    check_gap(score(&FACTORY)?, score(adapted)?, score(&INSTALLED)?);
    Ok(())
}

/// The same, given each model's score.
pub fn check_gap(factory: f32, adapted: f32, best: f32) {
    defmt::info!("nats a reading on new data: factory {}, adapted {}, true model {}", factory, adapted, best);
    let closed = (100.0 * (adapted - factory) / (best - factory)) as i32;
    defmt::info!("adaptation closed {}% of the gap", closed);
    defmt::assert!(closed >= 90);
}

fn score(hmm: &Model) -> Result<f32, Error> {
    const READINGS: usize = 2_000;
    let mut filter = Filter::new();
    for level in levels(u64::MAX).take(READINGS) {
        filter.update(hmm, level)?;
    }
    Ok(filter.likelihood().ln() / READINGS as f32)
}
