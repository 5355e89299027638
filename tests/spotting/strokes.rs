//! Simulated gestures of four strokes, over eight directions and a symbol for rest.

use microhmm::{Spotting, Trainer, Workspace, chains};
use rand_core::Rng;

use crate::support::families::{below, seeded};

pub type Model = chains::Hmm<4, 9, 2>;
pub type Samples = Vec<(usize, Vec<u8>)>;

pub const REST: u8 = 8;
const STROKES: [[u8; 4]; 3] = [[0, 2, 4, 6], [1, 5, 3, 7], [4, 0, 6, 2]];

/// The classes in random order. A stroke has 4 to 8 readings, one in twenty of which is off by a direction.
pub fn samples(count: usize, seed: u64) -> Samples {
    let rng = &mut seeded(seed);
    let stroke = |direction: u8, rng: &mut dyn Rng| {
        let length = 4 + rng.next_u32() % 5;
        Vec::from_iter((0..length).map(|_| (direction + u8::from(rng.next_u32().is_multiple_of(20))) % 8))
    };
    let sample = |_| {
        let class = below(STROKES.len(), rng);
        (class, STROKES[class].map(|direction| stroke(direction, rng)).concat())
    };
    (0..count).map(sample).collect()
}

pub fn borrowed<R>(samples: &[(usize, Vec<R>)]) -> Vec<(usize, &[R])> {
    samples.iter().map(|(class, readings)| (*class, &readings[..])).collect()
}

pub fn of_class<R>(class: usize, samples: &[(usize, Vec<R>)]) -> Vec<&[R]> {
    samples.iter().filter(|sample| sample.0 == class).map(|sample| &sample.1[..]).collect()
}

pub fn trained(ends: bool) -> ([Model; 3], Spotting<3>) {
    let (samples, trainer) = (samples(90, 1), Trainer::new().pseudo_count(0.1).unwrap());
    let models = std::array::from_fn(|class| {
        let sequences = of_class(class, &samples);
        let mut model = Model::equal_split(0, ends, &sequences).unwrap();
        trainer.fit(&mut model, &sequences, &mut Workspace::<4096>::new()).unwrap();
        model
    });
    let spotting = Spotting::learn(&chains::Bank::new(models.each_ref()), borrowed(&samples)).unwrap();
    (models, spotting)
}
