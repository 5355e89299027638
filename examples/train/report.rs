//! What was learnt, in words, tables and charts.

use std::iter::once;

use microhmm::Status;

use crate::{
    draw::{self, Chart, Lines},
    labels::{Agreement, Labels},
    learn::{self, Fit, MOST_STATES, Model},
    log::Log,
    source,
    symbols::Symbols,
};

/// The columns of a chart. With its margin, it fits a terminal of 80.
const WIDTH: usize = 66;

pub fn paragraphs(log: &Log, symbols: &Symbols, fits: &[Fit]) -> Vec<Lines> {
    let fit = learn::best(fits);
    let labelled =
        log.labels.as_ref().map(|labels| (labels, Agreement::of(&fit.path, fit.model.states(), labels)));
    let learnt = parameters("Learnt model", &fit.model, symbols);
    [
        Some(summary(log, symbols)),
        (fits.len() > 1).then(|| sizes(fits)),
        Some(learning_curve(fit)),
        Some(match &log.truth {
            Some(truth) => draw::side_by_side(&learnt, &parameters("True model", truth, symbols)),
            None => learnt,
        }),
        Some(timeline(log, fit)),
        Some(states(fit, labelled.as_ref())),
        labelled.map(|(_, agreement)| accuracy(&agreement)),
        Some(source::lines(symbols, &fit.model)),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn summary(log: &Log, symbols: &Symbols) -> Lines {
    let (all, known, bins) = (log.readings.len(), symbols.known(), symbols.bins());
    let mut lines =
        vec![log.title.clone(), format!("  {all} readings, {} missing, in {bins} bins", all - known)];
    lines.extend(symbols.empty_bins().map(|bin| {
        let remark = if bin == 0 || bin == bins - 1 { ", so one there will be a surprise" } else { "" };
        format!("  no reading is in the bin \"{}\"{remark}", bin_name(&symbols.cuts, bin))
    }));
    lines
}

fn sizes(fits: &[Fit]) -> Lines {
    let chosen = learn::best(fits).model.states();
    let row = |fit: &Fit| {
        let states = fit.model.states();
        let mark = if states == chosen { "← chosen" } else { "" };
        vec![
            states.to_string(),
            format!("{:.1}", fit.report.likelihood.ln_f64()),
            format!("{:.1}", fit.bic),
            mark.into(),
        ]
    };
    let header = ["states", "log-likelihood", "BIC"].map(String::from).to_vec();
    let mut lines =
        titled("Number of states, by the lowest BIC", draw::table(once(header).chain(fits.iter().map(row))));
    if chosen == MOST_STATES {
        lines.push("  That is the most that this example tries. For fewer, use --states.".into());
    }
    lines
}

fn learning_curve(fit: &Fit) -> Lines {
    let Fit { report, starts, curve, .. } = fit;
    let ending = match report.status {
        Status::Converged => "converged",
        Status::StatesAlike => "could not tell the states apart",
        _ => "ran out of iterations",
    };
    let title = format!(
        "Learning curve: start {} of {starts} was best, and {ending} at log-likelihood {:.1}",
        report.start + 1,
        report.likelihood.ln_f64()
    );
    let chart = Chart::spanning(curve, 6).draw(&draw::resample(curve.iter().copied(), WIDTH));
    titled(
        &title,
        [chart, draw::axis(WIDTH, "first guess", &format!("iteration {}", report.iterations))].concat(),
    )
}

/// A column for each state: where it goes next, and which bins its readings fall in.
fn parameters(title: &str, model: &Model, symbols: &Symbols) -> Lines {
    let row = |name: String, matrix: &[Vec<f32>], column: usize| {
        once(name).chain(matrix.iter().map(|row| format!("{:.3}", row[column]))).collect()
    };
    let header = once("in state".into()).chain((0..model.states()).map(|state| state.to_string())).collect();
    let moves = (0..model.states()).map(|to| row(format!("next state {to}"), &model.transition, to));
    let bins = (0..symbols.bins()).map(|bin| row(bin_name(&symbols.cuts, bin), &model.emission, bin));
    titled(title, draw::table(once(header).chain(moves).chain(once(Vec::new())).chain(bins)))
}

fn timeline(log: &Log, fit: &Fit) -> Lines {
    let means = draw::resample(log.readings.iter().map(|&reading| reading.into()), WIDTH);
    let mut lines = Chart::spanning(&means, 4).draw(&means);
    let path: Vec<_> = fit.path.iter().copied().map(Some).collect();
    lines.extend(lanes((0..fit.model.states()).map(|state| format!("state {state}")), &path));
    if let Some(Labels { names, rows }) = &log.labels {
        let name =
            |name: &String| if name.parse::<f32>().is_ok() { format!("label {name}") } else { name.clone() };
        lines.extend(lanes(names.iter().map(name), rows));
    }
    lines.extend(draw::axis(WIDTH, "reading 1", &log.readings.len().to_string()));
    let parts = if log.labels.is_some() { "decoded states and labels" } else { "and decoded states" };
    titled(&format!("Timeline: mean reading, {parts}"), lines)
}

/// A gap, and then a lane for each name that shows where `series` has its index.
fn lanes(names: impl Iterator<Item = String>, series: &[Option<u8>]) -> Lines {
    let lane = |(index, name): (usize, String)| {
        let is_there = series.iter().map(|&value| f64::from(value == Some(index as u8)));
        draw::lane(&name, &draw::resample(is_there, WIDTH))
    };
    once(draw::lane("", &[])).chain(names.enumerate().map(lane)).collect()
}

fn states(fit: &Fit, labelled: Option<&(&Labels, Agreement)>) -> Lines {
    let row = |state: usize| {
        let visits = fit.path.iter().filter(|&&decoded| usize::from(decoded) == state).count();
        let stay = match fit.model.dwell_times[state] {
            f32::INFINITY => "for ever".into(),
            readings => format!("{readings:.1} readings"),
        };
        let label =
            labelled.and_then(|(labels, agreement)| Some(labels.names[agreement.label_of(state)?].clone()));
        [state.to_string(), percent(visits, fit.path.len()), stay].into_iter().chain(label).collect()
    };
    let header = ["state", "of the time", "mean stay"].into_iter().chain(labelled.map(|_| "commonest label"));
    titled(
        "States",
        draw::table(once(header.map(String::from).collect()).chain((0..fit.model.states()).map(row))),
    )
}

fn accuracy(agreement: &Agreement) -> Lines {
    let (right, labelled) = (agreement.right(), agreement.labelled());
    vec![
        format!("Accuracy: {} ({right} of {labelled} labelled readings)", percent(right, labelled)),
        "  Training saw no labels. Each state stands for its commonest one.".into(),
        format!("  Always giving the same answer would get {}.", percent(agreement.commonest(), labelled)),
    ]
}

fn bin_name(cuts: &[f32], bin: usize) -> String {
    match (bin.checked_sub(1).map(|below| cuts[below]), cuts.get(bin)) {
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("{low} and up"),
        (None, _) => format!("under {}", cuts[0]),
    }
}

fn percent(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}

fn titled(title: &str, lines: Lines) -> Lines {
    once(title.into()).chain(lines).collect()
}
