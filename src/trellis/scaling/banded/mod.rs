//! Extended steps through a narrow band, for emissions that come as logarithms. Their weights have no bound, so
//! no stretch can be folded.

mod terms;

use core::mem::MaybeUninit;

pub use terms::NarrowBand;

use crate::{
    kernel::{self, ExtendedF32, lanes},
    model::{Emissions, Observation, Transitions},
    trellis::{Alpha, Row, RowRef, StoredRows, row::LOWEST_LEVEL},
};

/// The highest level is left to drift from zero for this many steps, which is by under 2²⁴ levels.
const DRIFTING_STEPS: usize = 64;
/// Meanwhile a zero has this level, which stays under every other.
const LEVEL_OF_ZERO: i32 = LOWEST_LEVEL - (1 << 25);

/// Takes steps off the front of `rest`, up to one that has a label, may be impossible, or has weights out of range.
#[inline(never)]
pub fn forward<const KEEPS: bool, E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let Some(band) = band_from(transitions, &alpha.row) else { return };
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
    drifting_step(band_from(transitions, &alpha.row)?, emissions, alpha, observation)?;
    alpha.lower_levels();
    Some(())
}

/// The band, if it holds every move and is narrow enough to lead on from `row`.
#[inline(always)]
fn band_from<'a, const N: usize>(
    transitions: &'a impl Transitions<N>,
    row: &Row<N>,
) -> Option<&'a [[f32; N]]> {
    terms::narrow_band(transitions, row.tag.kind).filter(|_| transitions.band_links().is_empty())
}

/// α(j) = weights(j) Σᵢ α(i) aᵢⱼ, in place from the last state to the first.
#[inline(always)]
fn drifting_step<E: Emissions<N>, const N: usize>(
    band: &[[f32; N]],
    emissions: &E,
    Alpha { row, exponent }: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
) -> Option<()> {
    let mut room = [const { MaybeUninit::uninit() }; 2];
    let (weights, may_be_zero) = observation.evidence().powers(emissions, &mut room)?;
    // Every state can stay, so one that is live and can show the reading proves that the step is possible.
    let survives = |(value, weight): (&f32, &f32)| value.to_bits() != 0 && weight.to_bits() != 0;
    if may_be_zero && !row.values.iter().zip(&weights.mantissas).any(survives) {
        return None;
    }
    lanes!(back in N => {
        let to = N - 1 - back;
        let sum = NarrowBand { band, row: RowRef { values: &row.values, levels: &row.levels } }.arrivals(to);
        let product = ExtendedF32 { value: kernel::mul(sum.value, weights.mantissas[to]), ..sum };
        ExtendedF32 { value: row.values[to], level: row.levels[to] } = if product.is_zero() {
            kernel::rarely();
            ExtendedF32 { value: 0.0, level: LEVEL_OF_ZERO }
        } else {
            product.times_power_of_two(-weights.depth(to))
        };
    });
    *exponent = exponent.wrapping_add(weights.top.into());
    Some(())
}
