//! A probability as the trellis has it, and the quick logarithm of the ratio of two.

use core::f32::consts::LN_2;

use super::{LOG_PLACES, Probability, exponent_of, log2_of_mantissa, power_of_two, to_f32};

/// `value` × 2^`exponent`. The value is a positive normal number.
#[derive(Clone, Copy)]
pub struct Unnormalised {
    pub value: f32,
    pub exponent: i64,
}

impl Unnormalised {
    /// ln(self / other), to within 5e-7 and the rounding of the result.
    #[inline(always)]
    pub fn ln_ratio(self, other: Self) -> f32 {
        const PLACES: u32 = 24;
        let in_values = exponent_of(self.value) - exponent_of(other.value);
        let whole = self.exponent.wrapping_sub(other.exponent).wrapping_add(in_values.into());
        let fraction =
            (log2_of_mantissa(self.value) - log2_of_mantissa(other.value)) >> (LOG_PLACES - PLACES);
        // As one integer it takes one conversion, which counts without an FPU.
        let fixed = match whole {
            -64..64 => (((whole as i32) << PLACES) + fraction) as f32,
            _ => to_f32(whole) * power_of_two(PLACES as i32) + fraction as f32,
        };
        fixed * const { LN_2 * power_of_two(-(PLACES as i32)) }
    }
}

impl From<Probability> for Unnormalised {
    #[inline(always)]
    fn from(probability: Probability) -> Self {
        Self { value: probability.mantissa(), exponent: probability.exponent() }
    }
}
