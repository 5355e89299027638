//! The core algorithms against an f64 oracle, published results and known faults of other libraries.
//!
//! One binary holds every topic, so that each shape of model is compiled once.

#[path = "../support/mod.rs"]
mod support;

use support::grid;

mod accuracy;
mod adaptation;
mod counts;
mod endurance;
mod enumeration;
mod models;
mod observations;
mod published;
mod refusals;
mod streams;
mod ties;
mod training;
mod workspace;
