//! The inner loops for Thumb-1, whose eight working registers the compiler spends less well.
//!
//! It has only the low word of a product, so factors are multiplied in parts. The macros here take a number with its
//! significand in r2 and its exponents in r5. They use r3, r4, r6 and label 8, and need 2¹⁵ in r12.

#![allow(unsafe_code)]

macro_rules! lines {
    ($($line:expr),* $(,)?) => { concat!($($line, "\n"),*) };
}

/// Leaves the high 16 bits of the significand of the f32 in `$high` there, and the low 8 in `$low`.
macro_rules! split {
    ($high:literal, $low:literal) => {
        lines!(
            concat!("uxtb ", $low, ", ", $high),
            concat!("lsls ", $high, ", #9; lsrs ", $high, ", #17; add ", $high, ", r12"),
        )
    };
}

/// Multiplies the significand in r2 by that of the f32 in r3.
macro_rules! times {
    () => {
        lines!(
            "uxth r4, r2; lsrs r2, #16",
            split!("r3", "r6"),
            "muls r4, r3, r4; lsrs r4, #16; muls r6, r2, r6; lsrs r6, #8",
            "muls r2, r3, r2; adds r2, r4; adds r2, r6",
        )
    };
}

/// r2 becomes the f32 for a significand in r2 that is not zero, and exponents of r5 + 125.
macro_rules! round {
    () => {
        lines!(
            // This shifts the hidden bit out, and leaves the exponent's field in r5.
            "8: subs r5, #1; lsls r2, #1; bcc 8b",
            // Outside the normal numbers, the result is zero or infinity.
            "subs r4, r5, #1; cmp r4, #254; blo 8f",
            "movs r2, #0; asrs r4, #31; movs r5, #255; bics r5, r4",
            // The last bit shifted out rounds.
            "8: lsls r5, #23; lsrs r2, #9; adcs r2, r5",
        )
    };
}

mod band;
mod dense;
mod outer;

pub use band::{add_shifted_products, sum_into, sum_out_of};
pub use dense::{aligned_sum, unpack, weighted_dots};
pub use outer::add_one_outer;
