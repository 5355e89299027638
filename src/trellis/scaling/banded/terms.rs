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
    #[inline(always)]
    pub fn new(transitions: &'a impl Transitions<N>, row: RowRef<'a, N>, kind: Kind) -> Option<Self> {
        narrow_band(transitions, kind).map(|band| Self { band, row })
    }

    /// Σᵢ row(i) aᵢⱼ over the band, for j = `to`.
    #[inline(always)]
    pub fn arrivals(self, to: usize) -> ExtendedF32 {
        self.terms(to).1
    }

    /// Shares `gamma` among the moves into `to`, and gives each share that is not negligible to `visit`.
    #[inline(always)]
    pub fn share<T: Transitions<N>>(self, to: usize, gamma: f32, mut visit: impl FnMut(Move, f32)) {
        let (terms, sum) = self.terms(to);
        let factor = gamma / sum.value;
        self.for_each_move_into(
            to,
            #[inline(always)]
            |distance, from, probability| {
                if let (1.., Some(cell)) = (terms[distance].to_bits(), T::cell_in_one_chain(from, to)) {
                    visit(Move { from, probability, cell }, kernel::mul(terms[distance], factor));
                }
            },
        );
    }

    /// The values of the terms of [`arrivals`](Self::arrivals), by their distance, and their sum. All have its level.
    #[inline(always)]
    fn terms(self, to: usize) -> ([f32; MOST_DIAGONALS], ExtendedF32) {
        let RowRef { values, levels } = self.row;
        let (mut terms, mut sum) = ([0.0; MOST_DIAGONALS], ExtendedF32::ZERO);
        self.for_each_move_into(
            to,
            #[inline(always)]
            |distance, from, probability| {
                if distance == 0 || levels[from] > sum.level && probability.to_bits() != 0 {
                    sum.level = levels[from];
                }
            },
        );
        self.for_each_move_into(
            to,
            #[inline(always)]
            |distance, from, probability| {
                if let below @ 0..NEGLIGIBLE_LEVELS = sum.level - levels[from] {
                    terms[distance] = kernel::mul(lowered(values[from], below), probability);
                    sum.value =
                        if distance == 0 { terms[0] } else { kernel::add(sum.value, terms[distance]) };
                }
            },
        );
        (terms, sum)
    }

    /// Calls `visit` with the distance, the source and the probability of each move.
    #[inline(always)]
    fn for_each_move_into(self, to: usize, mut visit: impl FnMut(usize, usize, f32)) {
        lanes!(distance in MOST_DIAGONALS => {
            let from = to.wrapping_sub(distance);
            if let Some(&probability) = self.band.get(distance).and_then(|moves| moves.get(from)) {
                visit(distance, from, probability);
            }
        });
    }
}

/// The band, if the terms from a row of this `kind` can do without the tests that extended numbers make in general.
#[inline(always)]
pub(super) fn narrow_band<T: Transitions<N>, const N: usize>(
    transitions: &T,
    kind: Kind,
) -> Option<&[[f32; N]]> {
    let diagonals = if T::WIDTH == 0 { DENSE_DIAGONALS.min(N) } else { T::WIDTH.min(MOST_DIAGONALS) };
    let shape = transitions.shape();
    let is_safe =
        kind == Kind::EXTENDED && shape.always_stays && shape.least_move.to_bits() >= LEAST_MIXING.to_bits();
    transitions.padded_band(diagonals).filter(|_| is_safe)
}

/// `value`, counted from this many `levels` higher. What underflows is negligible.
#[inline(always)]
fn lowered(value: f32, levels: i32) -> f32 {
    let bits = value.to_bits() as i32 - ((levels * ExtendedF32::LEVEL_BITS) << FRACTION_BITS);
    f32::from_bits(bits.max(0) as u32)
}
