//! Sums through a dense matrix, which `dot.rs` and `unrounded.rs` document. One factor is multiplied byte by byte.

use core::{arch::asm, mem::MaybeUninit};

use crate::kernel::soft::{
    dot::{MOST_TERMS, headroom},
    scalar::Unpacked,
};

/// Sums `{terms}` products of the factors at r0 and the entries at r1, and moves both on. r8 becomes the sum, and r7 the
/// largest exponents. It needs 2²³ in r9.
macro_rules! aligned_sum {
    () => {
        lines!(
            ".set .Lfirst, 1",
            ".rept {terms}",
            "ldm r1!, {{r2}}; ldm r0!, {{r3, r4, r5, r6}}",
            "adds r3, r2; lsrs r3, #23",
            // r2 becomes the entry's significand, and r4 its product with the factor's three bytes.
            "lsls r2, #9; lsrs r2, #9; add r2, r9",
            "muls r4, r2, r4; lsrs r4, #8",
            "muls r5, r2, r5; adds r4, r5; lsrs r4, #8",
            "muls r6, r2, r6; adds r4, r6",
            ".if {headroom}",
            "lsrs r4, #{headroom}",
            ".endif",
            ".if .Lfirst",
            "mov r8, r4; movs r7, r3",
            ".set .Lfirst, 0",
            ".else",
            // Whichever of the sum and the term is smaller moves down. The distance is under 256.
            "subs r5, r7, r3; bpl 2f",
            "subs r5, r3, r7; movs r7, r3; mov r2, r8; mov r8, r4; movs r4, r2",
            "2: lsrs r4, r5; add r8, r4",
            ".endif",
            ".endr",
        )
    };
}

#[inline(always)]
pub fn unpack<'a, const N: usize>(
    numbers: &[f32; N],
    out: &'a mut MaybeUninit<[Unpacked; N]>,
) -> &'a mut [Unpacked; N] {
    const { assert!(N > 0) };
    // SAFETY: the block reads the N numbers, writes all four words of each `repr(C)` result, and declares every
    // register that it changes.
    unsafe {
        asm!(
            ".if 0", ".space {bytes}", ".endif",
            ".if {unrolled} < {n}", "mov lr, r3", ".endif",
            "2:", ".rept {unrolled}",
                "ldm r1!, {{r5}}; lsrs r2, r5, #23; lsls r2, #23",
                "uxtb r3, r5; lsrs r4, r5, #8; uxtb r4, r4; lsls r5, #9; lsrs r5, #25; adds r5, #128",
                "stm r0!, {{r2, r3, r4, r5}}",
            ".endr",
            ".if {unrolled} < {n}", "cmp r1, lr; bne 2b", ".endif",
            bytes = const if N <= 8 { 24 * N } else { 0 },
            n = const N,
            unrolled = const if N <= 8 { N } else { 1 },
            inout("r0") out.as_mut_ptr() => _,
            inout("r1") numbers.as_ptr() => _,
            inout("r3") numbers.as_ptr_range().end => _,
            out("r2") _, out("r4") _, out("r5") _, out("lr") _,
            options(nostack),
        );
        out.assume_init_mut()
    }
}

/// The code for one term of `aligned_sum!`.
const TERM_BYTES: usize = 50;

const fn terms(states: usize) -> usize {
    if states > MOST_TERMS { 0 } else { states }
}

#[inline(always)]
pub fn aligned_sum<const N: usize>(factors: &[Unpacked; N], column: &[f32; N]) -> (u32, i32) {
    let (sum, top);
    // SAFETY: the block reads at most N words of `column` and N `repr(C)` factors of four words, and declares or
    // restores every register that it changes.
    unsafe {
        asm!(
            // The compiler sizes a block by its lines to place branches and constants, and heeds `.space`.
            ".if 0", ".space {bytes}", ".endif",
            "push {{r6, r7}}; movs r6, #1; lsls r6, #23; mov r9, r6",
            aligned_sum!(),
            "mov r0, r8; movs r1, r7; pop {{r6, r7}}",
            bytes = const TERM_BYTES * terms(N),
            terms = const terms(N),
            headroom = const headroom(N),
            inout("r0") factors.as_ptr() => sum,
            inout("r1") column.as_ptr() => top,
            out("r2") _, out("r3") _, out("r4") _, out("r5") _, out("r8") _, out("r9") _,
            options(pure, readonly),
        );
    }
    (sum, top)
}

#[inline(always)]
pub fn weighted_dots<const N: usize>(
    factors: &[Unpacked; N],
    columns: &[[f32; N]; N],
    weights: &[f32; N],
    vector: &mut [f32; N],
    product: Option<&mut [f32; N]>,
) {
    if N > MOST_TERMS {
        return;
    }
    // SAFETY: the block reads `factors`, `columns` and `weights`. It writes N words of `vector`, and of `product`
    // unless that is null. It declares or restores every register that it changes.
    unsafe {
        asm!(
            ".if 0", ".space {bytes}", ".endif",
            // r10 is the address of the factors, and r11 the offset of this column's results. lr is the address of the
            // product, and those of the weights and the vector are on the stack.
            "push {{r2, r3, r6, r7}}; mov lr, r4; mov r10, r0; movs r6, #0; mov r11, r6",
            "movs r6, #1; lsls r6, #15; mov r12, r6; lsls r6, #8; mov r9, r6",
            "3:",
                aligned_sum!(),
                "mov r2, r8; subs r7, #125 - {headroom}; cmp r2, #0; bmi 5f",
                "4: subs r7, #1; lsls r2, #1; bpl 4b",
                "5: mov r3, lr; cmp r3, #0; beq 6f",
                "mov r8, r2; movs r5, r7", round!(), "add r3, r11; str r2, [r3]; mov r2, r8",
                "6: ldr r3, [sp]; add r3, r11; ldr r3, [r3]; lsrs r5, r3, #23; beq 22f",
                "adds r5, r7; subs r5, #126", times!(), round!(),
                "7: ldr r3, [sp, #4]; mov r4, r11; str r2, [r3, r4]",
                "adds r4, #4; cmp r4, #4 * {terms}; beq 9f",
                "mov r11, r4; mov r0, r10; b 3b",
            "22: movs r2, #0; b 7b",
            "9: add sp, #8; pop {{r6, r7}}",
            bytes = const TERM_BYTES * terms(N),
            terms = const terms(N),
            headroom = const headroom(N),
            inout("r0") factors.as_ptr() => _,
            inout("r1") columns.as_ptr() => _,
            inout("r2") weights.as_ptr() => _,
            inout("r3") vector.as_mut_ptr() => _,
            inout("r4") product.map_or(core::ptr::null_mut(), |product| product.as_mut_ptr()) => _,
            out("r5") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
}
