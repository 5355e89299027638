//! Adapts Gaussians to a simulated pump's three axes of vibration, in raw units, and survives a restart.

#![no_std]
#![no_main]

use firmware::pump::{self, STATES};
use microhmm::{Adaptation, Error, Filter, gaussian};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
use static_cell::ConstStaticCell;

const AXES: usize = 3;
type Model = gaussian::Hmm<STATES, AXES>;
type PumpAdapter = gaussian::Adapter<STATES, AXES, 64>;

/// The model that the device ships with, in milli-g: off, idling, working and straining.
const FACTORY: Model = pump_with(
    [[2.0, 2.0, 3.0], [40.0, 25.0, 30.0], [110.0, 70.0, 90.0], [210.0, 160.0, 150.0]],
    [[1.0, 1.0, 1.5], [10.0, 8.0, 8.0], [20.0, 15.0, 18.0], [35.0, 30.0, 30.0]],
);

/// The pump where it is installed, which shakes more. Only the simulation knows this model.
static INSTALLED: Model = pump_with(
    [[3.5, 2.5, 5.0], [52.0, 36.0, 33.0], [135.0, 85.0, 115.0], [250.0, 200.0, 170.0]],
    [[1.5, 1.0, 2.0], [8.0, 9.0, 6.0], [16.0, 18.0, 15.0], [40.0, 25.0, 35.0]],
);

const SETTINGS: Adaptation = Adaptation::new().half_life(2_000);

static MODEL: ConstStaticCell<Model> = ConstStaticCell::new(FACTORY);
static ADAPTER: ConstStaticCell<PumpAdapter> = ConstStaticCell::new(PumpAdapter::new());
/// Stands in for a page of flash.
static PAGE: ConstStaticCell<[u8; PumpAdapter::IMAGE_LEN]> = ConstStaticCell::new([0; _]);

const fn pump_with(means: [[f32; AXES]; STATES], deviations: [[f32; AXES]; STATES]) -> Model {
    let moves = [
        [0.94, 0.04, 0.01, 0.01],
        [0.02, 0.94, 0.03, 0.01],
        [0.01, 0.03, 0.94, 0.02],
        [0.01, 0.01, 0.04, 0.94],
    ];
    match Model::new([0.25; STATES], moves, means, deviations) {
        Ok(model) => model,
        Err(_) => panic!("the model is not valid"),
    }
}

#[firmware::entry]
fn main() -> ! {
    firmware::exit(adapt(MODEL.take(), ADAPTER.take(), PAGE.take()))
}

fn adapt(hmm: &mut Model, adapter: &mut PumpAdapter, page: &mut [u8]) -> Result<(), Error> {
    defmt::info!("the adapter takes {} bytes", size_of::<PumpAdapter>());
    for (count, mut reading) in (1..=10_000).zip(readings(1)) {
        match count {
            // One axis drops out for a while, and later something strikes the housing.
            3_000..3_200 => reading[1] = f32::NAN,
            6_000 => reading[0] = 16_000.0,
            _ => {}
        }
        adapter.push(hmm, &SETTINGS, reading)?;
    }

    let image = adapter.save(hmm, page)?;
    // As after a power cut.
    *hmm = FACTORY;
    adapter.reset();
    adapter.load(hmm, image)?;
    defmt::info!("saved and restored {} bytes; the means are {}", image.len(), hmm.means());

    pump::check_gap(score(&FACTORY)?, score(hmm)?, score(&INSTALLED)?);
    Ok(())
}

/// An endless stream of the installed pump's readings.
fn readings(seed: u64) -> impl Iterator<Item = [f32; AXES]> {
    INSTALLED.sample(Xoshiro128PlusPlus::seed_from_u64(seed)).map(|sample| sample.symbol)
}

/// Nats a reading, on readings that no model has seen.
fn score(hmm: &Model) -> Result<f32, Error> {
    const READINGS: usize = 2_000;
    let mut filter = Filter::new();
    readings(u64::MAX).take(READINGS).try_for_each(|reading| filter.update(hmm, reading))?;
    Ok(filter.likelihood().ln() / READINGS as f32)
}
