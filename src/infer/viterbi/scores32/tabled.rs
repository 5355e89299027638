//! Steps whose costs are rows of a table. Their size has a known bound, so the scores are only now and then
//! brought back into range.

use core::{cell::Cell, ops::Range};

use bytemuck::TransparentWrapper;

use super::{Scores32, lap_length, links::with_links, row_cells, start_cap};
use crate::{
    Chains, Observation,
    infer::viterbi::{
        Decoder,
        cost::{BIT, CAP, is_forbidden},
        emission_costs::EmissionCosts,
        transition_costs::{CAPPED, Kernel, TransitionCosts},
    },
    kernel::{self, ScoreCells, TAG_BITS, TAG_MASK, lanes},
    model::Evidence,
};

/// No sum of the dense kernel may reach this.
const DENSE_LIMIT: u32 = 250 * BIT;
/// In a band, a state is held at this much behind the best, which leaves as much again for scores to grow by.
const BAND_CAP: u32 = 255 * BIT;

/// As [`Scores::run`](super::Scores::run), but `None` for any failure.
pub fn run<const N: usize, const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
    decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
    observations: &[impl Observation<N, C::Reading>],
    largest: Option<u32>,
    steps: Range<usize>,
    previous: Option<&Scores32<N>>,
    kept: &mut [Scores32<N>],
) -> Option<i64> {
    let (transitions, mut taken_out) = (&decoder.transitions, 0);
    let mut rest = observations.get(steps.clone())?;
    let mut row = Scores32([0; N]);
    if let Some(previous) = previous {
        // Copied whole, a row would link `memmove`.
        lanes!(j in N => row.0[j] = previous.0[j]);
    } else {
        row.0
            .iter_mut()
            .zip(&transitions.initial)
            .for_each(|(score, &start)| *score = start_cap(transitions).min(start));
        add_capped(row_cells(&mut row.0)?, &decoder.emissions, rest.split_off_first()?.evidence())?;
        if let Some(slot) = kept.get_mut(kept.len().wrapping_sub(steps.len())) {
            lanes!(j in N => slot.0[j] = row.0[j]);
        }
    }
    let stretch = Stretch { emissions: &decoder.emissions, observations: rest, largest };
    match transitions.matrix() {
        Some(matrix) if transitions.kernel == Kernel::Dense => match largest {
            Some(_) => stretch.dense::<N, WIDTH, K, false>(transitions, matrix, &row, kept, &mut taken_out),
            None => stretch.dense::<N, WIDTH, K, true>(transitions, matrix, &row, kept, &mut taken_out),
        },
        _ => stretch.band(transitions, steps.end - rest.len(), &mut row, kept, &mut taken_out),
    }?;
    Some(taken_out)
}

/// Steps after the first of a sequence. Each way through them adds the cost that it takes out to `taken_out`.
struct Stretch<'a, C, O> {
    emissions: &'a C,
    observations: &'a [O],
    /// The largest entry of any of them, if each is a row of a table that needs no cap.
    largest: Option<u32>,
}

impl<C, O> Stretch<'_, C, O> {
    /// Steps through the `matrix` of a dense model.
    #[inline(never)]
    fn dense<const N: usize, const WIDTH: usize, const K: usize, const CAPS_READINGS: bool>(
        &self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        matrix: &[[u32; N]; N],
        row: &Scores32<N>,
        kept: &mut [Scores32<N>],
        taken_out: &mut i64,
    ) -> Option<()>
    where
        C: EmissionCosts<N>,
        O: Observation<N, C::Reading>,
    {
        // No state is more than a move and a reading above the best, and a step adds one more move.
        let highest = DENSE_LIMIT - 2 * transitions.largest - self.largest.unwrap_or(CAP);
        let (mut row, mut rest) = (row.0, self.observations);
        while !rest.is_empty() {
            let slots = kept.get_mut(kept.len().checked_sub(lap_length(rest.len(), kept.len()))?..)?;
            for (observation, slot) in rest.split_off(..slots.len())?.iter().zip(slots) {
                let evidence = observation.evidence();
                if CAPS_READINGS {
                    kernel::relax(&mut row, matrix, None);
                    transitions.free_the_cap_tag(&mut row);
                    add_capped(row_cells(&mut row)?, self.emissions, evidence)?;
                } else {
                    kernel::relax(&mut row, matrix, Some(self.emissions.entries(evidence)?));
                }
                slot.0 = row;
                if row[0] >= highest {
                    kernel::rarely();
                    lower(row_cells(&mut slot.0)?, taken_out);
                    row = slot.0;
                }
            }
        }
        Some(())
    }

    /// Steps through a band and its links, from step `first` of the sequence.
    #[inline(never)]
    fn band<const N: usize, const WIDTH: usize, const K: usize>(
        &self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        first: usize,
        start: &mut Scores32<N>,
        kept: &mut [Scores32<N>],
        taken_out: &mut i64,
    ) -> Option<()>
    where
        C: EmissionCosts<N>,
        O: Observation<N, C::Reading>,
    {
        // Scores are capped at steps that depend on t alone, so a row that is computed again is the same.
        let reading = self.largest.unwrap_or(CAP);
        let room = (u32::MAX - BAND_CAP - BIT).checked_sub(transitions.largest + reading)?;
        let period = 1 + room.checked_div(transitions.largest_way_in + reading + BIT)? as usize;
        let mut until_capping = period - first.wrapping_sub(1).checked_rem(period)?;

        let mut rest = self.observations;
        let mut row = row_cells(&mut start.0)?;
        let (kept, may_have) = (cells(kept), TransitionCosts::<N, WIDTH, K>::may_have);
        while !rest.is_empty() {
            // A run ends where the scores are capped, and where the rows begin to be kept.
            let (most, slots) = match kept.len().checked_sub(rest.len()) {
                Some(filled) => (rest.len(), kept.get(filled..)?),
                None => (rest.len() - kept.len(), &[][..]),
            };
            let observations = rest.split_off(..most.min(until_capping))?;
            let run = Run { transitions, emissions: self.emissions, observations, slots };
            row = match (self.largest, transitions.diagonals().len()) {
                (Some(_), 2) if may_have(2) => run.narrow::<2>(row),
                (Some(_), 3) if may_have(3) => run.narrow::<3>(row),
                (Some(_), 4) if may_have(4) => run.narrow::<4>(row),
                (Some(_), 5) if may_have(5) => run.narrow::<5>(row),
                _ => run.general(row),
            }?;
            until_capping -= observations.len();
            if until_capping == 0 {
                lower(row, taken_out);
                until_capping = period;
            }
        }
        Some(())
    }
}

