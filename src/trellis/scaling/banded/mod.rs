//! Extended steps through a narrow band, where no stretch can be folded: the weights come as logarithms and have no
//! bound, or the steps come one at a time.

mod terms;

use core::mem::MaybeUninit;

pub use terms::NarrowBand;

use crate::{
    kernel::{self, ExtendedF32, lanes},
    model::{Emissions, LEAST_MIXING, Observation, Transitions},
    trellis::{
        Alpha, RowRef, StoredRows,
        row::{Kind, LOWEST_LEVEL},
    },
};

/// The highest level is left to drift from zero for this many steps, which is by under 2²⁴ levels.
const DRIFTING_STEPS: usize = 64;
/// Meanwhile a zero has this level, which stays under every other.
const LEVEL_OF_ZERO: i32 = LOWEST_LEVEL - (1 << 25);

/// Whether a [`step`] on its own can go this way. In a firmware built for size, a dense model on symbols does without
/// the flash that it takes.
pub const fn serves<T: Transitions<N>, E: Emissions<N>, const N: usize>() -> bool {
    E::IN_LOGARITHMS || E::IS_TABLE && (T::WIDTH > 0 || !cfg!(microhmm_small))
}

/// Takes steps off the front of `rest`, up to one that has a label, may be impossible, or has weights out of range.
#[inline(never)]
pub fn forward<const KEEPS: bool, E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let Some(band) = band_from(transitions, alpha.row.tag.kind) else { return };
    let mut observations = *rest;
    while let [observation, later @ ..] = observations {
        if drifting_step(band, emissions, alpha, observation).is_none() {
            break;
        }
        // That includes the last step, since a pass goes on from the last row as it was kept.
        if later.len().is_multiple_of(DRIFTING_STEPS) {
            alpha.lower_levels();
        }
        if KEEPS {
            kept.store(kept.slot_before(later), &alpha.row);
        }
        observations = later;
    }
    *rest = observations;
}

/// One step on its own. `None` if [`forward`] would not take it, and nothing has changed.
#[inline(never)]
pub fn step<E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    alpha: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
) -> Option<()> {
    drifting_step(band_from(transitions, alpha.row.tag.kind)?, emissions, alpha, observation)?;
    // A level is 32 bits, so after most steps the highest is still zero.
    let (mut lowest, mut highest) = (0, i32::MIN);
    lanes!(state in N => (lowest, highest) = (lowest.min(alpha.row.levels[state]), highest.max(alpha.row.levels[state])));
    if highest != 0 || lowest < LOWEST_LEVEL {
        alpha.lower_levels();
    }
    Some(())
}

/// The band, if it holds every move and is narrow enough to lead on from a row of this `kind`.
#[inline(always)]
fn band_from<const N: usize>(transitions: &impl Transitions<N>, kind: Kind) -> Option<&[[f32; N]]> {
    terms::narrow_band(transitions, kind).filter(|_| transitions.band_links().is_empty())
}

/// α(j) = weights(j) Σᵢ α(i) aᵢⱼ, in place from the last state to the first.
#[inline(always)]
fn drifting_step<E: Emissions<N>, const N: usize>(
    band: &[[f32; N]],
    emissions: &E,
    Alpha { row, exponent, .. }: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
) -> Option<()> {
    let (mut room, evidence) = ([const { MaybeUninit::uninit() }; 2], observation.evidence());
    let (factors, powers, may_be_zero) = if E::IS_TABLE {
        let least = emissions.least_in_table();
        let row =
            evidence.table_row(emissions).filter(|_| least.value().to_bits() >= LEAST_MIXING.to_bits())?;
        (emissions.parameters().get(row)?, None, least.has_zero())
    } else {
        let (powers, may_be_zero) = evidence.powers(emissions, &mut room)?;
        (&powers.mantissas, Some(powers), may_be_zero)
    };
    // Every state can stay, so one that is live and can show the reading proves that the step is possible.
    let survives = |(value, weight): (&f32, &f32)| value.to_bits() != 0 && weight.to_bits() != 0;
    if may_be_zero && !row.values.iter().zip(factors).any(survives) {
        return None;
    }
    lanes!(back in N => {
        let to = N - 1 - back;
        let sum = NarrowBand { band, row: RowRef { values: &row.values, levels: &row.levels } }.arrivals(to);
        let product = ExtendedF32 { value: kernel::mul(sum.value, factors[to]), ..sum };
        ExtendedF32 { value: row.values[to], level: row.levels[to] } = if product.is_zero() {
            kernel::rarely();
            ExtendedF32 { value: 0.0, level: LEVEL_OF_ZERO }
        } else {
            product.times_power_of_two(powers.map_or(0, |powers| -powers.depth(to)))
        };
    });
    *exponent = exponent.wrapping_add(powers.map_or(0, |powers| powers.top).into());
    Some(())
}
