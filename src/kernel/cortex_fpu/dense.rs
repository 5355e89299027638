//! Steps through a dense matrix, in assembly.

#![allow(unsafe_code)]

use core::mem::MaybeUninit;

use super::assembler::{float_asm, least};
use crate::kernel::Matrix;

/// The most states that leave [`step`] enough registers.
pub const MOST_STATES: usize = 24;

const NOTHING: u8 = 0;
const OLD_VECTOR: u8 = 1;
const SUMS: u8 = 2;

/// With no more states than this, [`step`] keeps to the registers that a call may change.
const FEW_STATES: usize = 5;

#[inline(always)]
pub fn forward_step<const N: usize>(
    vector: &mut [f32; N],
    columns: &[[f32; N]; N],
    weights: &[f32; N],
) -> f32 {
    // SAFETY: nothing is set aside.
    unsafe { step::<N, NOTHING>(vector, core::ptr::null_mut(), columns, weights) }
}

#[inline(always)]
pub fn backward_step<const N: usize>(
    vector: &mut [f32; N],
    sums: &mut [f32; N],
    columns: &[[f32; N]; N],
    weights: &[f32; N],
) {
    // SAFETY: `sums` is a reference.
    unsafe { step::<N, SUMS>(vector, sums, columns, weights) };
}

/// A step that is taken on its own must load the matrix, and so streams it even with few states.
#[inline(always)]
pub fn lone_step<'a, const N: usize>(
    vector: &mut [f32; N],
    old: &'a mut MaybeUninit<[f32; N]>,
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) -> (f32, &'a [f32; N]) {
    if const { N > MOST_STATES } {
        return crate::kernel::vector::lone_step(vector, old, matrix, weights);
    }
    // SAFETY: with this few states, the step writes all of `old`.
    unsafe {
        (step::<N, OLD_VECTOR>(vector, old.as_mut_ptr(), matrix.columns, weights), old.assume_init_ref())
    }
}

