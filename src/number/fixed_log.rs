//! log₂ in fixed point, from a small table.
//!
//! Every chip gets the same bits, and one without an FPU takes a small part of `logf`'s time. The range from 1 to 2
//! is cut into equal pieces, and the logarithm on each is a straight line plus a parabola.

use core::f64::consts::LOG2_E;

use super::FRACTION_BITS;

/// The binary places of a logarithm here. It is right to 21 of them.
pub const LOG_PLACES: u32 = 30;

/// The high bits of a fraction choose its piece, and the other `PLACE_BITS` are its place in that.
const PIECES: usize = 64;
const PLACE_BITS: u32 = FRACTION_BITS - PIECES.ilog2();

/// The logarithm at the start of each piece, with 23 places. The low byte is how far the logarithm bulges above the
/// straight line in the middle of the piece, with 22 places.
const TABLE: [u32; PIECES + 1] = {
    let (mut table, mut piece) = ([0; PIECES + 1], 0);
    while piece <= PIECES {
        let (start, width) = (1.0 + piece as f64 / PIECES as f64, 1.0 / PIECES as f64);
        let bulge = series(start + width / 2.0) - (series(start) + series(start + width)) / 2.0;
        table[piece] =
            ((series(start) * (1 << 23) as f64 + 0.5) as u32) << 8 | (bulge * (1 << 22) as f64 + 0.5) as u32;
        piece += 1;
    }
    table
};

/// log₂ x at compile time, by the series of 2 artanh((x - 1) / (x + 1)).
const fn series(x: f64) -> f64 {
    let (ratio, mut sum, mut power) = ((x - 1.0) / (x + 1.0), 0.0, 31);
    while power > 0 {
        (sum, power) = (1.0 / power as f64 + ratio * ratio * sum, power - 2);
    }
    2.0 * ratio * sum * LOG2_E
}

/// log₂ of a mantissa in [1, 2). Only its fraction is read.
#[inline]
pub const fn log2_of_mantissa(mantissa: f32) -> i32 {
    let (piece, place) =
        ((mantissa.to_bits() >> PLACE_BITS) as usize % PIECES, mantissa.to_bits() % (1 << PLACE_BITS));
    let (start, end, bulge) = (TABLE[piece] >> 8, TABLE[piece + 1] >> 8, TABLE[piece] & 0xff);
    // The rise over the whole piece at this point's slope, with 27 places.
    let rise = ((end - start) << 4) + ((bulge * ((1 << PLACE_BITS) - place)) >> (PLACE_BITS - 7));
    // The place is multiplied in two parts, so that neither product overflows.
    let part = rise * (place >> 8) + ((rise * (place & 0xff)) >> 8);
    ((start << (LOG_PLACES - 23)) + (part >> (27 + PLACE_BITS - 8 - LOG_PLACES))) as i32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logarithms_are_right_to_21_places_and_never_fall() {
        let mut previous = -1;
        for step in 0..1 << FRACTION_BITS {
            let mantissa = f32::from_bits(1f32.to_bits() + step);
            let log = log2_of_mantissa(mantissa);
            assert!(log > previous && log < 1 << LOG_PLACES, "log2 {mantissa}");
            if step % 97 == 0 {
                let error = f64::from(log) / f64::from(1 << LOG_PLACES) - libm::log2(mantissa.into());
                assert!(error.abs() < 3e-7, "log2 {mantissa}");
            }
            previous = log;
        }
        assert_eq!(log2_of_mantissa(1.0), 0);
    }
}
