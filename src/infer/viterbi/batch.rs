//! Viterbi over a whole sequence, on the checkpoint schedule.

use super::{
    broad::Broad,
    costs::{Viterbi, probability},
    narrow::Narrow,
    scores::Scores,
};
use crate::{
    Error, Observation, Probability, Workspace,
    error::fitted,
    model::Evidence,
    trellis::{Leg, Move, Schedule, fault},
};

impl<const N: usize, const M: usize> Viterbi<N, M> {
    /// Writes the most likely sequence of states to `path`, and returns the probability of that path
    /// and the observations together.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`], [`Error::CannotEnd`], [`Error::Buffer`],
    /// [`Error::Workspace`] or [`Error::NoModel`].
    pub fn decode<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N>],
        path: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        self.check_model()?;
        let path = fitted(path, observations.len())?;
        let memory = workspace.claim(N, observations.len())?;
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
        mut memory: &mut [u32],
    ) -> Result<i64, Error> {
        let length = observations.len();
        let row_words = size_of::<S>() / size_of::<u32>();
        let slots = length.min(memory.len() / (row_words + 1));
        let rows = memory.split_off_mut(..slots * row_words).unwrap_or_default();
        let rows: &mut [S] = bytemuck::try_cast_slice_mut(rows).unwrap_or_default();
        let gaps = memory.get_mut(..slots).unwrap_or_default();
        let mut schedule = Schedule::new(length);
        let (mut cost, mut state) = (0, 0);
        while let Some(work) = schedule.next(slots, gaps, &mut { usize::MAX }) {
            match work {
                Move::Forward(Leg { steps, from, kept }) => {
                    let previous = rows.get(from).copied();
                    let stretch = observations.get(steps.clone()).unwrap_or_default();
                    let base = self.run(previous, stretch, rows.get_mut(kept).unwrap_or_default());
                    let base = base.map_err(|index| fault(observations, M, steps.start + index))?;
                    if schedule.unused() == length {
                        cost += base;
                    }
                }
                Move::Backward { steps, slots: held } => {
                    let rows = rows.get(held).unwrap_or_default();
                    if steps.end == length {
                        let best = rows.last().and_then(|last| last.best(&self.end));
                        let (last, rest) = best.ok_or_else(|| fault(observations, M, length))?;
                        (state, cost) = (last, cost + rest);
                    }
                    state = trace_back(rows, path.get_mut(steps).unwrap_or_default(), state);
                }
            }
        }
        Ok(cost)
    }

    /// Steps through `observations`, and keeps the last rows in `kept`. Returns the cost taken out
    /// of the rows, or the index of the observation that failed.
    #[inline(never)]
    fn run<S: Scores<N>>(
        &self,
        previous: Option<S>,
        observations: &[impl Observation<N>],
        kept: &mut [S],
    ) -> Result<i64, usize> {
        let (mut base, passed) = (0, observations.len().saturating_sub(kept.len()));
        let mut row = match (previous, observations.first()) {
            (Some(row), _) => Some(row),
            (None, Some(first)) => self
                .emission(first.evidence(), &mut [0; N])
                .and_then(|costs| S::first(&self.initial, costs, &mut base)),
            (None, None) => None,
        }
        .ok_or(0usize)?;
        let mut done = usize::from(previous.is_none());
        if let Some(slot) = kept.first_mut().filter(|_| done > passed) {
            *slot = row;
        }
        let mut step = core::convert::identity(
            #[inline(always)]
            |row: &mut S, evidence: Evidence<'_, N>| {
                row.advance(self, self.emission(evidence, &mut [0; N])?, &mut base)
            },
        );
        while done < passed {
            observations.get(done).and_then(|each| step(&mut row, each.evidence())).ok_or(done)?;
            done += 1;
        }
        let (rest, slots) =
            (observations.get(done..).unwrap_or_default(), kept.get_mut(done - passed..).unwrap_or_default());
        for (index, (observation, slot)) in rest.iter().zip(slots).enumerate() {
            step(&mut row, observation.evidence()).ok_or(done + index)?;
            *slot = row;
        }
        Ok(base)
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
