//! Steps whose costs are worked out from each reading. They have no bound, so every step takes the least
//! score out of the row, and caps the states that are far behind it.

use core::mem::MaybeUninit;

use super::{Scores32, lap_length, links::with_links, row_cells, start_cap};
use crate::{
    Chains, Observation,
    infer::viterbi::{
        Decoder,
        cost::{BIT, CAP, FORBIDDEN, PLACES, is_forbidden},
        emission_costs::EmissionCosts,
        transition_costs::{CAPPED, Kernel, TransitionCosts},
    },
    kernel::{self, Log2, TAG_BITS, TAG_MASK, gaussian::DEPTH_PLACES, lanes},
};

/// The most that a state is held behind the best. In a dense model, that is further than any move can make up.
const DENSE_BEAM: u32 = kernel::QUICK_BEAM;
/// In a band, it leaves room for the dearest move, and for fractions.
const BAND_BEAM: u32 = 0u32.wrapping_sub(FORBIDDEN + 4 * BIT);

/// The binary places of an entry.
const SHIFT: u32 = PLACES + TAG_BITS;
const _: () = assert!(SHIFT == DEPTH_PLACES && DENSE_BEAM > CAP + 4 * BIT);

/// As [`Scores::run`](super::Scores::run) on all of `observations`, but `None` for any failure.
pub fn run<const N: usize, const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
    decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
    observations: &[impl Observation<N, C::Reading>],
    previous: Option<&Scores32<N>>,
    kept: &mut [Scores32<N>],
) -> Option<i64> {
    let transitions = &decoder.transitions;
    match transitions.matrix() {
        Some(matrix) if transitions.kernel == Kernel::Dense => {
            steps::<N, WIDTH, K, C, DENSE_BEAM>(decoder, observations, previous, kept, |row| {
                if follow_lone_leader(transitions, row).is_none() {
                    // The compiler would copy a matrix that outgrows the registers to the stack, before the loop.
                    kernel::relax(row, if N > 4 { core::hint::black_box(matrix) } else { matrix }, None);
                    transitions.free_the_cap_tag(row);
                }
                Some(())
            })
        }
        _ => steps::<N, WIDTH, K, C, BAND_BEAM>(decoder, observations, previous, kept, |row| {
            move_through_band(transitions, row)
        }),
    }
}

/// The steps, where `make_moves` makes each score that of the best way into its state.
#[inline(never)]
fn steps<const N: usize, const WIDTH: usize, const K: usize, C: EmissionCosts<N>, const BEAM: u32>(
    decoder: &Decoder<N, Chains<N, WIDTH, K>, C>,
    observations: &[impl Observation<N, C::Reading>],
    previous: Option<&Scores32<N>>,
    kept: &mut [Scores32<N>],
    make_moves: impl Fn(&mut [u32; N]) -> Option<()>,
) -> Option<i64> {
    let (transitions, mut row) = (&decoder.transitions, [0; N]);
    lanes!(j in N => row[j] = match (previous, transitions.initial[j]) {
        (Some(previous), _) => previous.0[j],
        (None, start) if is_forbidden(start) => BEAM,
        (None, start) => start.min(start_cap(transitions)),
    });
    let (mut rest, mut is_first, mut bits_taken_out) = (observations, previous.is_none(), 0i64);
    while !rest.is_empty() {
        let slots = kept.get_mut(kept.len().checked_sub(lap_length(rest.len(), kept.len()))?..)?;
        for (observation, slot) in rest.split_off(..slots.len())?.iter().zip(slots) {
            if !core::mem::take(&mut is_first) {
                make_moves(&mut row)?;
            }
            let mut room = MaybeUninit::uninit();
            let quick = decoder.emissions.depths(observation.evidence(), &mut room);
            if let Some(bits) =
                quick.and_then(|(depths, top)| Some(kernel::add_depths::<N, BEAM>(&mut row, depths)? - top))
            {
                bits_taken_out += i64::from(bits);
                kernel::copy(&mut slot.0, &row);
            } else {
                kernel::rarely();
                // In the slot, so that the row itself can stay in registers.
                kernel::copy(&mut slot.0, &row);
                bits_taken_out +=
                    i64::from(add_any::<N, C, BEAM>(&mut slot.0, &decoder.emissions, observation)?);
                kernel::copy(&mut row, &slot.0);
            }
        }
    }
    Some(bits_taken_out.clamp(i64::MIN >> PLACES, i64::MAX >> PLACES) << PLACES)
}

