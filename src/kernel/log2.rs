//! Logarithms in fixed point. They add exactly, and a chip without an FPU handles them at full speed.

use core::f64::consts::LOG2_E;

#[cfg(microhmm_kernel = "cortex_fpu")]
use super::cortex_fpu::log2 as chip;
#[cfg(not(microhmm_kernel = "cortex_fpu"))]
use super::log2 as chip;
use crate::number::{FRACTION_BITS, LOG_PLACES, exponent_of, log2_of_mantissa, power_of_two, split, to_f32};

/// log₂ of a likelihood, with 32 binary places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Log2(pub i64);

/// A natural logarithm is held within this many nats of zero, so that the whole part of a `Log2` fits an i32.
const MOST_NATS: f32 = power_of_two(28);
const MOST: i64 = (MOST_NATS as f64 * LOG2_E) as i64 * (1 << Log2::PLACES);

impl Log2 {
    pub const PLACES: u32 = 32;
    pub const OF_ONE: Self = Self(0);
    pub const OF_ZERO: Self = Self(-1 << 62);

    /// The logarithm of a finite number that is not negative, to 21 places.
    pub fn of(likelihood: f32) -> Self {
        let (mantissa, exponent) = split(likelihood.abs());
        // Only zero is below 2⁻¹⁴⁹. A test of its bits compiles to a float comparison, which a processor
        // that flushes subnormals to zero would get wrong.
        if exponent < -149 {
            return Self::OF_ZERO;
        }
        let fraction = i64::from(log2_of_mantissa(mantissa)) << (Self::PLACES - LOG_PLACES);
        Self((i64::from(exponent) << Self::PLACES) + fraction)
    }

    /// A natural logarithm in base two. `None` for NaN and +∞.
    pub fn from_ln(ln: f32) -> Option<Self> {
        const LOG2_E_IN_47_PLACES: u64 = (LOG2_E * (1u64 << 47) as f64 + 0.5) as u64;
        let (high, low) = (LOG2_E_IN_47_PLACES >> 16, LOG2_E_IN_47_PLACES as u16);
        if ln.abs().to_bits() < power_of_two(31 - SMALL_PLACES as i32).to_bits() {
            return Some(Self(small_to_bits(ln) << (Self::PLACES - FRACTION_BITS)));
        }
        if !ln.is_finite() {
            return (ln.to_bits() == f32::NEG_INFINITY.to_bits()).then_some(Self::OF_ZERO);
        }
        let held = f32::from_bits(ln.abs().to_bits().min(MOST_NATS.to_bits()));
        let exponent = exponent_of(held);
        // The mantissa has 31 places, and both products 62. The second keeps the fraction of a huge logarithm right.
        let mantissa = held.to_bits() << 8 | 1 << 31;
        let product = u64::from(mantissa) * high + u64::from((mantissa >> 16) * u32::from(low));
        let size = (product >> (62 - Self::PLACES as i32 - exponent)) as i64;
        Some(Self(if ln.is_sign_negative() { -size } else { size }))
    }

    pub fn to_ln(self) -> f32 {
        let nats_per_unit = core::f32::consts::LN_2 * power_of_two(-(Self::PLACES as i32));
        if self.is_of_zero() { f32::NEG_INFINITY } else { to_f32(self.0) * nats_per_unit }
    }

    #[inline(always)]
    pub fn is_of_zero(self) -> bool {
        self.whole() == Self::OF_ZERO.whole()
    }

    /// The *cost*, which is minus this, rounded to so many binary `places`. Zero has none.
    #[inline(always)]
    pub fn to_cost(self, places: u32) -> Option<i64> {
        (!self.is_of_zero()).then(|| -(((self.0 >> (Self::PLACES - places - 1)) + 1) >> 1))
    }

    /// The logarithm of the product.
    pub fn plus(self, other: Self) -> Self {
        if self.is_of_zero() || other.is_of_zero() {
            return Self::OF_ZERO;
        }
        Self((self.0 + other.0).clamp(-MOST, MOST))
    }

