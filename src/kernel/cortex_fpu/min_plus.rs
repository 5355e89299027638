//! Viterbi's step through a narrow band, in assembly. `kernel/min_plus.rs` documents it.
//!
//! A load takes two cycles, or one straight after another. The compiler does not put them together.

#![allow(unsafe_code)]

use crate::kernel::{ScoreCells, TAG_MASK, min_plus};

/// With more states, the unrolled code would not fit in the cache of a chip's flash.
const MOST_STATES: usize = 24;

#[inline(always)]
pub fn relax_narrow_band<const N: usize, const WIDTH: usize>(
    from: &ScoreCells<N>,
    to: &ScoreCells<N>,
    band: &[[u32; N]; WIDTH],
    costs: &[u32; N],
) {
    // The old score of state j is in r(8 + j % WIDTH). Moves and costs pass through r0 to r2.
    macro_rules! relax_in {
        ($($score:tt)*) => {
            core::arch::asm!(
                // The compiler sizes a block by its lines to place branches and constants, and heeds `.space`.
                ".if 0", ".space {bytes}", ".endif",
                ".macro load to, base, index", "ldr r\\to, [\\base, #4 * \\index]", ".endm",
                ".macro store from, index", "str r\\from, [{to}, #4 * \\index]", ".endm",
                ".macro untag score", "bic r\\score, r\\score, #{mask}", ".endm",
                ".macro sum to, a, b", "add r\\to, r\\a, r\\b", ".endm",
                ".macro lower least, term", "cmp r\\term, r\\least", "it lo", "movlo r\\least, r\\term", ".endm",
                ".altmacro",
                ".set .Lj, 0",
                ".rept {n}",
                    // The least term takes the register of the furthest score, which no later state needs.
                    ".set .Lown, 8 + .Lj - .Lj / {width} * {width}",
                    ".set .Lleast, 8 + .Lj + 1 - (.Lj + 1) / {width} * {width}",
                    ".set .Lreach, {width} - 1",
                    ".if .Lreach > .Lj", ".set .Lreach, .Lj", ".endif",
                    "load %(.Lown), {from}, %(.Lj)",
                    // The moves from the furthest state on, and then the cost, three at a time.
                    ".set .Lfirst, .Lreach",
                    ".rept (.Lreach + 4) / 3",
                        ".irp register, 0, 1, 2",
                            ".set .Ld, .Lfirst - \\register",
                            ".if .Ld >= 0",
                                "load \\register, {band}, %(.Ld * {n} + .Lj - .Ld)",
                            ".elseif .Ld == -1",
                                "load \\register, {costs}, %(.Lj)",
                            ".endif",
                        ".endr",
                        ".if .Lfirst == .Lreach", "untag %(.Lown)", ".endif",
                        ".irp register, 0, 1, 2",
                            ".set .Ld, .Lfirst - \\register",
                            ".set .Lsource, 8 + .Lj - .Ld - (.Lj - .Ld) / {width} * {width}",
                            ".if .Ld == .Lreach",
                                "sum %(.Lleast), %(.Lsource), \\register",
                            ".elseif .Ld >= 0",
                                "sum \\register, \\register, %(.Lsource)",
                                "lower %(.Lleast), \\register",
                            ".elseif .Ld == -1",
                                "sum \\register, \\register, %(.Lleast)",
                                "store \\register, %(.Lj)",
                            ".endif",
                        ".endr",
                        ".set .Lfirst, .Lfirst - 3",
                    ".endr",
                    ".set .Lj, .Lj + 1",
                ".endr",
                ".noaltmacro",
                ".purgem load", ".purgem store", ".purgem untag", ".purgem sum", ".purgem lower",
                bytes = const N * (20 * WIDTH + 20),
                n = const N,
                width = const WIDTH,
                mask = const TAG_MASK,
                from = in(reg) from.as_ptr(),
                to = in(reg) to.as_ptr(),
                band = in(reg) band.as_ptr(),
                costs = in(reg) costs.as_ptr(),
                out("r0") _, out("r1") _, out("r2") _, $(out($score) _,)*
                options(nostack),
            )
        };
    }
    // SAFETY: the block reads within `from`, `band` and `costs`, and writes the cells of `to`. It
    // declares every register that it changes.
    unsafe {
        match const { if N <= MOST_STATES { WIDTH } else { 0 } } {
            2 => relax_in!("r8" "r9"),
            3 => relax_in!("r8" "r9" "r10"),
            4 => relax_in!("r8" "r9" "r10" "r11"),
            5 => relax_in!("r8" "r9" "r10" "r11" "r12"),
            _ => min_plus::relax_narrow_band(from, to, band, costs),
        }
    }
}
