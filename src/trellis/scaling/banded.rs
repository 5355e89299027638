//! Extended steps through a band, for emissions that come as logarithms.
//!
//! Their weights have no bound, so no stretch of steps can be folded. But a row of extended numbers is normalised,
//! so where no move is tiny, the products need none of the tests that extended numbers make in general.

use core::ops::Range;

use crate::{
    kernel::{self, ExtendedF32, Log2},
    model::{Emissions, Given, Model, Observation, Scratch, Transitions},
    number::{FRACTION_BITS, power_of_two},
    trellis::{
        Alpha, Row, StoredRows,
        row::{Kind, LOWEST_LEVEL},
    },
};

/// With no move under this, a term that is [`FAR`] levels under another is under 2⁻²⁸ of it.
const LEAST_MOVE: f32 = power_of_two(-36);
const FAR: i32 = 3;
/// Until the last step, the highest level is left to drift this far from zero.
const MOST_DRIFT: u32 = 1 << 20;

/// Whether [`forward`] can take steps from `row`.
pub fn can_step_from<E: Emissions<N>, const N: usize>(
    model: &Model<N, impl Transitions<N>, E>,
    row: &Row<N>,
) -> bool {
    let (transitions, shape) = (model.transitions(), model.transitions().shape());
    let is_band = shape.width > 0 && transitions.matrix().is_none() && transitions.band_links().is_empty();
    let is_tame = shape.always_stays && shape.least_move.to_bits() >= LEAST_MOVE.to_bits();
    E::IN_LOGARITHMS && is_band && is_tame && row.tag.kind == Kind::EXTENDED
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
    let (mut top, [stays, onward @ ..]) = (ExtendedF32::ZERO.level, band) else {
        return ExtendedF32::ZERO.level;
    };
    let lowered = |value: f32, levels: i32| {
        f32::from_bits(
            value.to_bits().saturating_sub(((levels * ExtendedF32::LEVEL_BITS) << FRACTION_BITS) as u32),
        )
    };
    for to in (0..N).rev() {
        let (mut sum, mut level) = (kernel::mul(row.values[to], stays[to]), row.levels[to]);
        for (from, moves) in (0..to).rev().zip(onward) {
            let gap = row.levels[from] - level;
            if gap > -FAR && moves[from].to_bits() != 0 {
                let term = kernel::mul(row.values[from], moves[from]);
                (sum, level) = match gap {
                    ..=0 => (kernel::add(sum, lowered(term, -gap)), level),
                    1..FAR => (kernel::add(term, lowered(sum, gap)), row.levels[from]),
                    FAR.. => (term, row.levels[from]),
                };
            }
        }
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
