//! Saving and loading, against docs/image-format.md.

mod content;
mod every_kind;
mod golden;
mod round_trip;
mod stored;
