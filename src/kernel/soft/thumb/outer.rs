//! The outer product for ξ, in two multiplications a term.
//!
//! One multiplies the high 16 bits of the two significands. The other multiplies their *crossings*: the top 7 bits in
//! the high half of a word, and the low 8 in the other. The high half of that product is the sum of both cross terms.
//! A term is then right to 20 bits, and the sum that it joins mostly keeps fewer of them.

use core::{arch::asm, mem::MaybeUninit};

/// Takes apart the f32 in r3, into the high bits in `$high` and the crossing in `$crossing`. It needs 2¹⁵ in r11.
macro_rules! cross {
    ($high:literal, $crossing:literal) => {
        lines!(
            concat!("uxtb ", $crossing, ", r3; lsls r3, #9; lsrs ", $high, ", r3, #17; add ", $high, ", r11"),
            concat!("lsrs r3, ", $high, ", #9; lsls r3, #16; adds ", $crossing, ", r3"),
        )
    };
}

/// r5 becomes the product of the row's factor and the term's, whose high bits are in r5 and whose crossing is at r1.
macro_rules! crossed_product {
    () => {
        "ldm r1!, {{r4}}; muls r4, r7, r4; lsrs r4, #15; muls r5, r2, r5; adds r5, r4"
    };
}

/// sums(i, j) += left(i) right(j)
#[inline(always)]
pub fn add_one_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[f32; N], right: &[f32; N]) {
    const { assert!(N > 0) };
    // The exponent, the high bits and the crossing of each of `right`.
    let mut terms = MaybeUninit::<[[u32; 3]; N]>::uninit();
    // SAFETY: the block reads `right` and fills `terms`. It then reads those and `left`, and reads and writes `sums`.
    // It declares or restores every register that it changes.
    unsafe {
        asm!(
            // r0 and r1 point to a sum and its term. r9 and lr are the ends of the terms, r8 points to the next row's
            // factor, and r10 past the last.
            "push {{r6, r7}}; mov r9, r1; mov lr, r5; mov r8, r3; mov r10, r4; movs r6, #1; lsls r6, #15; mov r11, r6",
            "2:",
                // A zero gets an exponent so low that no sum feels it.
                "ldm r2!, {{r3}}; lsrs r4, r3, #23; beq 21f",
                "20:", cross!("r5", "r6"),
                "stm r1!, {{r4, r5, r6}}; cmp r1, lr; bne 2b",
            // The row's factor goes to r2 and r7, and 126 less its exponent to r12.
            "3:",
                "mov r2, r8; ldm r2!, {{r3}}; mov r8, r2; mov r1, r9; lsrs r4, r3, #23; beq 22f",
                "movs r5, #126; subs r5, r4; mov r12, r5", cross!("r2", "r7"),
                "4:",
                    // r6 is how far the term is below the sum, and mostly it adds to the sum's bits.
                    "ldr r3, [r0]; lsrs r6, r3, #23; add r6, r12; ldm r1!, {{r4, r5}}; subs r6, r4",
                    "cmp r6, #{felt_bits}; bhi 24f",
                    crossed_product!(),
                    // The last bit shifted out rounds.
                    "adds r6, #8; lsrs r5, r6; adcs r5, r3; eors r3, r5; lsrs r3, #23; bne 23f",
                "5: stm r0!, {{r5}}; cmp r1, lr; bne 4b",
            "6: cmp r8, r10; bne 3b; b 9f",
            "21: mov r4, r11; rsbs r4, r4, #0; b 20b",
            "22: adds r0, #4; adds r1, #12; cmp r1, lr; bne 22b; b 6b",
            // Past the next power of two, the last place is twice as large.
            "23: ldr r3, [r0]; lsrs r3, #23; adds r3, #1; lsls r3, #23; adds r5, r3; lsrs r5, #1; b 5b",
            // The term is too small to be felt,
            "24: blt 25f; adds r1, #4; adds r0, #4; cmp r1, lr; bne 4b; b 6b",
            // or the larger of the two. The sum, unless it is zero or too small, is then added to it.
            "25:", crossed_product!(),
                "push {{r2}}; lsrs r2, r5, #1; rsbs r6, r6, #0; lsrs r5, r3, #23; beq 26f; cmp r6, #32; bhs 26f",
                "lsls r3, #9; lsrs r3, #2; mov r4, r11; lsls r4, #15; adds r3, r4; lsrs r3, r6; adds r2, r3",
                "26: adds r5, r6; adds r5, #2", round!(), "movs r5, r2; pop {{r2}}; b 5b",
            "9: pop {{r6, r7}}",
            felt_bits = const crate::kernel::soft::FELT_BITS,
            inout("r0") sums.as_mut_ptr() => _,
            inout("r1") terms.as_mut_ptr() => _,
            inout("r2") right.as_ptr() => _,
            inout("r3") left.as_ptr() => _,
            inout("r4") left.as_ptr_range().end => _,
            inout("r5") terms.as_mut_ptr().add(1) => _,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
}
