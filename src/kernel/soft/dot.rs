//! The sum of products in one integer accumulator, with one rounding.
//!
//! A zero factor passes for 2⁻¹²⁷, which is lost beside any entry that a shared scale holds.

use super::scalar::{Unpacked, exponent, pack};
#[cfg(microhmm_instructions = "thumb_1")]
use super::thumb::aligned_sum;

/// A word has room for the carries of this many terms, beside the precision that they need.
pub const MOST_TERMS: usize = 32;

/// More terms than that are summed this many at a time.
const BLOCK: usize = 16;

/// The bits that the carries of `terms` need.
pub const fn headroom(terms: usize) -> u32 {
    terms.next_power_of_two().ilog2()
}

/// Makes zero each factor that is over 128 bits below the largest, and so no more than a zero entry passes for.
/// A sum needs the exponents of its terms within 255 of each other, which they then are for any probabilities.
#[inline(never)]
pub fn drop_far_below(factors: &mut [Unpacked]) {
    let lowest = factors.iter().fold(0, |top, factor| factor.exponent().max(top)) - 128;
    for factor in factors.iter_mut().filter(|factor| factor.exponent() < lowest) {
        *factor = Unpacked::nothing_at(lowest);
    }
}

/// Σ factors(i) column(i), for more than [`MOST_TERMS`] terms.
#[inline(always)]
pub fn long_dot<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> f32 {
    let ((blocks, other_factors), (entries, other_entries)) =
        (factors.as_chunks::<BLOCK>(), column.as_chunks());
    // Unlike a whole vector, a part may have only factors that were dropped, and zero cannot be packed.
    let parts = blocks.iter().zip(entries).map(|(block, entries)| aligned_sum(block, entries));
    let sum = parts
        .filter(|&(part, _)| part != 0)
        .fold(0.0, |sum, (part, top)| super::add(sum, pack(part, top + headroom(BLOCK) as i32)));
    let others = other_factors.iter().zip(other_entries).filter(|(factor, _)| factor.high_product(1.0) != 0);
    others.fold(sum, |sum, (factor, &entry)| factor.mul_add(entry, exponent(entry), sum))
}

/// The sum of the high products, each shifted to line up with the largest, and that one's exponents.
#[cfg(not(microhmm_instructions = "thumb_1"))]
#[inline(always)]
pub fn aligned_sum<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> (u32, i32) {
    let (mut sum, mut top) = (0u32, 0);
    crate::kernel::lanes!(i in N => {
        let term = factors[i].high_product(column[i]) >> const { headroom(N) };
        let exponents = factors[i].exponent() + exponent(column[i]);
        let below = top - exponents;
        if i == 0 {
            (sum, top) = (term, exponents);
        } else if (below as u32) < u32::BITS {
            sum += term >> below;
        } else if below < 0 {
            (sum, top) = (sum.checked_shr(-below as u32).unwrap_or(0) + term, exponents);
        }
    });
    (sum, top)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_of_dropped_factors_add_nothing() {
        for live in [0, 20, 34] {
            let mut factors = [Unpacked::new(0.0); 35];
            factors[live] = Unpacked::new(1024.0);
            drop_far_below(&mut factors);
            for entry in [0.5, 0.0] {
                let column = core::array::from_fn(|index| if index == live { entry } else { 0.25 });
                assert!((long_dot(&factors, &column) - 1024.0 * entry).abs() < 1e-30, "{live}, {entry}");
            }
        }
    }
}
