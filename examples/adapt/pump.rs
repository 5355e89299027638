//! A simulated pump whose vibration, in 10 levels, rises as a bearing wears.

use std::array;

use microhmm::{Hmm, Sample};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

pub const STATES: usize = 3;
pub const LEVELS: usize = 10;
/// Idle, pumping and straining.
const HEALTHY_VIBRATION: [f32; STATES] = [1.5, 4.0, 6.5];
/// What full wear adds to each.
const WORN_VIBRATION: f32 = 1.5;
const MOVES: [[f32; STATES]; STATES] = [[0.97, 0.02, 0.01], [0.02, 0.96, 0.02], [0.01, 0.03, 0.96]];

pub struct Pump {
    state: usize,
    rng: Xoshiro128PlusPlus,
}

impl Pump {
    pub fn new(seed: u64) -> Self {
        Self { state: 0, rng: Xoshiro128PlusPlus::seed_from_u64(seed) }
    }

    /// Goes on for `length` readings, at a `wear` from 0 to 1.
    pub fn run(&mut self, length: usize, wear: f32) -> Vec<Sample> {
        let samples: Vec<_> = starting(MOVES[self.state], wear).sample(&mut self.rng).take(length).collect();
        self.state = samples.last().map_or(self.state, |last| last.state.into());
        samples
    }
}

/// The true model at a `wear` from 0 to 1.
pub fn model(wear: f32) -> Hmm<STATES, LEVELS> {
    starting([1.0 / STATES as f32; STATES], wear)
}

fn starting(initial: [f32; STATES], wear: f32) -> Hmm<STATES, LEVELS> {
    let emission = HEALTHY_VIBRATION.map(|healthy| {
        let distance = |level: usize| level as f32 - (healthy + wear * WORN_VIBRATION);
        // A bell curve, and a little noise at every level.
        let weights = array::from_fn(|level| (-0.5 * distance(level).powi(2)).exp() + 0.005);
        weights.map(|weight| weight / weights.iter().sum::<f32>())
    });
    Hmm::new(initial, MOVES, emission).expect("every row sums to one")
}
