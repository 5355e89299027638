//! Scores in 32 bits: the quick form. What is too large for them is capped, and tagged as [`CAPPED`].

mod computed;
mod links;
mod tabled;

use core::{cell::Cell, ops::Range};

use bytemuck::{Pod, TransparentWrapper, Zeroable};

use super::{
    Decoder,
    cost::{BIT, CAP, FORBIDDEN, is_forbidden},
    decode::{Predecessor, Scores},
    emission_costs::EmissionCosts,
    transition_costs::{CAPPED, Kernel, TransitionCosts},
};
use crate::{
    Chains, Observation,
    kernel::{self, ScoreCells, TAG_BITS, TAG_MASK},
};

/// Each score is an entry, whose tag is that of the last move on its path.
#[derive(Clone, Copy, Pod, TransparentWrapper, Zeroable)]
#[repr(transparent)]
pub struct Scores32<const N: usize>([u32; N]);

impl<const N: usize> Scores<N> for Scores32<N> {
    fn run<const WIDTH: usize, const K: usize, C: EmissionCosts<N>, O: Observation<N, C::Reading>>(
        decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
        observations: &[O],
        largest: Option<u32>,
        steps: Range<usize>,
        previous: Option<&Self>,
        kept: &mut [Self],
    ) -> Result<i64, usize> {
        // The 64-bit pass that follows any failure finds its true position.
        let position = steps.start;
        if const { C::IS_TABLE && !O::IS_LIKELIHOODS } {
            tabled::run(decoder, observations, largest, steps, previous, kept).ok_or(position)
        } else {
            computed::run(decoder, observations.get(steps).ok_or(position)?, previous, kept).ok_or(position)
        }
    }

    fn best(&self, end: &[u32; N]) -> Option<(u8, i64)> {
        let (mut best, mut least) = (0, u32::MAX);
        for (state, (score, &end)) in self.0.iter().zip(end).enumerate() {
            let cost = (score >> TAG_BITS) + (end >> TAG_BITS);
            if cost < least && !is_forbidden(end) {
                // Few states beat all before them, so a branch is quicker than a selection.
                kernel::rarely();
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
        if TransitionCosts::<N, WIDTH, K>::TAGS_FIT {
            let (Predecessor::Known(last) | Predecessor::BestInto(last)) = *end;
            let has_no_caps =
                transitions.kernel == Kernel::Dense && !transitions.has_caps && largest.is_some();
            *end = Predecessor::Known(if N.is_power_of_two() && has_no_caps {
                kernel::follow_tags(Self::peel_slice(rows), path, last, true)?
            } else {
                kernel::follow_tags(Self::peel_slice(rows), path, last, false)?
            });
            return Some(());
        }
        let has_tags = transitions.has_tags && largest.is_some();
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

/// How many of the `steps` that are left to take in the next lap through the last of the `slots`. The last lap leaves
/// the rows that are kept. The others pass through the same slots, which spares each step a test.
#[inline(always)]
fn lap_length(steps: usize, slots: usize) -> usize {
    if steps > slots { slots.min(steps - slots) } else { steps }.max(1)
}

fn row_cells<const N: usize>(row: &mut [u32; N]) -> Option<&ScoreCells<N>> {
    Cell::from_mut(&mut row[..]).as_slice_of_cells().first_chunk()
}
