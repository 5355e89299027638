//! `microhmm decode`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::files::{self, Csv};
use crate::{
    engine::{Decoder, Readings, Step, classify},
    log::{Log, Overrides},
    model::{Hmm, Job, ModelFile},
};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,

    /// A CSV file with the model's columns
    file: PathBuf,

    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(Arguments { model, file, overrides }: Arguments) -> Result<()> {
    let model = ModelFile::read(&model)?;
    let log = files::read_for(&model, &[file], &overrides)?;
    let readings = files::readings(&model, &log)?;
    match &model.job {
        Job::States { hmm, .. } => {
            let numbers: Vec<_> = (0..hmm.states()).map(|state| state.to_string()).collect();
            by_reading(&Decoder::new(&model.job, &readings)?, &numbers, &log)
        }
        Job::Labels { .. } => by_reading(&Decoder::new(&model.job, &readings)?, &model.format.labels, &log),
        Job::Classes { hmms, priors, .. } => by_sequence(hmms, priors, &readings, &log),
        Job::Monitor { .. } => bail!("a monitor has no states to decode: use `microhmm monitor`"),
    }
}

fn by_reading(decoder: &Decoder, names: &[String], log: &Log) -> Result<()> {
    let mut csv = Csv::new(&["row", "state", "probability", "surprise", "live"])?;
    for sequence in &log.sequences {
        let mut rows = log.rows[sequence.range.clone()].iter();
        let print = |Step { state, probability, live, surprise }| {
            let row = rows.next().map(u32::to_string).unwrap_or_default();
            csv.row(&[
                &row,
                &names[state],
                &format!("{probability:.4}"),
                &format!("{surprise:.4}"),
                &names[live],
            ])
        };
        let first = log.rows[sequence.range.start];
        decoder
            .steps(&sequence.range, print)
            .with_context(|| format!("in the sequence that starts at row {first}"))?;
    }
    csv.finish()
}

fn by_sequence(hmms: &[Hmm], priors: &[f32], readings: &Readings, log: &Log) -> Result<()> {
    let sequences: Vec<_> = log.sequences.iter().map(|sequence| sequence.range.clone()).collect();
    let verdicts = classify(hmms, priors, readings, &sequences)?;
    let mut csv = Csv::new(&["first_row", "last_row", "class", "probability"])?;
    for (range, verdict) in sequences.iter().zip(verdicts) {
        let [first, last] = [range.start, range.end - 1].map(|reading| log.rows[reading].to_string());
        let probability =
            verdict.probability().map(|probability| format!("{probability:.4}")).unwrap_or_default();
        csv.row(&[&first, &last, verdict.class.map_or("", |class| &log.format.labels[class]), &probability])?;
    }
    csv.finish()
}
