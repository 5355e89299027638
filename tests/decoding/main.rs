//! The streaming decoders as firmware uses them: on sources that are not the model, with models that
//! change, and with calls in any order.

#[path = "../support/mod.rs"]
mod support;

mod alarms;
mod call_orders;
mod forced;
mod model_changes;
mod precisions;
mod recordings;
mod scoring;
