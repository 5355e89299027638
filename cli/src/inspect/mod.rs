//! Explains a model file or an image, as tables.

mod names;
mod tables;

use std::iter::once;

use anyhow::Result;
use microhmm::ImageFault;
use names::Names;
pub use tables::movement;
use tables::{amounts, column, facts, table};

use crate::{
    findings::Table,
    fleet::Movement,
    image::{Content, Header, Image, Kind, Model, Monitor, Shape, VERSION},
    log::Axis,
    model::{Hmm, Input, Job, Memory, ModelFile, Spotter},
};

/// `original` is a model to measure from.
pub fn model_file(model: &ModelFile, original: Option<&ModelFile>) -> Result<Vec<Table>> {
    let names = &Names::of(model);
    let job = match &model.job {
        Job::States { .. } => "states".into(),
        Job::Labels { .. } => format!("{} labels", model.format.labels.len()),
        Job::Classes { hmms, .. } => format!("{} classes", hmms.len()),
        Job::Monitor { states } => format!("a monitor with {states} states, which has learnt nothing yet"),
    };
    let mut lines = vec![format!("version: {}", model.version)];
    if let [hmm, ..] = model.job.hmms() {
        let Memory { flash, ram } = Memory::of(&model.job, &model.inputs);
        lines.push(format!("shape: {}", Shape::of(hmm)));
        lines.push(format!("on a device: {flash} bytes of flash and {ram} of RAM, beside code and stack"));
    }
    lines.extend(model.format.step().map(|step| format!("time between readings: {step}")));
    lines
        .extend(model.format.axes.iter().zip(&model.inputs).map(|(axis, input)| describe_input(axis, input)));
    let mut tables = vec![facts(&format!("A model file for {job}"), lines)];

    tables.extend(since_original(model.job.hmms().iter(), original, names)?);
    tables.extend(match &model.job {
        Job::States { hmm, least_duration } => {
            let least = (*least_duration > 1)
                .then(|| facts(&format!("Least duration: {least_duration} readings"), []));
            least.into_iter().chain(tables::parameters(hmm, names, |state| state.to_string())).collect()
        }
        Job::Labels { hmm, least_durations } => labels(hmm, least_durations, names),
        Job::Classes { hmms, priors, spotter } => classes(hmms.iter(), priors, spotter.as_ref(), names),
        Job::Monitor { .. } => Vec::new(),
    });
    Ok(tables)
}

fn describe_input(axis: &Axis, input: &Input) -> String {
    let reading = match input {
        Input::Level => "a number".into(),
        Input::Bins { cuts, hysteresis } => {
            format!("bins cut at {cuts:?}, with a hysteresis of {hysteresis}")
        }
        Input::Words { .. } => format!("one of {}", axis.words.join(", ")),
    };
    let change = if axis.difference { "its change, " } else { "" };
    let offset = if axis.offset == 0.0 { String::new() } else { format!("less {}, ", axis.offset) };
    format!("column {}: {change}{offset}as {reading}", axis.name)
}

/// What the header says, which is known even if the rest is damaged.
pub fn header(image: &Image) -> Table {
    let Header { kind, shape, classes } = &image.header;
    let [n, m] = [shape.states, shape.emissions.code_and_size()[1]];
    let shape = match kind {
        Kind::Quantiser | Kind::SymbolMonitor => format!("{m} symbols"),
        Kind::Codebook | Kind::ScaledCodebook => format!("{m} symbols on {n} axes"),
        Kind::GaussianMonitor => format!("{n} states on {m} axes"),
        Kind::Bank => format!("{classes} of {shape}"),
        _ => shape.to_string(),
    };
    let lines =
        [format!("version: {VERSION}"), format!("shape: {shape}"), format!("length: {} bytes", image.length)];
    facts(&format!("An image of {kind}"), lines)
}

/// The fault of an image, with what else its `bytes` show of the cause.
pub fn damage(fault: ImageFault, bytes: &[u8], length: usize) -> String {
    let image = &bytes[..length.min(bytes.len())];
    let erased = image.iter().rev().take_while(|&&byte| byte == 0xff).count();
    let elsewhere = bytes.windows(4).position(|word| word == crate::image::MAGIC);
    match (fault, elsewhere) {
        (ImageFault::Checksum, _) if erased >= 4 => {
            format!(
                "{fault}; from byte {} on it is erased flash, so its writing was cut short",
                length - erased
            )
        }
        (ImageFault::Magic | ImageFault::Erased, Some(start)) => {
            format!(
                "{fault}; one may begin at byte {start}, and `tail -c +{}` cuts the file there",
                start + 1
            )
        }
        _ => fault.to_string(),
    }
}

