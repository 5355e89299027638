//! What comes back from devices: how far it has moved, and a new model file made of it.

mod import;
mod merge;
mod movement;
mod rows;
#[cfg(test)]
mod tests;

pub use import::{job_of, plain_model_file, updated};
pub use merge::merge;
pub use movement::Movement;
