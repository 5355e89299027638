//! log₂ in fixed point, by shifts and additions.
//!
//! Every chip gets the same bits, and one without an FPU takes a small part of `logf`'s time. It
//! multiplies by some of the factors 1 + 2⁻ᵏ, until what is left is small enough to be linear.

use core::f64::consts::LOG2_E;

use super::FRACTION_BITS;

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_are_right_to_21_places() {
        for step in (0..1 << FRACTION_BITS).step_by(97).chain([(1 << FRACTION_BITS) - 1]) {
            let mantissa = f32::from_bits(1f32.to_bits() + step);
            let log = f64::from(log2_of_mantissa(mantissa)) / f64::from(ONE);
            assert!((log - libm::log2(mantissa.into())).abs() < 5e-7, "log2 {mantissa}");
        }
    }
}
