//! The recursions over time that every algorithm is made of, and the memory that they run in.

pub(crate) mod backward;
pub(crate) mod forward;
mod recursion;
mod scaled_row;
mod schedule;
mod shared;
mod sweep;
mod vector;
mod wide;
mod workspace;

pub(crate) use recursion::{Recursion, last_row};
pub use scaled_row::ScaledRow;
pub(crate) use schedule::{Move, Schedule};
pub(crate) use shared::Shared;
pub(crate) use sweep::{Course, Sweep};
pub(crate) use vector::{Held, Pairs, Vector, shares_scale, with_vector};
pub(crate) use wide::PerState;
pub(crate) use workspace::Slots;
pub use workspace::Workspace;
