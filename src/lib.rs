#![doc = include_str!("../README.md")]
//!
//! ## Finding a type
//!
//! A [`Model`] is a pair of [`Transitions`] and [`Emissions`]. The types that depend on both have short names:
//!
//! | transitions | emissions | the model | its `Viterbi`, `Counts`, `Training`, `Accumulator`, `Adapter` and `Bank` |
//! | --- | --- | --- | --- |
//! | [`Dense`] | Symbols | [`Hmm`] | Here, at the root |
//! | [`Chains`] | Symbols | [`chains::Hmm`] | In [`chains`] |
//! | [`Dense`] | [`Gaussian`] | [`gaussian::Hmm`] | In [`gaussian`] |
//! | [`Chains`] | [`Gaussian`] | [`gaussian::chains::Hmm`] | In [`gaussian::chains`] |
//! | Either | [`Likelihoods`], [`LogLikelihoods`] or your own | [`Model`] | In [`generic`] |
//!
//! [`Filter`], [`FixedLag`], [`OnlineViterbi`], [`Classifier`], [`Trainer`] and [`Workspace`] serve every model.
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

mod signal;

mod model;

mod trellis;

mod infer;

mod learn;

mod recognise;

mod storage;

mod names;

pub use error::{Error, Group, ImageFault, Location, Setting, SignalFault};
pub use infer::{Decision, Filter, FixedLag, OnlineViterbi};
pub use learn::{Accelerated, Adaptation, Learnable, Report, Restarts, Status, Trainer, Unaccelerated};
#[doc(hidden)]
pub use model::expect_valid;
pub use model::{
    Categorical, Chains, Channels, Compact, Dense, Emissions, Ends, Gaussian, Hmm, Labelled, Likelihoods,
    LogLikelihoods, Model, Observation, Reading, Sample, Sampleable, Skips, StreamObservation, Symbol,
    SymbolIndex, Tied, Transitions, Weighted,
};
// Its name in 0.1.
#[doc(hidden)]
pub use names::dense::Acceleration as Pace;
pub use names::{
    chains,
    dense::{Acceleration, Accumulator, Adapter, Bank, Counts, Monitor, Prior, Starts, Training, Viterbi},
    gaussian, generic,
};
pub use number::Probability;
pub use recognise::monitor::{Alarm, Feature, Reason};
pub use recognise::{Classifier, Gesture, Spotter, Spotting, Verdict, activity};
#[doc(hidden)]
pub use signal::choose_cuts;
pub use signal::{Codebook, Latch, Measurement, Quantiser, ScaledCodebook};
pub use trellis::{ScaledRow, Workspace};

#[cfg(doctest)]
#[doc = include_str!("../docs/guide.md")]
mod guide {}

#[cfg(doctest)]
#[doc = include_str!("../docs/emissions.md")]
mod emissions {}

#[cfg(doctest)]
#[doc = include_str!("../docs/monitor.md")]
mod monitor {}

#[cfg(doctest)]
#[doc = include_str!("../docs/spotting.md")]
mod spotting {}
