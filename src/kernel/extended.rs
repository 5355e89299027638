//! An f32 with a second exponent, for probabilities that are too small for an f32 alone.

use super::{add, mul};
use crate::number::{FRACTION_BITS, Probability, power_of_two, shifted, split};

/// `value` × 2^(64 `level`).
///
/// Levels are so coarse that neighbouring states mostly share one, and arithmetic is then plain f32.
/// A *normalised* number has its value in [2⁻³², 2³²), or is [`ZERO`](Self::ZERO).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExtendedF32 {
    pub value: f32,
    pub level: i32,
}

/// One level, in an f32's exponent field.
const LEVEL_STEP: u32 = (ExtendedF32::LEVEL_BITS as u32) << FRACTION_BITS;
const LEAST_NORMALISED: u32 = power_of_two(-32).to_bits();
/// A normalised value times two factors from here to two is still a normal f32.
const LEAST_SAFE_FACTOR: u32 = power_of_two(-36).to_bits();
/// Levels stop here, 6e10 bits out, so that no stream is long enough to wrap them.
const LEVEL_LIMIT: i32 = 0x3c00_0000;

#[inline(always)]
fn is_safe(factor: f32) -> bool {
    factor.to_bits().wrapping_sub(LEAST_SAFE_FACTOR) < 2f32.to_bits() - LEAST_SAFE_FACTOR
}

impl ExtendedF32 {
    pub const LEVEL_BITS: i32 = 64;
    /// Its level is below every other, so that sums pass over it.
    pub const ZERO: Self = Self { value: 0.0, level: -(1 << 30) };

    /// Any finite `value` that is not negative, normalised.
    #[inline(always)]
    pub fn new(value: f32) -> Self {
        if value.to_bits() == 0 { Self::ZERO } else { Self { value, level: 0 }.normalised() }
    }

    /// `value` × 2^`exponent`, normalised, for any finite `value` that is not negative.
    pub fn with_exponent(value: f32, exponent: i32) -> Self {
        if value.to_bits() == 0 {
            return Self::ZERO;
        }
        let (mantissa, own) = split(value);
        let level = (exponent + own + Self::LEVEL_BITS / 2) >> Self::LEVEL_BITS.ilog2();
        let shift = (exponent + own - level * Self::LEVEL_BITS) << FRACTION_BITS;
        Self { value: f32::from_bits(mantissa.to_bits().wrapping_add_signed(shift)), level }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.value.to_bits() == 0
    }

    /// This times any finite `factor` that is not negative.
    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        if is_safe(factor) { Self { value: mul(self.value, factor), ..self } } else { self.times_any(factor) }
    }

    /// [`times`](Self::times), normalised.
    #[inline(always)]
    pub fn weighed(self, factor: f32) -> Self {
        // A product that is in range can have lost nothing.
        let product = Self { value: mul(self.value, factor), ..self };
        match product.is_in_range() {
            true => product,
            false if self.is_zero() => Self::ZERO,
            false => self.times_any(factor),
        }
    }

    #[cold]
    #[inline(never)]
    fn times_any(self, factor: f32) -> Self {
        self.times_extended(Self::new(factor)).moved_into_range()
    }

    /// This times a normalised number. The result must be normalised before it is added.
    #[inline(always)]
    pub fn times_extended(self, other: Self) -> Self {
        Self { value: mul(self.value, other.value), level: self.level.wrapping_add(other.level) }
    }

    /// Adds this normalised number [`times`](Self::times) a `factor` to a sum of such, or to zero, whose
    /// `value` and `level` lie apart.
    #[inline(always)]
    pub fn add_product_to(self, value: &mut f32, level: &mut i32, factor: f32) {
        if self.level == *level && is_safe(factor) {
            *value = add(*value, mul(self.value, factor));
        } else if self.level >= *level - 1 || value.to_bits() == 0 {
            self.add_any_product_to(value, level, factor);
        }
    }

    #[inline(never)]
    fn add_any_product_to(self, value: &mut f32, level: &mut i32, factor: f32) {
        if !self.is_zero() && factor.to_bits() != 0 {
            Self { value: *value, level: *level } =
                Self { value: *value, level: *level }.plus(self.times(factor));
        }
    }

    /// The sum of two normalised numbers, each perhaps [`times`](Self::times) one factor.
    #[inline(always)]
    pub fn plus(self, term: Self) -> Self {
        if self.is_zero() || term.is_zero() {
            return if term.is_zero() { self } else { term };
        }
        let (high, low) = if self.level >= term.level { (self, term) } else { (term, self) };
        let low = match high.level.wrapping_sub(low.level) {
            0 => low.value,
            1 => shifted(low.value, -Self::LEVEL_BITS),
            // Two levels down, a term is under 2⁻²⁷ of the other, which rounding would lose.
            _ => return high,
        };
        Self { value: add(high.value, low), ..high }
    }

    #[inline(always)]
    pub fn normalised(self) -> Self {
        if self.is_in_range() { self } else { self.moved_into_range() }
    }

    #[inline(always)]
    fn is_in_range(self) -> bool {
        self.value.to_bits().wrapping_sub(LEAST_NORMALISED) < LEVEL_STEP
    }

    #[cold]
    #[inline(never)]
    fn moved_into_range(self) -> Self {
        Self::with_exponent(self.value, 0).raised(self.level)
    }

    /// This times 2^(64 `levels`).
    #[inline(always)]
    pub fn raised(self, levels: i32) -> Self {
        if self.is_zero() {
            self
        } else {
            Self { level: self.level.wrapping_add(levels).clamp(-LEVEL_LIMIT, LEVEL_LIMIT), ..self }
        }
    }

    /// 1 / self for a normalised number, and zero for zero.
    #[inline(always)]
    pub fn reciprocal(self) -> Self {
        if self.is_zero() { self } else { Self { value: 1.0 / self.value, level: -self.level } }
    }

    /// The plain value: zero if it is too small for an f32, and at most the largest one.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        if self.level == 0 { self.value } else { self.to_f32_shifted(0) }
    }

    /// [`to_f32`](Self::to_f32) of this times 2^`bits`, for under 64 of them either way.
    #[inline(never)]
    pub fn to_f32_shifted(self, bits: i32) -> f32 {
        shifted(self.value, self.level.clamp(-8, 8) * Self::LEVEL_BITS + bits)
    }

    /// This times 2^`exponent`.
    #[inline(always)]
    pub fn to_probability(self, exponent: i64) -> Probability {
        Probability::new(
            self.value,
            exponent.wrapping_add(i64::from(self.level) * i64::from(Self::LEVEL_BITS)),
        )
    }
}
