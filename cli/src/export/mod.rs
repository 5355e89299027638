//! Source code for firmware, from the files in templates/export.
//!
//! The job is written once, as a Rust module. A folder for C holds that module, thin bindings over it, a copy of the
//! library, and a program that makes the archive.

mod context;
mod library;
mod name;
mod templates;
mod writing;

use std::path::Path;

use anyhow::{Context as _, Result};
use context::Context;
pub use name::Name;
pub use writing::{File, write_all};

use crate::{image, model::ModelFile};

/// The first line of each file says this. By it, a later export knows what it may replace.
const MARK: &str = "Written by `microhmm export`.";

/// What the user may choose.
pub struct Settings {
    pub name: Name,
    /// The most readings that a decoder with least durations takes at once.
    pub longest: u32,
}

pub fn rust_module(model: &ModelFile, settings: &Settings, path: &Path) -> Result<File> {
    let text = templates::render("rust/module.rs.jinja", &Context::new(model, settings))?;
    Ok(File::marked(path.into(), text))
}

pub fn image(model: &ModelFile, path: &Path) -> Result<File> {
    let contents =
        image::of_job(&model.job).context("a monitor has no image until it has learnt on a device")?;
    // The magic, the version and the kind. So an adaptation that came from a device is never replaced.
    Ok(File { path: path.into(), proof: (path.into(), contents[..7].into()), contents })
}

pub fn c_folder(model: &ModelFile, settings: &Settings, folder: &Path) -> Result<Vec<File>> {
    let mut context = Context::new(model, settings);
    let module = templates::render("rust/module.rs.jinja", &context)?;
    context.export = image::CRC.checksum((module + env!("CARGO_PKG_VERSION")).as_bytes());

    let mut files = library::copy(&folder.join(library::FOLDER))?;
    for template in templates::in_folder("c") {
        let path =
            template.trim_start_matches("c/").trim_end_matches(".jinja").replace("NAME", &settings.name);
        files.push(File::marked(folder.join(path), templates::render(&template, &context)?));
    }
    Ok(files)
}
