//! The two inner loops for Thumb-1, whose eight working registers the compiler spends less well.

#![allow(unsafe_code)]

use core::arch::asm;

use super::{
    dot::{MOST_TERMS, headroom},
    scalar::{Unpacked, significand},
};

/// The sum of the high products, each shifted to line up with the largest, and that one's exponents.
#[inline(always)]
pub fn aligned_sum<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> (u32, i32) {
    let (sum, top);
    // SAFETY: the block reads at most N words of `column` and N `repr(C)` factors of four words,
    // writes no memory, and declares every register that it changes.
    unsafe {
        asm!(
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

/// [`Unpacked::mul_add`] of `factor` for each term and its sum, up to the first sum that the term
/// would take past a power of two. Returns how many are done.
#[inline(always)]
pub fn add_small_products(sums: &mut [f32], terms: &[Unpacked], factor: f32, offset: i32) -> usize {
    let count = sums.len().min(terms.len());
    if count == 0 {
        return 0;
    }
    let left: usize;
    // SAFETY: the block reads at most `count` words of `sums` and `repr(C)` terms of four words,
    // writes only those sums, and declares or restores every register that it changes.
    unsafe {
        asm!(
            // r0 and r1 point to a sum and its term, r2 is the significand, r12 the offset, lr the end of the sums.
            "push {{r6}}", "mov r12, r3", "mov lr, r4",
            "2:",
                "ldr r3, [r0]", "ldm r1!, {{r4, r5}}",
                "lsrs r6, r3, #23", "subs r4, r6, r4", "add r4, r12",
                "cmp r4, #25", "bhs 3f",
                "muls r5, r2, r5", "lsrs r5, r5, #8",
                "ldm r1!, {{r6}}", "muls r6, r2, r6", "adds r5, r5, r6", "lsrs r5, r5, #8",
                "ldm r1!, {{r6}}", "muls r6, r2, r6", "adds r5, r5, r6",
                // The last bit shifted out rounds.
                "adds r4, #8", "lsrs r5, r4", "adcs r5, r3",
                "eors r3, r5", "lsrs r3, r3, #23", "bne 4f",
                "stm r0!, {{r5}}",
                "cmp r0, lr", "bne 2b",
                "b 4f",
            // The term is too large, or too small to be felt.
            "3:",
                "cmp r4, #0", "blt 4f",
                "adds r0, #4", "adds r1, #8",
                "cmp r0, lr", "bne 2b",
            "4:",
            "mov r4, lr", "subs r0, r4, r0", "pop {{r6}}",
            inout("r0") sums.as_mut_ptr() => left,
            inout("r1") terms.as_ptr() => _,
            in("r2") significand(factor),
            inout("r3") offset => _,
            inout("r4") sums.as_mut_ptr().add(count) => _,
            out("r5") _, out("r12") _, out("lr") _,
        );
    }
    count - left / size_of::<f32>()
}
