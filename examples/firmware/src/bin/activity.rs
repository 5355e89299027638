//! Learns a simulated lift's activities from partly labelled rows, and follows them through a restart and a sleep.

#![no_std]
#![no_main]

use heapless::Vec;
use microhmm::{
    Error, Gaussian, Trainer, Workspace,
    activity::{Activity, Row, Tracker},
};
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};
use static_cell::ConstStaticCell;

const STATES: usize = 7;
const ROWS: usize = 400;
type Lift = Activity<STATES, 3, Gaussian<STATES, 2>>;

/// Waiting has one state. Going up and going down have three each: speeding up, cruising and slowing down.
const BLANK: Lift = {
    let Ok(any) = Gaussian::new([[0.0; 2]; STATES], [[1.0; 2]; STATES]) else { panic!("invalid Gaussians") };
    let Ok(lift) = Lift::new([1, 3, 3], any) else { panic!("invalid lengths") };
    lift
};

static LIFT: ConstStaticCell<Lift> = ConstStaticCell::new(BLANK);
static LOG: ConstStaticCell<Vec<Row<[f32; 2]>, ROWS>> = ConstStaticCell::new(Vec::new());
static WORKSPACE: ConstStaticCell<Workspace<1536>> = ConstStaticCell::new(Workspace::new());
/// Stands in for a page of flash.
static PAGE: ConstStaticCell<[u8; Lift::IMAGE_LEN]> = ConstStaticCell::new([0; _]);

/// Readings of acceleration and shaking in milli-g, each with its label. Cruising feels the same up and down.
fn rides(seed: u64) -> impl Iterator<Item = ([f32; 2], usize)> {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(seed);
    let mut noise = move || f32::from(rng.next_u32() as i8) / 128.0;
    let phases = [(0, 0.0), (1, 80.0), (1, 0.0), (1, -80.0), (0, 0.0), (2, -80.0), (2, 0.0), (2, 80.0)];
    let steps = phases
        .into_iter()
        .cycle()
        .zip(0..)
        .flat_map(|(phase, count)| core::iter::repeat_n(phase, 8 + count % 5));
    steps.map(move |(label, push)| {
        ([1000.0 + push + 30.0 * noise(), if label == 0 { 10.0 } else { 16.0 } + 6.0 * noise()], label)
    })
}

#[firmware::entry]
fn main() -> ! {
    let (lift, workspace) = (LIFT.take(), WORKSPACE.take());
    firmware::exit(learn(lift, LOG.take(), workspace).and_then(|()| follow(lift, PAGE.take(), workspace)))
}

fn learn(
    lift: &mut Lift,
    log: &mut Vec<Row<[f32; 2]>, ROWS>,
    workspace: &mut Workspace<1536>,
) -> Result<(), Error> {
    for (t, (reading, label)) in rides(1).take(ROWS).enumerate() {
        defmt::unwrap!(log.push(lift.row(reading, (t % 3 == 0).then_some(label))?));
    }
    lift.fit(&Trainer::new().pseudo_count(0.1)?.max_iterations(10), &[log.as_slice()], workspace)?;
    lift.set_least_durations([4, 20, 20]);
    Ok(())
}

fn follow(lift: &mut Lift, page: &mut [u8], workspace: &mut Workspace<1536>) -> Result<(), Error> {
    let image = lift.save(page)?;
    // As after a power cut.
    *lift = BLANK;
    lift.load(image)?;
    defmt::info!("saved and restored {} bytes", image.len());

    let (mut tracker, mut right) = (Tracker::new(), 0);
    for seed in [2, 3] {
        for (reading, label) in rides(seed).take(1_000) {
            right += u32::from(tracker.update(lift, reading)?.label == label);
        }
        defmt::info!(
            "the label should last {} more readings; sleeping for a day",
            tracker.time_to_change(lift)
        );
        tracker.skip(lift, 864_000, workspace)?;
    }
    defmt::info!("simulated readings labelled right: {}%", right / 20);
    defmt::assert!(right >= 1_800);
    Ok(())
}