    /// The logarithm of the likelihood to a `power`, which is over 0 and under 2³¹.
    pub fn times(self, power: f32) -> Self {
        const BITS: u32 = FRACTION_BITS + 1;
        let (mantissa, exponent) = split(power);
        // Half the mantissa, with 24 places. The logarithm is multiplied in two parts, so that neither overflows.
        let half = i64::from(mantissa.to_bits() % (1 << BITS));
        let product = (self.0 >> BITS) * half + (((self.0 & ((1 << BITS) - 1)) * half) >> BITS);
        match exponent + 1 {
            _ if self.is_of_zero() => self,
            up @ 1..32 => Self(product.max(-(MOST >> up)).min(MOST >> up) << up),
            down => Self(product >> down.unsigned_abs().min(63)),
        }
    }

    #[inline(always)]
    pub fn whole(self) -> i32 {
        (self.0 >> Self::PLACES) as i32
    }

    /// 2 to the power of the fraction, which is in [1, 2), to 22 places.
    #[inline(always)]
    pub fn mantissa(self) -> f32 {
        let fraction = horner(&POLYNOMIAL, self.0 as i32 ^ i32::MIN) as u32;
        f32::from_bits(1f32.to_bits() + (fraction >> (29 - FRACTION_BITS)))
    }
}

/// A *depth* is how many bits a likelihood is under 2 to this power, with the binary places of an f32's fraction.
pub const TOP_OF_DEPTHS: i32 = 32;
const DEPTH_OF_ONE: u32 = (TOP_OF_DEPTHS as u32) << FRACTION_BITS;

/// [`Log2::of`] as a depth, which is `u32::MAX` for zero. `None` if the likelihood is huge, subnormal or invalid.
#[inline(always)]
pub fn depth_of(likelihood: f32) -> Option<u32> {
    let bits = likelihood.to_bits();
    if !(f32::MIN_POSITIVE.to_bits()..power_of_two(TOP_OF_DEPTHS - 1).to_bits()).contains(&bits) {
        super::rarely();
        return (bits == 0).then_some(u32::MAX);
    }
    let whole = power_of_two(TOP_OF_DEPTHS).to_bits() - (bits >> FRACTION_BITS << FRACTION_BITS);
    Some(whole - (log2_of_mantissa(likelihood) as u32 >> (LOG_PLACES - FRACTION_BITS)))
}

/// [`Log2::from_ln`] as a depth, which is `u32::MAX` from within a bit of that. `None` if the logarithm is high, or NaN.
#[inline(always)]
pub fn depth_of_ln(ln: f32) -> Option<u32> {
    const HIGHEST: f32 = 22.0;
    const LOWEST: f32 = ((TOP_OF_DEPTHS as f64 - 511.9) / LOG2_E) as f32;
    let is_negative_above = |limit: f32| (ln.to_bits() as i32) < limit.to_bits() as i32;
    // The usual logarithm takes one test, against a number that fits in an instruction.
    if !is_negative_above(-128.0) {
        super::rarely();
        if ln.to_bits() >= HIGHEST.to_bits() && !is_negative_above(LOWEST) {
            return (ln.is_sign_negative() && ln.to_bits() <= f32::NEG_INFINITY.to_bits())
                .then_some(u32::MAX);
        }
    }
    Some(DEPTH_OF_ONE.wrapping_sub(small_to_bits(ln) as u32))
}

/// A natural logarithm is *small* if it fits an i32 with this many binary places.
const SMALL_PLACES: u32 = 22;

/// A small logarithm in base two, with the places of a depth.
#[inline(always)]
fn small_to_bits(ln: f32) -> i64 {
    const LOG2_E_IN_30_PLACES: i32 = (LOG2_E * (1 << 30) as f64 + 0.5) as i32;
    chip::fixed_times::<SMALL_PLACES>(ln, LOG2_E_IN_30_PLACES) >> (SMALL_PLACES + 30 - FRACTION_BITS)
}

