//! The core algorithms against an f64 oracle, published results and known faults of other libraries.
//!
//! One binary holds every topic, so that each shape of model is compiled once.

#[path = "../support/mod.rs"]
mod support;

mod grid;

mod accuracy;
mod counts;
mod enumeration;
mod models;
mod published;
mod refusals;
mod training;
mod workspace;
