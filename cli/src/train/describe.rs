//! Puts what training found into words, tables and series.

use std::iter::once;

use anyhow::Result;

use super::{Trained, inputs::Inputs};
use crate::{
    engine::Decoder,
    findings::{Confusion, Findings, Series, Table, Timeline, percent},
    log::{Axis, Log},
    model::{Hmm, Input, Job},
};

/// The most spans of a timeline.
const SPANS: usize = 660;
/// A table with more states than this, or more symbols, is too large to read, and is left to the model file.
const MOST_COLUMNS: usize = 8;
const MOST_ROWS: usize = 34;

pub fn findings(log: &Log, trained: &Trained) -> Result<Findings> {
    let Trained { inputs, job, .. } = trained;
    let mut findings = Findings {
        summary: summary(log, inputs, job),
        choices: trained.choices.clone(),
        curve: trained.curve.clone(),
        tables: Vec::new(),
        timeline: None,
        confusion: trained.held_out.clone(),
        memory: inputs.memory(job),
    };
    if let Job::States { hmm, .. } | Job::Labels { hmm, .. } = job {
        let readings = inputs.readings(log)?;
        let path = Decoder::new(job, &readings)?.paths(&log.sequences)?;
        let mut names = log.format.labels.clone();
        if matches!(job, Job::States { .. }) {
            names = (0..hmm.states()).map(|state| format!("state {state}")).collect();
            findings.tables.extend(parameters("Learnt model", hmm, inputs, log));
            findings.confusion = (!log.labels.is_empty())
                .then(|| Confusion::of_states(&log.format.labels, &log.labels, &path));
        }
        findings.tables.push(usage(hmm, &names, &path, log.format.step()));
        findings.timeline = Some(timeline(log, inputs, &names, &path));
    }
    Ok(findings)
}

fn summary(log: &Log, inputs: &Inputs, job: &Job) -> Vec<String> {
    let (states, names) = (job.hmms()[0].states(), log.format.labels.len());
    let title = match job {
        Job::Labels { .. } => format!("{names} labels in {states} states"),
        Job::Classes { .. } => {
            format!("{} of {}", counted(names, "class", "classes"), counted(states, "state", "states"))
        }
        _ => counted(states, "state", "states"),
    };
    let columns: Vec<_> = inputs.0.iter().map(|&(axis, _)| &log.format.axes[axis].name[..]).collect();
    let sequences = counted(log.sequences.len(), "sequence", "sequences");
    vec![
        format!("A model with {title}"),
        format!("{} readings, {} missing, in {sequences}", log.len(), log.missing()),
        format!("It reads {} as {}", columns.join(", "), inputs.kind()),
    ]
}

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}

/// A column for each state of a dense model: where it goes next, and what it shows.
pub fn parameters(title: &str, hmm: &Hmm, inputs: &Inputs, log: &Log) -> Option<Table> {
    let row = |name: String, cell: &dyn Fn(usize) -> String| {
        once(name).chain((0..hmm.states()).map(cell)).collect()
    };
    let mut rows = vec![row("in state".into(), &|state| state.to_string())];
    for to in 0..hmm.states().min(MOST_COLUMNS) {
        let chance = |from| hmm.moves().find(|way| (way.0, way.1) == (from, to)).map_or(0.0, |way| way.2);
        rows.push(row(format!("next state {to}"), &|from| format!("{:.3}", chance(from))));
    }
    let axes = |are_levels| {
        let chosen = inputs.0.iter().filter(move |(_, input)| input.symbols().is_none() == are_levels);
        chosen.map(|(axis, input)| (&log.format.axes[*axis], input))
    };
    if let Some(gaussian) = &hmm.emission.gaussian {
        for (level, (Axis { name, offset, .. }, _)) in axes(true).enumerate() {
            rows.push(row(format!("{name}: mean"), &|state| {
                number(gaussian.means[state][level], *offset, gaussian.deviations[state][level])
            }));
            rows.push(row("deviation".into(), &|state| {
                number(gaussian.deviations[state][level], 0.0, gaussian.deviations[state][level])
            }));
        }
    }
    if let Some(table) = hmm.emission.table.as_ref().filter(|table| table[0].len() <= MOST_ROWS) {
        for (symbol, name) in symbol_names(axes(false)).into_iter().enumerate() {
            rows.push(row(name, &|state| format!("{:.3}", table[state][symbol])));
        }
    }
    (hmm.states() <= MOST_COLUMNS).then(|| Table { title: title.into(), rows })
}

