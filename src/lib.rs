#![doc = include_str!("../README.md")]
#![no_std]

// From the bottom layer up. Each uses only those before it.
mod error;

mod number;

mod kernel;

mod model;

mod trellis;

mod infer;

mod learn;

pub use error::{Error, Group, Location, Setting};
pub use infer::{Decision, Filter, FixedLag, OnlineViterbi, Viterbi};
pub use learn::{Accumulator, Adaptation, Adapter, Counts, Prior, Report, Status, Trainer, Training};
#[doc(hidden)]
pub use model::expect_valid;
pub use model::{Hmm, Labelled, Observation, Sample, Symbol};
pub use number::Probability;
pub use trellis::{ScaledRow, Workspace};
