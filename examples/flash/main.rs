//! Keeps an adapting model in flash through a reset and a power cut: `cargo run --example flash`.
//!
//! The readings and the flash are simulated. On a device, give `Store` the HAL's flash instead.

mod store;

use embassy_futures::block_on;
use microhmm::{Adaptation, Adapter, Hmm, hmm};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
use sequential_storage::mock_flash::{MockFlashBase, MockFlashError};
use store::{Store, buffer_len};

/// Three pages of 1 KiB.
type Flash = MockFlashBase<3, 4, 256>;
type Learner = Adapter<2, 3, 64>;
type Failure = Box<dyn std::error::Error>;

const FACTORY: Hmm<2, 3> = hmm! {
    initial: [0.5, 0.5],
    transition: [[0.95, 0.05], [0.05, 0.95]],
    emission: [[0.8, 0.15, 0.05], [0.05, 0.15, 0.8]],
};
/// What the device meets where it is installed.
static SITE: Hmm<2, 3> = hmm! {
    initial: [0.5, 0.5],
    transition: [[0.98, 0.02], [0.1, 0.9]],
    emission: [[0.5, 0.45, 0.05], [0.05, 0.35, 0.6]],
};
const SETTINGS: Adaptation = Adaptation::new().half_life(10_000);

const READINGS_PER_CHECK: usize = 640;
const CHECKS_PER_RUN: usize = 20;
/// A smaller move is not worth the wear.
const WORTH_SAVING: f32 = 0.02;

fn main() -> Result<(), Failure> {
    println!("Simulated readings and flash. An image takes {} bytes.", Learner::IMAGE_LEN);
    let mut flash = Flash::default();
    for (seed, bytes_until_power_cut) in [Some(500), None, None].into_iter().enumerate() {
        flash.bytes_until_shutoff = bytes_until_power_cut;
        let mut store = Store::new(flash, Flash::FULL_FLASH_RANGE);
        block_on(run(&mut store, Xoshiro128PlusPlus::seed_from_u64(seed as u64)))?;
        flash = store.flash().clone();
    }
    Ok(())
}

/// The firmware, from one reset to the next.
async fn run(
    store: &mut Store<Flash, { buffer_len(Learner::IMAGE_LEN) }>,
    rng: Xoshiro128PlusPlus,
) -> Result<(), Failure> {
    let (mut hmm, mut adapter) = (FACTORY, Learner::new());
    match store.latest().await?.map(|image| adapter.load(&mut hmm, image)) {
        Some(Ok(())) => println!("\nBoot: restored, with state 0 emitting {:.3?}", hmm.emission()[0]),
        Some(Err(error)) => println!("\nBoot: the factory model, since {error}"),
        None => println!("\nBoot: the factory model, since no image of its size is saved"),
    }

    let mut readings = SITE.sample(rng).map(|sample| sample.symbol);
    for check in 1..=CHECKS_PER_RUN {
        for symbol in readings.by_ref().take(READINGS_PER_CHECK) {
            adapter.push(&mut hmm, &SETTINGS, symbol)?;
        }
        let moved = store.latest().await?.and_then(|image| hmm.moved_since(image).ok());
        if moved.is_some_and(|moved| moved < WORTH_SAVING) {
            continue;
        }
        print!("{:>6} readings: ", check * READINGS_PER_CHECK);
        match store.save(&hmm, &adapter).await {
            Ok(()) => println!("saved, with state 0 emitting {:.3?}", hmm.emission()[0]),
            Err(sequential_storage::Error::Storage { value: MockFlashError::EarlyShutoff(..), .. }) => {
                println!("the power fails in the middle of a save");
                break;
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
