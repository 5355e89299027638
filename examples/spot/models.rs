//! One model for each class, with a chain for each way of writing it.

use std::{array, error::Error};

use microhmm::{Ends, Skips, Spotting, Trainer, Workspace, chains};

const STYLES: usize = 4;
const STATES: usize = 16;

/// A state stays, goes to the next, or skips one.
pub type Model = chains::Hmm<{ STYLES * STATES }, 16, 3>;

/// Learns all that a spotter follows from `samples`, which are pairs of a class and its symbols.
pub fn train<const K: usize>(
    names: [&str; K],
    samples: &[(usize, &[u8])],
) -> Result<([Model; K], Spotting<K>), Box<dyn Error>> {
    let trainer = Trainer::new().pseudo_count(0.02)?.max_iterations(10);
    let (mut workspace, mut models) = (Workspace::<32_768>::new(), Vec::new());
    for (class, name) in names.iter().enumerate() {
        let own = Vec::from_iter(samples.iter().filter(|sample| sample.0 == class).map(|sample| sample.1));
        if own.is_empty() {
            return Err(format!("there is no training sample of {name}").into());
        }
        let mut model = Model::equal_split(Skips(1), Ends(true), &own)?;
        model.split_into_styles(STYLES, STATES, &own)?;
        trainer.fit(&mut model, &own, &mut workspace)?;
        models.push(model);
    }
    let models: [Model; K] = array::from_fn(|class| models[class].clone());
    let spotting = Spotting::learn(&chains::Bank::new(models.each_ref()), samples.iter().copied())?;
    Ok((models, spotting))
}
