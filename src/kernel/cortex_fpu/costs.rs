//! The min-plus product in two or three instructions a term, where compare-and-move takes four.
//!
//! With xᵢ = vector(i) + matrix(i, j), let rᵢ be how far xᵢ is above the least term so far. Then
//! rᵢ = max(0, rᵢ₋₁ + xᵢ - xᵢ₋₁), and the least of all is the last x less its r. The maximum is one `bic`.
//! With the DSP instructions it is free: r is counted from `i32::MIN`, where an addition saturates.
//!
//! A load takes one cycle if it comes straight after another, and two if not. The compiler does not put them together.

#![allow(unsafe_code)]

use crate::kernel::{TAG_MASK, lanes};

/// The columns that [`tile`] works on at once, which fills the registers.
const TILE: usize = 4;

/// With fewer states, the compiler keeps the scores in registers. With more, the unrolled rows are too long.
const fn is_tiled(states: usize) -> bool {
    states >= 6 && states <= 64
}

/// What r is counted from. With two states there is one term, and nothing to gain.
const fn origin(states: usize) -> i32 {
    if cfg!(microhmm_instructions = "dsp") && states > 2 { i32::MIN } else { 0 }
}

/// Makes each column the differences down it, with its last entry and the [`origin`] in the place of the first.
pub const fn arrange_costs<const N: usize>(matrix: &mut [[u32; N]; N]) {
    let mut columns: &mut [[u32; N]] = matrix;
    while let [column, rest @ ..] = columns {
        let (mut above, mut i) = (0, 0);
        while i < N {
            (column[i], above, i) = (column[i].wrapping_sub(above), column[i], i + 1);
        }
        (column[0], columns) = (above.wrapping_add_signed(origin(N)), rest);
    }
}

#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: &[u32; N]) {
    let (mut steps, mut last) = ([0; N], 0);
    lanes!(i in N => (steps[i], last) = ((scores[i] & !TAG_MASK).wrapping_sub(last), scores[i] & !TAG_MASK));
    if const { is_tiled(N) } {
        let ((whole, rest), (costs, last_costs)) =
            (scores.as_chunks_mut::<TILE>(), costs.as_chunks::<TILE>());
        let (columns, last_columns) = matrix.as_chunks::<TILE>();
        for ((scores, costs), columns) in whole.iter_mut().zip(costs).zip(columns) {
            let least = tile::<N, false>(&steps, columns);
            lanes!(k in TILE => scores[k] = least[k].wrapping_add(last).wrapping_add(costs[k]));
        }
        if const { !N.is_multiple_of(TILE) } {
            let least = tile::<N, true>(&steps, last_columns);
            lanes!(k in TILE => if k < N % TILE { rest[k] = least[k].wrapping_add(last).wrapping_add(last_costs[k]) });
        }
        return;
    }
    lanes!(j in N => {
        let (column, mut above) = (&matrix[j], origin(N));
        lanes!(i in N => if i > 0 {
            let step = steps[i].wrapping_add(column[i]) as i32;
            above = if origin(N) != 0 { above.saturating_add(step) } else { above.wrapping_add(step).max(0) };
        });
        scores[j] = costs[j].wrapping_add(last).wrapping_add(column[0]).wrapping_sub(above as u32);
    });
}

const fn width(states: usize, is_last: bool) -> usize {
    if is_last { states % TILE } else { TILE }
}

/// The least term of each of a few `columns`, less the last score.
#[inline(always)]
fn tile<const N: usize, const LAST: bool>(steps: &[u32; N], columns: &[[u32; N]]) -> [u32; TILE] {
    let mut least = [0; TILE];
    if columns.len() < width(N, LAST) {
        return least;
    }
    // SAFETY: the block reads `steps` and as many columns as the test above has found. It writes no memory, and
    // declares every register that it changes.
    unsafe {
        core::arch::asm!(
            // The compiler sizes a block by its lines to place branches and constants, and heeds `.space`.
            ".if 0", ".space {bytes}", ".endif",
            // Column k has its r in register k, and its entries pass through register 8 + k. r12 is the step.
            ".macro each_column name",
                ".if {width} > 0", "\\name r0, r8, 0", ".endif",
                ".if {width} > 1", "\\name r1, r9, 1", ".endif",
                ".if {width} > 2", "\\name r2, r10, 2", ".endif",
                ".if {width} > 3", "\\name r3, r11, 3", ".endif",
            ".endm",
            ".macro begin above, entry, k", "mov \\above, #{origin}", ".endm",
            ".macro load above, entry, k", "ldr \\entry, [{columns}, #4 * (\\k * {rows} + .Li)]", ".endm",
            ".macro take above, entry, k",
                "add \\entry, r12",
                ".if {dsp}",
                    "qadd \\above, \\above, \\entry",
                ".else",
                    "add \\above, \\entry", "bic \\above, \\above, \\above, asr #31",
                ".endif",
            ".endm",
            ".macro finish above, entry, k", "sub \\above, \\entry, \\above", ".endm",
            "each_column begin",
            ".set .Li, 1",
            ".rept {rows} - 1",
                "ldr r12, [{steps}, #4 * .Li]",
                "each_column load",
                "each_column take",
                ".set .Li, .Li + 1",
            ".endr",
            ".set .Li, 0",
            "each_column load",
            "each_column finish",
            ".purgem each_column", ".purgem begin", ".purgem load", ".purgem take", ".purgem finish",
            bytes = const if is_tiled(N) { 64 * N } else { 0 },
            rows = const if is_tiled(N) { N } else { 1 },
            width = const width(N, LAST),
            origin = const origin(N) as u32,
            dsp = const (origin(N) != 0) as u8,
            steps = in(reg) steps.as_ptr(),
            columns = in(reg) columns.as_ptr(),
            out("r0") least[0], out("r1") least[1], out("r2") least[2], out("r3") least[3],
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
            options(pure, readonly, nostack),
        );
    }
    least
}
