//! Telling which of several models a sequence came from.

pub mod activity;
mod bank;
mod classifier;
mod fit;
pub mod monitor;
mod paths;
mod spot;

pub use bank::{Bank, Verdict};
pub use classifier::Classifier;
pub use spot::{Gesture, Spotter, Spotting};
