//! Learns a simulated machine from its raw current and vibration, survives a restart, and then names three faults.

#![no_std]
#![no_main]

use microhmm::{Alarm, Error, Reason, gaussian};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};
use static_cell::ConstStaticCell;

type Monitor = gaussian::Monitor<8, 2>;
/// Milliamps and g, and the readings that they last for.
type Stay = ([f32; 2], u32);

const REST: Stay = ([20.0, 0.0], 40);
const FILL: Stay = ([400.0, 0.3], 25);
const SPIN: Stay = ([900.0, 1.2], 30);
const CYCLE: [Stay; 3] = [REST, FILL, SPIN];
const NOISE: [f32; 2] = [20.0, 0.05];

static MONITOR: ConstStaticCell<Monitor> = ConstStaticCell::new(Monitor::new());
/// Stands in for a page of flash.
static PAGE: ConstStaticCell<[u8; Monitor::IMAGE_LEN]> = ConstStaticCell::new([0; _]);

#[firmware::entry]
fn main() -> ! {
    firmware::exit(watch(MONITOR.take(), PAGE.take()))
}

fn watch(monitor: &mut Monitor, page: &mut [u8]) -> Result<(), Error> {
    let rng = &mut Xoshiro128PlusPlus::seed_from_u64(1);
    for _ in 0..30 {
        defmt::assert!(run(monitor, &CYCLE, rng)?.is_none());
    }
    for level in monitor.levels() {
        defmt::info!("learnt from simulated readings: {}", level);
    }
    monitor.freeze();

    let image = monitor.save(page)?;
    // As after a power cut.
    monitor.reset();
    monitor.load(image)?;
    defmt::info!("saved and restored {} bytes", image.len());

    let slipping = run(monitor, &[REST, FILL, ([900.0, 0.3], 30)], rng)?;
    let dry = run(monitor, &[REST, SPIN], rng)?;
    let blocked = run(monitor, &[REST, (FILL.0, 200), SPIN], rng)?;
    defmt::assert!(matches!(
        [slipping, dry, blocked].map(|alarm| alarm.map(|alarm| alarm.reason)),
        [Some(Reason::Level { .. }), Some(Reason::Order { .. }), Some(Reason::Stay { .. })]
    ));
    defmt::info!("three faults, three alarms");
    Ok(())
}

/// Runs the machine through `stays` and two healthy cycles. Gives the alarm, of which there may be only one.
fn run(monitor: &mut Monitor, stays: &[Stay], rng: &mut impl Rng) -> Result<Option<Alarm>, Error> {
    let mut raised = None;
    for &(level, readings) in stays.iter().chain(&CYCLE).chain(&CYCLE) {
        for _ in 0..readings {
            let reading =
                [0, 1].map(|axis| level[axis] + NOISE[axis] * (rng.next_u32() >> 24) as f32 / 256.0);
            if let Some(alarm) = monitor.update(reading)? {
                defmt::info!("{}", alarm);
                defmt::assert!(raised.replace(alarm).is_none());
            }
        }
    }
    Ok(raised)
}
