//! An f32 with an exponent of its own.

use super::{add, mul};
use crate::number::{FRACTION_BITS, Probability, power_of_two, split};

/// `value` × 2^(64 `level`).
///
/// Levels are so coarse that neighbours mostly share one, and arithmetic is then plain f32. A
/// *tidy* number has its value in [2⁻³², 2³²), or is [`ZERO`](Self::ZERO).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wide {
    pub value: f32,
    pub level: i32,
}

/// One level, in an f32's exponent field.
pub const LEVEL_STEP: u32 = (Wide::LEVEL_BITS as u32) << FRACTION_BITS;
const TIDY_LEAST: u32 = power_of_two(-32).to_bits();
/// With factors from here to one, a tidy number times two of them is still a normal f32.
const PLAIN_LEAST: u32 = power_of_two(-36).to_bits();
/// Levels stop here, 6e10 bits out, so that no stream is long enough to wrap them.
const LEVEL_LIMIT: i32 = 0x3c00_0000;

impl Wide {
    pub const LEVEL_BITS: i32 = 64;
    /// Its level is below every other, so that sums pass over it.
    pub const ZERO: Self = Self { value: 0.0, level: -(1 << 30) };

    /// Any finite `value` that is not negative, as a tidy number.
    #[inline(always)]
    pub fn new(value: f32) -> Self {
        Self { value, level: 0 }.tidy()
    }

    #[inline(always)]
    pub fn is_zero(self) -> bool {
        self.value.to_bits() == 0
    }

    /// This times any finite `factor` that is not negative.
    #[inline(always)]
    pub fn times(self, factor: f32) -> Self {
        if factor.to_bits().wrapping_sub(PLAIN_LEAST) <= 1f32.to_bits() - PLAIN_LEAST {
            Self { value: mul(self.value, factor), ..self }
        } else {
            self.times_extreme(factor)
        }
    }

    #[cold]
    #[inline(never)]
    fn times_extreme(self, factor: f32) -> Self {
        if factor.to_bits() == 0 {
            return Self::ZERO;
        }
        self.times_wide(Self { value: factor, level: 0 }.moved_into_range()).moved_into_range()
    }

    /// This times a tidy number. The result must be tidied before it is added.
    #[inline(always)]
    pub fn times_wide(self, other: Self) -> Self {
        Self { value: mul(self.value, other.value), level: self.level.wrapping_add(other.level) }
    }

    /// The sum of two tidy numbers, each perhaps [`times`](Self::times) one factor.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        let (mut high, mut low) = (self, other);
        if high.level != low.level {
            if high.level < low.level {
                (high, low) = (low, high);
            }
            // Two levels down, a term is under 2⁻²⁸ of the other.
            if high.level - 1 != low.level {
                return high;
            }
            low.value = lowered(low.value, LEVEL_STEP);
        }
        Self { value: add(high.value, low.value), ..high }
    }

    /// This plus `other` times a `link` that is zero or from 2⁻³⁶ to one. The link is not even read
    /// if `other` is too far down to be felt.
    #[inline(always)]
    pub fn plus_if_felt<'a>(self, other: Self, link: impl FnOnce() -> Option<&'a f32>) -> Self {
        if other.level < self.level - 1 {
            return self;
        }
        match link() {
            Some(&link) if other.level == self.level => {
                Self { value: add(self.value, mul(other.value, link)), ..self }
            }
            Some(&link) if link.to_bits() != 0 => self.plus(Self { value: mul(other.value, link), ..other }),
            _ => self,
        }
    }

    /// [`tidy`](Self::tidy) with no call, for a normal value or zero that is not far above the range.
    #[inline(always)]
    pub fn tidy_nearby(self) -> Self {
        let (mut bits, mut level) = (self.value.to_bits(), self.level);
        if bits.wrapping_sub(TIDY_LEAST) < LEVEL_STEP {
            return self;
        }
        super::rarely();
        if bits == 0 {
            return Self::ZERO;
        }
        // A level up, and then down as far as it takes.
        (bits, level) = (bits.wrapping_sub(LEVEL_STEP), level + 1);
        while (bits as i32) < TIDY_LEAST as i32 {
            (bits, level) = (bits.wrapping_add(LEVEL_STEP), level - 1);
        }
        Self { value: f32::from_bits(bits), level: level.clamp(-LEVEL_LIMIT, LEVEL_LIMIT) }
    }

    /// [`plus`](Self::plus) as a call, for where it is rare. `other` may be a zero of any level.
    #[inline(never)]
    pub fn plus_unaligned(self, other: Self) -> Self {
        if other.is_zero() { self } else { self.plus(other) }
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
        if self.is_zero() {
            return Self::ZERO;
        }
        let (mantissa, exponent) = split(self.value);
        let levels = (exponent + Self::LEVEL_BITS / 2) >> Self::LEVEL_BITS.ilog2();
        let shift = (exponent - levels * Self::LEVEL_BITS) << FRACTION_BITS;
        let value = f32::from_bits(mantissa.to_bits().wrapping_add_signed(shift));
        Self { value, level: self.level.clamp(-LEVEL_LIMIT, LEVEL_LIMIT) + levels }
    }

    /// This times 2^(64 `levels`), which is within the limit for a level.
    #[inline(always)]
    pub fn raised(self, levels: i32) -> Self {
        if self.is_zero() {
            self
        } else {
            Self { level: self.level.wrapping_add(levels).clamp(-LEVEL_LIMIT, LEVEL_LIMIT), ..self }
        }
    }

    /// 1 / self for a tidy number, and zero for zero.
    #[inline(always)]
    pub fn reciprocal(self) -> Self {
        if self.is_zero() { self } else { Self { value: 1.0 / self.value, level: -self.level } }
    }

    /// The plain value: zero if it is too small for an f32, and at most the largest one.
    #[inline(always)]
    pub fn to_f32(self) -> f32 {
        if self.level == 0 { self.value } else { self.flattened() }
    }

    /// Whether the product with `other` is sure to be too small for an f32.
    #[inline(always)]
    pub fn vanishes_with(self, other: Self) -> bool {
        self.level.wrapping_add(other.level) < -3
    }

    /// This times `other` as a plain value, for two that do not [vanish](Self::vanishes_with) and
    /// whose product is at most `most`.
    #[inline(always)]
    pub fn plain_product(self, other: Self, most: f32) -> f32 {
        let Self { value, level } = self.times_wide(other);
        if level == 0 || value.to_bits() == 0 {
            return value;
        }
        let moved = lowered(value, (level as u32).wrapping_mul(LEVEL_STEP).wrapping_neg());
        f32::from_bits(moved.to_bits().min(most.to_bits()))
    }

    #[inline(never)]
    fn flattened(self) -> f32 {
        match self.level {
            ..-3 => 0.0,
            level @ -3..0 => lowered(self.value, level.unsigned_abs() * LEVEL_STEP),
            0.. if self.is_zero() => 0.0,
            level @ 0.. => {
                let bits = self.value.to_bits() + level.min(4) as u32 * LEVEL_STEP;
                f32::from_bits(bits.min(f32::MAX.to_bits()))
            }
        }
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

/// Takes `step` off the exponent field, and flushes what would be subnormal.
#[inline(always)]
fn lowered(value: f32, step: u32) -> f32 {
    let bits = value.to_bits().wrapping_sub(step) as i32;
    if bits < 1 << FRACTION_BITS { 0.0 } else { f32::from_bits(bits as u32) }
}
