//! `microhmm inspect`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use crate::{
    fleet,
    image::{self, Image},
    inspect,
    model::ModelFile,
    terminal,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, or an image from a device
    file: PathBuf,

    /// The model that it came from, to take names from and to measure how far it has moved
    #[arg(long, value_name = "MODEL.json")]
    model: Option<PathBuf>,
}

pub fn run(Arguments { file, model }: Arguments) -> Result<()> {
    let (bytes, original) = (image::read_file(&file)?, model.as_deref().map(ModelFile::read).transpose()?);
    explain(&bytes, original.as_ref()).with_context(|| format!("{file:?}"))
}

fn explain(bytes: &[u8], original: Option<&ModelFile>) -> Result<()> {
    if bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start().starts_with(b"{") {
        return Ok(terminal::print_tables(&inspect::model_file(&ModelFile::parse(bytes)?, original)?)?);
    }
    let image = Image::open(bytes).map_err(|fault| anyhow!(inspect::damage(fault, bytes, 0)))?;
    let mut tables = vec![inspect::header(&image)];
    let content = image.content().map_err(|fault| inspect::damage(fault, bytes, image.length));
    tables[0]
        .rows
        .push(vec![format!("damage: {}", content.as_ref().map_or_else(|damage| &damage[..], |_| "none"))]);
    if let Ok(content) = &content {
        tables.extend(inspect::content(content, original)?);
    }
    terminal::print_tables(&tables)?;
    if let Ok(Err(error)) =
        fleet::job_of(content.map_err(anyhow::Error::msg)?).map(|job| fleet::plain_model_file(job, &[]))
    {
        eprintln!("note: its model could not be imported: {error:#}");
    }
    Ok(())
}
