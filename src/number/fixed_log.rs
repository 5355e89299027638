//! log₂ and 2ˣ in fixed point, by shifts and additions.
//!
//! Every chip gets the same bits, and one without an FPU takes a small part of `logf`'s time. Both
//! ways multiply by some of the factors 1 + 2⁻ᵏ, until what is left is small enough to be linear.

use core::f64::consts::{LN_2, LOG2_E};

use super::{FRACTION_BITS, split};

/// The binary places of a logarithm here. It is right to 21 of them.
pub const LOG_PLACES: u32 = 30;
const ONE: u32 = 1 << LOG_PLACES;
const FACTORS: u32 = 11;

/// log₂(1 + 2⁻ᵏ) for k from 1, by the series of ln(1 + x).
const LOGS: [u32; FACTORS as usize] = {
    let (mut logs, mut k) = ([0; FACTORS as usize], 0);
    while k < logs.len() {
        let (x, mut series, mut term) = (0.5 / (1 << k) as f64, 0.0, 40);
        while term > 0 {
            (series, term) = (x * (1.0 / term as f64 - series), term - 1);
        }
        logs[k] = (series * LOG2_E * ONE as f64 + 0.5) as u32;
        k += 1;
    }
    logs
};

/// log₂ of a mantissa in [1, 2).
pub const fn log2_of_mantissa(mantissa: f32) -> i32 {
    let (mut x, mut log) = (ONE + (mantissa.to_bits() << (LOG_PLACES - FRACTION_BITS)) % ONE, ONE);
    let mut k = 1;
    while k <= FACTORS {
        if x + (x >> k) <= 2 * ONE {
            (x, log) = (x + (x >> k), log.wrapping_sub(LOGS[k as usize - 1]));
        }
        k += 1;
    }
    // x is now within 2⁻¹⁰ of two.
    log.wrapping_sub((((2 * ONE - x) >> 4) * const { (LOG2_E * 16_384.0) as u32 }) >> 11) as i32
}

/// A finite natural logarithm in base two. It is held within ±2²⁸ nats, so that exponents fit an i32.
pub fn log2_of_ln(ln: f32) -> i64 {
    const LOG2_E_IN_47_PLACES: u64 = (LOG2_E * (1u64 << 47) as f64 + 0.5) as u64;
    let (high, low) = (LOG2_E_IN_47_PLACES >> 16, LOG2_E_IN_47_PLACES as u16);
    if ln.abs().to_bits() == 0 {
        return 0;
    }
    let (mantissa, exponent) = split(f32::from_bits(ln.abs().to_bits().min(268_435_456f32.to_bits())));
    // The mantissa has 31 places, and both products 62. The second keeps the fraction of a huge logarithm right.
    let mantissa = mantissa.to_bits() << 8 | 1 << 31;
    let product = u64::from(mantissa) * high + u64::from((mantissa >> 16) * u32::from(low));
    let size = product.checked_shr((62 - LOG_PLACES as i32 - exponent) as u32).unwrap_or(0) as i64;
    if ln.is_sign_negative() { -size } else { size }
}

/// 2^`log` for a logarithm in [0, 1).
pub fn mantissa_of_log2(mut log: u32) -> f32 {
    let mut x = ONE;
    for (k, step) in (1..=FACTORS).zip(LOGS) {
        if log >= step {
            (x, log) = (x + (x >> k), log - step);
        }
    }
    // What is left of the logarithm is under 2⁻¹⁰.
    let rest = ((log >> 4) * const { (LN_2 * 65_536.0) as u32 }) >> 16;
    x += ((x >> 15) * rest) >> 11;
    f32::from_bits(1f32.to_bits() + ((x - ONE) >> (LOG_PLACES - FRACTION_BITS)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_are_right_to_21_places() {
        for step in (0..1 << FRACTION_BITS).step_by(97).chain([(1 << FRACTION_BITS) - 1]) {
            let mantissa = f32::from_bits(1f32.to_bits() + step);
            let log = f64::from(log2_of_mantissa(mantissa)) / f64::from(ONE);
            assert!((log - libm::log2(mantissa.into())).abs() < 5e-7, "log2 {mantissa}");

            let log = step << (LOG_PLACES - FRACTION_BITS);
            let exact = libm::exp2(f64::from(log) / f64::from(ONE));
            assert!((f64::from(mantissa_of_log2(log)) / exact - 1.0).abs() < 5e-7, "{exact}");
        }
        assert_eq!(mantissa_of_log2(0), 1.0);
    }
}
