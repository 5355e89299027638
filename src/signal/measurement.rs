//! The number types that sensors give, and the little arithmetic that is done on them.

use core::fmt::Debug;

use crate::{kernel, number::power_of_two};

/// The largest f32 coordinate in a codebook. Sums of squares then stay finite.
pub const LARGEST_COORDINATE: f32 = 1e12;

/// Under this f32 distance, the squares of single axes may have underflowed.
const TINY_DISTANCE: f32 = power_of_two(-50);
/// Makes the square of the least f32 a normal number, and leaves that of a tiny distance far from overflow.
const MAGNIFICATION: f32 = power_of_two(90);

/// The type of a sensor's readings: `u8`, `i8`, `u16`, `i16`, `u32`, `i32` or `f32`.
pub trait Measurement: Arithmetic {}

// This cannot be named outside the crate, which seals `Measurement`.
pub trait Arithmetic: Copy + Debug + PartialEq {
    const NAME: &'static str;
    /// The type's number in an image.
    const TAG: u8;
    const ZERO: Self;
    /// The least finite value.
    const LEAST: Self;
    /// The greatest finite value.
    const GREATEST: Self;

    /// A squared distance, as an integer that starts from 0 and is ordered as the true distances are.
    type Square: Copy + Ord + From<u8>;
    /// More than any squared distance.
    const FAR: Self::Square;

    /// The bits that an image stores; signed integers are sign-extended.
    fn to_word(self) -> u32;

    fn from_word(word: u32) -> Option<Self>;

    /// An integer in the same order as the readings, so that comparing needs no floating point.
    fn rank(self) -> i32;

    /// self ≥ cut, with as little work on the cut as can be.
    #[inline]
    fn reaches(self, cut: Self) -> bool {
        self.rank() >= cut.rank()
    }

    #[inline]
    fn is_missing(self) -> bool {
        false
    }

    #[inline]
    fn is_bounded(self) -> bool {
        true
    }

    /// Whether a codebook can measure distances from it.
    #[inline]
    fn is_coordinate(self) -> bool {
        true
    }

    /// self + margin, stopping at the end of the type's range.
    fn raised(self, margin: Self) -> Self;

    /// self - margin, stopping at the end of the type's range.
    fn lowered(self, margin: Self) -> Self;

    /// The next value up, stopping at the end of the type's range.
    fn above(self) -> Self;

    /// The next value down, stopping at the end of the type's range.
    fn below(self) -> Self;

    /// self - origin
    fn offset_from(self, origin: Self) -> f32;

    /// The value nearest to self + offset; of two, the one nearer to self.
    fn moved(self, offset: f32) -> Self;

    /// total + (a - b)². If `magnified`, tiny distances are told apart, and larger ones are not.
    fn add_square(total: Self::Square, a: Self, b: Self, magnified: bool) -> Self::Square;

    /// Whether a squared distance is so small that it has to be measured again, magnified.
    #[inline]
    fn is_tiny(_: Self::Square) -> bool {
        false
    }
}

