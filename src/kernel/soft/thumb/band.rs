//! Sums through a band, which `unrounded.rs` documents. Factors are multiplied in halves.
//! The product of the two low halves, under one unit, is left out.
//!
//! | Register | Holds |
//! |---|---|
//! | r0, r1 | the addresses of a term's two factors |
//! | lr | where r0 ends |
//! | r11 | the distance from r1 to the f32 that the term is added to |
//! | r2, r5 | the term's significand and exponents |
//! | r7, r8 | those of the sum of the terms |
//! | r12 | 2¹⁵, the hidden bit of a high half |
//! | r3, r4, r6 | scratch |
//!
//! Label 4 goes on to the next term. Labels 8 and 9 belong to the macros. The 126s are `BIAS - 1`.

use core::arch::asm;

use crate::kernel::soft::FELT_BITS;

/// Saves the registers that a block may not declare, takes the end from r2, and sets r12.
macro_rules! begin {
    () => {
        "push {{r6, r7}}; mov lr, r2; movs r6, #1; lsls r6, #15; mov r12, r6"
    };
}

/// Loads a term's factors into r2 and r3, and adds up their exponents. Passes over it if either is zero.
macro_rules! load_term {
    () => {
        "ldr r2, [r0]; lsrs r5, r2, #23; beq 4f; ldr r3, [r1]; lsrs r4, r3, #23; beq 4f; adds r5, r4"
    };
}

/// r2 becomes the high product of the f32s in r2 and r3.
macro_rules! product {
    () => {
        lines!(
            split!("r2", "r4"),
            split!("r3", "r6"),
            "muls r4, r3, r4; muls r6, r2, r6; adds r4, r6; lsrs r4, #8",
            "muls r2, r3, r2; adds r2, r4",
        )
    };
}

/// Lines a number up with one that is -`$below` bits above it, and clears `$below`.
macro_rules! lower {
    ($significand:literal, $exponents:literal, $below:literal) => {
        lines!(
            concat!("rsbs ", $below, ", ", $below, ", #0; add ", $exponents, ", ", $below),
            // A shift heeds only the low byte of its distance.
            concat!("lsrs ", $significand, ", ", $below, "; lsrs ", $below, ", #8; beq 8f"),
            concat!("movs ", $significand, ", #0; movs ", $below, ", #0; 8:"),
        )
    };
}

/// Takes back into a number the bit that an addition has carried out of it.
macro_rules! carry {
    ($significand:literal, $exponents:literal) => {
        lines!(
            concat!("movs r4, #1; orrs ", $significand, ", r4; rors ", $significand, ", r4"),
            concat!("add ", $exponents, ", r4"),
        )
    };
}

/// Passes over a term, with exponents of r5 - 126, that is too small for its f32 to feel. Otherwise r5
/// becomes how far it is below that f32.
macro_rules! compare_term {
    () => {
        lines!(
            "mov r6, r11; ldr r4, [r1, r6]; lsrs r4, #23",
            "subs r5, r4, r5; adds r5, #2 * 126; cmp r5, #{felt_bits}; bgt 4f",
        )
    };
}

/// Adds a term that has been compared to its f32.
macro_rules! add_term {
    () => {
        lines!(
            // While the f32 keeps an exponent that is not zero, the term adds to its bits, 8 places down.
            "mov r6, r11; ldr r3, [r1, r6]; adds r5, #8; ble 8f; lsrs r4, r3, #23; beq 8f",
            "movs r4, r2; lsrs r4, r5; adcs r4, r3; eors r3, r4; lsrs r3, #23; beq 9f",
            "ldr r3, [r1, r6]",
            // Otherwise the f32 is taken apart, into r3 and r6.
            "8: lsrs r6, r3, #23; beq 8f; lsls r3, #8; movs r4, #1; lsls r4, #31; orrs r3, r4",
            "8: subs r5, #8; bpl 8f",
            lower!("r3", "r6", "r5"),
            "8: lsrs r2, r5; adds r2, r3; bcc 8f",
            carry!("r2", "r6"),
            "8: adds r5, r6, #126 - 125",
            round!(),
            "movs r4, r2; mov r6, r11",
            "9: str r4, [r1, r6]",
        )
    };
}

#[inline(always)]
pub fn sum_into<const N: usize>(to: usize, vector: &[f32; N], band: &[[f32; N]], weight: f32) -> f32 {
    band_sum::<N, true, false>(to, vector, band, weight, 0.0, &mut []).1
}

#[inline(always)]
pub fn sum_out_of<const N: usize, const SUMS: bool>(
    from: usize,
    vector: &[f32; N],
    band: &[[f32; N]],
    weight: f32,
    alpha: f32,
    sums: &mut [[f32; N]],
) -> (f32, f32) {
    band_sum::<N, false, SUMS>(from, vector, band, weight, alpha, sums)
}

