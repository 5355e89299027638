//! What a pass runs over.

use super::Row;
use crate::{
    Error, Location,
    model::{Emissions, Model, Observation, Transitions},
};

/// Observations under a model, and what lies on either side of them.
pub struct Segment<'a, T, E, O, const N: usize> {
    pub model: &'a Model<N, T, E>,
    pub observations: &'a [O],
    /// α before the first observation; empty if that starts a sequence.
    pub before: &'a Row<N>,
    /// β of the last observation.
    pub ending: &'a [f32; N],
}

impl<'a, T: Transitions<N>, E, O, const N: usize> Segment<'a, T, E, O, N> {
    /// A sequence from its start to its end.
    pub fn whole(model: &'a Model<N, T, E>, observations: &'a [O]) -> Self {
        Self { model, observations, before: const { &Row::EMPTY }, ending: model.transitions().ending() }
    }
}

/// Why a pass over `observations` stopped at `position`: the observation there, or else the end.
pub fn fault<E: Emissions<N>, const N: usize>(
    emissions: &E,
    observations: &[impl Observation<N, E::Reading>],
    position: usize,
) -> Error {
    match observations.get(position) {
        Some(observation) => observation.evidence().fault(emissions, position as u64),
        None => Error::CannotEnd { at: Location::at(position.wrapping_sub(1) as u64) },
    }
}
