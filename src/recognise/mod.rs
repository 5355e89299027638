//! Telling which of several models a sequence came from.

pub mod activity;
mod bank;
mod classifier;
mod fit;
pub mod monitor;

pub use bank::{Bank, Verdict};
pub use classifier::Classifier;
