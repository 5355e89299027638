//! The sums that a Gaussian is learnt from.

use super::{Axis, is_missing};
use crate::{
    kernel::{add, largest, rarely},
    number::FRACTION_BITS,
};

/// Σ γ, Σ γ z and Σ γ z² of one axis in each state, and then the mean and the factor that z is measured by.
pub type Moments<const N: usize> = [[f32; N]; 5];

/// A γ this many bits under a state's count so far is all but lost when it is added.
const BELOW_COUNT: u32 = 22;
/// One this many bits under the largest γ of its reading is no evidence, even for a state that has none.
const BELOW_LARGEST: u32 = 40;

/// Adds the axes of `reading` that are not missing, with z held within ±`limit`. Most readings matter to
/// only one or two states, so the others are passed over.
#[inline(always)]
pub fn add_moments<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    gamma: &[f32; N],
    limit: f32,
    moments: &mut [Moments<N>; D],
) {
    let least = largest(gamma).to_bits().saturating_sub(BELOW_LARGEST << FRACTION_BITS);
    for (state, &gamma) in gamma.iter().enumerate() {
        if gamma.to_bits() <= least {
            continue;
        }
        let most_count = gamma.to_bits() + (BELOW_COUNT << FRACTION_BITS);
        for ((&value, [means, factors]), [counts, sums, squares, ..]) in
            reading.iter().zip(axes).zip(&mut *moments)
        {
            if counts[state].to_bits() > most_count {
                continue;
            }
            let mut z = (value - means[state]) * factors[state];
            if z.abs().to_bits() > limit.to_bits() {
                rarely();
                if is_missing(value) {
                    continue;
                }
                z = limit.copysign(z);
            }
            let weighted = gamma * z;
            counts[state] = add(counts[state], gamma);
            sums[state] += weighted;
            squares[state] += weighted * z;
        }
    }
}
