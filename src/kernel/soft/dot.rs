//! The sum of products in one integer accumulator, with one rounding.
//!
//! A zero factor passes for 2⁻¹²⁷, which is lost beside any entry that a shared scale holds.

use super::scalar::{Unpacked, exponent, pack};

/// A word has room for the carries of this many terms, beside the precision that they need.
const MOST_TERMS: usize = 32;

/// The bits that the carries of `terms` need.
const fn headroom(terms: usize) -> u32 {
    terms.next_power_of_two().ilog2()
}

/// Σ factors(i) column(i)
#[inline(always)]
pub fn dot<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> f32 {
    if N > MOST_TERMS {
        let terms = factors.iter().zip(column);
        return terms.fold(0.0, |sum, (factor, &entry)| factor.mul_add(entry, exponent(entry), sum));
    }
    let (sum, top) = aligned_sum(factors, column);
    pack(sum, top + headroom(N) as i32)
}

/// The sum of the high products, each shifted to line up with the largest, and that one's exponents.
#[cfg(not(target_arch = "arm"))]
#[inline(always)]
fn aligned_sum<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> (u32, i32) {
    let (mut sum, mut top) = (0u32, 0);
    crate::kernel::lanes!(i in N => {
        let term = factors[i].high_product(column[i]) >> const { headroom(N) };
        let exponents = factors[i].exponent + exponent(column[i]);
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

/// The same for Thumb-1, whose eight working registers the compiler spends less well.
#[cfg(target_arch = "arm")]
#[inline(always)]
#[allow(unsafe_code)]
fn aligned_sum<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> (u32, i32) {
    let (sum, top);
    // SAFETY: the block reads at most N words of `column` and N `repr(C)` factors of four words,
    // writes no memory, and declares every register that it changes.
    unsafe {
        core::arch::asm!(
            // The compiler sizes a block by its lines to place branches and constants, and heeds `.space`.
            ".if 0", ".space {bytes}", ".endif",
            // r12 is the sum, and lr the largest exponents so far.
            ".set .Lfirst, 1",
            ".rept {terms}",
                "ldm r1!, {{r2}}",
                "ldm r0!, {{r3, r4}}",
                "lsrs r5, r2, #23",
                "adds r3, r3, r5",
                // r2 becomes the entry's significand, and r4 its product with the factor's three bytes.
                "subs r5, #1", "lsls r5, r5, #23", "subs r2, r2, r5",
                "muls r4, r2, r4", "lsrs r4, r4, #8",
                "ldm r0!, {{r5}}", "muls r5, r2, r5", "adds r4, r4, r5", "lsrs r4, r4, #8",
                "ldm r0!, {{r5}}", "muls r5, r2, r5", "adds r4, r4, r5",
                ".if {headroom}", "lsrs r4, r4, #{headroom}", ".endif",
                ".if .Lfirst",
                    "mov r12, r4", "mov lr, r3",
                    ".set .Lfirst, 0",
                ".else",
                    // Whichever of the sum and the term is smaller moves down. The distance is under 256.
                    "mov r5, lr", "subs r5, r5, r3",
                    "bpl 2f",
                    "mov lr, r3", "mov r2, r12", "mov r12, r4", "movs r4, r2", "rsbs r5, r5, #0",
                    "2:",
                    "lsrs r4, r5", "add r12, r4",
                ".endif",
            ".endr",
            "mov r0, r12", "mov r1, lr",
            bytes = const 64 * N,
            terms = const if N > MOST_TERMS { 0 } else { N },
            headroom = const headroom(N),
            inout("r0") factors.as_ptr() => sum,
            inout("r1") column.as_ptr() => top,
            out("r2") _, out("r3") _, out("r4") _, out("r5") _, out("r12") _, out("lr") _,
            options(pure, readonly, nostack),
        );
    }
    (sum, top)
}
