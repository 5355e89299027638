//! The model file: versioned JSON that holds everything from a raw reading to a decision, at its true sizes.
//!
//! Each type says which of the library's types it stands for on a device.

mod check;
pub mod hmm;
mod input;
mod memory;

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
pub use hmm::Hmm;
pub use input::Input;
pub use memory::Memory;
use serde::{Deserialize, Serialize};

use crate::log::Format;

/// The version that is written. Every earlier one stays readable.
const VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    pub version: u32,
    /// How a log becomes readings, and the names of the labels or classes.
    pub format: Format,
    /// What becomes of each of `format.axes`.
    pub inputs: Vec<Input>,
    pub job: Job,
}

/// What a device does with the readings. Below, `T` is the [`Transitions`](hmm::Transitions) and `E` the [`Emission`](hmm::Emission).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Job {
    /// States that were learnt without labels: a `Model<N, T, E>`. `train` makes it dense.
    ///
    /// With a `least_duration` of 1 the state is that of `Filter` at once, and that of `Viterbi` afterwards. With a
    /// longer one, the model is dense and is followed as `Labels` are, with each state as a label.
    States { hmm: Hmm, least_duration: u16 },
    /// An `Activity<N, K, E, WIDTH>`, from `from_model` and `set_least_durations`. Chain k of the K is
    /// `format.labels[k]`. The label is that of `Tracker` at once, and that of `Activity::decode` afterwards.
    Labels { hmm: Hmm, least_durations: Vec<u16> },
    /// A `Bank` of K models of one type, with these `priors` and no threshold. Model k is `format.labels[k]`.
    Classes { hmms: Vec<Hmm>, priors: Vec<f32>, spotter: Option<Spotter> },
    /// A monitor that has learnt nothing yet. If every input is a level, it is a `gaussian::Monitor<states, D>`.
    /// Otherwise no input is, and it is a `Monitor<states>` of the symbol.
    Monitor { states: usize },
}

/// A `Spotter<N, K, delay, PATHS>`, with `Spotting::<K>::new(switch, classes, least_confidence)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spotter {
    pub delay: usize,
    pub switch: f32,
    pub classes: Vec<Option<[f32; 4]>>,
    pub least_confidence: f32,
}

impl Spotter {
    /// The paths that it keeps for each class, or N if that is fewer.
    pub const PATHS: usize = 22;
}

impl ModelFile {
    pub fn new(format: Format, inputs: Vec<Input>, job: Job) -> Self {
        Self { version: VERSION, format, inputs, job }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let parsed = fs::read(path).map_err(Into::into).and_then(|json| Self::parse(&json));
        parsed.with_context(|| format!("cannot read the model {path:?}"))
    }

    /// Refuses a file whose shapes disagree, or that has a value which the library would refuse.
    pub fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = serde_json::from_slice(json).context("it is not a model file")?;
        ensure!(version <= VERSION, "it has version {version}, and this release reads up to {VERSION}");
        let file: Self = serde_json::from_slice(json)?;
        file.check()?;
        Ok(file)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        fs::write(path, serde_json::to_string_pretty(self)? + "\n")
            .with_context(|| format!("cannot write {path:?}"))
    }

    /// How many inputs are levels: the `D` of the Gaussians.
    pub fn levels(&self) -> usize {
        self.inputs.iter().filter(|input| input.symbols().is_none()).count()
    }

    /// How many symbols the other inputs make together, if there are any: the `M` of the table.
    pub fn symbols(&self) -> Option<usize> {
        self.inputs.iter().filter_map(Input::symbols).reduce(usize::saturating_mul)
    }
}

impl Job {
    /// Its models, which all have one shape.
    pub fn hmms(&self) -> &[Hmm] {
        match self {
            Self::States { hmm, .. } | Self::Labels { hmm, .. } => std::slice::from_ref(hmm),
            Self::Classes { hmms, .. } => hmms,
            Self::Monitor { .. } => &[],
        }
    }
}
