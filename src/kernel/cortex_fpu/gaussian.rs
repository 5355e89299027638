//! Gaussian densities and moments, in assembly. `kernel/gaussian/portable.rs` documents them.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;

use super::assembler::float_asm;
use crate::kernel::{
    Powers,
    gaussian::{Axis, DEPTH_PLACES, Moments, Peaks, float::POLYNOMIAL},
    powers::ROUNDER,
};

/// The most states whose sums, means and factors fit the registers together.
const MOST_AT_ONCE: usize = 10;
/// The loop over the axes is unrolled for up to this many means.
const MOST_UNROLLED: usize = 16;

/// A block that works out how many bits each state's density is under the top of the peaks, for a group of states
/// at a time. It leaves those depths in the `.Lcount` registers from s0, for the lines of `each_group`.
macro_rules! with_depths {
    ($reading:ident, $axes:ident, $peaks:ident; $($rest:tt)*) => {
        // With the upper registers left alone, the caller can keep a small matrix in them.
        if const { 3 * N < 16 } {
            with_depths!([s0 to s15;] 15, $reading, $axes, $peaks; $($rest)*)
        } else {
            with_depths!([] 31, $reading, $axes, $peaks; $($rest)*)
        }
    };
    (
        [$($registers:tt)*] $last_register:literal, $reading:ident, $axes:ident, $peaks:ident;
        each_group: $($group:literal),*; $($operands:tt)*
    ) => {
        float_asm!(
            $($registers)*
            bytes = (64 + 24 * if N * D <= MOST_UNROLLED { D } else { 1 }) * N + 96 * N.div_ceil(MOST_AT_ONCE);
            ".macro to_fixed register, places", "vcvt.u32.f32 s\\register, s\\register, #\\places", ".endm",
            // The same operation on `count` registers in a row, with one second operand for all.
            ".macro with name, count, to, a, b",
                ".set .Llane, 0",
                ".rept \\count",
                    "compute \\name, %(\\to + .Llane), %(\\a + .Llane), \\b",
                    ".set .Llane, .Llane + 1",
                ".endr",
            ".endm",
            ".set .Lfirst, 0",
            ".rept ({n} + {group} - 1) / {group}",
                ".set .Lcount, {n} - .Lfirst",
                ".if .Lcount > {group}", ".set .Lcount, {group}", ".endif",
                "stream vldmia, {depths}, 0, %(.Lcount - 1)",
                ".if {unrolled} < {d}", "movw {spare}, #{d}", ".endif",
                "2:",
                ".rept {unrolled}",
                // The means follow the sums, and the factors follow those.
                "vldmia {reading}!, {{s{x}}}",
                ".if .Lcount == {n}",
                    "stream vldmia, {axes}, %(.Lcount), %(3 * .Lcount - 1)",
                ".else",
                    "transfer vldmia, {axes}, %(.Lcount), %(2 * .Lcount - 1)",
                    "add {axes}, {axes}, #(4 * {n})",
                    "transfer vldmia, {axes}, %(2 * .Lcount), %(3 * .Lcount - 1)",
                    "add {axes}, {axes}, #(4 * {n})",
                ".endif",
                "with vsub, %(.Lcount), %(.Lcount), %(.Lcount), {x}",
                "lanes vmul, %(.Lcount), %(.Lcount), %(.Lcount), %(2 * .Lcount)",
                "lanes vmul, %(.Lcount), %(.Lcount), %(.Lcount), %(.Lcount)",
                "lanes vadd, %(.Lcount), 0, 0, %(.Lcount)",
                ".endr",
                ".if {unrolled} < {d}", "subs {spare}, {spare}, #1", "bne 2b", ".endif",
                $($group,)*
                ".set .Lfirst, .Lfirst + .Lcount",
                ".if .Lfirst < {n}",
                    "sub {reading}, {reading}, #(4 * {d})",
                    "movw {spare}, #((8 * {n} * {d} - 4 * .Lcount) & 0xffff)",
                    "movt {spare}, #((8 * {n} * {d} - 4 * .Lcount) >> 16)",
                    "sub {axes}, {axes}, {spare}",
                ".endif",
            ".endr",
            ".purgem to_fixed", ".purgem with";
            unrolled = const if N * D <= MOST_UNROLLED { D } else { 1 },
            n = const N,
            d = const D,
            x = const $last_register,
            group = const N.div_ceil(N.div_ceil(MOST_AT_ONCE)),
            reading = inout(reg) $reading.as_ptr() => _,
            axes = inout(reg) $axes.as_ptr() => _,
            depths = inout(reg) $peaks.depths.as_ptr() => _,
            $($operands)*
        )
    };
}

#[inline(always)]
pub fn depths<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &'a mut MaybeUninit<[f32; N]>,
) -> &'a [f32; N] {
    // SAFETY: the block reads D words of `reading`, 2 N D of `axes` and N of `peaks`, writes all N of `out`, and
    // declares every register that it changes. A model has at least one axis.
    unsafe {
        with_depths!(
            reading, axes, peaks;
            each_group: "stream vstmia, {out}, 0, %(.Lcount - 1)";
            out = inout(reg) out.as_mut_ptr() => _,
            spare = out(reg) _,
        );
        out.assume_init_ref()
    }
}

