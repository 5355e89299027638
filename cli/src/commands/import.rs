//! `microhmm import`.

use std::{path::PathBuf, slice};

use anyhow::{Context, Result};

use super::files;
use crate::{
    fleet,
    image::{self, Content},
    model::ModelFile,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// An image of a model, an adaptation, an activity or a bank
    image: PathBuf,

    /// The model that the firmware was exported from, which has the columns, bins and names
    #[arg(long, value_name = "MODEL.json")]
    model: Option<PathBuf>,

    /// Without --model, the columns to read: one for each Gaussian axis, then one of symbols [default: 1,2,...]
    #[arg(long = "column", value_name = "COL", value_delimiter = ',', conflicts_with = "model")]
    columns: Vec<String>,

    /// The model file to write
    #[arg(long, short, value_name = "NEW.json")]
    output: PathBuf,
}

pub fn run(Arguments { image, model, columns, output }: Arguments) -> Result<()> {
    files::check_output(&output, slice::from_ref(&image))?;
    let (original, (_, content)) = (model.as_deref().map(ModelFile::read).transpose()?, image::read(&image)?);
    if let Content::Bank { threshold, .. } = content
        && threshold.is_finite()
    {
        eprintln!("note: a model file has no threshold, so the bank's, {threshold}, is left out");
    }
    let imported = fleet::job_of(content).and_then(|job| match original {
        Some(original) => fleet::updated(original, job),
        None => fleet::plain_model_file(job, &columns),
    });
    imported.with_context(|| format!("cannot import {image:?}"))?.write(&output)?;
    eprintln!("Saved {output:?}.");
    Ok(())
}
