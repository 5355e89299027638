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

/// The most states whose scores, old and new, fit the registers.
const MOST_HELD: usize = 5;

/// With fewer states, the compiler keeps the matrix in registers too.
const fn is_held(states: usize) -> bool {
    states >= 3 && states <= MOST_HELD
}

/// With more states, the unrolled rows are too long.
const fn is_tiled(states: usize) -> bool {
    states > MOST_HELD && states <= 64
}

/// What r is counted from. With two states there is one term, and nothing to gain.
const fn origin(states: usize) -> i32 {
    if cfg!(microhmm_instructions = "dsp") && states > 2 { i32::MIN } else { 0 }
}

/// The part of the [`origin`] that the first step between scores carries. The first difference in each column carries
/// the rest, so one addition starts r. Neither overflows, within the limits that `simd` documents.
const fn share_of_step(states: usize) -> i32 {
    if origin(states) == 0 { 0 } else { i32::MIN / 256 * 65 }
}

/// Makes each column the differences down it, with its last entry and the [`origin`] in the place of the first.
pub const fn arrange_costs<const N: usize>(matrix: &mut [[u32; N]; N]) {
    let mut columns: &mut [[u32; N]] = matrix;
    while let [column, rest @ ..] = columns {
        let (mut above, mut i) = (0, 0);
        while i < N {
            let share = if i == 1 { origin(N) - share_of_step(N) } else { 0 };
            (column[i], above, i) =
                (column[i].wrapping_sub(above).wrapping_add_signed(share), column[i], i + 1);
        }
        (column[0], columns) = (above.wrapping_add_signed(origin(N)), rest);
    }
}

#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: Option<&[u32; N]>) {
    if const { is_held(N) } {
        return match costs {
            Some(costs) => held::<N, true>(scores, matrix, costs),
            None => held::<N, false>(scores, matrix, &matrix[0]),
        };
    }
    let costs = costs.unwrap_or(const { &[0; N] });
    let (mut steps, mut last) = ([0; N], 0);
    lanes!(i in N => (steps[i], last) = ((scores[i] & !TAG_MASK).wrapping_sub(last), scores[i] & !TAG_MASK));
    lanes!(i in N => if i == 1 { steps[i] = steps[i].wrapping_add_signed(share_of_step(N)) });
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
        let (column, mut above) = (&matrix[j], 0i32);
        lanes!(i in N => if i > 0 {
            let (step, entry) = (steps[i] as i32, column[i] as i32);
            above = match origin(N) {
                0 => above.wrapping_add(step.wrapping_add(entry)).max(0),
                _ if i == 1 => step.saturating_add(entry),
                _ => above.saturating_add(step.wrapping_add(entry)),
            };
        });
        scores[j] = costs[j].wrapping_add(last).wrapping_add(column[0]).wrapping_sub(above as u32);
    });
}

/// `asm!` with the macro `take`, which brings r up to date for term `.Li`. It may change `entry`.
macro_rules! terms_asm {
    (bytes = $bytes:expr; $($line:literal),*; $($operands:tt)*) => {
        core::arch::asm!(
            // The compiler sizes a block by its lines to place branches and constants, and heeds `.space`.
            ".if 0", ".space {bytes}", ".endif",
            ".macro take above, entry, step",
                ".if .Li > 1",
                    "add r\\entry, r\\step",
                    ".if {dsp}", "qadd r\\above, r\\above, r\\entry", ".else", "add r\\above, r\\entry", ".endif",
                ".else",
                    ".if {dsp}", "qadd r\\above, r\\step, r\\entry", ".else", "add r\\above, r\\step, r\\entry", ".endif",
                ".endif",
                ".if {dsp} == 0", "bic r\\above, r\\above, r\\above, asr #31", ".endif",
            ".endm",
            $($line,)*
            ".purgem take",
            bytes = const $bytes,
            dsp = const (origin(N) != 0) as u8,
            $($operands)*
            options(pure, readonly, nostack),
        )
    };
}