/// vector(j) = weights(j) Σᵢ vector(i) columns(j)(i), for up to [`MOST_STATES`] states. It also writes the
/// `aside` that is asked for: [`NOTHING`], the [`OLD_VECTOR`], or the [`SUMS`] before they are weighted.
///
/// Unless it writes the sums, it returns the total of the result.
///
/// # Safety
/// `aside` can be written to, unless nothing is asked for.
#[inline(always)]
unsafe fn step<const N: usize, const ASIDE: u8>(
    vector: &mut [f32; N],
    aside: *mut [f32; N],
    columns: &[[f32; N]; N],
    weights: &[f32; N],
) -> f32 {
    let total: u32;
    macro_rules! step_in {
        ($($registers:tt)*) => { float_asm!(
            $($registers)*
            bytes = 4 * N * (2 * N + 12);
            // The vector is in s0 on. The last registers, from .Lout, hold a group of sums, and the entries pass through those between.
            ".if {n} <= {most}",
            // A product is added after the next one is issued, since a result is ready a cycle late.
            ".set .Llate, 0",
            ".macro add_late",
                ".if .Llate", "compute vadd, %(.Llate_sum), %(.Llate_sum), %(.Llate)", ".set .Llate, 0", ".endif",
            ".endm",
            ".set .Lin, {n}",
            ".set .Lout, {out}",
            "transfer vldmia, {vector}, 0, %({n} - 1)",
            ".if {keeps_old}", "transfer vstmia, {aside}, 0, %({n} - 1)", ".endif",
            ".set .Lj, 0",
            ".rept {n}",
                ".set .Lsum, .Lout + .Lj % {group}",
                // No load reaches past its group, since the weights then take the entries' registers.
                ".set .Lstop, .Lj - .Lj % {group} + {group}",
                ".if .Lstop > {n}", ".set .Lstop, {n}", ".endif",
                ".set .Li, 0",
                ".rept {n}",
                    ".set .Lentry, .Lin + (.Lj % {group} * {n} + .Li) % (.Lout - .Lin)",
                    ".if .Lentry == .Lin",
                        "add_late",
                        ".set .Lcount, (.Lstop - .Lj) * {n} - .Li",
                        ".if .Lcount > .Lout - .Lin", ".set .Lcount, .Lout - .Lin", ".endif",
                        "stream vldmia, {columns}, %(.Lin), %(.Lin + .Lcount - 1)",
                    ".endif",
                    ".if .Li == 0",
                        "compute vmul, %(.Lsum), %(.Lentry), 0",
                        "add_late",
                    ".else",
                        "compute vmul, %(.Lentry), %(.Lentry), %(.Li)",
                        "add_late",
                        ".set .Llate, .Lentry", ".set .Llate_sum, .Lsum",
                    ".endif",
                    ".set .Li, .Li + 1",
                ".endr",
                ".set .Lj, .Lj + 1",
                // A group of sums is complete.
                ".if .Lj == .Lstop",
                    "add_late",
                    ".set .Lcount, .Lsum - .Lout + 1",
                    ".if {keep}", "stream vstmia, {aside}, %(.Lout), %(.Lsum)", ".endif",
                    "stream vldmia, {weights}, %(.Lin), %(.Lin + .Lcount - 1)",
                    ".set .Li, 0",
                    ".rept .Lcount",
                        "compute vmul, %(.Lout + .Li), %(.Lout + .Li), %(.Lin + .Li)",
                        ".set .Li, .Li + 1",
                    ".endr",
                    "stream vstmia, {vector}, %(.Lout), %(.Lsum)",
                    ".if {keep} == 0",
                        ".if .Lj > {group}",
                            "vmov s{n}, {total}",
                            "compute vadd, %(.Lout), %(.Lout), {n}",
                        ".endif",
                        ".set .Li, 1",
                        ".rept .Lcount - 1",
                            "compute vadd, %(.Lout), %(.Lout), %(.Lout + .Li)",
                            ".set .Li, .Li + 1",
                        ".endr",
                        "vmov {total}, s{out}",
                    ".endif",
                ".endif",
            ".endr",
            ".purgem add_late",
            ".endif";
            n = const N,
            most = const MOST_STATES,
            group = const group(N),
            out = const registers(N) - group(N),
            keep = const (ASIDE == SUMS) as u8,
            keeps_old = const (ASIDE == OLD_VECTOR) as u8,
            vector = inout(reg) vector.as_mut_ptr() => _,
            columns = inout(reg) columns.as_ptr() => _,
            weights = inout(reg) weights.as_ptr() => _,
            aside = inout(reg) aside => _,
            total = out(reg) total,
        ) };
    }
    // SAFETY: the block reads N words of `vector` and of `weights` and N² of `columns`, and then writes N to
    // `vector` and at most N to `aside`. It declares every register that it changes. N is a constant
    // here, and past MOST_STATES the block is empty.
    unsafe { if const { N <= FEW_STATES } { step_in!(s0 to s15;) } else { step_in!() } }
    f32::from_bits(total)
}

const fn registers(states: usize) -> usize {
    if states <= FEW_STATES { 16 } else { 32 }
}

/// How many sums are held at once: at most half of the registers that the vector leaves.
const fn group(states: usize) -> usize {
    least(least(states, 8), (registers(states) - least(states, MOST_STATES)) / 2)
}

/// sums(i) += a(i) b(i) × factor, ten entries at a time.
#[inline(always)]
pub fn add_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], factor: f32) {
    // SAFETY: the block reads N words of each array, writes N to `sums`, and declares every
    // register that it changes.
    unsafe {
        float_asm!(
            bytes = 20 * N + 100;
            "vmov s31, {factor}",
            ".set .Lj, 0",
            ".rept ({n} + 9) / 10",
                ".set .Lcount, {n} - .Lj",
                ".if .Lcount > 10", ".set .Lcount, 10", ".endif",
                "stream vldmia, {a}, 0, %(.Lcount - 1)",
                "stream vldmia, {b}, 10, %(.Lcount + 9)",
                "transfer vldmia, {sums}, 20, %(.Lcount + 19)",
                "lanes vmul, %(.Lcount), 0, 0, 10",
                ".set .Li, 0",
                ".rept .Lcount",
                    "compute vmul, %(.Li), %(.Li), 31",
                    ".set .Li, .Li + 1",
                ".endr",
                "lanes vadd, %(.Lcount), 0, 0, 20",
                "stream vstmia, {sums}, 0, %(.Lcount - 1)",
                ".set .Lj, .Lj + 10",
            ".endr";
            n = const N,
            sums = inout(reg) sums.as_mut_ptr() => _,
            a = inout(reg) a.as_ptr() => _,
            b = inout(reg) b.as_ptr() => _,
            factor = in(reg) factor.to_bits(),
        );
    }
}

/// The columns of the sums that [`add_outer`] holds in registers at once.
const fn tile_width(states: usize) -> usize {
    if states < 7 { states } else { 4 }
}