macro_rules! integer_measurements {
    ($($tag:literal: $integer:ident squares in $square:ident and sums in $sum:ident,)*) => {$(
        impl Measurement for $integer {}

        impl Arithmetic for $integer {
            const NAME: &'static str = stringify!($integer);
            const TAG: u8 = $tag;
            const ZERO: Self = 0;
            const LEAST: Self = Self::MIN;
            const GREATEST: Self = Self::MAX;

            type Square = $sum;
            const FAR: $sum = $sum::MAX;

            fn to_word(self) -> u32 {
                self as u32
            }

            fn from_word(word: u32) -> Option<Self> {
                Some(word as Self).filter(|value| value.to_word() == word)
            }

            #[inline]
            fn rank(self) -> i32 {
                let shift = if Self::MAX as u32 == u32::MAX { i32::MIN } else { 0 };
                (self as i32).wrapping_add(shift)
            }

            #[inline]
            fn raised(self, margin: Self) -> Self {
                self.saturating_add(margin)
            }

            #[inline]
            fn lowered(self, margin: Self) -> Self {
                self.saturating_sub(margin)
            }

            fn above(self) -> Self {
                self.saturating_add(1)
            }

            fn below(self) -> Self {
                self.saturating_sub(1)
            }

            #[inline]
            fn offset_from(self, origin: Self) -> f32 {
                if Self::BITS < i32::BITS {
                    return (self as i32 - origin as i32) as f32;
                }
                let distance = self.abs_diff(origin) as f32;
                if self < origin { -distance } else { distance }
            }

            fn moved(self, offset: f32) -> Self {
                let steps = i64::from((offset.abs() + 0.499) as u32);
                let target = i64::from(self) + if offset.is_sign_negative() { -steps } else { steps };
                target.max(Self::MIN.into()).min(Self::MAX.into()) as Self
            }

            #[inline]
            fn add_square(total: $sum, a: Self, b: Self, _: bool) -> $sum {
                // A negative difference wraps round, and its square wraps back.
                let difference = (a as $square).wrapping_sub(b as $square);
                total + $sum::from(difference.wrapping_mul(difference))
            }
        }
    )*};
}
integer_measurements! {
    1: u8 squares in u32 and sums in u64,
    2: i8 squares in u32 and sums in u64,
    3: u16 squares in u32 and sums in u64,
    4: i16 squares in u32 and sums in u64,
    5: u32 squares in u64 and sums in u128,
    6: i32 squares in u64 and sums in u128,
}

impl Measurement for f32 {}

impl Arithmetic for f32 {
    const NAME: &'static str = "f32";
    const TAG: u8 = 7;
    const ZERO: Self = 0.0;
    const LEAST: Self = Self::MIN;
    const GREATEST: Self = Self::MAX;

    /// The bits of an f32.
    type Square = u32;
    const FAR: u32 = u32::MAX;

    fn to_word(self) -> u32 {
        self.to_bits()
    }

    fn from_word(word: u32) -> Option<Self> {
        Some(Self::from_bits(word))
    }

    #[inline]
    fn rank(self) -> i32 {
        let magnitude = self.abs().to_bits() as i32;
        if self.is_sign_negative() { -magnitude } else { magnitude }
    }

    #[inline]
    fn reaches(self, cut: Self) -> bool {
        // As integers, the bits are in order but for the negative ones among themselves. So flip
        // the magnitudes if the reading is negative, and the order is right where it matters.
        let rank = self.rank();
        let flip = (rank >> 31) & i32::MAX;
        (cut.to_bits() as i32 ^ flip) <= rank + (rank >> 31)
    }

    #[inline]
    fn is_missing(self) -> bool {
        self.abs().to_bits() > Self::INFINITY.to_bits()
    }

    #[inline]
    fn is_bounded(self) -> bool {
        self.abs().to_bits() < Self::INFINITY.to_bits()
    }

    #[inline]
    fn is_coordinate(self) -> bool {
        self.abs().to_bits() <= LARGEST_COORDINATE.to_bits()
    }

    #[inline]
    fn raised(self, margin: Self) -> Self {
        self + margin
    }

    #[inline]
    fn lowered(self, margin: Self) -> Self {
        self - margin
    }

    fn above(self) -> Self {
        Some(self.next_up()).filter(|next| next.is_bounded()).unwrap_or(Self::MAX)
    }

    fn below(self) -> Self {
        -(-self).above()
    }

    #[inline]
    fn offset_from(self, origin: Self) -> f32 {
        self - origin
    }

    fn moved(self, offset: f32) -> Self {
        self + offset
    }

    #[inline]
    fn add_square(total: u32, a: Self, b: Self, magnified: bool) -> u32 {
        let mut distance = (a - b).abs();
        if magnified {
            // The cap keeps the sum finite. Two points that are each a tiny way from a third stay under it.
            let capped = distance.to_bits().min((4.0 * TINY_DISTANCE).to_bits());
            // The kernel for chips without an FPU would take a subnormal distance for zero.
            distance = Self::from_bits(capped) * MAGNIFICATION;
        }
        kernel::add(Self::from_bits(total), kernel::mul(distance, distance)).to_bits()
    }

    #[inline]
    fn is_tiny(square: u32) -> bool {
        square < (TINY_DISTANCE * TINY_DISTANCE).to_bits()
    }
}
