//! Viterbi over a whole sequence, on the checkpoint schedule.

use super::{
    costs::{Viterbi, probability},
    scores::{Broad, Narrow, Scores},
};
use crate::{
    Error, Location, Observation, Probability, Workspace,
    error::fitted,
    model::Evidence,
    trellis::{Move, Schedule, Slots},
};

impl<const N: usize, const M: usize> Viterbi<N, M> {
    /// Writes the most likely sequence of states to `path`, and returns the probability of that path
    /// and the observations together.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`], [`Error::CannotEnd`], [`Error::Buffer`] or
    /// [`Error::Workspace`].
    pub fn decode<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N>],
        path: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let path = fitted(path, observations.len())?;
        let (memory, _) = workspace.claim(N, observations.len())?;
        let is_plain = |observation: &_| {
            matches!(Observation::<N>::evidence(observation), Evidence::Reading { state: None, .. })
        };
        let cost = if self.is_narrow && observations.iter().all(is_plain) {
            self.decode_as::<Narrow<N>>(observations, path, memory)
        } else {
            self.decode_as::<Broad<N>>(observations, path, memory)
        };
        cost.map(probability)
    }

    #[inline(never)]
    fn decode_as<S: Scores<N>>(
        &self,
        observations: &[impl Observation<N>],
        path: &mut [u8],
        memory: &mut [u8],
    ) -> Result<i64, Error> {
        let length = observations.len();
        let mut slots = Slots::<S>::new(memory, length);
        let mut schedule = Schedule::new(length);
        let (mut cost, mut state) = (0, 0);
        while let Some(work) = schedule.next(slots.rows.len(), slots.gaps, usize::MAX) {
            match work {
                Move::Forward(advance) => {
                    let base = slots.advance(self, M, None, observations, advance)?;
                    if schedule.unused() == length {
                        cost += base;
                    }
                }
                Move::Backward { steps, slots: held } => {
                    let rows = slots.rows.get(held).unwrap_or_default();
                    if steps.end == length {
                        let best = rows.last().and_then(|last| last.best(&self.end));
                        let (last, rest) =
                            best.ok_or(Error::CannotEnd { at: Location::at(length as u64 - 1) })?;
                        (state, cost) = (last, cost + rest);
                    }
                    state = trace_back(rows, path.get_mut(steps).unwrap_or_default(), state);
                }
            }
        }
        Ok(cost)
    }
}

/// Writes the path that ends in `state` through `rows`, and returns the state before them.
#[inline(always)]
fn trace_back<S: Scores<N>, const N: usize>(rows: &[S], path: &mut [u8], mut state: u8) -> u8 {
    for (row, out) in rows.iter().zip(path).rev() {
        *out = state;
        state = row.origin(state);
    }
    state
}
