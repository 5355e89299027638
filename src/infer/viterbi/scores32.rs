//! Scores in 32 bits: the quick form. What is too large for them is capped, and tagged as [`CAPPED`].

use core::{cell::Cell, ops::Range};

use bytemuck::{Pod, TransparentWrapper, Zeroable};

use super::{
    Decoder,
    cost::{BIT, CAP, FORBIDDEN, is_forbidden},
    decode::{Predecessor, Scores},
    emission_costs::{Costs, EmissionCosts},
    transition_costs::{CAPPED, Kernel, TransitionCosts},
};
use crate::{
    Chains, Observation,
    kernel::{self, ScoreCells, TAG_BITS, TAG_MASK, lanes},
    model::Evidence,
};

/// No sum of the dense kernel may reach this.
const DENSE_LIMIT: u32 = 250 * BIT;
/// In a band, a state is held at this much behind the best, which leaves as much again for scores to grow by.
const BAND_CAP: u32 = 255 * BIT;
/// Among models of up to this many states, only the tag of a cap has this bit.
const CAP_BIT: u32 = 1 << (TAG_BITS - 1);

/// Each score is an entry, whose tag is that of the last move on its path.
#[derive(Clone, Copy, Pod, TransparentWrapper, Zeroable)]
#[repr(transparent)]
pub struct Scores32<const N: usize>([u32; N]);

impl<const N: usize> Scores<N> for Scores32<N> {
    #[inline(always)]
    fn run<const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        observations: &[impl Observation<N, C::Reading>],
        largest: Option<u32>,
        steps: Range<usize>,
        previous: Option<Self>,
        kept: &mut [Self],
    ) -> Result<i64, usize> {
        let (transitions, mut taken_out) = (&decoder.transitions, 0);
        // Where the last tag names a state, it cannot also mark a cap.
        if largest.is_none()
            && transitions.has_tags
            && !TransitionCosts::<N, WIDTH, K>::TAGS_FIT
            && !steps.is_empty()
        {
            return Err(steps.start);
        }
        let mut rest = observations.get(steps.clone()).ok_or(steps.start)?;
        let mut row = previous.unwrap_or(Self(transitions.initial));
        if previous.is_none() {
            row.0.iter_mut().for_each(|score| *score = start_cap(transitions).min(*score));
            let first = rest.split_off_first().ok_or(0usize)?;
            add_capped(
                row_cells(&mut row.0).ok_or(0usize)?,
                &decoder.emissions,
                first.evidence(),
                &mut taken_out,
            )
            .ok_or(0usize)?;
            if let Some(slot) = kept.get_mut(kept.len().wrapping_sub(steps.len())) {
                // Copied whole, it would link `memmove`.
                lanes!(j in N => slot.0[j] = row.0[j]);
            }
        }
        let stretch = Stretch { emissions: &decoder.emissions, observations: rest, largest };
        let outcome = match transitions.matrix() {
            Some(matrix) if transitions.kernel == Kernel::Dense => match largest {
                Some(_) => stretch.dense::<N, false>(matrix, transitions.largest, &row, kept, &mut taken_out),
                None => stretch.dense::<N, true>(matrix, transitions.largest, &row, kept, &mut taken_out),
            },
            _ => stretch.band(transitions, steps.end - rest.len(), row, kept, &mut taken_out),
        };
        outcome.map(|()| taken_out).ok_or(steps.start)
    }

    fn best(&self, end: &[u32; N]) -> Option<(u8, i64)> {
        let (mut best, mut least) = (0, u32::MAX);
        for (state, (score, &end)) in self.0.iter().zip(end).enumerate() {
            let cost = (score >> TAG_BITS) + (end >> TAG_BITS);
            if cost < least && !is_forbidden(end) {
                (best, least) = (state as u8, cost);
            }
        }
        (least < u32::MAX).then_some((best, least.into()))
    }

    #[inline(never)]
    fn trace_back<const WIDTH: usize, const K: usize>(
        transitions: &TransitionCosts<N, WIDTH, K>,
        largest: Option<u32>,
        rows: &[Self],
        path: &mut [u8],
        end: &mut Predecessor,
    ) -> Option<()> {
        if N <= CAP_BIT as usize {
            let (Predecessor::Known(last) | Predecessor::BestInto(last)) = *end;
            let has_no_caps =
                transitions.kernel == Kernel::Dense && !transitions.has_caps && largest.is_some();
            let tag = if has_no_caps {
                Self::follow_tags::<0>(rows, path, last)
            } else {
                Self::follow_tags::<CAP_BIT>(rows, path, last)
            };
            *end = Predecessor::Known(tag);
            return (usize::from(tag) < N).then_some(());
        }
        let has_tags = TransitionCosts::<N, WIDTH, K>::TAGS_FIT || transitions.has_tags;
        for (row, out) in rows.iter().zip(path).rev() {
            *out = match *end {
                Predecessor::BestInto(later) if !has_tags => row.best_into(transitions, later.into()),
                Predecessor::Known(state) | Predecessor::BestInto(state) => state,
            };
            *end = match row.0.get(usize::from(*out))? & TAG_MASK {
                tag if has_tags && tag < N as u32 => Predecessor::Known(tag as u8),
                CAPPED => return None,
                _ => Predecessor::BestInto(*out),
            };
        }
        Some(())
    }
}

