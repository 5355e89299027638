//! A probability that cannot underflow.

use core::{fmt, ops::Mul};

use super::{power_of_two, split};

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
    fraction: u32,
}

impl Probability {
    /// The probability of the impossible. Its logarithm is -∞.
    pub const ZERO: Self = Self { exponent: i64::MIN, fraction: 0 };
    /// The probability of the certain, and of an empty sequence.
    pub const ONE: Self = Self { exponent: 0, fraction: 0 };

    /// `value` × 2^`exponent`, for a finite `value` that is not negative.
    pub(crate) const fn new(value: f32, exponent: i64) -> Self {
        if value.to_bits() == 0 {
            return Self::ZERO;
        }
        let (mantissa, shift) = split(value);
        let fraction = mantissa.to_bits() - 1f32.to_bits();
        Self { exponent: 0, fraction }.shifted(exponent.saturating_add(shift as i64))
    }

    /// This times 2^`bits`.
    pub(crate) const fn shifted(self, bits: i64) -> Self {
        match self.exponent.saturating_add(bits) {
            _ if self.is_zero() => self,
            i64::MIN => Self::ZERO,
            exponent => Self { exponent, ..self },
        }
    }

    /// This divided by `divisor`; zero if either is.
    pub(crate) fn over(self, divisor: Self) -> Self {
        if self.is_zero() || divisor.is_zero() {
            return Self::ZERO;
        }
        Self::new(self.mantissa() / divisor.mantissa(), self.exponent.saturating_sub(divisor.exponent))
    }

    /// Whether this is [`ZERO`](Self::ZERO).
    pub const fn is_zero(self) -> bool {
        self.exponent == i64::MIN
    }

    /// The natural logarithm, to f32 precision. Long sequences need [`ln_f64`](Self::ln_f64) or
    /// [`ln_ratio`](Self::ln_ratio) to tell near values apart.
    pub fn ln(self) -> f32 {
        if self.is_zero() {
            return f32::NEG_INFINITY;
        }
        // Just under one, the mantissa's and the exponent's logarithms would cancel.
        let inner = self.exponent.clamp(-1, 0);
        let near_one = self.mantissa() * power_of_two(inner as i32);
        libm::logf(near_one) + (self.exponent - inner) as f32 * core::f32::consts::LN_2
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
        match (self.is_zero(), other.is_zero()) {
            (true, true) => 0.0,
            (false, true) => f32::INFINITY,
            _ => self.over(other).ln(),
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

    pub(crate) const fn mantissa(self) -> f32 {
        f32::from_bits(1f32.to_bits() | self.fraction)
    }
}

impl Mul for Probability {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self.is_zero() || other.is_zero() {
            return Self::ZERO;
        }
        Self::new(self.mantissa() * other.mantissa(), self.exponent.saturating_add(other.exponent))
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
