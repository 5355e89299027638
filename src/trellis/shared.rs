//! One scale for all states: the quick form, for models in which no state can fall far behind.
//!
//! Every transition, and every emission but the zeros, is at least 2⁻³⁴ here. So the entries of α
//! are within 2⁻⁶⁸ of its sum and those of β within 2⁻³⁴ of each other, and the range below keeps
//! every product of two a normal number.

use super::{View, backward::Retreat, forward::Advance};
use crate::{
    kernel::{self, LEVEL_STEP, Wide},
    model::Chain,
    number::power_of_two,
};

/// α's magnitude stays in this range: one level, and room for rows that sum to a little over one.
const LOWEST: u32 = power_of_two(-22).to_bits();
const HIGHEST: u32 = power_of_two(44).to_bits();

impl<const N: usize> Advance<N> for [f32; N] {
    #[inline(always)]
    fn advance(&mut self, chain: &Chain<'_, N>, weights: &[f32; N]) -> Option<i32> {
        let magnitude = kernel::advance(self, chain.links.matrix, weights).to_bits();
        if magnitude.wrapping_sub(LOWEST) < HIGHEST - LOWEST {
            return Some(0);
        }
        kernel::rarely();
        if magnitude == 0 {
            return None;
        }
        // The number of levels that brings it to just above the least.
        let shift = ((LOWEST as i32 - 1 - magnitude as i32) >> LEVEL_STEP.ilog2()) + 1;
        apply(self, shift);
        Some(shift)
    }

    #[inline(always)]
    fn view(&self) -> View<'_, N> {
        View::plain(self)
    }
}

impl<const N: usize> Retreat<N> for [f32; N] {
    const IS_PLAIN: bool = true;

    #[inline(always)]
    fn retreat(
        &mut self,
        beta: &mut Self,
        chain: &Chain<'_, N>,
        _: View<'_, N>,
        weights: &[f32; N],
        shift: i32,
    ) {
        kernel::retreat(self, beta, chain.links.matrix, weights);
        if shift != 0 {
            kernel::rarely();
            apply(self, shift);
        }
    }
}

/// Multiplies by 2^(64 `shift`), one level at a time since two are more than an f32 holds.
#[inline(always)]
fn apply<const N: usize>(values: &mut [f32; N], shift: i32) {
    let factor = power_of_two(if shift < 0 { -Wide::LEVEL_BITS } else { Wide::LEVEL_BITS });
    let mut left = shift.unsigned_abs();
    while left > 0 {
        kernel::scale(values, factor);
        left -= 1;
    }
}