/// Steps through a band, between which no scores are capped.
struct Run<'a, const N: usize, const WIDTH: usize, const K: usize, C, O> {
    transitions: &'a TransitionCosts<N, WIDTH, K>,
    emissions: &'a C,
    observations: &'a [O],
    /// Where the rows go. Without any, each step writes over the row before it.
    slots: &'a [ScoreCells<N>],
}

impl<'a, const N: usize, const WIDTH: usize, const K: usize, C, O> Run<'a, N, WIDTH, K, C, O>
where
    C: EmissionCosts<N>,
    O: Observation<N, C::Reading>,
{
    /// For a band of this many `DIAGONALS`, and symbols whose entries need no cap. Returns the last row.
    #[inline(never)]
    fn narrow<const DIAGONALS: usize>(&self, mut row: &'a ScoreCells<N>) -> Option<&'a ScoreCells<N>> {
        let band = self.transitions.diagonals().first_chunk::<DIAGONALS>()?;
        let mut slots = self.slots.iter();
        for observation in self.observations {
            let entries = self.emissions.entries(observation.evidence())?;
            let next = slots.next().unwrap_or(row);
            with_links(self.transitions, row, next, entries, || {
                kernel::relax_narrow_band(row, next, band, entries)
            });
            row = next;
        }
        Some(row)
    }

    /// For any band and any observations. Returns the last row.
    #[inline(never)]
    fn general(&self, mut row: &'a ScoreCells<N>) -> Option<&'a ScoreCells<N>> {
        let (band, nothing) = (self.transitions.diagonals(), const { &[0; N] });
        let mut slots = self.slots.iter();
        for observation in self.observations {
            let next = slots.next().unwrap_or(row);
            with_links(self.transitions, row, next, nothing, || kernel::relax_band(row, next, band, nothing));
            add_capped(next, self.emissions, observation.evidence())?;
            row = next;
        }
        Some(row)
    }
}

/// Moves the least score from all to `taken_out`, and holds the others within [`BAND_CAP`].
#[inline(never)]
fn lower<const N: usize>(row: &ScoreCells<N>, taken_out: &mut i64) {
    let least = row.iter().fold(u32::MAX, |least, score| least.min(score.get())) & !TAG_MASK;
    row.iter().for_each(|score| score.set((score.get() - least).min(BAND_CAP | CAPPED)));
    *taken_out = taken_out.saturating_add((least >> TAG_BITS).into());
}

fn cells<const N: usize>(rows: &mut [Scores32<N>]) -> &[ScoreCells<N>] {
    Cell::from_mut(Scores32::peel_slice_mut(rows).as_flattened_mut()).as_slice_of_cells().as_chunks().0
}

/// Adds the entries of an observation to `row`, each capped. `None` if the observation is invalid, or has a
/// label that its symbol rules out.
fn add_capped<C: EmissionCosts<N>, const N: usize>(
    row: &ScoreCells<N>,
    emissions: &C,
    evidence: Evidence<'_, C::Reading, N>,
) -> Option<()> {
    let (entries, label) = (emissions.entries(evidence)?, evidence.label());
    if label.is_some_and(|label| {
        entries.get(label.first..=label.last()).is_none_or(|own| own.iter().all(|&entry| is_forbidden(entry)))
    }) {
        return None;
    }
    lanes!(j in N => {
        let is_exact = entries[j] < CAP && label.is_none_or(|label| label.allows(j));
        row[j].set(if is_exact { row[j].get() + entries[j] } else { (row[j].get() + CAP) | CAPPED });
    });
    Some(())
}
