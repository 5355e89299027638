//! A simulated log of the current that a pump draws.

use microhmm::{Hmm, hmm};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use crate::{labels::Labels, learn::Model, log::Log};

const LENGTH: usize = 6_000;
const STATES: [&str; 3] = ["idle", "pumping", "straining"];
/// In amperes. Every bin is one ampere wide.
pub const CUTS: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

/// Every state can give every symbol, so no threshold on one reading tells them apart.
static PUMP: Hmm<3, 5> = hmm! {
    initial: [1, 0, 0],
    transition: [[0.990, 0.008, 0.002], [0.007, 0.988, 0.005], [0.005, 0.010, 0.985]],
    emission: [
        [0.60, 0.25, 0.10, 0.04, 0.01],
        [0.08, 0.20, 0.45, 0.20, 0.07],
        [0.02, 0.05, 0.13, 0.30, 0.50],
    ],
};

pub fn log(seed: u32) -> Log {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(seed.into());
    let steps: Vec<_> = PUMP.sample(&mut rng).take(LENGTH).collect();
    let mut hundredth = || rng.next_u32() % 100;
    let readings = steps.iter().map(|step| match hundredth() {
        0 => f32::NAN,
        _ => f32::from(step.symbol) + hundredth() as f32 / 100.0,
    });
    Log {
        title: "A simulated log of a pump's current, in amperes (--help shows how to use a CSV file)".into(),
        readings: readings.collect(),
        labels: Some(Labels {
            names: STATES.map(String::from).to_vec(),
            rows: steps.iter().map(|step| Some(step.state)).collect(),
        }),
        truth: Some(Model::of(&PUMP, CUTS.len() + 1)),
    }
}