#[inline(always)]
pub fn quick_depths<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &'a mut MaybeUninit<[u32; N]>,
) -> Option<(&'a [u32; N], i32)> {
    // SAFETY: as in `depths`.
    let depths = unsafe {
        with_depths!(
            reading, axes, peaks;
            each_group:
                ".set .Li, 0",
                ".rept .Lcount", "to_fixed %(.Li), {places}", ".set .Li, .Li + 1", ".endr",
                "stream vstmia, {out}, 0, %(.Lcount - 1)";
            places = const DEPTH_PLACES,
            out = inout(reg) out.as_mut_ptr() => _,
            spare = out(reg) _,
        );
        out.assume_init_ref()
    };
    // Only a NaN becomes zero, since every peak has a depth.
    (depths[0] != 0).then_some((depths, peaks.top))
}

#[inline(always)]
pub fn quick_powers<'a, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &'a mut MaybeUninit<Powers<N>>,
) -> Option<&'a Powers<N>> {
    static CONSTANTS: [f32; 6] = {
        let [a, b, c, d, e] = POLYNOMIAL;
        [ROUNDER, a, b, c, d, e]
    };
    let powers = out.as_mut_ptr();
    // SAFETY: as in `depths`. The block also reads the six constants, and with `top` all of `out` is written.
    unsafe {
        with_depths!(
            reading, axes, peaks;
            each_group:
                // The sums with the rounder follow the depths, and the constants follow those.
                ".set .Lrounder, 2 * .Lcount",
                "transfer vldmia, {constants}, %(.Lrounder), %(.Lrounder + 5)",
                "with vadd, %(.Lcount), %(.Lcount), 0, %(.Lrounder)",
                "transfer vstmia, {out}, %(.Lcount), %(2 * .Lcount - 1)",
                "addw {out}, {out}, #(4 * {n})",
                // The fractions replace the depths, and the polynomial is summed beside them.
                "with vsub, %(.Lcount), %(.Lcount), %(.Lcount), %(.Lrounder)",
                "lanes vsub, %(.Lcount), 0, 0, %(.Lcount)",
                "with vmul, %(.Lcount), %(.Lcount), 0, %(.Lrounder + 1)",
                ".irp term, 2, 3, 4",
                    "with vadd, %(.Lcount), %(.Lcount), %(.Lcount), %(.Lrounder + \\term)",
                    "lanes vmul, %(.Lcount), %(.Lcount), %(.Lcount), 0",
                ".endr",
                "with vadd, %(.Lcount), %(.Lcount), %(.Lcount), %(.Lrounder + 5)",
                "transfer vstmia, {out}, %(.Lcount), %(2 * .Lcount - 1)",
                ".if .Lfirst + .Lcount < {n}", "subw {out}, {out}, #(4 * ({n} - .Lcount))", ".endif";
            constants = in(reg) CONSTANTS.as_ptr(),
            out = inout(reg) powers => _,
            spare = out(reg) _,
        );
        (&raw mut (*powers).top).write(peaks.top);
        Some(out.assume_init_ref())
    }
}

#[inline(always)]
pub fn add_tame<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    state: usize,
    weight: f32,
    limit: f32,
    moments: &mut [Moments; D],
) -> usize {
    let left: usize;
    // SAFETY: for each of the D axes, of which there is at least one, the block reads a word of `reading` and the
    // mean and the factor of a state under N, and changes four words of `moments`. It declares every register
    // that it changes.
    unsafe {
        core::arch::asm!(
            "vmov s8, s9, {weight}, {limit}",
            "2:",
            "vldmia {reading}!, {{s4}}",
            "vldr s5, [{axes}]",
            // The offset of a load reaches 255 words.
            ".if {row} <= 1020", "vldr s6, [{axes}, #{row}]", ".else",
            "add {axes}, {axes}, #{row}", "vldr s6, [{axes}]", "sub {axes}, {axes}, #{row}", ".endif",
            "vsub.f32 s4, s4, s5",
            "addw {axes}, {axes}, #(2 * {row})",
            "vmul.f32 s4, s4, s6",
            "vldmia {moments}, {{s0-s3}}",
            "vabs.f32 s5, s4",
            "vmul.f32 s6, s8, s4",
            "vcmp.f32 s5, s9",
            "vmrs APSR_nzcv, fpscr",
            // It is taken for a NaN too.
            "bhi 3f",
            "vmul.f32 s5, s8, s5",
            "vmul.f32 s4, s6, s4",
            "vadd.f32 s0, s0, s8",
            "vadd.f32 s1, s1, s6",
            "vadd.f32 s2, s2, s4",
            "vadd.f32 s3, s3, s5",
            "vstmia {moments}, {{s0-s3}}",
            "add {moments}, {moments}, #{size}",
            "subs {left}, {left}, #1",
            "bne 2b",
            "3:",
            size = const size_of::<Moments>(),
            weight = in(reg) weight.to_bits(),
            limit = in(reg) limit.to_bits(),
            row = const size_of::<[f32; N]>(),
            reading = inout(reg) reading.as_ptr() => _,
            axes = inout(reg) axes.as_ptr().cast::<f32>().add(state.min(N - 1)) => _,
            moments = inout(reg) moments.as_mut_ptr() => _,
            left = inout(reg) D => left,
            out("s0") _, out("s1") _, out("s2") _, out("s3") _, out("s4") _, out("s5") _, out("s6") _,
            out("s8") _, out("s9") _,
            options(nostack),
        );
    }
    D - left
}