/// A name for each symbol that these axes make together.
pub fn symbol_names<'a>(axes: impl Iterator<Item = (&'a Axis, &'a Input)>) -> Vec<String> {
    let joined = |before: Vec<String>, digits: Vec<String>| {
        before
            .iter()
            .flat_map(|before| digits.iter().map(move |digit| format!("{before}, {digit}")))
            .collect()
    };
    axes.map(|(axis, input)| digit_names(axis, input)).reduce(joined).unwrap_or_default()
}

fn digit_names(axis: &Axis, input: &Input) -> Vec<String> {
    let Input::Bins { cuts, .. } = input else { return axis.words.clone() };
    let least_width = cuts.windows(2).map(|pair| pair[1] - pair[0]).fold(cuts[0].abs().max(1.0), f32::min);
    let cuts: Vec<_> = cuts.iter().map(|&cut| number(cut, axis.offset, least_width)).collect();
    let between = cuts.windows(2).map(|pair| pair.join(" to "));
    once(format!("under {}", cuts[0]))
        .chain(between)
        .chain([format!("{} and up", cuts[cuts.len() - 1])])
        .collect()
}

/// A reading with its `offset` put back, to about a hundredth of a `scale`.
pub fn number(reading: f32, offset: f64, scale: f32) -> String {
    let (value, places) = (f64::from(reading) + offset, 2 - scale.log10().floor().clamp(-60.0, 60.0) as i32);
    if places > 8 || value.abs() >= 1e15 {
        return format!("{value:.3e}");
    }
    let text = format!("{value:.*}", places.max(0) as usize);
    match if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text } {
        "-0" => "0".into(),
        text => text.into(),
    }
}

/// How much of the `path` each state or label has, and how long it lasts.
fn usage(hmm: &Hmm, names: &[String], path: &[u8], step: Option<f64>) -> Table {
    let mut totals = vec![(0, 0); names.len()];
    for stay in path.chunk_by(u8::eq) {
        let (readings, stays) = &mut totals[usize::from(stay[0])];
        (*readings, *stays) = (*readings + stay.len(), *stays + 1);
    }
    let row = |((name, (readings, stays)), states): ((&String, (usize, usize)), usize)| {
        let mean_stay = format!("{:.1} readings", readings as f64 / stays.max(1) as f64);
        vec![name.clone(), percent(readings, path.len()), stays.to_string(), mean_stay, states.to_string()]
    };
    let header = ["", "of the time", "stays", "mean stay", "states"].map(String::from).to_vec();
    let mut rows: Vec<_> = once(header).chain(names.iter().zip(totals).zip(hmm.chains()).map(row)).collect();
    if hmm.width() == 0 {
        rows.iter_mut().for_each(|row| drop(row.pop()));
    }
    let title = step.map_or("As decoded".into(), |step| format!("As decoded, at a step of {step} in time"));
    Table { title, rows }
}

fn timeline(log: &Log, inputs: &Inputs, names: &[String], path: &[u8]) -> Timeline {
    let (length, spans) = (log.len(), log.len().min(SPANS));
    let series = |name: &String, value: &dyn Fn(usize) -> f64| {
        let mean = |span: usize| {
            let known = (span * length / spans..(span + 1) * length / spans)
                .map(value)
                .filter(|value| !value.is_nan());
            let (sum, count) = known.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
            sum / count
        };
        Series { name: name.clone(), values: (0..spans).map(mean).collect() }
    };
    let shares = |names: &[String], at: &dyn Fn(usize) -> Option<u8>| {
        let each = |(name, index)| series(name, &|t| f64::from(at(t) == Some(index)));
        names.iter().zip(0..=u8::MAX).map(each).collect()
    };
    let levels = |&(index, _): &(usize, Input)| {
        let (axis, stride) = (&log.format.axes[index], log.format.axes.len());
        series(&axis.name, &|t| f64::from(log.readings[t * stride + index]) + axis.offset)
    };
    Timeline {
        readings: length,
        axes: inputs.0.iter().map(levels).collect(),
        decoded: shares(names, &|t| Some(path[t])),
        truth: if log.labels.is_empty() {
            Vec::new()
        } else {
            shares(&log.format.labels, &|t| log.labels[t])
        },
    }
}
