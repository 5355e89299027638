//! Simulated signals, and a way to watch them.

use std::iter::repeat_with;

use microhmm::{Alarm, gaussian};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

pub type Monitor = gaussian::Monitor<8, 1>;
pub type Wide = gaussian::Monitor<8, 3>;

pub struct Noise(Xoshiro128PlusPlus);

impl Noise {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro128PlusPlus::seed_from_u64(seed))
    }

    pub fn uniform(&mut self) -> f32 {
        ((self.0.next_u32() >> 9) as f32 + 0.5) / (1 << 23) as f32
    }

    pub fn normal(&mut self) -> f32 {
        (-2.0 * self.uniform().ln()).sqrt() * (std::f32::consts::TAU * self.uniform()).cos()
    }

    pub fn laplace(&mut self) -> f32 {
        (self.uniform() / self.uniform()).ln()
    }

    /// Student's t with five degrees of freedom.
    pub fn student(&mut self) -> f32 {
        let squares: f32 = repeat_with(|| self.normal().powi(2)).take(5).sum();
        self.normal() / (squares / 5.0).sqrt()
    }

    /// Stays at each level for so many readings, with a deviation of one.
    pub fn stays(&mut self, stays: &[(f32, usize)]) -> Vec<f32> {
        let levels = stays.iter().flat_map(|&(level, length)| vec![level; length]);
        levels.map(|level| level + self.normal()).collect()
    }

    /// A machine that rests, fills and heats, for about 30 readings each.
    pub fn cycles(&mut self, cycles: usize) -> Vec<f32> {
        let levels = [REST, FILL, HEAT].repeat(cycles);
        let stays: Vec<_> =
            levels.iter().map(|&level| (level, 27 + (6.0 * self.uniform()) as usize)).collect();
        self.stays(&stays)
    }
}

pub const REST: f32 = 0.0;
pub const FILL: f32 = 40.0;
pub const HEAT: f32 = 100.0;

/// Each alarm, with the index of its reading.
pub fn watch(monitor: &mut Monitor, readings: &[f32]) -> Vec<(usize, Alarm)> {
    let alarm = |(index, &reading)| Some((index, monitor.update([reading]).unwrap()?));
    readings.iter().enumerate().filter_map(alarm).collect()
}

/// A monitor that has seen 40 cycles.
pub fn trained(noise: &mut Noise, is_frozen: bool) -> Monitor {
    let mut monitor = Monitor::new();
    assert_eq!(watch(&mut monitor, &noise.cycles(40)), []);
    if is_frozen {
        monitor.freeze();
    }
    monitor
}

/// A level never seen, a change out of order and a stay too long, each of which ends as a cycle does.
pub const FAULTS: [&[(f32, usize)]; 3] = [
    &[(REST, 30), (FILL, 30), (70.0, 30), (HEAT, 30)],
    &[(REST, 30), (HEAT, 30)],
    &[(REST, 30), (FILL, 300), (HEAT, 30)],
];

/// One of those, and then five healthy cycles.
pub fn fault(noise: &mut Noise, stays: &[(f32, usize)]) -> Vec<f32> {
    [noise.stays(stays), noise.cycles(5)].concat()
}
