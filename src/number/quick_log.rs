//! A logarithm that takes one multiplication, for those that are needed afresh at every reading.
//!
//! Read as an integer, a normal f32 is nearly its own logarithm. What is left over depends on its fraction alone, and
//! is taken as a straight line on each of a few pieces.

use super::{FRACTION_BITS, LOG_PLACES, log2_of_mantissa};

const PIECES: usize = 32;
const PLACE_BITS: u32 = FRACTION_BITS - PIECES.ilog2();
const SLOPE_PLACES: u32 = i8::BITS;

/// The [`remainder`] at the start of each piece. Its low byte is also the slope of the line.
const LINES: [i32; PIECES] = {
    let (mut lines, mut piece) = ([0; PIECES], 0);
    while piece < PIECES {
        let (first, width) = (1f32.to_bits() + ((piece as u32) << PLACE_BITS), 1 << PLACE_BITS);
        let (start, middle, end) =
            (remainder(first), remainder(first + width / 2), remainder(first + width - 1));
        let slope = (((end - start) >> (PLACE_BITS - SLOPE_PLACES - 1)) + 1) >> 1;
        // The line runs halfway between the chord and the curve.
        let start = middle.midpoint(start.midpoint(end)) - (slope << (PLACE_BITS - SLOPE_PLACES - 1));
        lines[piece] = ((start - slope + 0x80) & !0xff) + slope;
        piece += 1;
    }
    lines
};

/// The `bits` of a mantissa, less its log₂ with 23 places.
const fn remainder(bits: u32) -> i32 {
    bits as i32 - (log2_of_mantissa(f32::from_bits(bits)) >> (LOG_PLACES - FRACTION_BITS))
}

/// -log₂ of a positive normal number, with 23 places. It is right to within 0.00015.
#[inline(always)]
pub fn quick_minus_log2(value: f32) -> i32 {
    let bits = value.to_bits();
    let (line, place) = (LINES[(bits >> PLACE_BITS) as usize % PIECES], bits % (1 << PLACE_BITS));
    line + i32::from(line as i8) * (place >> SLOPE_PLACES) as i32 - bits as i32
}
