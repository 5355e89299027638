//! Gaussian densities and moments, in assembly.

#![allow(unsafe_code)]

use super::assembler::float_asm;
use crate::kernel::{
    Log2,
    gaussian::{Axis, Moments, WILD},
};

/// The most states whose sums, means and factors fit the registers together.
const MOST_AT_ONCE: usize = 10;

/// The densities, if the reading has every axis and is not wild.
#[inline(always)]
pub fn quick_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &[Log2; N],
    out: &mut [Log2; N],
) -> bool {
    let total: u32;
    // SAFETY: the block reads D words of `reading`, 2 N D of `axes` and 2 N of `peaks`, writes 2 N to `out`,
    // and declares every register that it changes. A model has at least one axis.
    unsafe {
        float_asm!(
            bytes = 72 * N + 64 * N.div_ceil(MOST_AT_ONCE);
            // A group of states has its Σ z² in s0 on, then its means, then its factors.
            ".macro squares to",
                "vldmia {reading}!, {{s31}}",
                ".if .Lcount == {n}",
                    "stream vldmia, {axes}, %(.Lcount), %(3 * .Lcount - 1)",
                ".else",
                    "transfer vldmia, {axes}, %(.Lcount), %(2 * .Lcount - 1)",
                    "add {axes}, {axes}, #(4 * {n})",
                    "transfer vldmia, {axes}, %(2 * .Lcount), %(3 * .Lcount - 1)",
                    "add {axes}, {axes}, #(4 * {n})",
                ".endif",
                ".set .Li, .Lcount",
                ".rept .Lcount", "compute vsub, %(.Li), 31, %(.Li)", ".set .Li, .Li + 1", ".endr",
                "lanes vmul, %(.Lcount), %(.Lcount), %(.Lcount), %(2 * .Lcount)",
                "lanes vmul, %(.Lcount), \\to, %(.Lcount), %(.Lcount)",
            ".endm",
            ".macro convert name, to, from", "\\name s\\to, s\\from", ".endm",
            ".macro to_places register", "vcvt.u32.f32 s\\register, s\\register, #32", ".endm",
            ".macro take_off fraction, whole",
                "ldr {low}, [{peaks}], #4", "ldr {high}, [{peaks}], #4",
                "vmov {left}, s\\fraction", "subs {low}, {low}, {left}",
                "vmov {left}, s\\whole", "sbc {high}, {high}, {left}",
                "str {low}, [{out}], #4", "str {high}, [{out}], #4",
            ".endm",
            ".set .Lfirst, 0",
            ".rept ({n} + {group} - 1) / {group}",
                ".set .Lcount, {n} - .Lfirst",
                ".if .Lcount > {group}", ".set .Lcount, {group}", ".endif",
                "squares 0",
                ".if {d} > 1",
                    "movw {left}, #({d} - 1)",
                    "2:",
                    "squares %(.Lcount)",
                    "lanes vadd, %(.Lcount), 0, 0, %(.Lcount)",
                    "subs {left}, {left}, #1",
                    "bne 2b",
                ".endif",
                // The whole parts replace the means, and the fractions the factors. s30 is the total of the sums.
                ".set .Li, 0",
                ".rept .Lcount",
                    ".if .Lfirst + .Li == 0", "vmov.f32 s30, s0", ".else", "compute vadd, 30, 30, %(.Li)", ".endif",
                    "convert vcvt.u32.f32, %(.Lcount + .Li), %(.Li)",
                    ".set .Li, .Li + 1",
                ".endr",
                ".set .Li, .Lcount",
                ".rept .Lcount", "convert vcvt.f32.u32, %(.Lcount + .Li), %(.Li)", ".set .Li, .Li + 1", ".endr",
                "lanes vsub, %(.Lcount), %(2 * .Lcount), 0, %(2 * .Lcount)",
                ".set .Li, .Lcount",
                ".rept .Lcount", "to_places %(.Lcount + .Li)", ".set .Li, .Li + 1", ".endr",
                ".set .Li, .Lcount",
                ".rept .Lcount", "take_off %(.Lcount + .Li), %(.Li)", ".set .Li, .Li + 1", ".endr",
                ".set .Lfirst, .Lfirst + .Lcount",
                ".if .Lfirst < {n}",
                    "sub {reading}, {reading}, #(4 * {d})",
                    "movw {left}, #((8 * {n} * {d} - 4 * .Lcount) & 0xffff)",
                    "movt {left}, #((8 * {n} * {d} - 4 * .Lcount) >> 16)",
                    "sub {axes}, {axes}, {left}",
                ".endif",
            ".endr",
            "vmov {left}, s30",
            ".purgem squares", ".purgem convert", ".purgem to_places", ".purgem take_off";
            n = const N,
            d = const D,
            group = const N.div_ceil(N.div_ceil(MOST_AT_ONCE)),
            reading = inout(reg) reading.as_ptr() => _,
            axes = inout(reg) axes.as_ptr() => _,
            peaks = inout(reg) peaks.as_ptr() => _,
            out = inout(reg) out.as_mut_ptr() => _,
            low = out(reg) _,
            high = out(reg) _,
            left = out(reg) total,
        );
    }
    // As bits, a NaN of either sign is larger too.
    total < WILD.to_bits()
}

/// Adds to the moments of one state, up to the first axis that is missing or beyond `limit`. Returns how many it added.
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
            "add {axes}, {axes}, {stride}",
            "vsub.f32 s4, s4, s5",
            "vldr s5, [{axes}]",
            "vmul.f32 s4, s4, s5",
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
            "add {axes}, {axes}, {stride}",
            "vstmia {moments}, {{s0-s3}}",
            "add {moments}, {moments}, #{size}",
            "subs {left}, {left}, #1",
            "bne 2b",
            "3:",
            size = const size_of::<Moments>(),
            weight = in(reg) weight.to_bits(),
            limit = in(reg) limit.to_bits(),
            stride = in(reg) size_of::<[f32; N]>(),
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
