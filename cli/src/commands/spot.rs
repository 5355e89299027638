//! `microhmm spot`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::files::{self, Csv};
use crate::{
    engine::spot,
    log::Overrides,
    model::{Job, ModelFile, Spotter},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model that was trained with --class
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,

    /// A CSV file with the model's columns
    file: PathBuf,

    /// Give up about this share of real gestures, for fewer false ones [default: the model's]
    #[arg(long, value_name = "CONFIDENCE")]
    reject_below: Option<f32>,

    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(Arguments { model, file, reject_below, overrides }: Arguments) -> Result<()> {
    let model = ModelFile::read(&model)?;
    let Job::Classes { hmms, priors, spotter: Some(spotter) } = &model.job else {
        bail!("spotting needs a model that was trained with --class, on sequences of up to 65,535 readings")
    };
    let spotter =
        Spotter { least_confidence: reject_below.unwrap_or(spotter.least_confidence), ..spotter.clone() };
    let log = files::read_for(&model, &[file], &overrides)?;
    let readings = files::readings(&model, &log)?;

    // The columns that marked each sample in training must not tell the spotter where a gesture ends.
    let options = &log.format.options;
    let has_breaks = !options.characters && (!overrides.sequence.is_empty() || !options.time.is_empty());
    let streams: Vec<_> = match has_breaks {
        true => log.sequences.iter().map(|sequence| sequence.range.clone()).collect(),
        false => std::iter::once(0..log.len()).collect(),
    };
    let found = streams.par_iter().map(|stream| spot((hmms, priors), &spotter, &readings, stream));
    let found: Vec<_> = found.collect::<Result<_>>()?;

    let mut csv = Csv::new(&["first_row", "last_row", "class", "confidence"])?;
    for (stream, gestures) in streams.iter().zip(found) {
        for gesture in gestures {
            let [first, last] =
                [gesture.start, gesture.end - 1].map(|t| log.rows[stream.start + t as usize].to_string());
            csv.row(&[
                &first,
                &last,
                &model.format.labels[gesture.class],
                &format!("{:.3}", gesture.confidence),
            ])?;
        }
    }
    csv.finish()
}
