//! Multiplication and addition of finite numbers of either sign. A subnormal one is read as zero.

use super::scalar::{self, BIAS, SPARE_BITS, exponent, pack, significand};

const SIGN: u32 = 1 << 31;

#[inline(always)]
pub fn signed_mul(a: f32, b: f32) -> f32 {
    f32::from_bits(super::mul(a.abs(), b.abs()).to_bits() | (a.to_bits() ^ b.to_bits()) & SIGN)
}

#[inline(never)]
pub fn signed_add(a: f32, b: f32) -> f32 {
    let (large, small) = if a.to_bits() << 1 >= b.to_bits() << 1 { (a, b) } else { (b, a) };
    let size = if (a.to_bits() ^ b.to_bits()) & SIGN == 0 {
        scalar::add(large.abs(), small.abs())
    } else {
        subtract(large.abs(), small.abs())
    };
    f32::from_bits(size.to_bits() | large.to_bits() & SIGN)
}

#[inline(always)]
pub fn to_fixed(number: f32, places: u32) -> i32 {
    let size = match u32::try_from(BIAS + 30 - places as i32 - exponent(number.abs())) {
        Ok(shift) => (significand(number) << (SPARE_BITS - 1)).checked_shr(shift).unwrap_or(0) as i32,
        Err(_) => return if number.is_sign_negative() { i32::MIN } else { i32::MAX },
    };
    if number.is_sign_negative() { -size } else { size }
}

#[inline(always)]
fn subtract(large: f32, small: f32) -> f32 {
    let distance = (exponent(large) - exponent(small)) as u32;
    if distance >= u32::BITS || exponent(small) == 0 {
        return large;
    }
    match (significand(large) << SPARE_BITS) - (significand(small) << SPARE_BITS >> distance) {
        0 => 0.0,
        difference => pack(difference, exponent(large) + BIAS - 1),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fixed_point_is_that_of_a_cast() {
        for number in (0..=u32::MAX).step_by(9_973).map(f32::from_bits).filter(|number| !number.is_nan()) {
            assert_eq!(to_fixed(number, 22), (number * 4_194_304.0) as i32, "{number}");
        }
    }

    #[test]
    fn sums_and_products_are_within_a_last_place() {
        let numbers =
            || (-300..300).map(|step| step as f32 * 0.37).flat_map(|x| [x, x * 1e-7, x + 101_325.0]);
        for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
            for (found, exact) in
                [(signed_add(a, b), a + b), (signed_add(a, -b), a - b), (signed_mul(a, b), a * b)]
            {
                assert!((found - exact).abs() <= exact.abs() * f32::EPSILON, "{a}, {b}: {found} for {exact}");
            }
        }
    }
}
