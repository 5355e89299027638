//! The monitor: what raises an alarm, what does not, and what it keeps through a restart.

mod aftermath;
mod events;
mod forgetting;
mod images;
#[path = "../support/manual.rs"]
mod manual;
mod nab;
mod quiet;
mod signals;
mod symbols;
