//! Training one model for each class, and adapting them to a writer.

use std::{array, error::Error};

use microhmm::{Ends, Skips, Trainer, Workspace, chains};

use crate::samples::Sample;

const STATES: usize = 20;
const SKIPS: usize = 3;
const PSEUDO_COUNT: f32 = 0.002;
const ITERATIONS: u32 = 20;

/// The samples of each class that a writer gives to adapt to.
const LESSONS: usize = 3;
const PRIOR_STRENGTH: f32 = 10.0;
const ADAPTING_ITERATIONS: u32 = 5;

/// One chain, in which a state stays, goes to the next, or skips.
pub type Model = chains::Hmm<STATES, 16, { SKIPS + 2 }>;

pub fn train<const K: usize>(names: [&str; K], samples: &[&Sample]) -> Result<[Model; K], Box<dyn Error>> {
    let trainer = Trainer::new().pseudo_count(PSEUDO_COUNT)?.max_iterations(ITERATIONS);
    let mut workspace = Workspace::<8192>::new();
    let mut models = Vec::new();
    for (class, name) in names.iter().enumerate() {
        let sequences = of_class(class, samples);
        if sequences.is_empty() {
            return Err(format!("there is no training sample of {name}").into());
        }
        let mut model = Model::equal_split(Skips(SKIPS), Ends(true), &sequences)?;
        trainer.fit(&mut model, &sequences, &mut workspace)?;
        models.push(model);
    }
    Ok(array::from_fn(|class| models[class].clone()))
}

/// Three samples alone would make a model that knows nothing else, so the generic one is its prior.
pub fn adapt<const K: usize>(
    generic: &[Model; K],
    lessons: &[&Sample],
) -> Result<[Model; K], microhmm::Error> {
    let (mut personal, mut workspace) = (generic.clone(), Workspace::<8192>::new());
    for (class, (model, prior)) in personal.iter_mut().zip(generic).enumerate() {
        let sequences = of_class(class, lessons);
        if !sequences.is_empty() {
            let trainer = Trainer::new().prior(prior, PRIOR_STRENGTH)?.max_iterations(ADAPTING_ITERATIONS);
            trainer.fit(model, &sequences, &mut workspace)?;
        }
    }
    Ok(personal)
}

/// One writer's first samples of each class, and the rest.
pub fn split_off_lessons<'a, const K: usize>(samples: &[&'a Sample]) -> (Vec<&'a Sample>, Vec<&'a Sample>) {
    let mut seen = [0; K];
    samples.iter().partition(|sample| {
        seen[sample.class] += 1;
        seen[sample.class] <= LESSONS
    })
}

fn of_class<'a>(class: usize, samples: &[&'a Sample]) -> Vec<&'a [u8]> {
    samples.iter().filter(|sample| sample.class == class).map(|sample| &sample.symbols[..]).collect()
}
