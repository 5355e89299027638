//! What training says about itself.

use crate::Probability;

/// Where training stands after a pass over the data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Report {
    /// Whether it has stopped, and why.
    pub status: Status,
    /// The start that this is about: 0 for the model as it was given, then each of the
    /// [restarts](crate::Trainer::restarts).
    pub start: u32,
    /// How many times the model has been updated since that start.
    pub iterations: u32,
    /// The likelihood of all sequences, as last measured. Unless training converged or chose among
    /// restarts, the model has been updated once more since, and [`likelihood`](crate::Model::likelihood) gives its own.
    /// It is zero if [`stop`](crate::generic::Training::stop) comes before any measurement.
    pub likelihood: Probability,
}

impl Report {
    pub(super) const BLANK: Self =
        Self { status: Status::Running, start: 0, iterations: 0, likelihood: Probability::ONE };
}

/// Whether training has stopped, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// There is more to do.
    Running,
    /// The last iteration gained less than the tolerance.
    Converged,
    /// The iterations ran out first.
    OutOfIterations,
    /// The progress hook asked to stop.
    Stopped,
    /// All states emitted alike from the start, and training has not separated them. Start from a
    /// seeded model instead, or use [restarts](crate::Trainer::restarts).
    StatesAlike,
}
