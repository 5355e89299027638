//! Gaussian densities and moments, in assembly.

#![allow(unsafe_code)]

use super::assembler::float_asm;
use crate::kernel::{
    Log2,
    gaussian::{Axis, DEPTH_PLACES, DROPPED_BITS, Moments, Peaks, WILD},
};

/// The most states whose sums, means and factors fit the registers together.
const MOST_AT_ONCE: usize = 10;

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
        each_group: $($group:literal),*; last: $($last:literal),*; $($operands:tt)*
    ) => {
        float_asm!(
            $($registers)*
            bytes = 100 * N + 64 * N.div_ceil(MOST_AT_ONCE) + 64;
            ".macro convert name, to, from", "\\name s\\to, s\\from", ".endm",
            ".macro to_fixed name, register, places", "\\name s\\register, s\\register, #\\places", ".endm",
            ".macro to_core to, from", "vmov \\to, s\\from", ".endm",
            ".set .Lfirst, 0",
            ".rept ({n} + {group} - 1) / {group}",
                ".set .Lcount, {n} - .Lfirst",
                ".if .Lcount > {group}", ".set .Lcount, {group}", ".endif",
                "stream vldmia, {depths}, 0, %(.Lcount - 1)",
                ".if {d} > 1", "movw {spare}, #{d}", ".endif",
                "2:",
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
                ".set .Li, .Lcount",
                ".rept .Lcount", "compute vsub, %(.Li), {x}, %(.Li)", ".set .Li, .Li + 1", ".endr",
                "lanes vmul, %(.Lcount), %(.Lcount), %(.Lcount), %(2 * .Lcount)",
                "lanes vmul, %(.Lcount), %(.Lcount), %(.Lcount), %(.Lcount)",
                "lanes vadd, %(.Lcount), 0, 0, %(.Lcount)",
                ".if {d} > 1", "subs {spare}, {spare}, #1", "bne 2b", ".endif",
                $($group,)*
                ".set .Lfirst, .Lfirst + .Lcount",
                ".if .Lfirst < {n}",
                    "sub {reading}, {reading}, #(4 * {d})",
                    "movw {spare}, #((8 * {n} * {d} - 4 * .Lcount) & 0xffff)",
                    "movt {spare}, #((8 * {n} * {d} - 4 * .Lcount) >> 16)",
                    "sub {axes}, {axes}, {spare}",
                ".endif",
            ".endr",
            $($last,)*
            ".purgem convert", ".purgem to_fixed", ".purgem to_core";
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

/// The densities, if the reading has every axis and is not wild.
#[inline(always)]
pub fn quick_densities<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [Log2; N],
) -> bool {
    let total: u32;
    // SAFETY: the block reads D words of `reading`, 2 N D of `axes` and N of `peaks`, writes 2 N to `out`,
    // and declares every register that it changes. A model has at least one axis.
    unsafe {
        with_depths!(
            reading, axes, peaks;
            each_group:
                // The whole parts replace the means, and the fractions the factors.
                ".if {x} == 31", ".set .Ltotal, 30", ".else", ".set .Ltotal, {x}", ".endif",
                ".set .Li, 0",
                ".rept .Lcount",
                    ".if .Lfirst + .Li == 0",
                        "convert vmov.f32, %(.Ltotal), 0",
                    ".else",
                        "compute vadd, %(.Ltotal), %(.Ltotal), %(.Li)",
                    ".endif",
                    "convert vcvt.u32.f32, %(.Lcount + .Li), %(.Li)",
                    ".set .Li, .Li + 1",
                ".endr",
                ".set .Li, .Lcount",
                ".rept .Lcount", "convert vcvt.f32.u32, %(.Lcount + .Li), %(.Li)", ".set .Li, .Li + 1", ".endr",
                "lanes vsub, %(.Lcount), %(2 * .Lcount), 0, %(2 * .Lcount)",
                ".set .Li, .Lcount",
                ".rept .Lcount", "to_fixed vcvt.u32.f32, %(.Lcount + .Li), 32", ".set .Li, .Li + 1", ".endr",
                ".set .Li, .Lcount",
                ".rept .Lcount",
                    "to_core {spare}, %(.Lcount + .Li)", "rsbs {spare}, {spare}, #0", "str {spare}, [{out}], #4",
                    "to_core {spare}, %(.Li)", "sbc {spare}, {top}, {spare}", "str {spare}, [{out}], #4",
                    ".set .Li, .Li + 1",
                ".endr";
            last: "to_core {spare}, %(.Ltotal)";
            top = in(reg) peaks.top,
            out = inout(reg) out.as_mut_ptr() => _,
            spare = out(reg) total,
        );
    }
    // As bits, a NaN of either sign is larger too.
    total < WILD.to_bits()
}

/// Writes the depths as [`quick_depths`] does. Returns `u32::MAX` if an axis is missing, and otherwise the least
/// depth if it `FINDS_LEAST`.
#[inline(always)]
fn fixed_depths<const FINDS_LEAST: bool, const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [u32; N],
) -> u32 {
    let least: u32;
    // SAFETY: the block reads D words of `reading`, 2 N D of `axes` and N of `peaks`, writes N to `out`, and
    // declares every register that it changes. A model has at least one axis.
    unsafe {
        with_depths!(
            reading, axes, peaks;
            each_group:
                // A missing axis makes every depth NaN, which would become zero.
                "vcmp.f32 s0, s0",
                ".set .Li, 0",
                ".rept .Lcount", "to_fixed vcvt.u32.f32, %(.Li), 23", ".set .Li, .Li + 1", ".endr",
                "stream vstmia, {out}, 0, %(.Lcount - 1)",
                ".set .Li, 0",
                ".rept .Lcount * {finds_least}",
                    ".if .Lfirst + .Li == 0",
                        "vmov {least}, s0",
                    ".else",
                        "to_core {spare}, %(.Li)",
                        "cmp {spare}, {least}", "it lo", "movlo {least}, {spare}",
                    ".endif",
                    ".set .Li, .Li + 1",
                ".endr";
            last: "vmrs APSR_nzcv, fpscr", "it vs", "mvnvs {least}, #0";
            out = inout(reg) out.as_mut_ptr() => _,
            finds_least = const FINDS_LEAST as u8,
            least = inout(reg) 0u32 => least,
            spare = out(reg) _,
        );
    }
    least
}

