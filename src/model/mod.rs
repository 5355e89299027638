//! A model, which is its transitions and its emissions, and the observations that it explains.

mod analysis;
mod display;
mod emissions;
mod gaussian_hmm;
mod hmm;
mod literal;
mod observation;
mod pair;
mod reading;
mod rows;
mod sample;
mod start;
mod symbol;
mod transitions;
mod transpose;
mod validate;
mod weights;

pub(crate) use analysis::mean_time;
pub(crate) use display::Listed;
pub use emissions::{
    Categorical, Channels, Compact, Emissions, Gaussian, Likelihoods, LogLikelihoods, SymbolIndex, Tied,
    Weighted,
};
pub(crate) use emissions::{Z_PER_DEVIATION, present};
pub use hmm::Hmm;
#[doc(hidden)]
pub use literal::expect_valid;
pub(crate) use observation::{Evidence, Label, Parts, Stored, check_from};
pub use observation::{Observation, StreamObservation};
pub use pair::Model;
pub use reading::Reading;
pub(crate) use reading::{NotSymbol, Numeric};
pub(crate) use rows::StoredRow;
pub use sample::{Sample, Sampleable};
pub use start::{Ends, Skips};
pub(crate) use start::{StartKind, shape_left_right};
pub use symbol::{Labelled, Symbol};
pub use transitions::{Chains, Dense, Transitions};
pub(crate) use transitions::{Distribution, Entry, LEAST_MIXING, Layout, Move, Table};
pub(crate) use transpose::{transpose_into, transposed};
pub(crate) use validate::RowCheck;
pub(crate) use weights::{Given, Likelihood, Scratch, Weights};
