//! The labels of a whole sequence: their beliefs, and the path that is expected to get the most readings right.
//!
//! The path comes from one pass backwards over the beliefs. For each label k, it keeps
//!
//! - `staying`: the sum of k's beliefs from t to the end, which is the score of never leaving k, and
//! - `gain`: how much more the best path from t scores, if it comes from a stay of k that is long enough to leave.
//!
//! A stay of k that begins at t then scores `staying` at t, plus `gain` at t + its least duration.

use core::array::from_fn;

use super::Activity;
use crate::{Emissions, Error, Observation, Probability, Workspace, error::fitted};

/// A cell of the table starts as a belief. It ends with the rise in `gain` at its step in the high bits, and the
/// label to go on with in this many low ones.
const LABEL_BITS: u32 = 8;
const MOST_RISE: u32 = u32::MAX >> LABEL_BITS;

impl<const N: usize, const K: usize, E: Emissions<N>, const WIDTH: usize> Activity<N, K, E, WIDTH> {
    /// Writes the probability of each label at each reading, given all of them, and returns the likelihood.
    ///
    /// # Errors
    /// As [`Model::posteriors`](crate::Model::posteriors).
    pub fn smooth<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N, E::Reading>],
        beliefs: &mut [[f32; K]],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let beliefs = fitted(beliefs, observations.len())?;
        let memory = workspace.claim(N, observations.len())?;
        self.model.map_posteriors(observations, beliefs, memory, |gamma| self.by_label(&gamma))
    }

    /// Writes the label of each reading, and returns the likelihood.
    ///
    /// Among the paths that keep every least duration, and start and change labels only as the model can, this one
    /// is expected to get the most readings right. A sequence too short for any such path gets its most likely
    /// label throughout.
    ///
    /// The workspace needs 4`K` bytes for each reading, beside what smoothing does.
    ///
    /// # Errors
    /// As [`smooth`](Self::smooth).
    pub fn decode<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N, E::Reading>],
        labels: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let length = observations.len();
        let (labels, cells) = (fitted(labels, length)?, length.saturating_mul(K));
        let needed =
            cells.saturating_mul(size_of::<u32>()).saturating_add(Workspace::<BYTES>::least(N, length));
        let too_small = Error::Workspace { needed, given: BYTES };
        let memory = if needed <= BYTES { workspace.claim(N, length)? } else { return Err(too_small) };
        let (memory, table) =
            memory.split_at_mut_checked(memory.len().wrapping_sub(cells)).ok_or(too_small)?;
        let table = table.as_chunks_mut().0;

        // A rise is seldom more than the beliefs of one least duration, and this leaves room for four.
        let one = (MOST_RISE / 4) as f32 / f32::from(self.least.into_iter().fold(1, u16::max));
        let scores = |gamma| self.by_label(&gamma).map(|belief| (belief * one) as u32);
        let likelihood = self.model.map_posteriors(observations, table, memory, scores)?;
        let first = self.choose_moves(table);
        self.follow_moves(first, table, labels);
        Ok(likelihood)
    }

    /// Turns the `table` of beliefs into one of moves, and returns the first label.
    fn choose_moves(&self, table: &mut [[u32; K]]) -> usize {
        let links = &self.model.transitions.table.0.0;
        let (mut staying, mut gain, mut later_gain) = ([0i64; K], [0i64; K], [0i64; K]);
        let mut beginning = [None; K];
        for t in (0..table.len()).rev() {
            let Some([cells, later @ ..]) = table.get_mut(t..) else { break };
            for label in 0..K {
                let rest_of_stay = usize::from(self.least[label]).saturating_sub(1);
                staying[label] += i64::from(cells[label]);
                later_gain[label] +=
                    later.get(rest_of_stay).map_or(0, |cells| i64::from(cells[label] >> LABEL_BITS));
                beginning[label] = (rest_of_stay <= later.len()).then(|| staying[label] + later_gain[label]);
            }
            for label in 0..K {
                let best = best_of(&beginning, |next| next != label && links[label][next].to_bits() != 0);
                let rise = best.map(|(next, score)| (next, score - staying[label] - gain[label]));
                let (next, rise) = rise.filter(|&(_, rise)| rise > 0).unwrap_or((label, 0));
                let rise = u32::try_from(rise).map_or(MOST_RISE, |rise| rise.min(MOST_RISE));
                gain[label] += i64::from(rise);
                cells[label] = rise << LABEL_BITS | next as u32;
            }
        }
        let starts = self.by_label(&self.model.initial());
        let first = best_of(&beginning, |label| starts[label % K].to_bits() != 0);
        first
            .or_else(|| best_of::<K>(&from_fn(|label| Some(staying[label % K])), |_| true))
            .map_or(0, |(label, _)| label)
    }

    fn follow_moves(&self, mut label: usize, table: &[[u32; K]], labels: &mut [u8]) {
        let mut owed = self.least[label % K];
        for (cells, out) in table.iter().zip(labels) {
            let next = usize::from(cells[label % K] as u8);
            if owed == 0 && next != label {
                (label, owed) = (next, self.least[next % K]);
            }
            (*out, owed) = (label as u8, owed.saturating_sub(1));
        }
    }
}

/// The label with the highest score among those `allowed`, the lowest if several tie, and that score.
fn best_of<const K: usize>(
    scores: &[Option<i64>; K],
    allowed: impl Fn(usize) -> bool,
) -> Option<(usize, i64)> {
    let scored =
        (0..K).rev().filter_map(|label| Some((label, scores[label % K].filter(|_| allowed(label % K))?)));
    scored.max_by_key(|&(_, score)| score)
}
