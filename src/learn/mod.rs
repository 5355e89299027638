//! Learning a model from observations.
//!
//! `e_step` gathers `counts`, and `m_step` turns them into a model. `baum_welch` repeats the two over
//! stored sequences, `one_pass` gathers the same counts from a stream, and `online` learns as it goes.

mod acceleration;
mod alike;
mod baum_welch;
mod channels;
mod clips;
mod counts;
mod data_pass;
mod e_step;
mod equal_split;
mod floor;
mod frozen;
mod gaussian;
mod learnable;
mod m_step;
mod one_pass;
mod online;
mod pieces;
mod pseudo_counts;
mod report;
mod restarts;
mod snapshot;
mod stays;
mod styles;
mod symbols;
mod trainer;
mod training;
mod wrapped;

pub use acceleration::{Accelerated, Acceleration, Unaccelerated};
pub(crate) use clips::Clips;
pub use counts::Counts;
pub use learnable::Learnable;
pub use one_pass::Accumulator;
pub use online::{Adaptation, Adapter};
pub use report::{Report, Status};
use restarts::Dice;
pub use restarts::{Restarts, Starts};
pub use trainer::{Prior, Trainer};
pub use training::Training;
pub(crate) use {counts::MOST_IN_A_ROW, online::Ageing, snapshot::Snapshot};
pub(crate) use {gaussian::Estimate, m_step::MStep};
