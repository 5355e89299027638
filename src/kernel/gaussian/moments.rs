//! The sums that a Gaussian is learnt from.

use super::{Axis, add_tame, is_missing};
use crate::{
    kernel::{add, largest, rarely, signed_add, signed_mul},
    number::{FRACTION_BITS, power_of_two},
};

/// Σ γ, Σ γ z, Σ γ z² and Σ γ |z| of one axis in one state, and then a cell for what z is measured from.
pub type Moments = [f32; 5];

/// A γ this many bits under a state's count so far is all but lost when it is added.
const BELOW_COUNT: u32 = 22;
/// One this many bits under the largest γ of its reading is no evidence, even for a state that has none.
const BELOW_LARGEST: u32 = 40;

/// Counts can reach 1e30 only by weights over this. z is then held closer, so that Σ γ z² cannot overflow.
const HEAVY: f32 = power_of_two(40);
const MOST_Z_IF_HEAVY: f32 = power_of_two(12);

/// Adds the axes of `reading` that are not missing, with z held within ±`limit`. Most readings matter to
/// only one or two states, so the others are passed over.
#[inline]
pub fn add_moments<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    gamma: &[f32; N],
    limit: f32,
    moments: &mut [[Moments; D]; N],
) {
    let largest = largest(gamma).to_bits();
    let (negligible, is_heavy) =
        (largest.saturating_sub(BELOW_LARGEST << FRACTION_BITS), largest > HEAVY.to_bits());
    let limit = if is_heavy { MOST_Z_IF_HEAVY } else { limit };
    for (state, (&weight, moments)) in gamma.iter().zip(moments).enumerate() {
        if weight.to_bits() <= negligible {
            continue;
        }
        if weight.to_bits() + (BELOW_COUNT << FRACTION_BITS) > moments[0][0].to_bits() {
            let done = add_tame(reading, axes, state, weight, limit, moments);
            if done < D {
                rarely();
                add_any(reading.get(done..).unwrap_or_default(), axes, state, weight, limit, moments);
            }
        }
    }
}

/// Adds the last axes of a reading, the `rest`, to the moments of one state.
#[inline(never)]
fn add_any<const N: usize, const D: usize>(
    rest: &[f32],
    axes: &[Axis<N>; D],
    state: usize,
    weight: f32,
    limit: f32,
    moments: &mut [Moments; D],
) {
    for ((&value, [means, factors]), moments) in
        rest.iter().rev().zip(axes.iter().rev()).zip(moments.iter_mut().rev())
    {
        if !is_missing(value) {
            let z = signed_mul(signed_add(value, -means[state % N]), factors[state % N]);
            add_one(f32::from_bits(z.abs().to_bits().min(limit.to_bits())).copysign(z), weight, moments);
        }
    }
}

#[inline(always)]
pub fn add_one(z: f32, weight: f32, [count, sum, squares, sizes, ..]: &mut Moments) {
    let weighted = signed_mul(weight, z);
    (*count, *sum) = (add(*count, weight), signed_add(*sum, weighted));
    // A move to another origin can leave the second half of these a little under zero.
    (*squares, *sizes) = (signed_add(*squares, signed_mul(weighted, z)), signed_add(*sizes, weighted.abs()));
}
