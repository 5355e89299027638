//! `microhmm train`.

use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(Arguments {}: Arguments) -> Result<()> {
    bail!("training is not in the tool yet: use `cargo run --release --example train`")
}