/// The rows, leaving room for one factor for each row and each column, and for two products.
const fn tile_height(states: usize) -> usize {
    least(states, (30 - tile_width(states)) / (tile_width(states) + 1))
}

#[inline(always)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    let (height, width) = const { (tile_height(N), tile_width(N)) };
    // These keep the code for an edge out of a shape that has none.
    let (has_bottom, has_right) = (!N.is_multiple_of(height), !N.is_multiple_of(width));
    let (mut i, mut j) = (0, 0);
    while i < N {
        match (i + height > N, j + width > N) {
            (false, false) => add_tile::<N, false, false>(sums, i, j, left, right),
            (false, true) if has_right => add_tile::<N, false, true>(sums, i, j, left, right),
            (true, false) if has_bottom => add_tile::<N, true, false>(sums, i, j, left, right),
            _ if has_bottom && has_right => add_tile::<N, true, true>(sums, i, j, left, right),
            _ => {}
        }
        (i, j) = if j + width < N { (i, j + width) } else { (i + height, 0) };
    }
}

/// The side of a tile: `full`, or at the edge what is left of `states`.
const fn side(full: usize, states: usize, at_edge: bool) -> usize {
    if at_edge { (states - 1) % full + 1 } else { full }
}

/// [`add_outer`] for the tile whose corner is at row `i` and column `j`.
#[inline(always)]
fn add_tile<const N: usize, const BOTTOM: bool, const RIGHT: bool>(
    sums: &mut [[f32; N]; N],
    i: usize,
    j: usize,
    left: &[[f32; N]],
    right: &[[f32; N]],
) {
    let (height, width) = const { (side(tile_height(N), N, BOTTOM), side(tile_width(N), N, RIGHT)) };
    let count = left.len().min(right.len());
    if count == 0 || i > N - height || j > N - width {
        return;
    }
    // SAFETY: the tile lies within `sums`, by the test above. The block reads and writes that tile,
    // reads its rows' and columns' factors from the first `count` vectors of `left` and `right`,
    // going down from just past the last of them, and declares every register that it changes.
    unsafe {
        float_asm!(
            bytes = 400;
            // The sums are in s0 on, row by row, and then the two sets of factors. Products take turns in s30 and s31.
            ".set .Lleft, {height} * {width}",
            ".set .Lright, .Lleft + {height}",
            ".macro tile name",
                ".if {width} == {n}",
                    "transfer \\name, {sums}, 0, %(.Lleft - 1)",
                ".else",
                    "mov {row}, {sums}",
                    ".set .Li, 0",
                    ".rept {height}",
                        "transfer \\name, {row}, %(.Li), %(.Li + {width} - 1)",
                        "add {row}, #4 * {n}",
                        ".set .Li, .Li + {width}",
                    ".endr",
                ".endif",
            ".endm",
            "tile vldmia",
            "2:",
                "stream vldmdb, {left}, %(.Lleft), %(.Lright - 1)",
                "stream vldmdb, {right}, %(.Lright), %(.Lright + {width} - 1)",
                ".if {height} < {n}", "sub {left}, #4 * ({n} - {height})", ".endif",
                ".if {width} < {n}", "sub {right}, #4 * ({n} - {width})", ".endif",
                ".set .Li, 0",
                ".rept .Lleft",
                    "compute vmul, %(30 + .Li % 2), %(.Lleft + .Li / {width}), %(.Lright + .Li % {width})",
                    // A product is added after the next one is issued, since a result is ready a cycle late.
                    ".if .Li", "compute vadd, %(.Li - 1), %(.Li - 1), %(31 - .Li % 2)", ".endif",
                    ".set .Li, .Li + 1",
                ".endr",
                "subs {count}, #1",
                "compute vadd, %(.Li - 1), %(.Li - 1), %(31 - .Li % 2)",
            "bne 2b",
            "tile vstmia",
            ".purgem tile";
            n = const N,
            height = const side(tile_height(N), N, BOTTOM),
            width = const side(tile_width(N), N, RIGHT),
            sums = in(reg) sums.as_flattened_mut().as_mut_ptr().add(i * N + j),
            left = inout(reg) left.as_flattened().as_ptr().add((count - 1) * N + i + height) => _,
            right = inout(reg) right.as_flattened().as_ptr().add((count - 1) * N + j + width) => _,
            count = inout(reg) count => _,
            row = out(reg) _,
        );
    }
}