/// Makes the moves of a dense model in N operations rather than N², if one state leads by more than any move costs.
/// It is then every state's predecessor. That is usual with readings on several axes.
#[inline(always)]
fn follow_lone_leader<const N: usize, const WIDTH: usize, const K: usize>(
    transitions: &TransitionCosts<N, WIDTH, K>,
    row: &mut [u32; N],
) -> Option<()> {
    // With few states or with SIMD, the search costs as much as it saves.
    if N < 6 || kernel::HAS_SIMD {
        return None;
    }
    let (moves, reach) = (transitions.exact_moves()?, BIT + transitions.largest + TAG_MASK);
    let mut leader = None;
    for (state, &score) in row.iter().enumerate() {
        if score <= reach && leader.replace((state, score)).is_some() {
            return None;
        }
    }
    // `add_depths` nearly always leaves the best score under a bit.
    let (leader, score) = leader.filter(|&(state, score)| state < N && score < BIT)?;
    lanes!(j in N => row[j] = (score & !TAG_MASK) + moves[j][leader]);
    Some(())
}

#[inline(always)]
fn move_through_band<const N: usize, const WIDTH: usize, const K: usize>(
    transitions: &TransitionCosts<N, WIDTH, K>,
    row: &mut [u32; N],
) -> Option<()> {
    let (row, band, nothing) = (row_cells(row)?, transitions.diagonals(), const { &[0; N] });
    let may_have = TransitionCosts::<N, WIDTH, K>::may_have;
    with_links(
        transitions,
        row,
        row,
        nothing,
        #[inline(always)]
        || match *band {
            [_, _] if may_have(2) => narrow::<N, 2>(row, band),
            [_, _, _] if may_have(3) => narrow::<N, 3>(row, band),
            [_, _, _, _] if may_have(4) => narrow::<N, 4>(row, band),
            _ => kernel::relax_band(row, row, band, nothing),
        },
    );
    Some(())
}

#[inline(always)]
fn narrow<const N: usize, const DIAGONALS: usize>(row: &kernel::ScoreCells<N>, band: &[[u32; N]]) {
    if let Some(band) = band.first_chunk::<DIAGONALS>() {
        kernel::relax_short_band(row, band);
    }
}

/// Adds the costs of any observation, by [`add_logarithms`].
#[inline(never)]
fn add_any<const N: usize, C: EmissionCosts<N>, const BEAM: u32>(
    row: &mut [u32; N],
    emissions: &C,
    observation: &impl Observation<N, C::Reading>,
) -> Option<i32> {
    let (evidence, mut logarithms) = (observation.evidence(), [Log2::OF_ZERO; N]);
    emissions.logarithms(evidence, &mut logarithms)?;
    if let Some(label) = evidence.label() {
        lanes!(j in N => if !label.allows(j) { logarithms[j] = Log2::OF_ZERO });
    }
    add_logarithms::<N, BEAM>(row, &logarithms)
}

/// Adds the cost of each logarithm to its score, rounded as the 64-bit scores round it. Takes a whole number
/// of bits out of all, and returns it. `None` if the reading rules out every state.
#[inline(always)]
fn add_logarithms<const N: usize, const BEAM: u32>(
    row: &mut [u32; N],
    logarithms: &[Log2; N],
) -> Option<i32> {
    // Each sum is within a bit of its whole parts' sum, which cannot overflow.
    let (mut wholes, mut least) = ([0; N], i32::MAX);
    lanes!(j in N => {
        wholes[j] = ((row[j] >> SHIFT) as i32).wrapping_sub(logarithms[j].whole());
        least = least.min(wholes[j]);
    });
    if least >= -Log2::OF_ZERO.whole() {
        return None;
    }
    let (taken_out, too_far) = (least - 1, least + BEAM.div_ceil(BIT) as i32);
    // The sums that are near the least are right in their low 32 bits.
    let origin = (TAG_MASK / 2).wrapping_sub((taken_out as u32) << SHIFT);
    lanes!(j in N => {
        let entry = origin.wrapping_sub((logarithms[j].0 >> (Log2::PLACES - SHIFT)) as u32) & !TAG_MASK;
        row[j] = if wholes[j] < too_far { row[j].wrapping_add(entry) } else { BEAM | CAPPED };
    });
    Some(taken_out)
}