/// [`relax`] with the scores in registers throughout. It reads the `costs` only if it `HAS_COSTS`.
#[inline(always)]
fn held<const N: usize, const HAS_COSTS: bool>(
    scores: &mut [u32; N],
    matrix: &[[u32; N]; N],
    costs: &[u32; N],
) {
    // Score j is in register j, and then so is the r of column j, whose entries pass through the registers from
    // there to rN, as many at a time as fit. The last score moves to r8, and step i is in r(8 + i).
    macro_rules! held_in {
        ($($j:literal $score:tt)*; $spare:tt; $($step:tt)*) => {
            terms_asm!(
                bytes = 16 * N * N + 16 * N;
                ".macro load to, base, index", "ldr r\\to, [\\base, #4 * \\index]", ".endm",
                ".macro compute name, to, a, b", "\\name r\\to, r\\a, r\\b", ".endm",
                ".macro untag to, from", "bic r\\to, r\\from, #{mask}", ".endm",
                ".altmacro",
                ".if {has_costs}", "vmov s0, r{n}", ".endif",
                "untag 8, %({n} - 1)",
                ".set .Li, {n} - 1", ".set .Llater, 8",
                ".rept {n} - 1",
                    "untag %(.Li - 1), %(.Li - 1)",
                    "compute sub, %(8 + .Li), %(.Llater), %(.Li - 1)",
                    ".set .Li, .Li - 1", ".set .Llater, .Li",
                ".endr",
                ".if {share}", "sub r9, #{share}", ".endif",
                ".set .Lj, 0",
                ".rept {n}",
                    ".set .Li, 1", ".set .Lentry, .Lj",
                    ".rept {n}",
                        ".if .Lentry > {n}", ".set .Lentry, .Lj + 1", ".endif",
                        ".if .Li == 1 || .Li > 2 && .Lentry == .Lj + 1",
                            ".set .Lk, 0",
                            ".rept {n} + 1 - .Lentry",
                                ".if .Li + .Lk < {n}", "load %(.Lentry + .Lk), {matrix}, %(.Lj * {n} + .Li + .Lk)", ".endif",
                                ".if .Li + .Lk == {n}", "load %(.Lentry + .Lk), {matrix}, %(.Lj * {n})", ".endif",
                                ".set .Lk, .Lk + 1",
                            ".endr",
                        ".endif",
                        ".if .Li < {n}",
                            "take %(.Lj), %(.Lentry), %(8 + .Li)",
                        ".else",
                            "compute sub, %(.Lj), %(.Lentry), %(.Lj)", "compute add, %(.Lj), %(.Lj), 8",
                        ".endif",
                        ".set .Li, .Li + 1", ".set .Lentry, .Lentry + 1",
                    ".endr",
                    ".set .Lj, .Lj + 1",
                ".endr",
                ".if {has_costs}",
                    "vmov r{n}, s0",
                    ".set .Lj, 0",
                    ".rept {n}", "load %(8 + .Lj), r{n}, %(.Lj)", ".set .Lj, .Lj + 1", ".endr",
                    ".set .Lj, 0",
                    ".rept {n}", "compute add, %(.Lj), %(.Lj), %(8 + .Lj)", ".set .Lj, .Lj + 1", ".endr",
                ".endif",
                ".noaltmacro",
                ".purgem load", ".purgem compute", ".purgem untag";
                n = const N,
                mask = const TAG_MASK,
                share = const -share_of_step(N),
                has_costs = const HAS_COSTS as u8,
                matrix = in(reg) matrix.as_ptr(),
                inout($spare) costs.as_ptr() => _,
                out("s0") _,
                $(inout($score) scores[$j % N],)*
                $(out($step) _,)*
            )
        };
    }
    // SAFETY: the block reads the matrix and the costs. It writes no memory, and declares every register that it changes.
    unsafe {
        match const { N } {
            3 => held_in!(0 "r0" 1 "r1" 2 "r2"; "r3"; "r8" "r9" "r10"),
            4 => held_in!(0 "r0" 1 "r1" 2 "r2" 3 "r3"; "r4"; "r8" "r9" "r10" "r11"),
            5 => held_in!(0 "r0" 1 "r1" 2 "r2" 3 "r3" 4 "r4"; "r5"; "r8" "r9" "r10" "r11" "r12"),
            _ => {}
        }
    }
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
        terms_asm!(
            bytes = if is_tiled(N) { 64 * N } else { 0 };
            // Column k has its r in register k, and its entries pass through register 8 + k. r12 is the step.
            ".macro each_column name",
                ".if {width} > 0", "\\name 0, 8", ".endif",
                ".if {width} > 1", "\\name 1, 9", ".endif",
                ".if {width} > 2", "\\name 2, 10", ".endif",
                ".if {width} > 3", "\\name 3, 11", ".endif",
            ".endm",
            ".macro load k, entry", "ldr r\\entry, [{columns}, #4 * (\\k * {rows} + .Li)]", ".endm",
            ".macro term k, entry", "take \\k, \\entry, 12", ".endm",
            ".macro finish k, entry", "sub r\\k, r\\entry, r\\k", ".endm",
            ".set .Li, 1",
            ".rept {rows} - 1",
                "ldr r12, [{steps}, #4 * .Li]",
                "each_column load",
                "each_column term",
                ".set .Li, .Li + 1",
            ".endr",
            ".set .Li, 0",
            "each_column load",
            "each_column finish",
            ".purgem each_column", ".purgem load", ".purgem term", ".purgem finish";
            rows = const if is_tiled(N) { N } else { 1 },
            width = const width(N, LAST),
            steps = in(reg) steps.as_ptr(),
            columns = in(reg) columns.as_ptr(),
            out("r0") least[0], out("r1") least[1], out("r2") least[2], out("r3") least[3],
            out("r8") _, out("r9") _, out("r10") _, out("r11") _, out("r12") _,
        );
    }
    least
}
