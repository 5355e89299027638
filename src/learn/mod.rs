//! Learning a model from observations.

mod acceleration;
mod accumulator;
mod adaptation;
mod adapter;
mod ageing;
mod alike;
mod block;
mod capture;
mod conditional;
mod counts;
mod equal_split;
mod pass;
mod reestimate;
mod restarts;
mod score;
mod tally;
mod trainer;
mod training;
mod window;

pub use acceleration::{Accelerated, Pace};
pub use accumulator::Accumulator;
pub use adaptation::Adaptation;
pub use adapter::Adapter;
pub use counts::Counts;
pub use restarts::{Restarts, Starts};
pub use trainer::{Prior, Trainer};
pub use training::{Report, Status, Training};
pub(crate) use {adapter::Experience, ageing::Ageing, counts::MOST_IN_A_ROW};
