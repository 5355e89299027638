#![doc = include_str!("../README.md")]
#![no_std]

// From the bottom layer up. Each uses only those before it.
mod error;

mod number;

mod kernel;

mod model;

mod trellis;

mod infer;

mod learn;

mod signal;

mod image;

#[cfg(feature = "serde")]
mod interchange;

pub use error::*;
pub use infer::*;
pub use learn::*;
pub use model::*;
pub use number::Probability;
pub use signal::*;
pub use trellis::{ScaledRow, Workspace};
