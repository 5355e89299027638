//! `microhmm test`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::files;
use crate::{
    engine::{Decoder, classify},
    findings::Confusion,
    log::Overrides,
    model::{Job, ModelFile},
    terminal,
};

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_name = "MODEL.json")]
    model: PathBuf,

    /// CSV files with the model's columns, and with labels or classes
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,

    /// The column of true labels or classes [default: as in training]
    #[arg(long, visible_alias = "class", value_name = "COL")]
    label: Option<String>,

    #[command(flatten)]
    overrides: Overrides,
}

pub fn run(Arguments { model, files, label, overrides }: Arguments) -> Result<()> {
    let mut model = ModelFile::read(&model)?;
    let column = match model.job {
        Job::States { .. } | Job::Labels { .. } => &mut model.format.options.label,
        Job::Classes { .. } => &mut model.format.options.class,
        Job::Monitor { .. } => bail!("a monitor has no labels to test: use `microhmm monitor`"),
    };
    *column = label.or(column.take());
    let Some(column) = column.clone() else {
        bail!("the model was trained without labels: name a column of true ones with --label")
    };
    let log = files::read_for(&model, &files, &overrides)?;
    let (readings, names) = (files::readings(&model, &log)?, &log.format.labels);

    let mut confusion;
    if let Job::Classes { hmms, priors, .. } = &model.job {
        let known =
            log.sequences.iter().filter_map(|sequence| Some((sequence.class?, sequence.range.clone())));
        let (truths, sequences): (Vec<_>, Vec<_>) = known.unzip();
        confusion = Confusion::new("sequences", names);
        for (truth, verdict) in truths.into_iter().zip(classify(hmms, priors, &readings, &sequences)?) {
            confusion.add(truth.into(), verdict.class);
        }
    } else {
        let path = Decoder::new(&model.job, &readings)?.paths(&log.sequences)?;
        confusion = match model.job {
            Job::States { .. } => Confusion::of_states(names, &log.labels, &path),
            _ => Confusion::new("readings", names).with_path(&log.labels, &path),
        };
    }
    ensure!(
        confusion.total() > 0,
        "there is nothing to test against: the column {column:?} is absent or empty"
    );
    let strangers = names.get(model.format.labels.len()..).unwrap_or_default();
    if !strangers.is_empty() && !matches!(model.job, Job::States { .. }) {
        eprintln!("note: training never met {strangers:?}, so the model is always wrong on them");
    }
    Ok(terminal::print_confusion(&confusion)?)
}
