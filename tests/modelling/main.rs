//! From data to a recogniser: starts, restarts, acceleration, model choice and classification.

#[path = "../support/mod.rs"]
mod support;

mod acceleration;
mod analysis;
mod bank;
mod problem;
mod restarts;
mod starts;
