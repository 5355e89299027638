//! Tells four simulated gestures apart, and adapts to a wearer from three samples of each.

#![no_std]
#![no_main]

mod wearer;

use heapless::Vec;
use microhmm::{Bank, Classifier, Codebook, Counts, Error, Hmm, Trainer, Workspace, codebook};
use static_cell::ConstStaticCell;
use wearer::Wearer;

const STROKES: usize = 4;
const TRIALS: usize = 50;

/// One state for each stroke, and one symbol for each direction.
type Model = Hmm<STROKES, 8>;

/// The direction of movement, anticlockwise from the right.
static DIRECTIONS: Codebook<i16, 8, 2> = codebook! {
    reading: i16,
    centres: [[1000, 0], [707, 707], [0, 1000], [-707, 707], [-1000, 0], [-707, -707], [0, -1000], [707, -707]],
};

/// The strokes of a square, a diamond, a shake and a zigzag.
const GESTURES: [[usize; STROKES]; 4] = [[0, 2, 4, 6], [1, 3, 5, 7], [0, 4, 0, 4], [0, 5, 0, 5]];

const SHIPPED: [Model; 4] = [model(GESTURES[0]), model(GESTURES[1]), model(GESTURES[2]), model(GESTURES[3])];

/// In flash, as the prior that keeps three samples from ruining a model.
static FACTORY: [Model; 4] = SHIPPED;
static PERSONAL: ConstStaticCell<[Model; 4]> = ConstStaticCell::new(SHIPPED);
/// The gestures adapt one at a time, so they share these.
static COUNTS: ConstStaticCell<Counts<STROKES, 8>> = ConstStaticCell::new(Counts::new());
static WORKSPACE: ConstStaticCell<Workspace<1024>> = ConstStaticCell::new(Workspace::new());

/// A left-right model that expects each stroke's direction, or one next to it.
const fn model(strokes: [usize; STROKES]) -> Model {
    let transition =
        [[0.75, 0.25, 0.0, 0.0], [0.0, 0.75, 0.25, 0.0], [0.0, 0.0, 0.75, 0.25], [0.0, 0.0, 0.0, 0.75]];
    let mut emission = [[0.75, 0.1, 0.01, 0.01, 0.01, 0.01, 0.01, 0.1]; STROKES];
    let mut state = 0;
    while state < STROKES {
        emission[state].rotate_right(strokes[state]);
        state += 1;
    }
    match Hmm::with_end([1.0, 0.0, 0.0, 0.0], transition, emission, [0.0, 0.0, 0.0, 0.25]) {
        Ok(model) => model,
        Err(_) => panic!("each row must sum to one"),
    }
}

#[firmware::entry]
fn main() -> ! {
    firmware::exit(run())
}

fn run() -> Result<(), Error> {
    let (personal, mut wearer) = (PERSONAL.take(), Wearer::new());
    let before = accuracy(&FACTORY, &mut wearer)?;
    defmt::info!("factory models recognise {}% of the simulated gestures", before);

    adapt(personal, &mut wearer)?;
    let after = accuracy(personal, &mut wearer)?;
    defmt::info!("after three samples of each: {}%", after);

    let mut rejected = 0;
    for _ in 0..TRIALS {
        rejected += usize::from(recognise(personal, wearer.fidget())?.is_none());
    }
    defmt::info!("rejected {} of {} fidgets", rejected, TRIALS);
    defmt::assert!(after >= 90 && after >= before + 20 && 10 * rejected >= 9 * TRIALS);
    Ok(())
}

fn adapt(personal: &mut [Model; 4], wearer: &mut Wearer) -> Result<(), Error> {
    let (counts, workspace) = (COUNTS.take(), WORKSPACE.take());
    for ((model, factory), strokes) in personal.iter_mut().zip(&FACTORY).zip(GESTURES) {
        let samples: [Vec<Option<u8>, 32>; 3] = core::array::from_fn(|_| {
            wearer.perform(strokes).map(|reading| DIRECTIONS.symbol(&reading)).collect()
        });
        let trainer = Trainer::new().prior(factory, 4.0)?;
        for _ in 0..5 {
            counts.clear();
            for sample in &samples {
                counts.add(model, sample, workspace)?;
            }
            trainer.reestimate(model, counts);
        }
    }
    Ok(())
}

/// Follows the readings as they come, without keeping them.
fn recognise(models: &[Model; 4], readings: impl Iterator<Item = [i16; 2]>) -> Result<Option<usize>, Error> {
    // A guess among eight directions scores -2.08.
    let bank = Bank::new(models.each_ref()).reject_below(-2.0)?;
    let mut classifier = Classifier::new();
    for reading in readings {
        classifier.update(&bank, DIRECTIONS.symbol(&reading))?;
    }
    Ok(classifier.finish(&bank).class)
}

/// The percentage of new gestures that are recognised.
fn accuracy(models: &[Model; 4], wearer: &mut Wearer) -> Result<usize, Error> {
    let mut right = 0;
    for (gesture, strokes) in GESTURES.into_iter().enumerate() {
        for _ in 0..TRIALS {
            right += usize::from(recognise(models, wearer.perform(strokes))? == Some(gesture));
        }
    }
    Ok(100 * right / (TRIALS * GESTURES.len()))
}
