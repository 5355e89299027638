//! A probability that cannot underflow.

use core::{fmt, ops::Mul};

use super::{FRACTION_BITS, power_of_two, split, to_f32};

/// A probability with the precision of an f32 and a 64-bit exponent, so that the likelihood of
/// any sequence fits. Comparing and multiplying take no logarithm.
///
/// With the caller's own likelihoods it is a density, and may exceed one.
///
/// ```
/// use microhmm::hmm;
///
/// let coin = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
/// let p = coin.likelihood(&[0; 1000])?;
/// assert_eq!(p.to_f32(), 0.0); // 2⁻¹⁰⁰⁰ is too small for an f32
/// assert!((p.ln() + 693.147).abs() < 1e-3);
/// assert!(p * p < p);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Probability {
    // In this order the derived comparison is the numeric one, and all-zero bytes mean one.
    exponent: i64,
    /// The bits of the mantissa, flipped by those of 1.0.
    fraction: u32,
}

const ONE_BITS: u32 = 1f32.to_bits();

impl Probability {
    /// The probability of the impossible. Its logarithm is -∞.
    pub const ZERO: Self = Self { exponent: i64::MIN, fraction: ONE_BITS };
    /// The probability of the certain, and of an empty sequence.
    pub const ONE: Self = Self { exponent: 0, fraction: 0 };

    /// `value` × 2^`exponent`, for a finite `value` that is not negative.
    #[inline(never)]
    pub(crate) const fn new(value: f32, exponent: i64) -> Self {
        if value.to_bits() == 0 {
            return Self::ZERO;
        }
        let (mantissa, shift) = split(value);
        // Exponents stop at about ±2⁶¹, so that the sum of two never wraps.
        let exponent = match (exponent >> 32) as i32 {
            ..-0x2000_0000 => -1 << 61,
            0x2000_0000.. => 1 << 61,
            _ => exponent + shift as i64,
        };
        Self { exponent, fraction: mantissa.to_bits() ^ ONE_BITS }
    }

    /// This divided by `divisor`; zero if either is.
    #[inline]
    pub(crate) fn over(self, divisor: Self) -> Self {
        let mantissa = if divisor.is_zero() { 0.0 } else { self.mantissa() / divisor.mantissa() };
        Self::new(mantissa, self.exponent.wrapping_sub(divisor.exponent))
    }

    /// Whether this is [`ZERO`](Self::ZERO).
    pub const fn is_zero(self) -> bool {
        self.fraction == ONE_BITS
    }

    /// The natural logarithm, to f32 precision. Long sequences need [`ln_f64`](Self::ln_f64) or
    /// [`ln_ratio`](Self::ln_ratio) to tell near values apart.
    #[inline(never)]
    pub fn ln(self) -> f32 {
        if self.is_zero() {
            return f32::NEG_INFINITY;
        }
        // Just under one, the mantissa's and the exponent's logarithms would cancel.
        let halved = u32::from(self.exponent < 0);
        let near_one = f32::from_bits(self.mantissa().to_bits() - (halved << FRACTION_BITS));
        libm::logf(near_one) + to_f32(self.exponent + i64::from(halved)) * core::f32::consts::LN_2
    }

    /// The natural logarithm in f64. No other method links f64 arithmetic.
    pub fn ln_f64(self) -> f64 {
        if self.is_zero() {
            return f64::NEG_INFINITY;
        }
        libm::log(self.mantissa().into()) + self.exponent as f64 * core::f64::consts::LN_2
    }

    /// ln(self / other), without the rounding of two large logarithms. Two zeros give 0.
    pub fn ln_ratio(self, other: Self) -> f32 {
        match (other.is_zero(), self.is_zero()) {
            (false, _) => self.over(other).ln(),
            (true, false) => f32::INFINITY,
            (true, true) => 0.0,
        }
    }

    /// The plain value: 0 below f32's normal range, and `f32::MAX` above it.
    pub fn to_f32(self) -> f32 {
        match self.exponent {
            ..-126 => 0.0,
            128.. => f32::MAX,
            exponent => f32::from_bits(power_of_two(exponent as i32).to_bits() | self.fraction),
        }
    }

    pub(crate) const fn exponent(self) -> i64 {
        self.exponent
    }

    pub(crate) const fn mantissa(self) -> f32 {
        f32::from_bits(self.fraction ^ ONE_BITS)
    }
}

impl Mul for Probability {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa() * other.mantissa(), self.exponent.wrapping_add(other.exponent))
    }
}

impl fmt::Debug for Probability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() { f.write_str("0") } else { write!(f, "{} * 2^{}", self.mantissa(), self.exponent) }
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Probability {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "exp({=f32})", self.ln());
    }
}
