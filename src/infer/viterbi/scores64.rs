//! Scores in 64 bits: the general form, for every model and observation.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::{
    Decoder,
    cost::{CAP, PLACES, cost_in, is_forbidden},
    decode::{Predecessor, Scores},
    emission_costs::EmissionCosts,
    transition_costs::TransitionCosts,
};
use crate::{
    Chains, Observation,
    kernel::{self, Log2, TAG_BITS, TAG_MASK, lanes},
    model::{Evidence, Label},
};

/// The cost is in the high bits of each score, and the state that its path came from in the low ones.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Scores64<const N: usize>([i64; N]);

impl<const N: usize> Scores64<N> {
    /// While tags can name every state, the entries of moves are added as they are.
    const ORIGIN_BITS: u32 = if N <= TAG_MASK as usize { TAG_BITS } else { u8::BITS };
    const ORIGIN_MASK: i64 = (1 << Self::ORIGIN_BITS) - 1;
    /// A state's score stops here, over 5e10 bits up, so that no stream is long enough to wrap it.
    const FURTHEST: i64 = 3 << 60;
    /// From here up a score is impossible, even after the few costs of one step are added to it.
    const HOPELESS: i64 = 4 << 60;
    const IMPOSSIBLE: i64 = 5 << 60;
    /// The scores are taken down once the least is 2 to this power from zero.
    const DRIFT_BITS: u32 = 44;

    /// One step, from the start of a sequence if it `is_first`. A part that all states share moves to
    /// `taken_out` if it is time to. `None` if the observation is invalid or leaves no state; the row is then of no use.
    fn step<const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
        &mut self,
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        evidence: Evidence<'_, C::Reading, N>,
        is_first: bool,
        taken_out: &mut i64,
    ) -> Option<()> {
        self.arrive(&decoder.transitions, is_first);
        let least = self.observe(&decoder.emissions, evidence)?;
        if least.unsigned_abs() >> (Self::DRIFT_BITS - 32) != 0 {
            kernel::rarely();
            self.lower(i64::from(least) << 32, taken_out)?;
        }
        Some(())
    }

    /// Whether every state has a path, and a score that [`narrow_step`](Self::narrow_step) can take.
    pub fn is_narrow(&self) -> bool {
        self.0.iter().all(|&score| (score as u64) < (2 * CAP).into())
    }

    /// [`stream_step`](Self::stream_step) in 32 bits, for a row that [is narrow](Self::is_narrow) and stays so. Returns
    /// the origins. `None`, with nothing changed, unless the model is dense and the step needs no cap.
    #[inline(always)]
    pub fn narrow_step<const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
        &mut self,
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        evidence: Evidence<'_, C::Reading, N>,
        taken_out: &mut i64,
    ) -> Option<[u8; N]> {
        decoder.emissions.largest().filter(|_| evidence.label().is_none())?;
        let (matrix, entries) = (decoder.transitions.exact_matrix()?, decoder.emissions.entries(evidence)?);
        let (mut row, mut origins, mut least) = ([0; N], [0; N], u32::MAX);
        lanes!(state in N => row[state] = self.0[state] as u32);
        kernel::relax(&mut row, matrix, Some(entries));
        lanes!(state in N => least = least.min(row[state]));
        lanes!(state in N => {
            *low_word(&mut self.0[state]) = row[state] - (least & !TAG_MASK);
            origins[state] = (row[state] & TAG_MASK) as u8;
        });
        *taken_out = taken_out.wrapping_add((least >> TAG_BITS).into());
        Some(origins)
    }

    /// [`step`](Self::step) for a stream. It keeps the least score at zero, so that a dense model's moves can be
    /// taken in 32 bits. A failure changes nothing.
    #[inline(always)]
    pub fn stream_step<const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
        &mut self,
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        evidence: Evidence<'_, C::Reading, N>,
        is_first: bool,
        taken_out: &mut i64,
    ) -> Option<()> {
        let mut next = Self::zeroed();
        if let Some(matrix) = decoder.transitions.exact_matrix().filter(|_| !C::IS_TABLE && !is_first) {
            // No move costs as much as the cap, so no best path comes from a state that is so far behind.
            let mut row = [0; N];
            lanes!(state in N => row[state] = (self.0[state] as u64).min(CAP.into()) as u32);
            kernel::relax(&mut row, matrix, None);
            lanes!(state in N => next.0[state] = row[state].into());
        } else {
            lanes!(state in N => next.0[state] = self.0[state]);
            next.arrive(&decoder.transitions, is_first);
        }
        next.observe(&decoder.emissions, evidence)?;
        next.lower(
            next.0.iter().fold(i64::MAX, |least, &score| least.min(score)) & !Self::ORIGIN_MASK,
            taken_out,
        )?;
        lanes!(state in N => self.0[state] = next.0[state]);
        Some(())
    }

    /// Adds the costs of an observation. Returns what [`add`](Self::add) does, or `None` if it is invalid.
    #[inline(always)]
    fn observe<C: EmissionCosts<N>>(
        &mut self,
        emissions: &C,
        evidence: Evidence<'_, C::Reading, N>,
    ) -> Option<i32> {
        match emissions.entries(evidence) {
            Some(entries) => Some(self.add(evidence.label(), |state| cost_in(entries[state]))),
            None => self.add_computed(emissions, evidence),
        }
    }

    /// Adds the cost of a reading in each state that its `label` allows. Returns the high word of the least
    /// score, which is enough to tell whether the scores are in range.
    fn add(&mut self, label: Option<Label>, cost: impl Fn(usize) -> Option<i64>) -> i32 {
        let mut least = i32::MAX;
        for (state, score) in self.0.iter_mut().enumerate() {
            let cost = cost(state).filter(|_| label.is_none_or(|label| label.allows(state)));
            *score = cost.map_or(Self::IMPOSSIBLE, |cost| *score + (cost << Self::ORIGIN_BITS));
            if *score >= Self::FURTHEST {
                kernel::rarely();
                *score = if *score >= Self::HOPELESS {
                    Self::IMPOSSIBLE
                } else {
                    Self::FURTHEST | *score & Self::ORIGIN_MASK
                };
            }
            least = least.min((*score >> 32) as i32);
        }
        least
    }

    /// The same for a reading that has no row in a table. `None` if it is invalid.
    fn add_computed<C: EmissionCosts<N>>(
        &mut self,
        emissions: &C,
        evidence: Evidence<'_, C::Reading, N>,
    ) -> Option<i32> {
        let mut logarithms = [Log2::OF_ONE; N];
        emissions.logarithms(evidence, &mut logarithms)?;
        Some(self.add(evidence.label(), |state| logarithms[state].to_cost(PLACES)))
    }

    /// Makes each score that of the best way into its state.
    fn arrive<const WIDTH: usize, const K: usize>(
        &mut self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        is_first: bool,
    ) {
        let mut leaving = self.0;
        for (from, score) in leaving.iter_mut().enumerate() {
            *score =
                *score & !Self::ORIGIN_MASK | if Self::ORIGIN_BITS == TAG_BITS { 0 } else { from as i64 };
        }
        for (to, (score, &start)) in self.0.iter_mut().zip(&transitions.initial).enumerate() {
            if is_first {
                *score = cost_in(start).map_or(Self::IMPOSSIBLE, |cost| cost << Self::ORIGIN_BITS);
                continue;
            }
            let mut best = Self::IMPOSSIBLE;
            transitions.for_each_source(to, |from, entry| {
                if !is_forbidden(entry) {
                    best = best.min(leaving[from] + (i64::from(entry) << (Self::ORIGIN_BITS - TAG_BITS)));
                }
            });
            *score = best;
        }
    }

    /// Moves the `least` score from all to `taken_out`. `None` if even that is impossible.
    fn lower(&mut self, least: i64, taken_out: &mut i64) -> Option<()> {
        if least >= Self::HOPELESS {
            return None;
        }
        self.0.iter_mut().filter(|score| **score < Self::HOPELESS).for_each(|score| *score -= least);
        *taken_out = taken_out.saturating_add(least >> Self::ORIGIN_BITS);
        Some(())
    }

    /// The cost of `state`, if a path leads to it.
    pub fn cost(&self, state: usize) -> Option<i64> {
        self.0.get(state).filter(|&&score| score < Self::HOPELESS).map(|score| score >> Self::ORIGIN_BITS)
    }

    /// The state before `state` on the best path to it.
    pub fn origin(&self, state: u8) -> u8 {
        self.0.get(usize::from(state)).map_or(0, |&score| (score & Self::ORIGIN_MASK) as u8)
    }
}