impl<const N: usize> Scores32<N> {
    /// Whether a path that begins in `state` was charged the true cost of that.
    pub fn starts_exactly<const WIDTH: usize, const K: usize>(
        transitions: &TransitionCosts<N, WIDTH, K>,
        state: u8,
    ) -> bool {
        transitions.initial.get(usize::from(state)).is_some_and(|&entry| entry <= start_cap(transitions))
    }

    /// Writes the path that ends in state `last`. Returns the tag of the way into it, with the bit `WATCHED`
    /// of every later tag. After a cap any state will do, so the loop needs no branch.
    #[inline(always)]
    fn follow_tags<const WATCHED: u32>(rows: &[Self], path: &mut [u8], last: u8) -> u8 {
        let mut tag = u32::from(last);
        for (row, out) in rows.iter().zip(path).rev() {
            let state = (tag as usize % N.next_power_of_two()).min(N - 1);
            (*out, tag) = (state as u8, row.0[state] | tag & WATCHED);
        }
        (tag & TAG_MASK) as u8
    }

    /// The lowest of the states with the cheapest way into `to`.
    fn best_into<const WIDTH: usize, const K: usize>(
        &self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        to: usize,
    ) -> u8 {
        let mut best = u64::MAX;
        transitions.for_each_source(to, |from, entry| {
            let cost = (self.0[from] >> TAG_BITS) + (entry >> TAG_BITS);
            best = best.min(u64::from(cost) << u8::BITS | from as u64);
        });
        best as u8
    }
}

/// The most that a start is charged. A band has room for more, and needs it: most of its states cannot start.
fn start_cap<const N: usize, const WIDTH: usize, const K: usize>(
    transitions: &TransitionCosts<N, WIDTH, K>,
) -> u32 {
    if transitions.kernel == Kernel::Band { FORBIDDEN - BIT } else { CAP }
}

/// Steps after the first of a sequence. Each way through them adds the cost that it takes out to `taken_out`.
struct Stretch<'a, C, O> {
    emissions: &'a C,
    observations: &'a [O],
    /// The largest entry of any of them, if each is a row of a table that needs no cap.
    largest: Option<u32>,
}

