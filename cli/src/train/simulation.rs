//! A simulated log of the current that a pump draws, for trying the tool without a file.

use anyhow::Result;
use microhmm::hmm;
use rand_xoshiro::{
    Xoshiro128PlusPlus,
    rand_core::{Rng, SeedableRng},
};

use super::{Settings, describe, inputs::Inputs};
use crate::{
    findings::Findings,
    log::{Format, Log, Sequence},
    model::{
        Hmm, Input, ModelFile,
        hmm::{Emission, Transitions},
    },
};

const LENGTH: usize = 6_000;
const STATES: [&str; 3] = ["idle", "pumping", "straining"];
/// In amperes. Every bin is one ampere wide.
const CUTS: [f32; 4] = [1.0, 2.0, 3.0, 4.0];

/// Every state can give every symbol, so no threshold on one reading tells them apart.
static PUMP: microhmm::Hmm<3, 5> = hmm! {
    initial: [1, 0, 0],
    transition: [[0.990, 0.008, 0.002], [0.007, 0.988, 0.005], [0.005, 0.010, 0.985]],
    emission: [
        [0.60, 0.25, 0.10, 0.04, 0.01],
        [0.08, 0.20, 0.45, 0.20, 0.07],
        [0.02, 0.05, 0.13, 0.30, 0.50],
    ],
};

/// Trains without the true states, and shows them and the true model beside what it found.
pub fn train(settings: &Settings) -> Result<(ModelFile, Findings)> {
    let (log, mut settings) = (log(settings.seed), settings.clone());
    if settings.emission.is_none() && settings.bins.is_none() {
        settings.cuts.get_or_insert(CUTS.map(f64::from).to_vec());
    }
    let (model, mut findings) = super::train(&log, &settings)?;
    findings
        .summary
        .insert(1, "From a simulated log of a pump's current (--help shows how to use a CSV file)".into());
    let truth = Hmm {
        initial: PUMP.initial().to_vec(),
        transitions: Transitions::Dense(PUMP.transition().map(Vec::from).to_vec()),
        end: None,
        emission: Emission {
            weight: 1.0,
            gaussian: None,
            table: Some(PUMP.emission().map(Vec::from).to_vec()),
        },
    };
    let inputs = Inputs(vec![(0, Input::Bins { cuts: CUTS.to_vec(), hysteresis: 0.0 })]);
    findings.tables.splice(..0, describe::parameters("True model", &truth, &inputs, &log));
    Ok((model, findings))
}

fn log(seed: u32) -> Log {
    let mut rng = Xoshiro128PlusPlus::seed_from_u64(seed.into());
    let steps: Vec<_> = PUMP.sample(&mut rng).take(LENGTH).collect();
    let mut hundredth = || rng.next_u32() % 100;
    let readings = steps.iter().map(|step| match hundredth() {
        0 => f32::NAN,
        _ => f32::from(step.symbol) + hundredth() as f32 / 100.0,
    });
    Log {
        format: Format { labels: STATES.map(String::from).to_vec(), ..Format::of_numbers(&["amperes"]) },
        readings: readings.collect(),
        rows: (1..=LENGTH as u32).collect(),
        labels: steps.iter().map(|step| Some(step.state)).collect(),
        sequences: vec![Sequence { file: 0, range: 0..LENGTH, class: None }],
        remarks: Vec::new(),
    }
}