/// [`sum_out_of`], or over the moves into `state` if `FORWARD`, where only the weighted sum is worked out.
#[inline(always)]
fn band_sum<const N: usize, const FORWARD: bool, const SUMS: bool>(
    state: usize,
    vector: &[f32; N],
    band: &[[f32; N]],
    weight: f32,
    alpha: f32,
    sums: &mut [[f32; N]],
) -> (f32, f32) {
    if state >= N || band.is_empty() || (SUMS && sums.len() < band.len()) {
        return (0.0, 0.0);
    }
    let count = band.len().min(if FORWARD { state + 1 } else { N - state });
    let value = vector.as_ptr().wrapping_add(state);
    let (sum, weighted);
    // SAFETY: the block reads `count` values, from that of `state` towards an end of `vector`, and their moves
    // in the first `count` diagonals. Only if it `SUMS` does it touch `sums`, at the places of those moves.
    // It declares or restores every register that it changes.
    unsafe {
        asm!(
            begin!(), "mov r9, r4",
            ".if {sums}", "mov r10, r3; mov r11, r5", ".endif",
            "movs r7, #0; mov r8, r7",
            load_term!(), "mov r8, r5; b 3f",
            // The term carries out of the sum.
            "5:", carry!("r7", "r8"), "b 7f",
            // The term is too small for the sum to feel, or above it.
            "6: bge 7f", lower!("r7", "r8", "r6"), "adds r7, r2; bcs 5b; b 7f",
            "2:",
                load_term!(),
            "3:",
                product!(),
                "mov r6, r8; subs r6, r5; cmp r6, #32; bhs 6b",
                "movs r3, r2; lsrs r3, r6; adds r7, r3; bcs 5b",
            "7:",
                ".if {sums}",
                    "mov r3, r10; lsrs r4, r3, #23; beq 4f; adds r5, r4",
                    compare_term!(), times!(), add_term!(),
                ".endif",
            "4:",
                ".if {forward}", "subs r0, #4", ".else", "adds r0, #4", ".endif",
                ".rept {stride} / 255", "adds r1, #255", ".endr", "adds r1, #{stride} % 255",
                "cmp r0, lr; bne 2b",
            // r0 becomes the sum, and r2 the weighted sum.
            "movs r0, #0; movs r2, r7; beq 7f",
            ".if {forward} == 0", "mov r5, r8; subs r5, #125", round!(), "movs r0, r2", ".endif",
            "mov r3, r9; lsrs r2, r3, #23; beq 7f",
            "mov r5, r8; adds r5, r2; subs r5, #126 + 125; movs r2, r7", times!(), round!(),
            "7: pop {{r6, r7}}",
            forward = const FORWARD as u8,
            sums = const SUMS as u8,
            stride = const size_of::<f32>() * (N - FORWARD as usize),
            felt_bits = const FELT_BITS,
            in("r0") value,
            inout("r1") band.as_ptr().cast::<f32>().wrapping_add(state) => _,
            in("r2") if FORWARD { value.wrapping_sub(count) } else { value.wrapping_add(count) },
            inout("r3") alpha => _,
            inout("r4") weight => _,
            inout("r5") if SUMS { distance(band.as_ptr(), sums.as_mut_ptr()) } else { 0 } => _,
            lateout("r0") sum,
            lateout("r2") weighted,
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
    (sum, weighted)
}

#[inline(always)]
pub fn add_shifted_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], shift: i32) {
    if N == 0 {
        return;
    }
    // SAFETY: the block reads the N words of each array, writes only `sums`, and declares or restores every
    // register that it changes.
    unsafe {
        asm!(
            begin!(), "movs r7, r3; mov r11, r4",
            "2:",
                load_term!(), "adds r5, r7", compare_term!(), product!(), add_term!(),
            "4:",
                "adds r0, #4; adds r1, #4; cmp r0, lr; bne 2b",
            "pop {{r6, r7}}",
            felt_bits = const FELT_BITS,
            inout("r0") a.as_ptr() => _,
            inout("r1") b.as_ptr() => _,
            inout("r2") a.as_ptr_range().end => _,
            inout("r3") shift + 126 => _,
            inout("r4") distance(b, sums) => _,
            out("r5") _, out("r11") _, out("r12") _, out("lr") _,
        );
    }
}

/// The bytes from one address to another, which assembly may then write to.
#[inline(always)]
fn distance<T>(from: *const T, to: *mut T) -> usize {
    to.expose_provenance().wrapping_sub(from.addr())
}
