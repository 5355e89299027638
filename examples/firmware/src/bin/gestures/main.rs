//! Tells four simulated gestures apart, adapts to a wearer from three samples of each, and spots them in a stream.

#![no_std]
#![no_main]

mod wearer;

use heapless::Vec;
use microhmm::{
    Bank, Classifier, Codebook, Counts, Error, Hmm, Spotter, Spotting, Trainer, Workspace, codebook,
};
use static_cell::ConstStaticCell;
use wearer::Wearer;

const STROKES: usize = 4;
const TRIALS: usize = 50;

/// One state for each stroke, and one symbol for each direction.
type Model = Hmm<STROKES, 8>;
type Sample = Vec<Option<u8>, 32>;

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
static SAMPLES: ConstStaticCell<[Sample; 12]> = ConstStaticCell::new([const { Vec::new() }; 12]);
static SPOTTER: ConstStaticCell<Spotter<STROKES, 4, 16>> = ConstStaticCell::new(Spotter::new());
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

    let [right, wrong] = spot(personal, &mut wearer)?;
    defmt::info!("spotted {} of {} gestures in a stream, with {} false events", right, TRIALS, wrong);
    defmt::assert!(after >= 90 && after >= before + 20 && 10 * right >= 9 * TRIALS && 10 * wrong <= TRIALS);
    Ok(())
}

fn sample(strokes: [usize; STROKES], wearer: &mut Wearer) -> Sample {
    wearer.perform(strokes).map(|reading| DIRECTIONS.symbol(&reading)).collect()
}

fn adapt(personal: &mut [Model; 4], wearer: &mut Wearer) -> Result<(), Error> {
    let (counts, workspace) = (COUNTS.take(), WORKSPACE.take());
    for ((model, factory), strokes) in personal.iter_mut().zip(&FACTORY).zip(GESTURES) {
        let samples: [_; 3] = core::array::from_fn(|_| sample(strokes, wearer));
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
    let bank = Bank::new(models.each_ref());
    let mut classifier = Classifier::new();
    for reading in readings {
        classifier.update(&bank, DIRECTIONS.symbol(&reading))?;
    }
    Ok(classifier.finish(&bank).class)
}

/// Counts the right and the false reports in a stream where gestures and fidgets alternate, with no pause.
#[inline(never)] // In a frame of its own, so that adapting has the 4 KiB of stack to itself.
fn spot(models: &[Model; 4], wearer: &mut Wearer) -> Result<[usize; 2], Error> {
    let bank = Bank::new(models.each_ref());
    let samples = SAMPLES.take();
    samples
        .iter_mut()
        .zip(GESTURES.iter().cycle())
        .for_each(|(kept, &strokes)| *kept = sample(strokes, wearer));
    let spotting = Spotting::learn(&bank, (0..4).cycle().zip(samples.iter().map(|sample| &sample[..])))?;
    let (spotter, mut counts) = (SPOTTER.take(), [0; 2]);
    for (class, strokes) in GESTURES.into_iter().enumerate().cycle().take(TRIALS) {
        // A fidget outlasts the delay, so each report comes before the next gesture.
        let (gesture, mut awaited) = (sample(strokes, wearer), Some(class));
        for symbol in gesture.into_iter().chain(wearer.fidget().map(|reading| DIRECTIONS.symbol(&reading))) {
            if let Some(found) = spotter.update(&bank, &spotting, symbol)? {
                counts[usize::from(awaited.take_if(|class| *class == found.class).is_none())] += 1;
            }
        }
    }
    Ok(counts)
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
