//! Learning a model from observations.

mod accumulator;
mod adaptation;
mod adapter;
mod ageing;
mod conditional;
mod counts;
mod pass;
mod reestimate;
mod tally;
mod trainer;
mod training;
mod window;

pub use accumulator::Accumulator;
pub use adaptation::Adaptation;
pub use adapter::Adapter;
pub use counts::Counts;
pub use trainer::{Prior, Trainer};
pub use training::{Report, Status, Training};
