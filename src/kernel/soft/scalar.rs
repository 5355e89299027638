//! Multiplication and addition on the bit patterns of f32s.
//!
//! With no signs, infinities, NaNs or subnormals to care for, they take a fraction of general soft
//! float. Results are rounded to nearest, with ties up.

use crate::number::FRACTION_BITS;

const HIDDEN_BIT: u32 = 1 << FRACTION_BITS;
/// The bits of a word below a significand that is shifted to its top.
pub const SPARE_BITS: u32 = 8;
const BIAS: i32 = 127;

/// The biased exponent: 0 for zero and for subnormals.
#[inline(always)]
pub fn exponent(x: f32) -> i32 {
    (x.to_bits() >> FRACTION_BITS) as i32
}

/// The 24 bits of the significand.
#[inline(always)]
pub fn significand(x: f32) -> u32 {
    (x.to_bits() << SPARE_BITS | 1 << 31) >> SPARE_BITS
}

/// The top 32 of the 48 bits in the product of two significands: at least 2³⁰.
#[inline(always)]
pub fn high_product(x: f32, y: f32) -> u32 {
    if cfg!(target_arch = "arm") { high_product_by_bytes(x, y) } else { high_product_at_once(x, y) }
}

#[inline(always)]
pub fn high_product_at_once(x: f32, y: f32) -> u32 {
    let top = |x: f32| u64::from(x.to_bits() << SPARE_BITS | 1 << 31);
    ((top(x) * top(y)) >> 32) as u32
}

/// The Cortex-M0 keeps only the low 32 bits of a product, and a byte times a significand just fits.
#[inline(always)]
pub fn high_product_by_bytes(x: f32, y: f32) -> u32 {
    let ([low, middle, high, _], y) = (significand(x).to_le_bytes(), significand(y));
    ((((u32::from(low) * y) >> 8) + u32::from(middle) * y) >> 8) + u32::from(high) * y
}

/// The f32 for a [`high_product`], or a sum of them, whose factors' exponents add up to `exponents`.
#[inline(always)]
pub fn pack(mut product: u32, mut exponents: i32) -> f32 {
    while product as i32 >= 0 {
        (product, exponents) = (product << 1, exponents - 1);
    }
    // The hidden bit adds one to the exponent, and a carry out of the rounding another.
    match exponents - BIAS {
        field @ 0..254 => {
            f32::from_bits(((field as u32) << FRACTION_BITS) + ((product >> (SPARE_BITS - 1)) + 1) / 2)
        }
        ..0 => 0.0,
        254.. => f32::INFINITY,
    }
}

#[inline(always)]
pub fn mul(a: f32, b: f32) -> f32 {
    if exponent(a) == 0 || exponent(b) == 0 {
        return 0.0;
    }
    pack(high_product(a, b), exponent(a) + exponent(b))
}

#[inline(always)]
pub fn add(a: f32, b: f32) -> f32 {
    let (large, small) = if a.to_bits() >= b.to_bits() { (a, b) } else { (b, a) };
    let distance = (exponent(large) - exponent(small)) as u32;
    if distance > FRACTION_BITS + 1 || exponent(small) == 0 {
        return large;
    }
    add_half_units(large, (significand(small) << 1) >> distance)
}

/// `sum` plus a term of at most its own binade, counted in halves of its last place.
#[inline(always)]
pub fn add_half_units(sum: f32, halves: u32) -> f32 {
    let plain = sum.to_bits() + (halves + 1) / 2;
    if (plain ^ sum.to_bits()) < HIDDEN_BIT {
        return f32::from_bits(plain);
    }
    // Past the next power of two the last place is twice as large.
    let next_power = (sum.to_bits() | (HIDDEN_BIT - 1)) + 1;
    let beyond = (sum.to_bits().wrapping_sub(next_power) << 1).wrapping_add(halves);
    f32::from_bits(next_power + beyond.wrapping_add(2) / 4)
}