/// `original` is the model that the firmware was exported from.
pub fn content(content: &Content, original: Option<&ModelFile>) -> Result<Vec<Table>> {
    let names = &original.map(Names::of).unwrap_or_default();
    let has_labels = original.is_some_and(|original| matches!(original.job, Job::Labels { .. }));
    let chain = |chain: usize| if has_labels { names.label(chain) } else { chain.to_string() };
    let models = content.models();
    let mut tables = since_original(models.iter().map(|model| &model.hmm), original, names)?;
    match content {
        Content::Model(model) => tables.extend(tables::parameters(&model.hmm, names, chain)),
        Content::Counts(counts) => tables.extend(tables::counts(counts, names)),
        Content::Adaptation { model, start, counts, visits } => {
            tables.extend(progress(model, start.as_deref(), visits)?);
            tables.extend(tables::parameters(&model.hmm, names, chain));
            tables.extend(tables::counts(counts, names));
        }
        Content::Activity { model, least_durations } => {
            tables.extend(labels(&model.hmm, least_durations, names))
        }
        Content::Bank { priors, threshold, spotter, .. } => {
            tables.extend(threshold.is_finite().then(|| facts(&format!("Threshold: {threshold}"), [])));
            tables.extend(classes(models.iter().map(|model| &model.hmm), priors, Some(spotter), names));
        }
        Content::Monitor(monitor) => tables.extend([status(monitor), tables::monitor(monitor, names)]),
        Content::Quantiser { reading, hysteresis, cuts } => {
            let lines = [format!("cuts: {cuts:?}"), format!("hysteresis: {hysteresis}")];
            tables.push(facts(&format!("For {reading} readings"), lines));
        }
        Content::Codebook { reading, scales, centres } => {
            let centres =
                centres.iter().enumerate().map(|(symbol, centre)| format!("centre {symbol}: {centre:?}"));
            let scales = scales.iter().map(|scales| format!("scales: {scales:?}"));
            tables.push(facts(&format!("For {reading} readings"), scales.chain(centres)));
        }
    }
    let other_channels = models.iter().flat_map(|model| &model.other_channels);
    tables.extend(other_channels.flat_map(|channel| tables::emission(channel, &Names::default())));
    Ok(tables)
}

fn since_original<'a>(
    hmms: impl Iterator<Item = &'a Hmm>,
    original: Option<&ModelFile>,
    names: &Names,
) -> Result<Vec<Table>> {
    let originals = original.map_or(&[][..], |original| original.job.hmms());
    let moved = |(class, (before, after))| {
        let of_class =
            if originals.len() > 1 { format!(", in class {}", names.label(class)) } else { String::new() };
        Ok(tables::movement(&format!("the model file{of_class}"), &Movement::between(before, after)?))
    };
    originals.iter().zip(hmms).enumerate().map(moved).collect()
}

fn progress(model: &Model, start: Option<&Model>, visits: &[f32]) -> Result<Vec<Table>> {
    let Some(start) = start else { return Ok(vec![facts("It has learnt nothing yet", [])]) };
    let all = visits.iter().sum::<f32>().max(f32::MIN_POSITIVE);
    let shares: Vec<_> = visits.iter().map(|visits| visits / all).collect();
    Ok(vec![
        tables::movement("its start", &Movement::of_every_channel(start, model)?),
        table("Recent use", [column("state", 0..shares.len()), amounts("share", &shares)]),
    ])
}

fn labels(hmm: &Hmm, least_durations: &[u16], names: &Names) -> Vec<Table> {
    let label = column("label", (0..least_durations.len()).map(|label| names.label(label)));
    let labels =
        table("Labels", [label, column("states", hmm.chains()), column("least duration", least_durations)]);
    once(labels).chain(tables::parameters(hmm, names, |chain| names.label(chain))).collect()
}

fn classes<'a>(
    hmms: impl Iterator<Item = &'a Hmm>,
    priors: &[f32],
    spotter: Option<&Spotter>,
    names: &Names,
) -> Vec<Table> {
    let is_spotted = |class: usize| spotter.is_some_and(|spotter| spotter.classes[class].is_some());
    let columns = [
        column("class", (0..priors.len()).map(|class| names.label(class))),
        amounts("prior", priors),
        column("spotted", (0..priors.len()).map(|class| if is_spotted(class) { "yes" } else { "no" })),
    ];
    let each = hmms.enumerate().flat_map(|(class, hmm)| {
        let tables = tables::parameters(hmm, names, |chain| chain.to_string()).into_iter();
        tables.map(move |table| Table {
            title: format!("Class {}: {}", names.label(class), table.title),
            ..table
        })
    });
    once(table("Classes", columns)).chain(each).collect()
}

fn status(&Monitor { readings, is_warm, is_frozen, .. }: &Monitor) -> Table {
    let phase = match (is_frozen, is_warm) {
        (true, _) => "frozen",
        (false, true) => "past its warm-up",
        (false, false) => "still warming up",
    };
    facts(&format!("It has had {readings} readings, and is {phase}"), [])
}
