//! Saving to bytes and loading from them, in the format of docs/image-format.md.
//!
//! A load reads the bytes twice: first to check them, and only then to overwrite. So it needs no
//! copy of what it loads, and changes nothing if it fails.

mod activity;
mod adapter;
mod counts;
mod emissions;
mod fields;
mod frame;
mod model;
mod monitor;
mod nested;
mod probabilities;
mod signal;
mod spotter;
mod transitions;

pub use emissions::Storable;
