//! `microhmm merge`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use microhmm::Adaptation;

use super::files;
use crate::{
    fleet::{self, Movement},
    image::{self, Content, Counts, Shape},
    inspect,
    model::{Hmm, Job, ModelFile},
    terminal,
};

/// A starting model whose emissions are further than this from the model's has other states.
const FURTHEST_START: f32 = 0.5;

#[derive(clap::Args)]
pub struct Arguments {
    /// The model that the devices started from
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,

    /// Images of counts or of adaptations
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<PathBuf>,

    /// The old model counts as this many readings in each state
    #[arg(long, value_name = "READINGS", default_value_t = 10.0, value_parser = parse_prior)]
    prior: f32,

    /// The model file to write
    #[arg(long, short, value_name = "NEW.json")]
    output: PathBuf,
}

fn parse_prior(text: &str) -> Result<f32> {
    let strength = text.parse()?;
    Ok(Adaptation::new().pull(strength).map(|_| strength)?)
}

pub fn run(Arguments { model, images, prior, output }: Arguments) -> Result<()> {
    files::check_output(&output, &images)?;
    let mut model = ModelFile::read(&model)?;
    let (Job::States { hmm, .. } | Job::Labels { hmm, .. }) = &mut model.job else {
        bail!("counts merge into a model of states or labels, and not into classes or a monitor");
    };
    let each = |path: &PathBuf| counts_for(hmm, path).with_context(|| format!("cannot merge {path:?}"));
    let fleet = images.iter().map(each).collect::<Result<Vec<_>>>()?;
    for (later, counts) in fleet.iter().enumerate().filter(|(_, counts)| counts.readings() > 0.0) {
        if let Some(earlier) = fleet[..later].iter().position(|other| other == counts) {
            bail!(
                "{:?} has the same counts as {:?}, and they would count twice",
                images[later],
                images[earlier]
            );
        }
    }
    let readings: f64 = fleet.iter().map(Counts::readings).sum();
    ensure!(readings > 0.0, "the images hold no counts yet");

    let merged = fleet::merge(hmm, &fleet, prior)?;
    let movement = inspect::movement("the old model", &Movement::between(hmm, &merged)?);
    *hmm = merged;
    model.write(&output)?;
    terminal::print_tables(&[movement])?;
    eprintln!("Saved {output:?}, from the counts of {readings:.0} readings.");
    Ok(())
}

fn counts_for(hmm: &Hmm, path: &Path) -> Result<Counts> {
    let (header, content) = image::read(path)?;
    let (counts, start) = match content {
        Content::Counts(counts) => (counts, None),
        Content::Adaptation { counts, start, .. } => (counts, start),
        _ => bail!("it holds {}, and no counts", header.kind),
    };
    header.shape.expect(&Shape::of(hmm))?;
    if let Some(start) = start {
        let moved = Movement::between(hmm, &start.hmm)?.most_in_emissions();
        ensure!(moved <= FURTHEST_START, "it started from another model, whose states are not this one's");
    }
    Ok(counts)
}
