//! The monitor: what raises an alarm, what does not, and what it keeps through a restart.

mod aftermath;
mod events;
mod forgetting;
mod images;
mod nab;
mod quiet;
mod signals;
mod symbols;
