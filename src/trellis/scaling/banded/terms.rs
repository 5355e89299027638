//! The terms of a step through a narrow band.
//!
//! With a normalised row and no tiny move, no product needs a test, and a level alone says that a term is
//! negligible. That takes half the time.

use crate::{
    kernel::{self, ExtendedF32, lanes},
    model::{LEAST_MIXING, Move, Transitions},
    number::FRACTION_BITS,
    trellis::{RowRef, row::Kind},
};

const MOST_DIAGONALS: usize = 4;
/// A dense model's band is padded to this many diagonals, so that one loop serves each width.
const DENSE_DIAGONALS: usize = 3;
/// A term this many levels under another is lost in the rounding of their sum.
const NEGLIGIBLE_LEVELS: i32 = 3;

/// A normalised row, and a band that leads on from it.
#[derive(Clone, Copy)]
pub struct NarrowBand<'a, const N: usize> {
    pub(super) band: &'a [[f32; N]],
    pub(super) row: RowRef<'a, N>,
}

impl<'a, const N: usize> NarrowBand<'a, N> {
    /// `None` unless the `transitions` and a `row` of this `kind` allow it.
    ///
    /// A dense model on symbols seldom takes an extended step, and does without the flash that this would take.
    #[inline(always)]
    pub fn new<T: Transitions<N>>(
        transitions: &'a T,
        in_logarithms: bool,
        row: RowRef<'a, N>,
        kind: Kind,
    ) -> Option<Self> {
        let diagonals = if T::WIDTH == 0 { DENSE_DIAGONALS.min(N) } else { T::WIDTH.min(MOST_DIAGONALS) };
        let is_worthwhile = in_logarithms || T::WIDTH > 0;
        let band =
            transitions.padded_band(diagonals).filter(|_| is_worthwhile && can_take(transitions, kind))?;
        Some(Self { band, row })
    }

    /// Σᵢ row(i) aᵢⱼ over the band, for j = `to`.
    #[inline(always)]
    pub fn arrivals(self, to: usize) -> ExtendedF32 {
        let (RowRef { values, levels }, [stays, onward @ ..], true) = (self.row, self.band, to < N) else {
            return ExtendedF32::ZERO;
        };
        let (mut value, mut level) = (kernel::mul(values[to], stays[to]), levels[to]);
        for (from, moves) in (0..to).rev().zip(onward) {
            let above = levels[from] - level;
            if above > -NEGLIGIBLE_LEVELS && moves[from].to_bits() != 0 {
                let term = kernel::mul(values[from], moves[from]);
                (value, level) = match above {
                    ..=0 => (kernel::add(value, lowered(term, -above)), level),
                    1..NEGLIGIBLE_LEVELS => (kernel::add(term, lowered(value, above)), levels[from]),
                    NEGLIGIBLE_LEVELS.. => (term, levels[from]),
                };
            }
        }
        ExtendedF32 { value, level }
    }

    /// Shares `gamma` among the moves into `to`, and gives each share that is not negligible to `visit`.
    #[inline(always)]
    pub fn share<T: Transitions<N>>(self, to: usize, gamma: f32, mut visit: impl FnMut(Move, f32)) {
        let sum = self.arrivals(to);
        if sum.is_zero() {
            return;
        }
        let factor = gamma / sum.value;
        lanes!(distance in MOST_DIAGONALS => {
            if let (Some(from), Some(moves)) = (to.checked_sub(distance).filter(|&from| from < N), self.band.get(distance)) {
                let (below, probability) = (sum.level.wrapping_sub(self.row.levels[from]), moves[from]);
                if let (0..NEGLIGIBLE_LEVELS, Some(cell)) = (below, T::cell_in_one_chain(from, to)) {
                    let term = lowered(kernel::mul(self.row.values[from], probability), below);
                    visit(Move { from, probability, cell }, kernel::mul(term, factor));
                }
            }
        });
    }
}

/// Whether the terms from a row of this `kind` can do without the tests that extended numbers make in general.
pub(super) fn can_take<const N: usize>(transitions: &impl Transitions<N>, kind: Kind) -> bool {
    let shape = transitions.shape();
    kind == Kind::EXTENDED
        && shape.always_stays
        && usize::from(shape.width) <= MOST_DIAGONALS
        && shape.least_move.to_bits() >= LEAST_MIXING.to_bits()
}

/// `value`, counted from this many `levels` higher. What underflows is negligible.
fn lowered(value: f32, levels: i32) -> f32 {
    f32::from_bits(
        value.to_bits().saturating_sub(((levels * ExtendedF32::LEVEL_BITS) << FRACTION_BITS) as u32),
    )
}
