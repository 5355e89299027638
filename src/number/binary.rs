//! The fields of an f32, read and written with integer arithmetic alone.

/// The stored bits of the significand.
pub const FRACTION_BITS: u32 = 23;
const BIAS: i32 = 127;

/// 2ⁿ, for n from -126 to 127.
#[inline]
pub const fn power_of_two(n: i32) -> f32 {
    f32::from_bits(((n + BIAS) as u32) << FRACTION_BITS)
}

/// ⌊log₂ x⌋ of a positive normal number.
#[inline]
pub const fn exponent_of(x: f32) -> i32 {
    (x.to_bits() >> FRACTION_BITS) as i32 - BIAS
}

/// Splits a positive finite number, subnormals included, into a mantissa in [1, 2) and an exponent.
pub const fn split(x: f32) -> (f32, i32) {
    const HIDDEN_BIT: u32 = 1 << FRACTION_BITS;
    let (mut bits, mut exponent) = (x.to_bits(), exponent_of(x));
    if bits < HIDDEN_BIT {
        let shift = bits.leading_zeros() - HIDDEN_BIT.leading_zeros();
        bits <<= shift;
        exponent += 1 - shift as i32;
    }
    (f32::from_bits(1f32.to_bits() | (bits % HIDDEN_BIT)), exponent)
}

/// x × 2ⁿ for an x that is not negative: zero if either is subnormal, and at most the largest f32.
#[inline]
pub const fn shifted(x: f32, n: i32) -> f32 {
    let field = (x.to_bits() >> FRACTION_BITS) as i32;
    match field + n {
        _ if field == 0 => 0.0,
        ..1 => 0.0,
        1..255 => f32::from_bits(x.to_bits().wrapping_add_signed(n << FRACTION_BITS)),
        255.. => f32::MAX,
    }
}

/// `n as f32` to within two roundings, without the routine that 32-bit chips would link for it.
#[inline]
pub const fn to_f32(n: i64) -> f32 {
    let low = n as i32;
    ((n - low as i64) >> 32) as i32 as f32 * power_of_two(32) + low as f32
}