impl<C, O> Stretch<'_, C, O> {
    /// Steps through a dense `matrix`, whose largest entry is given.
    #[inline(never)]
    fn dense<const N: usize, const CAPS_READINGS: bool>(
        &self,
        matrix: &[[u32; N]; N],
        largest: u32,
        row: &Scores32<N>,
        kept: &mut [Scores32<N>],
        taken_out: &mut i64,
    ) -> Option<()>
    where
        C: EmissionCosts<N>,
        O: Observation<N, C::Reading>,
    {
        // No state is more than a move and a reading above the best, and a step adds one more move.
        let highest = DENSE_LIMIT - 2 * largest - self.largest.unwrap_or(CAP);
        let (mut row, mut rest) = (row.0, self.observations);
        while !rest.is_empty() {
            // Rows that are not kept pass through the same slots, which spares each step a test.
            let count =
                if rest.len() > kept.len() { kept.len().min(rest.len() - kept.len()) } else { rest.len() };
            let slots = kept.get_mut(kept.len().checked_sub(count.max(1))?..)?;
            for (observation, slot) in rest.split_off(..slots.len())?.iter().zip(slots) {
                let evidence = observation.evidence();
                if CAPS_READINGS {
                    kernel::relax(&mut row, matrix, &[0; N]);
                    add_capped(row_cells(&mut row)?, self.emissions, evidence, taken_out)?;
                } else {
                    kernel::relax(&mut row, matrix, self.emissions.costs(evidence)?.table()?);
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
        mut start: Scores32<N>,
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
                _ => run.general(row, taken_out),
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
            let entries = self.emissions.costs(observation.evidence())?.table()?;
            let next = slots.next().unwrap_or(row);
            self.with_links(
                row,
                next,
                entries,
                #[inline(always)]
                || kernel::relax_narrow_band(row, next, band, entries),
            );
            row = next;
        }
        Some(row)
    }

    /// For any band and any observations. Returns the last row.
    #[inline(never)]
    fn general(&self, mut row: &'a ScoreCells<N>, taken_out: &mut i64) -> Option<&'a ScoreCells<N>> {
        let (band, nothing) = (self.transitions.diagonals(), const { &[0; N] });
        let mut slots = self.slots.iter();
        for observation in self.observations {
            let next = slots.next().unwrap_or(row);
            self.with_links(row, next, nothing, || kernel::relax_band(row, next, band, nothing));
            add_capped(next, self.emissions, observation.evidence(), taken_out)?;
            row = next;
        }
        Some(row)
    }

    /// Calls `relax_band`, and lets the first state of each chain take a link where that is cheaper than staying.
    #[inline(always)]
    fn with_links(
        &self,
        row: &ScoreCells<N>,
        next: &ScoreCells<N>,
        entries: &[u32; N],
        relax_band: impl FnOnce(),
    ) {
        let arrivals = (WIDTH > 0 && self.transitions.has_links).then(|| best_links(self.transitions, row));
        relax_band();
        for (chain, arrival) in arrivals.iter().flatten().enumerate() {
            let first = self.transitions.layout.ends_of(chain).0;
            if let (Some(score), Some(&entry)) = (next.get(first), entries.get(first)) {
                score.set(score.get().min(arrival.saturating_add(entry)));
            }
        }
    }
}

/// The score of the best way into each chain by a link, or `u32::MAX` if there is none.
#[inline(never)]
fn best_links<const N: usize, const WIDTH: usize, const K: usize>(
    transitions: &TransitionCosts<N, WIDTH, K>,
    row: &ScoreCells<N>,
) -> [u32; K] {
    let mut arrivals = [u32::MAX; K];
    for (chain, best) in arrivals.iter_mut().enumerate() {
        transitions.for_each_link(transitions.layout.ends_of(chain).0, |from, link| {
            if !is_forbidden(link) {
                *best = (*best).min((row[from].get() & !TAG_MASK) + link);
            }
        });
    }
    arrivals
}

/// Moves the least score from all to `taken_out`, and holds the others within [`BAND_CAP`].
#[inline(never)]
fn lower<const N: usize>(row: &ScoreCells<N>, taken_out: &mut i64) {
    let least = row.iter().fold(u32::MAX, |least, score| least.min(score.get())) & !TAG_MASK;
    row.iter().for_each(|score| score.set((score.get() - least).min(BAND_CAP | CAPPED)));
    *taken_out = taken_out.saturating_add((least >> TAG_BITS).into());
}

#[inline(always)]
fn cells<const N: usize>(rows: &mut [Scores32<N>]) -> &[ScoreCells<N>] {
    Cell::from_mut(Scores32::peel_slice_mut(rows).as_flattened_mut()).as_slice_of_cells().as_chunks().0
}

#[inline(always)]
fn row_cells<const N: usize>(row: &mut [u32; N]) -> Option<&ScoreCells<N>> {
    Cell::from_mut(&mut row[..]).as_slice_of_cells().first_chunk()
}

/// Adds the costs of an observation to `row`, each capped, less a cost that goes to `taken_out`.
/// `None` if the observation is invalid, or is sure to be impossible.
#[inline(always)]
fn add_capped<C: EmissionCosts<N>, const N: usize>(
    row: &ScoreCells<N>,
    emissions: &C,
    evidence: Evidence<'_, C::Reading, N>,
    taken_out: &mut i64,
) -> Option<()> {
    let (costs, label) = (emissions.costs(evidence)?, evidence.label());
    let capped = |score: u32, entry: u32| if entry < CAP { score + entry } else { (score + CAP) | CAPPED };
    if let (Costs::Table(entries), None) = (&costs, label) {
        lanes!(j in N => row[j].set(capped(row[j].get(), entries[j])));
        return Some(());
    }
    let mut each = [i64::MAX; N];
    each.iter_mut().zip(0..).for_each(|(cost, state)| *cost = costs.get(state, label).unwrap_or(i64::MAX));
    let least = each.iter().copied().min().filter(|&least| least < i64::MAX)?;
    for (score, cost) in row.iter().zip(each) {
        let above_least = cost.saturating_sub(least).min((CAP >> TAG_BITS).into()) as u32;
        score.set(capped(score.get(), above_least << TAG_BITS));
    }
    *taken_out = taken_out.saturating_add(least);
    Some(())
}
