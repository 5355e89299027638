//! From sensor readings to symbols.

mod codebook;
mod k_means;
mod latch;
mod literal;
mod measurement;
mod quantiles;
mod quantiser;
mod scaled_codebook;

pub use codebook::Codebook;
pub(crate) use k_means::{Distance, KMeans};
pub use latch::Latch;
pub use measurement::Measurement;
pub use quantiles::choose_cuts;
pub use quantiser::Quantiser;
pub use scaled_codebook::ScaledCodebook;
