//! `microhmm monitor`.

use std::{path::PathBuf, slice};

use anyhow::{Result, ensure};
use microhmm::{Feature, Reason};

use super::files::{self, Csv};
use crate::{
    engine::{MONITOR_STATES, MOST_MONITORED_SYMBOLS, Watched, watch},
    log::{self, Axis, Format},
    model::{Input, Job, ModelFile},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file, with its rows in time order
    file: PathBuf,

    /// Take this many readings as healthy, and learn nothing after them [default: go on learning]
    #[arg(long, value_name = "READINGS", value_parser = clap::value_parser!(u32).range(1..))]
    freeze_after: Option<u32>,

    /// Save a model file for `export`, with a monitor for these columns that has learnt nothing yet
    #[arg(long, short, value_name = "MODEL.json")]
    output: Option<PathBuf>,

    #[command(flatten, next_help_heading = "The log")]
    options: log::Options,
}

pub fn run(Arguments { file, freeze_after, output, options }: Arguments) -> Result<()> {
    let files = slice::from_ref(&file);
    output.iter().try_for_each(|path| files::check_output(path, files))?;
    let log = files::remarked(log::read(files, &options)?);
    let model = monitor_for(&log.format)?;
    let Watched { alarms, warm_up } = watch(&files::readings(&model, &log)?, &log.sequences, freeze_after)?;
    output.iter().try_for_each(|path| model.write(path))?;

    let mut csv = Csv::new(&["row", "reason", "severity", "detail"])?;
    for (reading, alarm) in &alarms {
        let (reason, detail) = explain(alarm.reason, &log.format.axes);
        csv.row(&[&log.rows[*reading].to_string(), reason, &format!("{:.2}", alarm.severity), &detail])?;
    }
    csv.finish()?;
    if warm_up == log.len() {
        eprintln!("note: the log ended while the monitor was still learning, so it could raise no alarm");
    } else {
        eprintln!(
            "note: the monitor learnt from the first {warm_up} readings, and could raise no alarm in them"
        );
    }
    eprintln!("readings: {}, alarms: {}", log.len(), alarms.len());
    Ok(())
}

fn monitor_for(format: &Format) -> Result<ModelFile> {
    let (inputs, states) = match &format.axes[..] {
        [Axis { words, .. }] if !words.is_empty() => (vec![Input::Words { count: words.len() }], words.len()),
        axes => {
            let are_numbers = axes.iter().all(|axis| axis.words.is_empty());
            ensure!(are_numbers, "a monitor follows columns of numbers, or one column of words alone");
            (vec![Input::Level; axes.len()], MONITOR_STATES)
        }
    };
    ensure!(
        states <= MOST_MONITORED_SYMBOLS,
        "there are {states} words, and a monitor's limit is {MOST_MONITORED_SYMBOLS}"
    );
    Ok(ModelFile::new(format.clone(), inputs, Job::Monitor { states }))
}

/// The kind of an alarm in one word, and what was wrong.
fn explain(reason: Reason, axes: &[Axis]) -> (&'static str, String) {
    let name = |state: usize| axes[0].words.get(state).cloned().unwrap_or(format!("state {state}"));
    match reason {
        Reason::Level { axis, of } => {
            let feature = match of {
                Feature::Reading => "reading",
                Feature::Mean => "recent mean",
                Feature::Jitter => "jitter",
            };
            ("level", format!("a {feature} never seen in {}", axes[axis].name))
        }
        Reason::Order { from, to } => {
            ("order", format!("a first change from {} to {}", name(from), name(to)))
        }
        Reason::Stay { state } => ("stay", format!("a stay too long in {}", name(state))),
    }
}
