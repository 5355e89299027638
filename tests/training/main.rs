//! Batch training as it is used: paused and disturbed, and on sources that are not the model.

#[path = "../support/mod.rs"]
mod support;

mod call_orders;
mod lengths;
mod outages;
mod pauses;
mod random_starts;
