//! Gaussian densities and moments. Unlike the rest of the kernel, these take numbers of either sign.
//!
//! An axis of a state is a mean and a *factor*, ±√(log₂ e / 2) / deviation. With z = (x - mean) × factor,
//! the density is 2^-z² of its peak.

mod moments;

cfg_if::cfg_if! {
    if #[cfg(microhmm_kernel = "cortex_fpu")] {
        pub(super) mod float;
        use float as chip;
    } else if #[cfg(any(microhmm_kernel = "soft", microhmm_soft_float))] {
        mod soft;
        use soft as chip;
    } else {
        mod float;
        mod portable;
        use float as chip;
        #[cfg(test)]
        #[allow(dead_code, unused_imports)]
        mod soft;
    }
}

pub use chip::{Peaks, quick_depths, quick_powers};
use chip::{Value, add_tame, quick_densities};
pub use moments::{Moments, add_moments};

use super::Log2;
use crate::number::{FRACTION_BITS, LOG_PLACES, exponent_of, log2_of_mantissa, power_of_two, split};

/// The means and then the factors of one axis, in each state.
pub type Axis<const N: usize> = [[f32; N]; 2];

/// From this Σ z² on, a reading is wild.
pub const WILD: f32 = power_of_two(28);

/// The binary places of [`quick_depths`], which are those of an f32's fraction. From 512 bits on, depths look alike.
pub const DEPTH_PLACES: u32 = FRACTION_BITS;

/// Whether an axis of a reading is NaN, without the call that a chip with no FPU would make for it.
#[inline(always)]
pub const fn is_missing(value: f32) -> bool {
    value.to_bits() << 1 > f32::INFINITY.to_bits() << 1
}

/// The density of a state at its mean, as a product over its axes. That takes one logarithm for them all.
#[derive(Clone, Copy)]
pub struct Peak {
    mantissa: f32,
    rest: Log2,
}

impl Peak {
    pub const NO_AXES: Self = Self { mantissa: 1.0, rest: Log2::OF_ONE };

    #[inline(always)]
    pub const fn with_axis(self, factor: f32) -> Self {
        /// log₂ √(π log₂ e)
        const AREA: i64 = (1.090_131_251_208_608 * (1u64 << Log2::PLACES) as f64) as i64;
        let (own, exponent) = split(factor.abs());
        let (mantissa, carry) = split(self.mantissa * own);
        Self { mantissa, rest: Log2(self.rest.0 + (((exponent + carry) as i64) << Log2::PLACES) - AREA) }
    }

    #[inline(never)]
    pub const fn log2(self) -> Log2 {
        Log2(self.rest.0 + ((log2_of_mantissa(self.mantissa) as i64) << (Log2::PLACES - LOG_PLACES)))
    }
}

/// Writes the density of `reading` in each state, whose `peaks` are over all axes. `None` if an axis is infinite.
#[inline(always)]
pub fn log2_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [Log2; N],
) -> Option<()> {
    if quick_densities(reading, axes, peaks, out) {
        Some(())
    } else {
        any_densities(reading, axes, peaks, out)
    }
}

/// The same for any reading: one that is wild, or has missing axes.
#[inline(never)]
fn any_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [Log2; N],
) -> Option<()> {
    super::lanes!(state in N => out[state] = peaks.get(state));
    // The terms of Σ z² that are not taken off in fixed point.
    let mut rest = [0.0; N];
    for (&value, [means, factors]) in reading.iter().zip(axes) {
        if exponent_of(value.abs()) > f32::MAX_EXP - 1 {
            is_missing(value).then_some(())?;
            let peaks = factors.iter().map(|&factor| Peak::NO_AXES.with_axis(factor).log2());
            out.iter_mut().zip(peaks).for_each(|(out, peak)| out.0 -= peak.0);
            continue;
        }
        let unpacked = Value::of(value);
        for state in 0..N {
            match unpacked.square(means[state], factors[state]) {
                Some(square) => out[state].0 -= square,
                None => {
                    let z = (value - means[state]) * factors[state];
                    rest[state] += z * z;
                }
            }
        }
    }
    for (out, rest) in out.iter_mut().zip(rest).filter(|(_, rest)| rest.to_bits() != 0) {
        out.0 -= match rest.to_bits().checked_sub(WILD.to_bits()) {
            None => fixed(rest),
            // From here it grows as a logarithm, so that it stays in range and the nearest state still wins.
            Some(beyond) => (WILD as i64 * (1 << Log2::PLACES)) + (i64::from(beyond) << (Log2::PLACES - 4)),
        };
    }
    Some(())
}

/// A number from 0 to under [`WILD`], in the units of a [`Log2`].
#[inline(always)]
fn fixed(number: f32) -> i64 {
    let top = exponent_of(WILD) - 1;
    let significand = u64::from(number.to_bits() << (31 - FRACTION_BITS) | 1 << 31) << (top + 1);
    (significand >> (top - exponent_of(number)).min(63)) as i64
}
