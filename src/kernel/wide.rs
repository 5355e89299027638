//! An f32 with an exponent of its own.

use bytemuck::{Pod, Zeroable};

use super::{add, are_close, mul};
use crate::number::{FRACTION_BITS, Probability, power_of_two, split};

/// `value` × 2^(64 `level`).
///
/// Levels are so coarse that neighbours mostly share one, and arithmetic is then plain f32. A
/// *tidy* number has its value in [2⁻³², 2³²). A *loose* one, which is a tidy one times a
/// probability or a sum of those, has it in [2⁻⁶⁸, 2⁴⁰).
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Wide {
    value: f32,
    level: i32,
}

/// One level, in an f32's exponent field.
const LEVEL_STEP: u32 = (Wide::LEVEL_BITS as u32) << FRACTION_BITS;
const TIDY_LEAST: u32 = power_of_two(-32).to_bits();
/// The least factor that takes a tidy number to a loose one.
const PLAIN_LEAST: u32 = power_of_two(-36).to_bits();
/// Levels stop here, 6e10 bits out, so that no stream is long enough to wrap them.
const LEVEL_LIMIT: i32 = 1_000_000_000;

impl Wide {
    pub const LEVEL_BITS: i32 = 64;
    /// Its level is below every other, so that sums pass over it.
    pub const ZERO: Self = Self { value: 0.0, level: -(1 << 30) };

    /// Any finite `value` that is not negative, as a tidy number.
    #[inline(never)]
    pub fn new(value: f32) -> Self {
        if value.to_bits() << 1 == 0 {
            return Self::ZERO;
        }
        let (mantissa, exponent) = split(value);
        let level = (exponent + Self::LEVEL_BITS / 2).div_euclid(Self::LEVEL_BITS);
        let shift = (exponent - level * Self::LEVEL_BITS) << FRACTION_BITS;
        Self { value: f32::from_bits(mantissa.to_bits().wrapping_add_signed(shift)), level }
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.value.to_bits() == 0
    }

    #[inline(always)]
    pub fn level(self) -> i32 {
        self.level
    }

    /// This times 2^(64 `levels`).
    pub fn raised(self, levels: i32) -> Self {
        if self.is_zero() {
            return Self::ZERO;
        }
        Self { level: self.level.saturating_add(levels).clamp(-LEVEL_LIMIT, LEVEL_LIMIT), ..self }
    }

    /// This times any finite `factor` that is not negative.
    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        if factor.to_bits().wrapping_sub(PLAIN_LEAST) <= 1f32.to_bits() - PLAIN_LEAST {
            Self { value: mul(self.value, factor), ..self }
        } else if factor.to_bits() == 0 {
            Self::ZERO
        } else {
            self.times_extreme(factor)
        }
    }

    #[cold]
    #[inline(never)]
    fn times_extreme(self, factor: f32) -> Self {
        self.times_wide(Self::new(factor)).tidy()
    }

    /// This times a tidy number. The result must be tidied before it is added.
    #[inline(always)]
    pub fn times_wide(self, other: Self) -> Self {
        Self { value: mul(self.value, other.value), level: self.level.wrapping_add(other.level) }
    }

    /// The sum of two tidy numbers, each perhaps times a probability.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        if self.level == other.level {
            return Self { value: add(self.value, other.value), ..self };
        }
        let (high, low) = if self.level > other.level { (self, other) } else { (other, self) };
        // Two levels down, a term is under 2⁻²⁸ of the other.
        if high.level - 1 > low.level {
            return high;
        }
        Self { value: add(high.value, lowered(low.value, LEVEL_STEP)), ..high }
    }

    #[inline(always)]
    pub fn tidy(self) -> Self {
        if self.value.to_bits().wrapping_sub(TIDY_LEAST) < LEVEL_STEP {
            self
        } else {
            self.moved_into_range()
        }
    }

    #[cold]
    #[inline(never)]
    fn moved_into_range(self) -> Self {
        Self::new(self.value).raised(self.level)
    }

    pub fn is_close_to(self, other: Self) -> bool {
        self.level == other.level && are_close(self.value, other.value)
    }

    /// 1 / self for a tidy number, and zero for zero.
    pub fn reciprocal(self) -> Self {
        if self.is_zero() { Self::ZERO } else { Self::new(1.0 / self.value).raised(-self.level) }
    }

    /// The plain value, or zero if it is too small for an f32.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        match self.level {
            0 => self.value,
            ..-3 => 0.0,
            level @ -3..0 => lowered(self.value, level.unsigned_abs() * LEVEL_STEP),
            1.. => self.to_probability().to_f32(),
        }
    }

    pub fn to_probability(self) -> Probability {
        Probability::new(self.value, i64::from(self.level) * i64::from(Self::LEVEL_BITS))
    }
}

/// Takes `step` off the exponent field, and flushes what would be subnormal.
#[inline(always)]
fn lowered(value: f32, step: u32) -> f32 {
    let bits = value.to_bits() as i32 - step as i32;
    if bits < 1 << FRACTION_BITS { 0.0 } else { f32::from_bits(bits as u32) }
}
