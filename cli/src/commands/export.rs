//! `microhmm export`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    export::{self, Name, Settings},
    model::ModelFile,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A model file, from `train --output` or `monitor --output`
    model: PathBuf,

    /// What to write
    #[arg(long)]
    to: Form,

    /// The start of every name in C [default: the name of the model file]
    #[arg(long)]
    name: Option<Name>,

    /// Where to write it [default: NAME.rs, the folder NAME, or NAME.bin]
    #[arg(long, short, value_name = "PATH")]
    output: Option<PathBuf>,

    /// With labels or a least duration, the most readings that firmware can decode at once. Each takes 4 bytes a label
    #[arg(long, value_name = "READINGS", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    longest: u32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// A module for Rust firmware
    Rust,
    /// A folder with a header, that builds an archive by make or CMake
    C,
    /// The bytes that an exported model of the same shape loads
    Image,
}

pub fn run(Arguments { model: path, to, name, output, longest }: Arguments) -> Result<()> {
    let model = ModelFile::read(&path)?;
    let settings = Settings { name: name.unwrap_or_else(|| Name::after(&path)), longest };
    let (extension, next_step) = match to {
        Form::Rust => ("rs", "It is a module that needs the crate microhmm."),
        Form::C => {
            ("", "Run make in it, with TARGET=thumbv7em-none-eabihf for a Cortex-M4F, or add it to CMake.")
        }
        Form::Image => {
            ("bin", "It holds the parameters; the firmware's own columns and cuts must be the same.")
        }
    };
    let output = output.unwrap_or_else(|| PathBuf::from(&*settings.name).with_extension(extension));
    export::write_all(&match to {
        Form::Rust => vec![export::rust_module(&model, &settings, &output)?],
        Form::C => export::c_folder(&model, &settings, &output)?,
        Form::Image => vec![export::image(&model, &output)?],
    })?;
    eprintln!("Wrote {output:?}. {next_step}");
    Ok(())
}
