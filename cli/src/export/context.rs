//! What the templates are told. Numbers that are not whole come as source code, with all their digits.

use std::fmt::Debug;

use serde::Serialize;

use super::{MARK, Settings, library};
use crate::{
    log,
    model::{
        Hmm, Input, Job, ModelFile, Spotter,
        hmm::{Matrix, Transitions},
    },
};

/// The rows of the trellis that a workspace has room for. Any length of sequence fits; more rows are faster.
const ROWS: usize = 32;

#[derive(Default, Serialize)]
pub struct Context {
    mark: &'static str,
    library: &'static str,
    name: String,
    #[serde(rename = "NAME")]
    upper_name: String,
    /// A hash that tells this export from any other.
    pub export: u32,

    axes: Vec<Axis>,
    step: Option<String>,
    /// Whether raw readings are `f64`.
    is_double: bool,
    levels: usize,
    symbols: Option<usize>,

    job: &'static str,
    labels: Vec<String>,
    hmms: Vec<Literal>,
    states: usize,
    /// It is 0 for a dense model, which has as many `chains` as states.
    width: usize,
    chains: usize,
    is_weighted: bool,
    /// A model that has these is an `Activity`.
    least_durations: Option<String>,
    priors: Option<String>,
    /// The arguments of `Spotting::new`.
    spotting: Option<String>,
    delay: Option<usize>,
    paths: usize,

    longest: u32,
    workspace: usize,
    decoder_workspace: usize,
}

/// One column, and what becomes of it.
#[derive(Serialize)]
struct Axis {
    index: usize,
    name: String,
    words: Vec<String>,
    is_difference: bool,
    is_total: bool,
    offset: Option<String>,
    symbols: Option<usize>,
    cuts: Option<String>,
    hysteresis: Option<String>,
}

/// The fields of an `hmm!`. A dense model's transitions are its `links`.
#[derive(Serialize)]
struct Literal {
    initial: String,
    lengths: Option<String>,
    moves: Vec<String>,
    links: Vec<String>,
    end: Option<String>,
    weight: String,
    means: Option<Vec<String>>,
    deviations: Option<Vec<String>>,
    table: Option<Vec<String>>,
}

impl Context {
    pub fn new(model: &ModelFile, settings: &Settings) -> Self {
        let axes = model.format.axes.iter().zip(&model.inputs).enumerate();
        let mut context = Self {
            mark: MARK,
            library: library::FOLDER,
            name: settings.name.to_string(),
            upper_name: settings.name.to_uppercase(),
            axes: axes.map(|(index, (axis, input))| Axis::new(index, axis, input)).collect(),
            step: model.format.step().map(source),
            is_double: model.format.axes.iter().any(|axis| axis.difference || axis.offset != 0.0),
            levels: model.levels(),
            symbols: model.symbols(),
            labels: model.format.labels.clone(),
            hmms: model.job.hmms().iter().map(Literal::new).collect(),
            longest: settings.longest,
            ..Self::default()
        };
        if let Some(hmm) = model.job.hmms().first() {
            context.set_shape(hmm);
        }
        context.set_job(&model.job);
        context.set_workspaces();
        context
    }

    fn set_shape(&mut self, hmm: &Hmm) {
        (self.states, self.is_weighted) = (hmm.states(), hmm.emission.weight != 1.0);
        (self.width, self.chains) = (hmm.width(), hmm.chains().len());
    }

    fn set_job(&mut self, job: &Job) {
        match job {
            Job::States { least_duration, .. } => {
                self.job = "states";
                self.labels = (0..self.states).map(source).collect();
                self.least_durations = (*least_duration > 1).then(|| format!("[{least_duration}; STATES]"));
            }
            Job::Labels { least_durations, .. } => {
                (self.job, self.least_durations) = ("labels", Some(source(least_durations)));
            }
            Job::Classes { hmms, priors, spotter } => {
                (self.job, self.priors) = ("classes", Some(source(priors)));
                self.delay = spotter.as_ref().map(|spotter| spotter.delay);
                self.paths = self.states.min(Spotter::PATHS);
                // The image of a bank always has these figures.
                self.spotting = Some(match spotter {
                    Some(it) => format!("{:?}, {:?}, {:?}", it.switch, it.classes, it.least_confidence),
                    None => format!("0.0, [None; {}], 0.0", hmms.len()),
                });
            }
            Job::Monitor { states } => (self.job, self.states) = ("monitor", *states),
        }
    }

    /// A row takes at most two words for each state and two more. An activity's decoder keeps a word for each label
    /// at each reading.
    fn set_workspaces(&mut self) {
        let words_of_labels =
            if self.least_durations.is_some() { self.chains * self.longest as usize } else { 0 };
        self.workspace = 4 * (ROWS * (2 * self.states + 2) + 1);
        self.decoder_workspace = self.workspace + 4 * words_of_labels;
    }
}

impl Axis {
    fn new(index: usize, axis: &log::Axis, input: &Input) -> Self {
        let (cuts, hysteresis) = match input {
            Input::Bins { cuts, hysteresis } => (Some(cuts), Some(hysteresis).filter(|&&width| width != 0.0)),
            _ => (None, None),
        };
        Self {
            index,
            name: axis.name.clone(),
            words: axis.words.clone(),
            is_difference: axis.difference,
            is_total: axis.is_total,
            offset: (axis.offset != 0.0).then(|| source(axis.offset)),
            symbols: input.symbols(),
            cuts: cuts.map(source),
            hysteresis: hysteresis.map(source),
        }
    }
}

impl Literal {
    fn new(Hmm { initial, transitions, end, emission }: &Hmm) -> Self {
        let rows = |matrix: &Matrix| matrix.iter().map(source).collect();
        let (lengths, moves, links) = match transitions {
            Transitions::Dense(matrix) => (None, Vec::new(), matrix),
            Transitions::Chains { lengths, moves, links } => (Some(source(lengths)), rows(moves), links),
        };
        Self {
            initial: source(initial),
            lengths,
            moves,
            links: rows(links),
            end: end.as_ref().map(source),
            weight: source(emission.weight),
            means: emission.gaussian.as_ref().map(|gaussian| rows(&gaussian.means)),
            deviations: emission.gaussian.as_ref().map(|gaussian| rows(&gaussian.deviations)),
            table: emission.table.as_ref().map(rows),
        }
    }
}

/// A number, or a list of them, as Rust writes it.
fn source(value: impl Debug) -> String {
    format!("{value:?}")
}
