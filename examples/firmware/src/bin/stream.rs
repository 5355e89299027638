//! Adapts a factory model to a simulated pump, seeing each reading once, and survives a restart.

#![no_std]
#![no_main]

use firmware::pump::{self, FACTORY, LEVELS, Model, STATES};
use microhmm::{Adaptation, Adapter, Error};
use static_cell::ConstStaticCell;

type PumpAdapter = Adapter<STATES, LEVELS, 64>;

const SETTINGS: Adaptation = Adaptation::new().half_life(2_000);

static MODEL: ConstStaticCell<Model> = ConstStaticCell::new(FACTORY);
static ADAPTER: ConstStaticCell<PumpAdapter> = ConstStaticCell::new(Adapter::new());
/// Stands in for a page of flash.
static PAGE: ConstStaticCell<[u8; PumpAdapter::IMAGE_LEN]> = ConstStaticCell::new([0; _]);

#[firmware::entry]
fn main() -> ! {
    firmware::exit(adapt(MODEL.take(), ADAPTER.take(), PAGE.take()))
}

fn adapt(hmm: &mut Model, adapter: &mut PumpAdapter, page: &mut [u8]) -> Result<(), Error> {
    for (readings, level) in (1..=20_000).zip(pump::levels(1)) {
        adapter.push(hmm, &SETTINGS, level)?;
        if readings == 50 || readings % 4_000 == 0 {
            defmt::info!("{} simulated readings: {} nats a reading", readings, adapter.score());
        }
    }

    let image = adapter.save(hmm, page)?;
    // As after a power cut.
    *hmm = FACTORY;
    adapter.reset();
    adapter.load(hmm, image)?;
    defmt::info!("saved and restored {} bytes", image.len());

    pump::check_adaptation(hmm)
}
