//! Viterbi over a whole sequence.
//!
//! δₜ(j) is the cost of the best path into state j: δₜ(j) = cost of oₜ in j + minᵢ (δₜ₋₁(i) + cost(i, j)).
//! The path is traced back from the best last state. Rows that do not fit in the workspace are computed
//! again, on the same schedule as those of α.
//!
//! 32-bit scores are tried first. They cap what is too large for them, which can only flatter a path. So
//! a best path that meets no cap is truly the best, and any other is found again with 64-bit scores.

use core::ops::Range;

use bytemuck::Pod;

use super::{
    Decoder,
    cost::probability,
    emission_costs::EmissionCosts,
    scores32::Scores32,
    scores64::Scores64,
    transition_costs::{Kernel, TransitionCosts},
};
use crate::{
    Chains, Error, Location, Observation, Probability, Workspace,
    error::fitted,
    kernel,
    model::Evidence,
    trellis::{Leg, Schedule, Task, carve_slots},
};

/// One row of δ, less a cost that the caller keeps.
pub trait Scores<const N: usize>: Pod {
    /// Takes the `steps` of `observations` from the `previous` row, and leaves the last rows in `kept`.
    /// Returns the cost that it took out of the rows, or the position of the observation that failed.
    /// `largest` is the largest entry of any observation, if each is a row of a table that needs no cap.
    fn run<const WIDTH: usize, const K: usize, C: EmissionCosts<N>, O: Observation<N, C::Reading>>(
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        observations: &[O],
        largest: Option<u32>,
        steps: Range<usize>,
        previous: Option<&Self>,
        kept: &mut [Self],
    ) -> Result<i64, usize>;

    /// Writes the states of `rows` to `path`, going back from `end`, which becomes the way into the first
    /// of them. `None` if the path meets a cap.
    fn trace_back<const WIDTH: usize, const K: usize>(
        transitions: &TransitionCosts<N, WIDTH, K>,
        largest: Option<u32>,
        rows: &[Self],
        path: &mut [u8],
        end: &mut Predecessor,
    ) -> Option<()>;

    /// The best state to stop in, given the entries for the ends, and its cost.
    fn best(&self, end: &[u32; N]) -> Option<(u8, i64)>;
}

/// The state of the latest row that a path is yet to be traced through.
#[derive(Clone, Copy)]
pub enum Predecessor {
    Known(u8),
    /// The state with the cheapest way into this one.
    BestInto(u8),
}

/// Why a pass with one kind of scores gave no path.
enum Failure {
    /// At this observation, or past the last if no path can end.
    At(usize),
    Capped,
}

impl<const N: usize, const WIDTH: usize, const K: usize, C: EmissionCosts<N>>
    Decoder<N, Chains<N, WIDTH, K>, C>
{
    /// Writes the most likely sequence of states to `path`, and returns the probability of that path
    /// and the observations together.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`], [`Error::CannotEnd`], [`Error::Buffer`],
    /// [`Error::Workspace`] or [`Error::NoModel`]. What is then in `path` has no meaning.
    pub fn decode<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N, C::Reading>],
        path: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        self.transitions.check_model()?;
        let path = fitted(path, observations.len())?;
        let memory = workspace.claim(N, observations.len())?;
        let mut has_written = false;
        if self.transitions.kernel != Kernel::None {
            let outcome = self.decode_with::<Scores32<N>>(observations, path, memory);
            let starts_exactly = |&first| Scores32::starts_exactly(&self.transitions, first);
            match outcome {
                Ok(probability) if path.first().is_none_or(starts_exactly) => return Ok(probability),
                Err(Failure::At(_)) => {}
                _ => has_written = true,
            }
        }
        self.decode_with::<Scores64<N>>(observations, path, memory).map_err(|failure| {
            // How much was written depends on the workspace, which must not show.
            path.iter_mut().filter(|_| has_written).for_each(|state| *state = 0);
            let position = if let Failure::At(position) = failure { position } else { 0 };
            match observations.get(position) {
                Some(observation) => self.emissions.fault(observation.evidence(), position as u64),
                None => Error::CannotEnd { at: Location::at(position.wrapping_sub(1) as u64) },
            }
        })
    }

    /// Writes the best path, and returns its probability.
    #[inline(never)]
    fn decode_with<S: Scores<N>>(
        &self,
        observations: &[impl Observation<N, C::Reading>],
        path: &mut [u8],
        mut memory: &mut [u32],
    ) -> Result<Probability, Failure> {
        let is_unlabelled_symbol = |each: &_| matches!(Observation::<N, _>::evidence(each), Evidence::Parts(parts) if parts.label.is_none());
        let largest = self.emissions.largest().filter(|_| observations.iter().all(is_unlabelled_symbol));
        let (transitions, length) = (&self.transitions, observations.len());
        // On a host, a short sequence would spend a sixth of its time on the schedule. A chip saves the flash instead.
        if kernel::HAS_SIMD
            && let Some(rows @ [_, ..]) = as_rows::<S>(memory, length)
        {
            let cost = S::run(self, observations, largest, 0..length, None, rows).map_err(Failure::At)?;
            let (mut end, probability) = best_end(rows, &transitions.end, cost).ok_or(Failure::At(length))?;
            S::trace_back(transitions, largest, rows, path, &mut end).ok_or(Failure::Capped)?;
            return Ok(probability);
        }
        let (slots, gaps) = carve_slots(&mut memory, size_of::<S>() / size_of::<u32>(), length);
        let (rows, mut schedule) = (as_rows::<S>(memory, slots).unwrap_or_default(), Schedule::new(length));
        let (mut cost, mut end, mut probability) = (0, Predecessor::Known(0), Probability::ONE);
        while let Some(task) = schedule.next(slots, gaps, &mut { usize::MAX }) {
            match task {
                Task::Forward(Leg { steps, kept, .. }) => {
                    // With no budget to cut it short, a leg starts from the slot just below its own.
                    let (below, rest) = rows.split_at_mut_checked(kept.start).unwrap_or_default();
                    let kept = rest.get_mut(..kept.len()).unwrap_or_default();
                    let taken_out = S::run(self, observations, largest, steps, below.last(), kept);
                    // Only the first way forward counts.
                    if schedule.unused() == length {
                        cost = i64::saturating_add(cost, taken_out.map_err(Failure::At)?);
                    }
                }
                Task::Backward { steps, slots } => {
                    let rows = rows.get(slots).unwrap_or_default();
                    if steps.end == length {
                        (end, probability) =
                            best_end(rows, &transitions.end, cost).ok_or(Failure::At(length))?;
                    }
                    let path = path.get_mut(steps).unwrap_or_default();
                    S::trace_back(transitions, largest, rows, path, &mut end).ok_or(Failure::Capped)?;
                }
            }
        }
        Ok(probability)
    }
}

/// The start of `memory` as `count` rows, if it has room.
#[inline(always)]
fn as_rows<S: Pod>(memory: &mut [u32], count: usize) -> Option<&mut [S]> {
    let words = memory.get_mut(..count.checked_mul(size_of::<S>() / size_of::<u32>())?)?;
    bytemuck::try_cast_slice_mut(words).ok()
}

/// The last state of the best path and that path's probability, given the cost `taken_out` of the last of the `rows`.
#[inline(always)]
fn best_end<const N: usize>(
    rows: &[impl Scores<N>],
    end: &[u32; N],
    taken_out: i64,
) -> Option<(Predecessor, Probability)> {
    let (state, cost) = rows.last()?.best(end)?;
    Some((Predecessor::Known(state), probability(taken_out.saturating_add(cost))))
}
