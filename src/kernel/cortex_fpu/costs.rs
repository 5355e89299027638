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
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: &[u32; N]) {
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
    if const { is_held(N) } {
        let least = held(&steps, last, matrix);
        return lanes!(j in N => scores[j] = least[j % MOST_HELD].wrapping_add(costs[j]));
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

/// The least term of each column, with the `steps` held in registers.
#[inline(always)]
fn held<const N: usize>(steps: &[u32; N], last: u32, matrix: &[[u32; N]; N]) -> [u32; MOST_HELD] {
    let mut least = [0; MOST_HELD];
    // Step i is in r(8 + i), and the last score in r8. Column j has its r in register j, and its entries pass through
    // the registers from there to rN, as many at a time as fit.
    macro_rules! held_in {
        ($($i:literal $step:tt $least:tt),*; $spare:tt) => {
            terms_asm!(
                bytes = 16 * N * N;
                ".macro load to, index", "ldr r\\to, [{matrix}, #4 * \\index]", ".endm",
                ".macro finish above, entry", "sub r\\above, r\\entry, r\\above", "add r\\above, r8", ".endm",
                ".altmacro",
                ".set .Lj, 0",
                ".rept {n}",
                    ".set .Li, 1", ".set .Lentry, .Lj",
                    ".rept {n}",
                        ".if .Lentry > {n}", ".set .Lentry, .Lj + 1", ".endif",
                        ".if .Li == 1 || .Li > 2 && .Lentry == .Lj + 1",
                            ".set .Lk, 0",
                            ".rept {n} + 1 - .Lentry",
                                ".if .Li + .Lk < {n}", "load %(.Lentry + .Lk), %(.Lj * {n} + .Li + .Lk)", ".endif",
                                ".if .Li + .Lk == {n}", "load %(.Lentry + .Lk), %(.Lj * {n})", ".endif",
                                ".set .Lk, .Lk + 1",
                            ".endr",
                        ".endif",
                        ".if .Li < {n}", "take %(.Lj), %(.Lentry), %(8 + .Li)", ".else", "finish %(.Lj), %(.Lentry)", ".endif",
                        ".set .Li, .Li + 1", ".set .Lentry, .Lentry + 1",
                    ".endr",
                    ".set .Lj, .Lj + 1",
                ".endr",
                ".noaltmacro",
                ".purgem load", ".purgem finish";
                n = const N,
                matrix = in(reg) matrix.as_ptr(),
                in("r8") last, out("r0") least[0],
                $(in($step) steps[$i % N], out($least) least[$i],)*
                out($spare) _,
            )
        };
    }
    // SAFETY: the block reads the matrix. It writes no memory, and declares every register that it changes.
    unsafe {
        match const { N } {
            3 => held_in!(1 "r9" "r1", 2 "r10" "r2"; "r3"),
            4 => held_in!(1 "r9" "r1", 2 "r10" "r2", 3 "r11" "r3"; "r4"),
            5 => held_in!(1 "r9" "r1", 2 "r10" "r2", 3 "r11" "r3", 4 "r12" "r4"; "r5"),
            _ => {}
        }
    }
    least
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

/// As in `log2`. The compiler takes twice as long, with neither of these two instructions.
#[inline(always)]
pub fn fixed_times<const PLACES: u32>(number: f32, factor: i32) -> i64 {
    let (low, high): (u32, i32);
    // SAFETY: the block touches only its operands and s0.
    unsafe {
        core::arch::asm!(
            "vmov s0, {low}",
            "vcvt.s32.f32 s0, s0, #{places}",
            "vmov {low}, s0",
            "smull {low}, {high}, {low}, {factor}",
            places = const PLACES,
            low = inout(reg) number.to_bits() => low,
            high = lateout(reg) high,
            factor = in(reg) factor,
            out("s0") _,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    i64::from(high) << u32::BITS | i64::from(low)
}
