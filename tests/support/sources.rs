//! Simulated sources that no hidden Markov model of their size could make, with their true states.

use core::iter;

use rand_core::Rng;

use super::families::{below, uniform};

/// Stays in one of the states `in_use` for half to one and a half times `stay`, and then takes the next.
/// A model's stays are geometric, and these are not.
pub fn spells(in_use: &[u8], stay: usize, mut rng: impl Rng) -> impl Iterator<Item = u8> {
    in_use.iter().cycle().flat_map(move |&state| iter::repeat_n(state, stay / 2 + 1 + below(stay, &mut rng)))
}

/// Goes round `states` states, one for each reading. Two states alternate.
pub fn cycle(states: u8) -> impl Iterator<Item = u8> {
    (0..states).cycle()
}

/// A draw from the standard normal distribution.
pub fn normal(rng: &mut impl Rng) -> f32 {
    libm::sqrtf(-2.0 * libm::logf(1.0 - uniform(rng))) * libm::cosf(core::f32::consts::TAU * uniform(rng))
}

/// Normal noise of deviation one, with this `correlation` from each reading to the next.
pub fn noise(correlation: f32, mut rng: impl Rng) -> impl Iterator<Item = f32> {
    let fresh = libm::sqrtf(1.0 - correlation * correlation);
    iter::successors(Some(normal(&mut rng)), move |last| Some(correlation * last + fresh * normal(&mut rng)))
}

/// Each state with its reading: `spacing` times the state, plus noise.
pub fn levels(
    states: impl Iterator<Item = u8>,
    spacing: f32,
    noise: impl Iterator<Item = f32>,
) -> impl Iterator<Item = (u8, f32)> {
    states.zip(noise).map(move |(state, noise)| (state, spacing * f32::from(state) + noise))
}

/// Loses the last `lost` readings of every `period`.
pub fn with_outages<T>(
    readings: impl Iterator<Item = (u8, T)>,
    period: usize,
    lost: usize,
) -> impl Iterator<Item = (u8, Option<T>)> {
    readings
        .enumerate()
        .map(move |(t, (state, reading))| (state, (t % period < period - lost).then_some(reading)))
}
