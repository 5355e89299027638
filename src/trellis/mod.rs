//! The recursions over time that every algorithm is made of, and the memory that they run in.
//!
//! A row of the trellis has one of two forms. In general each state has a scale of its own
//! (`general`, and `band` for left-right models). Where no state can fall far behind, all share one
//! (`shared`), and the same step runs on the kernel's plain vectors.

pub(crate) mod backward;
mod band;
mod course;
pub(crate) mod forward;
mod general;
mod posterior;
mod rows;
mod scaled_row;
mod schedule;
mod shared;
mod sink;
mod sweep;
mod vector;
mod workspace;

pub(crate) use course::Course;
pub(crate) use posterior::{Gamma, Pending, Xi};
pub(crate) use rows::Rows;
pub use scaled_row::ScaledRow;
pub(crate) use schedule::{Leg, Move, Schedule};
pub(crate) use sink::Sink;
pub(crate) use sweep::{Sweep, fault};
pub(crate) use vector::{Form, Vector, View};
pub use workspace::Workspace;
