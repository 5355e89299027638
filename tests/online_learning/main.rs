//! `Adapter` and `Accumulator` as firmware uses them: on sources that are not the model, and in any order of calls.

#[path = "../support/mod.rs"]
mod support;

mod any_order;
mod device;
mod events;
mod reference;
mod states;