/// Writes how far each density is under the top of the `peaks`, and returns that top. `None` if an axis is missing.
#[inline(always)]
pub fn quick_depths<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [u32; N],
) -> Option<i32> {
    (fixed_depths::<false, N, D>(reading, axes, peaks, out) == 0).then_some(peaks.top)
}

/// The densities as plain numbers, none over one, if the reading has every axis and is not far from every state.
/// Returns their exponent, and whether any is zero for being [`DROPPED_BITS`] under it.
#[inline(always)]
pub fn quick_weights<const N: usize, const D: usize>(
    reading: &[f32; D],
    axes: &[Axis<N>; D],
    peaks: &Peaks<N>,
    out: &mut [f32; N],
) -> Option<(i32, bool)> {
    const PLACES: u32 = DEPTH_PLACES;
    let least = fixed_depths::<true, N, D>(
        reading,
        axes,
        peaks,
        bytemuck::must_cast_slice_mut(out).first_chunk_mut()?,
    );
    let base = least >> PLACES;
    if base >= (u32::MAX >> PLACES) - DROPPED_BITS as u32 {
        return None;
    }
    // The polynomial's coefficients are loaded once, where the compiler would make them anew for each state.
    let (coefficients, mut has_dropped) = (*core::hint::black_box(&Log2::POLYNOMIAL), false);
    // With the bits of 1.0 added, the whole part of a logarithm is the exponent's field.
    let one = (base << PLACES).wrapping_add(1f32.to_bits());
    for out in out {
        let log = one.wrapping_sub(out.to_bits());
        *out = f32::from_bits(if out.to_bits() < (base + DROPPED_BITS as u32) << PLACES {
            let fraction = Log2((log << (Log2::PLACES - PLACES)).into()).fraction_by(&coefficients);
            (log >> PLACES << PLACES) | (fraction % (1 << PLACES))
        } else {
            has_dropped = true;
            0
        });
    }
    Some((peaks.top - base as i32, has_dropped))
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
