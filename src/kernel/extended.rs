//! An f32 with a second exponent, for probabilities that are too small for an f32 alone.

use super::{add, mul};
use crate::number::{FRACTION_BITS, Probability, exponent_of, power_of_two, split};

/// `value` × 2^(32 `level`).
///
/// A level is 32 bits, and not one, so that an i32 spans any likelihood of 1e8 readings. A *normalised*
/// number has its value in [1, 2³²), or is [`ZERO`](Self::ZERO).
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct ExtendedF32 {
    pub value: f32,
    pub level: i32,
}

/// A product keeps its value in this range. A term that underflows beside it is then under 2⁻²⁶ of it,
/// and a sum of 512 such has a reciprocal that is a normal number.
const LEAST_PRODUCT: u32 = power_of_two(-100).to_bits();
const MOST_PRODUCT: u32 = power_of_two(112).to_bits();

impl ExtendedF32 {
    pub const LEVEL_BITS: i32 = 32;
    /// Its level is below every other, so that sums pass over it.
    pub const ZERO: Self = Self { value: 0.0, level: i32::MIN };

    /// Any finite `value` that is not negative, normalised.
    #[inline(never)]
    pub fn new(value: f32) -> Self {
        if value.to_bits() == 0 {
            return Self::ZERO;
        }
        let (mantissa, exponent) = split(value);
        Self { value: mantissa, level: 0 }.times_power_of_two(exponent)
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.value.to_bits() == 0
    }

    /// This times a `factor`. Both may be any finite numbers that are not negative.
    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        let product = mul(self.value, factor);
        if product.to_bits().wrapping_sub(LEAST_PRODUCT) < MOST_PRODUCT - LEAST_PRODUCT {
            return Self { value: product, ..self };
        }
        super::rarely();
        if self.is_zero() { Self::ZERO } else { self.times_any(factor) }
    }

    #[cold]
    #[inline(never)]
    fn times_any(self, factor: f32) -> Self {
        if factor.to_bits() == 0 {
            return Self::ZERO;
        }
        let (own, factor) = (Self::new(self.value), Self::new(factor));
        Self { value: mul(own.value, factor.value), level: self.level.wrapping_add(own.level + factor.level) }
    }

    #[inline(always)]
    pub fn times_extended(self, factor: Self) -> Self {
        let product = self.times(factor.value);
        if product.is_zero() {
            product
        } else {
            Self { level: product.level.wrapping_add(factor.level), ..product }
        }
    }

    /// The sum of two products, or of sums of products. It is quickest if they have the same level.
    #[inline(always)]
    pub fn plus(self, term: Self) -> Self {
        if self.level == term.level {
            return Self { value: add(self.value, term.value), ..self };
        }
        if self.is_zero() {
            return term;
        }
        let (high, low) = if self.level > term.level { (self, term) } else { (term, self) };
        Self { value: add(high.value, low.value_at(high.level)), ..high }
    }

    /// The same number, normalised. Its value is not subnormal.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        if self.is_zero() { Self::ZERO } else { self.times_power_of_two(0) }
    }

    /// This times 2^`exponent`, normalised. Its value is a normal number.
    #[inline(always)]
    pub fn times_power_of_two(self, exponent: i32) -> Self {
        let levels = (exponent_of(self.value) + exponent) >> Self::LEVEL_BITS.ilog2();
        let shift = (exponent - levels * Self::LEVEL_BITS) << FRACTION_BITS;
        let value = f32::from_bits(self.value.to_bits().wrapping_add_signed(shift));
        Self { value, level: self.level.wrapping_add(levels) }
    }

    /// 1 / self for a normalised number, and zero for zero.
    pub fn reciprocal(self) -> Self {
        if self.is_zero() { self } else { Self { value: 1.0 / self.value, level: -self.level } }
    }

    /// The value that this number has at a `level` that is no lower than its own: zero if that is subnormal.
    #[inline(always)]
    pub fn value_at(self, level: i32) -> f32 {
        // Eight levels are more than the whole range of an f32.
        let levels = level.wrapping_sub(self.level) as u32;
        let lowered = self.value.to_bits().wrapping_sub(levels << (Self::LEVEL_BITS.ilog2() + FRACTION_BITS));
        let is_normal = levels < 8 && lowered as i32 >= f32::MIN_POSITIVE.to_bits() as i32;
        f32::from_bits(if is_normal { lowered } else { 0 })
    }

    /// This times 2^`exponent`.
    pub fn to_probability(self, exponent: i64) -> Probability {
        let own = i64::from(self.level) * i64::from(Self::LEVEL_BITS);
        Probability::new(self.value, exponent.wrapping_add(own))
    }
}
