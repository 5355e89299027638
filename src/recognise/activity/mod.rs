//! Knowing the activity: a model in which each label stands for a chain of states.
//!
#![doc = include_str!("../../../docs/activity.md")]

mod delayed;
mod hold;
mod labels;
mod path;
mod row;
mod tracker;
mod training;

pub use delayed::DelayedTracker;
pub use hold::Estimate;
pub use labels::Activity;
pub use row::Row;
pub use tracker::Tracker;
