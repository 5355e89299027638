//! The model, and the observations that it explains.

mod analysis;
mod chain;
mod evidence;
mod hmm;
mod literal;
mod observation;
mod reading;
mod row;
mod sample;
mod start;
mod transpose;
mod validate;

pub(crate) use chain::{Band, Chain, Links, Span};
pub(crate) use evidence::Evidence;
pub use hmm::Hmm;
pub(crate) use hmm::SHARED_LEAST;
#[doc(hidden)]
pub use literal::expect_valid;
pub(crate) use observation::check_from;
pub use observation::{Labelled, Observation, Symbol};
pub(crate) use reading::Reading;
pub(crate) use row::Row;
pub use sample::Sample;
pub(crate) use start::StartKind;
pub(crate) use transpose::transposed;

pub(crate) use crate::kernel::Table;
pub(crate) use validate::RowCheck;
