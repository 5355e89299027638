//! The recursions over time that every algorithm is made of, and the memory that they run in.
//!
//! They see a model's transitions, and one weight for each state at each step. `forward`, `backward` and
//! `forward_backward` are the algorithms, on numbers that cannot underflow. `scaling` has quicker ways
//! through the same steps, on plain f32s.

pub(crate) mod backward;
mod checkpoints;
pub(crate) mod forward;
mod forward_backward;
pub(crate) mod gap;
mod posteriors;
mod row;
mod row_memory;
mod scaled_row;
mod scaling;
mod segment;
mod stored_rows;
mod workspace;

pub(crate) use backward::Posterior;
pub(crate) use checkpoints::{Leg, Schedule, Task};
pub(crate) use forward::Alpha;
pub(crate) use forward_backward::ForwardBackward;
pub(crate) use posteriors::{Gamma, Moves, Pending, Sink, flush_moves, unanchored};
pub(crate) use row::{Row, RowRef};
pub(crate) use row_memory::RowMemory;
pub use scaled_row::ScaledRow;
pub(crate) use scaling::{
    Accuracy,
    folded::{Underflow, allows_every_symbol},
    shared::{step_with_weights, window_beta},
};
pub(crate) use segment::{Segment, fault};
pub(crate) use stored_rows::{RowBuffer, StoredRows, carve_slots, shift_down};
pub use workspace::Workspace;
