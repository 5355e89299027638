//! A simulated dishwasher, whose power is read in watts. It has three faults, and then its heater wears.

use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

/// Watts, and about how many readings they last for.
type Stay = (f32, f32);

const REST: Stay = (5.0, 100.0);
const PUMP: Stay = (600.0, 50.0);
const HEAT: Stay = (1800.0, 50.0);
const CYCLES: usize = 50;

pub const STORY: &str = "A simulated dishwasher rests, pumps and heats. Its pump stalls in cycle 21, is skipped in \
                         cycle 26\nand runs on in cycle 31. From cycle 36 its heater slowly wears.";
/// The readings of about its first 18 cycles.
pub const HEALTHY: usize = 3600;

pub fn readings() -> Vec<f32> {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(1);
    let mut centred = || rng.next_u32() as f32 / u32::MAX as f32 - 0.5;
    let mut readings = Vec::new();
    for (watts, length) in (1..=CYCLES).flat_map(cycle) {
        let length = (length * (1.0 + 0.1 * centred())) as usize;
        readings.extend((0..length).map(|_| watts + 40.0 * (centred() + centred() + centred())));
    }
    readings
}

fn cycle(number: usize) -> Vec<Stay> {
    match number {
        21 => vec![REST, PUMP, (1100.0, 20.0), HEAT],
        26 => vec![REST, HEAT],
        31 => vec![REST, (PUMP.0, 250.0), HEAT],
        _ => vec![REST, PUMP, (HEAT.0 - 8.0 * number.saturating_sub(35) as f32, HEAT.1)],
    }
}