impl<const N: usize> Scores<N> for Scores64<N> {
    fn run<const WIDTH: usize, const K: usize, C: EmissionCosts<N>, O: Observation<N, C::Reading>>(
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        observations: &[O],
        _: Option<u32>,
        steps: Range<usize>,
        previous: Option<&Self>,
        kept: &mut [Self],
    ) -> Result<i64, usize> {
        let (mut row, mut taken_out) = (Self::zeroed(), 0);
        if let Some(previous) = previous {
            row = *previous;
        }
        for t in steps.clone() {
            row.step(decoder, observations.get(t).ok_or(t)?.evidence(), t == 0, &mut taken_out).ok_or(t)?;
            if let Some(slot) = kept.get_mut(kept.len().wrapping_sub(steps.end - t)) {
                // Copied whole, it would link `memmove`.
                lanes!(j in N => slot.0[j] = row.0[j]);
            }
        }
        Ok(taken_out)
    }

    fn best(&self, end: &[u32; N]) -> Option<(u8, i64)> {
        let (mut best, mut least) = (0, Self::HOPELESS);
        for (state, (&score, &end)) in
            self.0.iter().zip(end).enumerate().filter(|(_, (_, end))| !is_forbidden(**end))
        {
            let total = (score & !Self::ORIGIN_MASK) + (i64::from(end) << (Self::ORIGIN_BITS - TAG_BITS));
            if total < least {
                (best, least) = (state as u8, total);
            }
        }
        (least < Self::HOPELESS).then_some((best, least >> Self::ORIGIN_BITS))
    }

    fn trace_back<const WIDTH: usize, const K: usize>(
        _: &TransitionCosts<N, WIDTH, K>,
        _: Option<u32>,
        rows: &[Self],
        path: &mut [u8],
        end: &mut Predecessor,
    ) -> Option<()> {
        for (row, out) in rows.iter().zip(path).rev() {
            let (Predecessor::Known(state) | Predecessor::BestInto(state)) = *end;
            (*out, *end) = (state, Predecessor::Known(row.origin(state)));
        }
        Some(())
    }
}

/// For a score whose high word stays zero, which a 32-bit chip then need not store.
#[inline(always)]
fn low_word(score: &mut i64) -> &mut u32 {
    &mut bytemuck::must_cast_mut::<_, [u32; 2]>(score)[usize::from(cfg!(target_endian = "big"))]
}