/// A `number` with so many binary `PLACES`, times a `factor`.
#[allow(dead_code, reason = "some chips have their own")]
#[inline(always)]
fn fixed_times<const PLACES: u32>(number: f32, factor: i32) -> i64 {
    let fixed = super::to_fixed(number, PLACES);
    if super::IS_THUMB_1 {
        // It keeps only the low word of a product, so the factors are multiplied in halves.
        let [(high, low), (upper, lower)] = [fixed, factor].map(|word| (word >> 16, word & 0xffff));
        let bottom = low as u32 * lower as u32;
        let first = high * lower + (bottom >> 16) as i32;
        let second = low * upper + (first & 0xffff);
        let top = high * upper + (first >> 16) + (second >> 16);
        return i64::from(top) << 32 | i64::from(fixed.wrapping_mul(factor) as u32);
    }
    i64::from(fixed) * i64::from(factor)
}

/// The minimax polynomial of degree 5 for 2ˣ - 1, in powers of x - ½ and with 29 places, highest power first.
/// Its constant term is the one that makes 2⁰ exact.
const POLYNOMIAL: [i32; 6] = {
    let mut terms = [1_008_906, 7_349_366, 42_143_820, 182_387_360, 526_271_899, 0];
    terms[5] = -horner(&terms, i32::MIN);
    terms
};

/// A polynomial at an `x` with 32 places. A Cortex-M4 takes each term in one instruction.
#[inline(always)]
const fn horner(&[a, b, c, d, e, f]: &[i32; 6], x: i32) -> i32 {
    #[inline(always)]
    const fn term(sum: i32, x: i32, next: i32) -> i32 {
        next.wrapping_add(if super::IS_THUMB_1 {
            // It keeps only the low word of a product, so the factors are multiplied in halves.
            (sum >> 16) * (x >> 16)
                + (((sum >> 16) * (x & 0xffff)) >> 16)
                + (((sum & 0xffff) * (x >> 16)) >> 16)
        } else {
            ((sum as i64 * x as i64) >> 32) as i32
        })
    }
    term(term(term(term(term(a, x, b), x, c), x, d), x, e), x, f)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depths_are_the_same_as_logarithms() {
        let as_depth = |log: Log2| i64::from(DEPTH_OF_ONE) - (log.0 >> (Log2::PLACES - FRACTION_BITS));
        for number in (0..=u32::MAX).step_by(9_973).chain([1 << 31, 0xff80_0000]).map(f32::from_bits) {
            if let Some(depth) = depth_of(number) {
                assert_eq!(i64::from(depth), as_depth(Log2::of(number)).min(u32::MAX.into()), "{number}");
            }
            let (depth, log) = (depth_of_ln(number), Log2::from_ln(number));
            assert_eq!(depth.is_some(), number < 22.0, "{number}");
            if let Some(depth) = depth {
                let (depth, exact) = (i64::from(depth), as_depth(log.unwrap()));
                assert!(
                    depth == exact || depth == u32::MAX.into() && exact >= 511 << FRACTION_BITS,
                    "{number}"
                );
            }
            if number.abs() < 1e4 {
                let bits = log.unwrap().0 as f64 / 4_294_967_296.0;
                assert!((bits - f64::from(number) * LOG2_E).abs() < 6e-7, "{number}");
            }
        }
    }

    #[test]
    fn powers_of_two_are_right_to_22_places() {
        for fraction in (0..=u32::MAX).step_by(49_999).chain(0..999).chain(u32::MAX - 999..=u32::MAX) {
            let (log, exact) = (Log2(fraction.into()), libm::exp2(f64::from(fraction) / 4_294_967_296.0));
            assert!((1.0..2.0).contains(&log.mantissa()));
            assert!((f64::from(log.mantissa()) / exact - 1.0).abs() < 2.4e-7, "{exact}");
        }
        assert_eq!(Log2::OF_ONE.mantissa(), 1.0);
    }
}
