//! Multiplication and addition on the bit patterns of f32s.
//!
//! With no signs, infinities, NaNs or subnormals to care for, they take a fraction of general soft
//! float. Results are rounded to nearest, with ties up.

use crate::number::FRACTION_BITS;

const HIDDEN_BIT: u32 = 1 << FRACTION_BITS;
/// The bits of a word below a significand that is shifted to its top.
pub const SPARE_BITS: u32 = 8;
pub const BIAS: i32 = 127;

/// The biased exponent: 0 for zero and for subnormals.
#[inline(always)]
pub fn exponent(x: f32) -> i32 {
    (x.to_bits() >> FRACTION_BITS) as i32
}

/// An f32 taken apart, to be one factor of many products.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Unpacked {
    /// The exponent, shifted up by [`EXPONENT_PLACE`].
    field: i32,
    significand: Significand,
}

/// Thumb-1's assembly adds the field to the bits of another f32, and so needs it in the same place.
const EXPONENT_PLACE: u32 = if crate::kernel::IS_THUMB_1 { FRACTION_BITS } else { 0 };

#[cfg(microhmm_instructions = "thumb_1")]
type Significand = Bytes;
#[cfg(not(microhmm_instructions = "thumb_1"))]
type Significand = Whole;

/// The 24 bits at the top of a word, for chips that have a long multiply.
#[cfg(not(microhmm_instructions = "thumb_1"))]
#[derive(Clone, Copy)]
pub struct Whole(u32);

#[cfg(not(microhmm_instructions = "thumb_1"))]
impl Whole {
    const ZERO: Self = Self(0);

    #[inline(always)]
    pub fn of(x: f32) -> Self {
        Self(x.to_bits() << SPARE_BITS | 1 << 31)
    }

    #[inline(always)]
    pub fn high_product(self, other: f32) -> u32 {
        ((u64::from(self.0) * u64::from(Self::of(other).0)) >> 32) as u32
    }
}

/// The three bytes, lowest first. The Cortex-M0 keeps only the low 32 bits of a product, and a
/// byte times a significand just fits.
#[cfg(any(microhmm_instructions = "thumb_1", test))]
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes([u32; 3]);

#[cfg(any(microhmm_instructions = "thumb_1", test))]
impl Bytes {
    #[cfg(microhmm_instructions = "thumb_1")]
    const ZERO: Self = Self([0; 3]);

    #[inline(always)]
    pub fn of(x: f32) -> Self {
        let bits = significand(x);
        Self([bits & 0xff, bits >> 8 & 0xff, bits >> 16])
    }

    #[inline(always)]
    pub fn high_product(self, other: f32) -> u32 {
        let (Self([low, middle, high]), other) = (self, significand(other));
        ((((low * other) >> 8) + middle * other) >> 8) + high * other
    }
}

#[inline(always)]
pub fn significand(x: f32) -> u32 {
    (x.to_bits() % HIDDEN_BIT) | HIDDEN_BIT
}

impl Unpacked {
    /// Zero passes for 2⁻¹²⁷.
    #[inline(always)]
    pub fn new(x: f32) -> Self {
        Self { field: exponent(x) << EXPONENT_PLACE, significand: Significand::of(x) }
    }

    /// A true zero, with any `exponent`.
    #[inline(always)]
    pub fn nothing_at(exponent: i32) -> Self {
        Self { field: 0, significand: Significand::ZERO }.with_exponent(exponent)
    }

    #[inline(always)]
    pub fn with_exponent(self, exponent: i32) -> Self {
        Self { field: exponent << EXPONENT_PLACE, ..self }
    }

    #[inline(always)]
    pub fn exponent(self) -> i32 {
        self.field >> EXPONENT_PLACE
    }

    /// The top 32 of the 48 bits in the product of the significands: at least 2³⁰.
    #[inline(always)]
    pub fn high_product(self, other: f32) -> u32 {
        self.significand.high_product(other)
    }

    /// self × other + sum, with `other_exponent` for the exponent of `other`. It is quick if the
    /// product is the smaller, as it mostly is.
    #[inline(always)]
    pub fn mul_add(self, other: f32, other_exponent: i32, sum: f32) -> f32 {
        // From this shift on, the product is within the sum's binade, in halves of its last place.
        const LEAST: u32 = SPARE_BITS - 1;
        let further = exponent(sum) - self.exponent() + (BIAS - 1 - other_exponent);
        if (further as u32) < u32::BITS - LEAST {
            add_half_units(sum, self.high_product(other) >> LEAST >> further)
        } else if further > 0 {
            sum
        } else {
            add_large(sum, self.high_product(other), self.exponent() + other_exponent)
        }
    }
}

#[cold]
#[inline(never)]
fn add_large(sum: f32, product: u32, exponents: i32) -> f32 {
    super::add(sum, pack(product, exponents))
}

/// The f32 for a high product, or a sum of them, whose factors' exponents add up to `exponents`.
#[inline(always)]
pub fn pack(mut product: u32, mut exponents: i32) -> f32 {
    while product as i32 >= 0 {
        (product, exponents) = (product << 1, exponents - 1);
    }
    round(product, exponents)
}

/// [`pack`], once the top bit is set.
#[inline(always)]
fn round(product: u32, exponents: i32) -> f32 {
    // The hidden bit adds one to the exponent, and a carry out of the rounding another.
    match exponents - BIAS {
        field @ 0..254 => {
            f32::from_bits(((field as u32) << FRACTION_BITS) + (((product >> (SPARE_BITS - 1)) + 1) >> 1))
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
    let (product, exponents) = (Unpacked::new(a).high_product(b), exponent(a) + exponent(b));
    if product as i32 >= 0 { round(product << 1, exponents - 1) } else { round(product, exponents) }
}

#[inline(always)]
pub fn add(a: f32, b: f32) -> f32 {
    let (large, small) = if a.to_bits() >= b.to_bits() { (a, b) } else { (b, a) };
    let distance = (exponent(large) - exponent(small)) as u32;
    if distance > FRACTION_BITS + 1 || exponent(small) == 0 {
        return large;
    }
    add_half_units(large, significand(small) << 1 >> distance)
}

/// `sum` plus a term of at most its own binade, counted in halves of its last place.
#[inline(always)]
pub fn add_half_units(sum: f32, halves: u32) -> f32 {
    let plain = sum.to_bits() + ((halves + 1) >> 1);
    if (plain >> FRACTION_BITS) as i32 == exponent(sum) {
        return f32::from_bits(plain);
    }
    crate::kernel::rarely();
    // Past the next power of two the last place is twice as large.
    let next_power = ((exponent(sum) + 1) as u32) << FRACTION_BITS;
    let beyond = (sum.to_bits().wrapping_sub(next_power) << 1).wrapping_add(halves);
    f32::from_bits(next_power + beyond.wrapping_add(2) / 4)
}

/// The square root, one bit at a time. libm's takes long multiplications, which are slow on a Cortex-M0.
#[inline(never)]
pub fn sqrt(x: f32) -> f32 {
    if exponent(x) == 0 {
        return 0.0;
    }
    // An odd power of two gives one of its bits to the significand.
    let power = exponent(x) - BIAS;
    let (mut rest, mut root, mut bit) = (significand(x) << (1 + (power & 1)), 0, HIDDEN_BIT << 1);
    while bit != 0 {
        if 2 * root + bit <= rest {
            (rest, root) = (rest - (2 * root + bit), root + bit);
        }
        (rest, bit) = (rest << 1, bit >> 1);
    }
    round(root << (SPARE_BITS - 1), (power >> 1) + 2 * BIAS - 1)
}
