//! The number types that sensors give, and the little arithmetic that is done on them.

use core::fmt::Debug;

use crate::kernel;

/// The largest f32 coordinate in a codebook. Sums of squares then stay finite.
pub const LARGEST_COORDINATE: f32 = 1e12;

/// The type of a sensor's readings: `u8`, `i8`, `u16`, `i16`, `u32`, `i32` or `f32`.
pub trait Measurement: Arithmetic {}

// This cannot be named outside the crate, which seals `Measurement`.
pub trait Arithmetic: Copy + Debug + PartialEq {
    const NAME: &'static str;
    /// The type's number in an image.
    const TAG: u8;
    const ZERO: Self;

    /// The bits that an image stores; signed integers are sign-extended.
    fn to_word(self) -> u32;

    fn from_word(word: u32) -> Option<Self>;

    /// An integer in the same order as the readings, so that comparing needs no floating point.
    fn rank(self) -> i32;

    /// self ≥ cut, with as little work on the cut as can be.
    #[inline(always)]
    fn reaches(self, cut: Self) -> bool {
        self.rank() >= cut.rank()
    }

    #[inline(always)]
    fn is_missing(self) -> bool {
        false
    }

    #[inline(always)]
    fn is_bounded(self) -> bool {
        true
    }

    /// Whether a codebook can measure distances from it.
    #[inline(always)]
    fn is_coordinate(self) -> bool {
        true
    }

    /// self + margin, stopping at the end of the type's range.
    fn raised(self, margin: Self) -> Self;

    /// self - margin, stopping at the end of the type's range.
    fn lowered(self, margin: Self) -> Self;

    /// self - origin
    fn offset_from(self, origin: Self) -> f32;

    /// The value nearest to self + offset; of two, the one nearer to self.
    fn moved(self, offset: f32) -> Self;

    /// total + (a - b)², in a form that starts from 0 and is ordered as the true sums are.
    fn add_square(total: u64, a: Self, b: Self) -> u64;

    /// What a result of `add_square` stands for.
    fn square_weight(total: u64) -> f32;
}

macro_rules! integer_measurements {
    ($($tag:literal: $integer:ident squares in $square:ty,)*) => {$(
        impl Measurement for $integer {}

        impl Arithmetic for $integer {
            const NAME: &'static str = stringify!($integer);
            const TAG: u8 = $tag;
            const ZERO: Self = 0;

            fn to_word(self) -> u32 {
                self as u32
            }

            fn from_word(word: u32) -> Option<Self> {
                Some(word as Self).filter(|value| value.to_word() == word)
            }

            #[inline(always)]
            fn rank(self) -> i32 {
                let shift = if Self::MAX as u32 == u32::MAX { i32::MIN } else { 0 };
                (self as i32).wrapping_add(shift)
            }

            #[inline(always)]
            fn raised(self, margin: Self) -> Self {
                self.saturating_add(margin)
            }

            #[inline(always)]
            fn lowered(self, margin: Self) -> Self {
                self.saturating_sub(margin)
            }

            fn offset_from(self, origin: Self) -> f32 {
                let distance = self.abs_diff(origin) as f32;
                if self < origin { -distance } else { distance }
            }

            fn moved(self, offset: f32) -> Self {
                let steps = i64::from((offset.abs() + 0.499) as u32);
                let target = i64::from(self) + if offset.is_sign_negative() { -steps } else { steps };
                target.max(Self::MIN.into()).min(Self::MAX.into()) as Self
            }

            #[inline(always)]
            fn add_square(total: u64, a: Self, b: Self) -> u64 {
                // A negative difference wraps round, and its square wraps back.
                let difference = (a as $square).wrapping_sub(b as $square);
                let square = u64::from(difference.wrapping_mul(difference));
                if Self::BITS < 32 { total + square } else { total.saturating_add(square) }
            }

            fn square_weight(total: u64) -> f32 {
                total as f32
            }
        }
    )*};
}
integer_measurements! {
    1: u8 squares in u32,
    2: i8 squares in u32,
    3: u16 squares in u32,
    4: i16 squares in u32,
    5: u32 squares in u64,
    6: i32 squares in u64,
}

impl Measurement for f32 {}

impl Arithmetic for f32 {
    const NAME: &'static str = "f32";
    const TAG: u8 = 7;
    const ZERO: Self = 0.0;

    fn to_word(self) -> u32 {
        self.to_bits()
    }

    fn from_word(word: u32) -> Option<Self> {
        Some(Self::from_bits(word))
    }

    #[inline(always)]
    fn rank(self) -> i32 {
        let magnitude = self.abs().to_bits() as i32;
        if self.is_sign_negative() { -magnitude } else { magnitude }
    }

    #[inline(always)]
    fn reaches(self, cut: Self) -> bool {
        // As integers, the bits are in order but for the negative ones among themselves. So flip
        // the magnitudes if the reading is negative, and the order is right where it matters.
        let rank = self.rank();
        let flip = (rank >> 31) & i32::MAX;
        (cut.to_bits() as i32 ^ flip) <= rank + (rank >> 31)
    }

    #[inline(always)]
    fn is_missing(self) -> bool {
        self.abs().to_bits() > Self::INFINITY.to_bits()
    }

    #[inline(always)]
    fn is_bounded(self) -> bool {
        self.abs().to_bits() < Self::INFINITY.to_bits()
    }

    #[inline(always)]
    fn is_coordinate(self) -> bool {
        self.abs().to_bits() <= LARGEST_COORDINATE.to_bits()
    }

    #[inline(always)]
    fn raised(self, margin: Self) -> Self {
        self + margin
    }

    #[inline(always)]
    fn lowered(self, margin: Self) -> Self {
        self - margin
    }

    fn offset_from(self, origin: Self) -> f32 {
        self - origin
    }

    fn moved(self, offset: f32) -> Self {
        self + offset
    }

    #[inline(always)]
    fn add_square(total: u64, a: Self, b: Self) -> u64 {
        let distance = (a - b).abs();
        kernel::add(Self::from_bits(total as u32), kernel::mul(distance, distance)).to_bits().into()
    }

    fn square_weight(total: u64) -> f32 {
        Self::from_bits(total as u32)
    }
}
