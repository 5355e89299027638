//! From a log to a model: chooses what the user left open, fits the model, and says what it found.
//!
//! There is a search for each job: [`states`] without labels, [`labels`], and [`classes`].

mod choices;
mod classes;
mod describe;
mod doubts;
mod folds;
mod inputs;
mod labels;
mod progress;
mod settings;
pub mod simulation;
mod starts;
mod states;

use anyhow::Result;
pub use describe::{number, symbol_names};
pub use doubts::doubts;
pub use settings::Settings;

use crate::{
    findings::{Choice, Confusion, Findings},
    log::Log,
    model::{Job, ModelFile},
};
use inputs::Inputs;

/// What a search ends with.
struct Trained {
    inputs: Inputs,
    job: Job,
    choices: Vec<Choice>,
    curve: Vec<f64>,
    /// On readings that the choices were made on, but not the parameters.
    held_out: Option<Confusion>,
}

pub fn train(log: &Log, settings: &Settings) -> Result<(ModelFile, Findings)> {
    let (options, progress) = (&log.format.options, progress::Progress::new());
    let trained = match (&options.label, &options.class) {
        (Some(_), _) => labels::search(log, settings, &progress)?,
        (_, Some(_)) => classes::search(log, settings, &progress)?,
        _ => states::search(log, settings, &progress)?,
    };
    progress.begin("Decoding", 1);
    let findings = describe::findings(log, &trained)?;
    Ok((trained.inputs.into_model(log, trained.job), findings))
}
