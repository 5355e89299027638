//! Extended steps through a narrow band, where no stretch can be folded: for one reading at a time, and for
//! emissions that come as logarithms, whose weights have no bound.

mod terms;

use core::ops::Range;

pub use terms::NarrowBand;

use crate::{
    kernel::{self, ExtendedF32, Log2},
    model::{Emissions, Given, Model, Observation, Scratch, Transitions},
    trellis::{Alpha, Row, RowRef, StoredRows, row::LOWEST_LEVEL},
};

/// Until the last step, the highest level is left to drift this far from zero.
const MOST_DRIFT: u32 = 1 << 20;

/// Whether [`forward`] can take steps from `row`.
pub fn can_step_from<E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    row: &Row<N>,
) -> bool {
    let transitions = model.transitions();
    let is_band = transitions.shape().width > 0
        && transitions.matrix().is_none()
        && transitions.band_links().is_empty();
    E::IN_LOGARITHMS && is_band && terms::can_take(transitions, row.tag.kind)
}

/// Takes steps off the front of `rest`. If one is impossible, it leaves a row of zeros.
#[inline(never)]
pub fn forward<const KEEPS: bool, E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    rest: &mut &[impl Observation<N, E::Reading>],
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) {
    let band = model.transitions().band();
    while let [observation, later @ ..] = *rest {
        let (evidence, mut scratch) = (observation.evidence(), Scratch::new());
        let Some(Given::Logarithms(weights)) = evidence.given(model.emissions(), &mut scratch) else { break };
        let top = match band {
            // The usual band gets a loop of its own.
            [_, _] => step(band, &mut alpha.row, weights, evidence.allowed()),
            _ => step(band, &mut alpha.row, weights, evidence.allowed()),
        };
        if top == ExtendedF32::ZERO.level {
            return;
        }
        // A pass goes on from the last row as it was kept.
        if top.unsigned_abs() > MOST_DRIFT || later.is_empty() {
            lower_levels(alpha, top);
        }
        *rest = later;
        if KEEPS {
            kept.store(kept.slot_before(later), &alpha.row);
        }
    }
}

/// α(j) = weights(j) Σᵢ α(i) aᵢⱼ, in place from the last state to the first. Returns the highest level.
#[inline(always)]
fn step<const N: usize>(
    band: &[[f32; N]],
    row: &mut Row<N>,
    weights: &[Log2; N],
    allowed: Range<usize>,
) -> i32 {
    let mut top = ExtendedF32::ZERO.level;
    for to in (0..N).rev() {
        let numbers = RowRef { values: &row.values, levels: &row.levels };
        let ExtendedF32 { value: sum, level } = NarrowBand { band, row: numbers }.arrivals(to);
        (row.values[to], row.levels[to]) =
            if sum.to_bits() == 0 || weights[to].is_of_zero() || !allowed.contains(&to) {
                (0.0, LOWEST_LEVEL)
            } else {
                let value = kernel::mul(sum, weights[to].mantissa());
                let next = ExtendedF32 { value, level }.times_power_of_two(weights[to].whole());
                top = top.max(next.level);
                (next.value, next.level.max(LOWEST_LEVEL))
            };
    }
    top
}

/// Makes the level `top` zero.
#[inline(never)]
fn lower_levels<const N: usize>(alpha: &mut Alpha<N>, top: i32) {
    for (level, value) in alpha.row.levels.iter_mut().zip(&alpha.row.values) {
        *level =
            if value.to_bits() == 0 { LOWEST_LEVEL } else { level.saturating_sub(top).max(LOWEST_LEVEL) };
    }
    alpha.raise_by_levels(top);
}
