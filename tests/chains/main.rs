//! Models other than a dense one over symbols: chains, the caller's own numbers, and the caller's own emissions.
//!
//! Each shape is compiled anew, so the topics share as few as they can.

#[path = "../support/mod.rs"]
mod support;

mod cases;

mod accuracy;
mod construction;
mod conversion;
mod decoding;
mod floors;
mod given;
mod images;
#[cfg(feature = "serde")]
mod interchange;
mod learning;
mod own_emissions;
mod sizes;
