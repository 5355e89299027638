//! Tells what the wearer of a watch is doing, and draws one trial by a person whom it was not trained on.
//!
//! ```text
//! cargo run --release --example activity            # simulated trials
//! cargo run --release --example activity -- FILE    # real ones, in the format below
//! ```
//!
//! The file is CSV, with ten rows a second and the columns `person`, `trial`, `activity` and the features that
//! `trials.rs` names. A row with no activity is unlabelled. People whose number is a multiple of 3 are kept for the
//! test. docs/activity.md says how the settings were chosen.

#[path = "../common/draw.rs"]
mod draw;
#[path = "../common/table.rs"]
mod table;
mod trials;

use std::{error::Error, path::PathBuf, process::ExitCode};

use clap::Parser;
use microhmm::{
    Gaussian, Trainer, Weighted, Workspace,
    activity::{Activity, DelayedTracker, Estimate},
};
use trials::{AXES, LABELS, Trial};

const STATES: usize = 20;
const WEIGHT: f32 = 0.05;
/// Two seconds.
const DELAY: usize = 20;
const COLUMNS: usize = 100;

type Watch = Activity<STATES, { LABELS.len() }, Weighted<Gaussian<STATES, AXES>>>;
type Estimates = Vec<Estimate<{ LABELS.len() }>>;

/// Tells what the wearer of a watch is doing.
#[derive(Parser)]
struct Options {
    /// A CSV file with the columns person, trial, activity and 14 features [default: simulated trials]
    file: Option<PathBuf>,
}

fn main() -> ExitCode {
    let outcome = run(Options::parse());
    if let Err(error) = &outcome {
        eprintln!("error: {error}");
    }
    ExitCode::from(u8::from(outcome.is_err()))
}

fn run(Options { file }: Options) -> Result<(), Box<dyn Error>> {
    let trials = file.as_deref().map_or_else(|| Ok(trials::simulate()), trials::read)?;
    let (test, train): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.person % 3 == 0);
    let shown = test.first().ok_or("no person's number is a multiple of 3, so none is left for the test")?;
    let watch = trained(&train)?;

    let (mut right, mut labelled) = (0, 0);
    for trial in &test {
        for (estimate, label) in follow(&watch, trial)?.iter().zip(&trial.labels) {
            right += usize::from(*label == Some(estimate.label));
            labelled += usize::from(label.is_some());
        }
    }
    let kind = if file.is_some() { "recorded" } else { "simulated" };
    let estimates = follow(&watch, shown)?;
    Ok(draw::print(&[
        vec![format!(
            "Trained on {} {kind} trials. The model takes {} bytes.",
            train.len(),
            size_of::<Watch>()
        )],
        lanes(
            &format!("What person {} did", shown.person),
            |label, t| f32::from(shown.labels[t] == Some(label)),
            shown,
        ),
        lanes("What the watch believed, 2 s later", |label, t| estimates[t].beliefs[label], shown),
        vec![match labelled {
            0 => "The other people's rows have no labels to score.".into(),
            _ => format!(
                "Other people: {:.1}% of {labelled} rows right",
                100.0 * right as f64 / labelled as f64
            ),
        }],
    ])?)
}

fn trained(trials: &[&Trial]) -> Result<Watch, microhmm::Error> {
    let any = Gaussian::new([[0.0; AXES]; STATES], [[1.0; AXES]; STATES])?;
    let mut watch = Watch::new([STATES / LABELS.len(); LABELS.len()], Weighted::new(WEIGHT, any)?)?;
    let rows = |trial: &&Trial| {
        trial.readings.iter().zip(&trial.labels).map(|(&reading, &label)| watch.row(reading, label)).collect()
    };
    let rows: Vec<Vec<_>> = trials.iter().map(rows).collect::<Result<_, _>>()?;
    // The equal split needs no iterations, unless they have rows without labels to fill in.
    let is_whole = trials.iter().flat_map(|trial| &trial.labels).all(Option::is_some);
    let trainer = Trainer::new().pseudo_count(0.1)?.max_iterations(if is_whole { 0 } else { 10 });
    watch.fit(&trainer, &rows, &mut Workspace::<32_768>::new())?;
    Ok(watch)
}

fn follow(watch: &Watch, trial: &Trial) -> Result<Estimates, microhmm::Error> {
    let (mut tracker, mut estimates) = (DelayedTracker::<STATES, DELAY>::new(), Vec::new());
    for &reading in &trial.readings {
        estimates.extend(tracker.push(watch, reading)?);
    }
    tracker.finish(watch, |estimate| estimates.push(estimate))?;
    Ok(estimates)
}

/// A lane for each label, shaded by its `share` of each row of the `trial`.
fn lanes(title: &str, share: impl Fn(usize, usize) -> f32, trial: &Trial) -> draw::Lines {
    let rows = trial.labels.len();
    let lane = |(label, name): (usize, &str)| {
        let shares = draw::resample((0..rows).map(|t| share(label, t).into()), COLUMNS);
        // To the nearest shade, so that a tiny belief stays blank.
        let shades: Vec<_> = shares.iter().map(|share| (4.0 * share).round() / 4.0).collect();
        draw::lane(name.split('_').next().unwrap_or(name), &shades)
    };
    let axis = draw::axis(COLUMNS, "0", &format!("{:.1} s", rows as f64 / 10.0));
    [title.to_owned()].into_iter().chain(LABELS.into_iter().enumerate().map(lane)).chain(axis).collect()
}
