#![doc = include_str!("../README.md")]
#![no_std]

// Lengths, indices into a model's table and the checkpoint schedule all count on a 32-bit `usize`.
#[cfg(target_pointer_width = "16")]
compile_error!(
    "microhmm needs a 32-bit or 64-bit target: 16-bit ones, such as AVR and MSP430, are not supported"
);

// The layers, from the bottom up. Each uses only those above it in this list.
mod error;

mod number;

mod kernel;

mod model;

mod trellis;

mod infer;

mod learn;

mod signal;

mod image;
#[cfg(feature = "serde")]
mod interchange;

pub use error::{Error, Group, ImageFault, Location, Setting, SignalFault};
pub use infer::{Bank, Classifier, Decision, Filter, FixedLag, OnlineViterbi, Verdict, Viterbi};
pub use learn::{
    Accelerated, Accumulator, Adaptation, Adapter, Counts, Pace, Prior, Report, Restarts, Starts, Status,
    Trainer, Training,
};
#[doc(hidden)]
pub use model::expect_valid;
pub use model::{Hmm, Labelled, Observation, Sample, Symbol};
pub use number::Probability;
pub use signal::{Codebook, Latch, Measurement, Quantiser};
pub use trellis::{ScaledRow, Workspace};

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
mod guide {}
