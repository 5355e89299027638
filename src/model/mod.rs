//! The model, and the observations that it explains.

mod analysis;
mod hmm;
mod literal;
mod observation;
mod row;
mod sample;
mod start;
mod table;
mod validate;

pub use analysis::*;
pub use hmm::Hmm;
pub(crate) use hmm::{Chain, Links, SHARED_LEAST, Span};
#[doc(hidden)]
pub use literal::expect_valid;
pub(crate) use observation::{Emission, Evidence, Reading};
pub use observation::{Labelled, Observation, Symbol};
pub(crate) use row::Row;
pub use sample::Sample;
pub(crate) use table::{Table, transposed};
pub(crate) use validate::RowCheck;
