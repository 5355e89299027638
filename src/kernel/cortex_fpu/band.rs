//! Runs through a band of moves, in assembly. `kernel/stepwise.rs` documents them.
//!
//! A block of assembly takes a tile of neighbouring states through the nearest diagonals, and
//! jumps out after the last one that the model has. Plain Rust adds any that lie further out.
//! Where one tile holds every state, the block loops over the run with the vector in registers.

#![allow(unsafe_code)]

use core::ptr;

use super::assembler::float_asm;
use crate::kernel::{Run, Tallies};

/// The longest move that the assembly covers.
const REACH: usize = 4;

/// The states in a full tile, and the most in the one that takes what is left over. That one has no
/// neighbours to load, and so has more registers to spare.
struct Tiling {
    full: usize,
    most_left_over: usize,
}

const FORWARD: Tiling = Tiling { full: 10, most_left_over: 13 };
const BACKWARD: Tiling = Tiling { full: 5, most_left_over: 8 };

impl Tiling {
    /// The states that are left over. Beside a full tile, there are at least [`REACH`].
    const fn left_over(&self, states: usize) -> usize {
        states - self.full * states.saturating_sub(self.most_left_over).div_ceil(self.full)
    }

    const fn size(&self, states: usize, is_full: bool) -> usize {
        if is_full { self.full } else { self.left_over(states) }
    }
}

#[inline(always)]
fn has_far_moves<const N: usize>(band: &[[f32; N]]) -> bool {
    N > REACH + 1 && band.len() > REACH + 1
}

#[inline(always)]
pub fn forward_run<const N: usize, const KEEPS: bool>(
    vector: &mut [f32; N],
    band: &[[f32; N]],
    run: &Run<'_, N>,
    kept: &mut [[f32; N]],
) {
    if band.is_empty() {
        return;
    }
    // Rows that are not kept all go to the vector itself.
    let vector = ptr::from_mut(vector);
    let (mut out, stride) = if kept.len() < run.len() { (vector, 0) } else { (kept.as_mut_ptr(), 1) };
    let mut rest = run.offsets.as_slice();
    while let Some(&offset) = rest.first() {
        let is_whole = N <= FORWARD.most_left_over && !has_far_moves(band);
        let Some(steps) = rest.split_off(..if is_whole { rest.len() } else { 1 }) else { return };
        // SAFETY: `vector` came from a reference, and `out` has a row for each step or is `vector`.
        // Full tiles end exactly at N, and the states left over lie before them.
        unsafe {
            let far = has_far_moves(band).then(|| far_arrivals(&*vector, band));
            // From the last state down, so that each tile still finds the old values before it.
            let mut first = N;
            while first > const { FORWARD.left_over(N) } {
                first -= FORWARD.full;
                forward_tile::<N, KEEPS, true>(first, vector, band, run.table, steps, out, stride);
            }
            forward_tile::<N, KEEPS, false>(0, vector, band, run.table, steps, out, stride);
            if let Some(far) = far {
                super::add_products(&mut *vector, &far, run.weights(offset), 1.0);
                out.write(vector.read());
            }
        }
        out = out.wrapping_add(stride);
    }
}

#[cold]
#[inline(never)]
fn far_arrivals<const N: usize>(vector: &[f32; N], band: &[[f32; N]]) -> [f32; N] {
    let mut sums = [0.0; N];
    for distance in REACH + 1..band.len().min(N) {
        for from in 0..N - distance {
            sums[(from + distance).min(N - 1)] += vector[from] * band[distance][from];
        }
    }
    sums
}

/// # Safety
/// The tile that starts at state `first` lies within N. A `FULL` one has [`REACH`] states before it,
/// and any other starts at 0. `band` is not empty. `steps` are offsets of rows of `table`: at least one,
/// and no more unless the tile holds every state. For each, `out` has a row, `stride` rows apart.
#[inline(always)]
unsafe fn forward_tile<const N: usize, const KEEPS: bool, const FULL: bool>(
    first: usize,
    vector: *mut [f32; N],
    band: &[[f32; N]],
    table: &[[f32; N]],
    steps: &[u32],
    out: *mut [f32; N],
    stride: usize,
) {
    // SAFETY: the block reads the tile's part of each step's weights, of `vector` with the states before
    // it, and of each diagonal that `band` has. It writes the tile's part of `vector` and, if it `KEEPS`
    // rows, of those of `out`. It declares every register that it changes.
    unsafe {
        float_asm!(
            bytes = 80 * FORWARD.size(N, FULL) + 200;
            // The old values are in s0 on, then the sums, then the stays if they fit. Moves pass through the rest.
            ".set .Lsums, {before} + {size}",
            ".set .Lstays, .Lsums",
            ".if {size} == {n} && {size} <= 8", ".set .Lstays, .Lsums + {size}", ".endif",
            ".set .Lmoves, .Lstays + {size}",
            ".set .Lroom, 32 - .Lmoves",
            "transfer vldmia, {vector}, 0, %(.Lsums - 1)",
            ".if .Lstays != .Lsums", "transfer vldmia, {band}, %(.Lstays), %(.Lmoves - 1)", ".endif",
            "3:",
            ".if .Lstays == .Lsums", "transfer vldmia, {band}, %(.Lstays), %(.Lmoves - 1)", ".endif",
            "lanes vmul, {size}, %(.Lsums), %(.Lstays), {before}",
            ".set .Ld, 1",
            ".rept {reach}",
                // The first states of the model have no state this far before them.
                ".set .Lj, 0",
                ".if {before} == 0", ".set .Lj, .Ld", ".endif",
                ".if .Lj < {size}",
                    "cmp {width}, #.Ld",
                    "beq 2f",
                    "addw {at}, {band}, #4 * (.Ld * {n} + .Lj - .Ld)",
                    ".rept ({size} - .Lj + .Lroom - 1) / .Lroom",
                        ".set .Lcount, {size} - .Lj",
                        ".if .Lcount > .Lroom", ".set .Lcount, .Lroom", ".endif",
                        "stream vldmia, {at}, %(.Lmoves), %(.Lmoves + .Lcount - 1)",
                        "lanes vmul, %(.Lcount), %(.Lmoves), %(.Lmoves), %({before} + .Lj - .Ld)",
                        "lanes vadd, %(.Lcount), %(.Lsums + .Lj), %(.Lsums + .Lj), %(.Lmoves)",
                        ".set .Lj, .Lj + .Lcount",
                    ".endr",
                ".endif",
                ".set .Ld, .Ld + 1",
            ".endr",
            "2:",
            "ldr {at}, [{step}], #4",
            "add {at}, {table}, {at}, lsl #2",
            "transfer vldmia, {at}, 0, %({size} - 1)",
            "lanes vmul, {size}, 0, 0, %(.Lsums)",
            ".if {keeps}", "transfer vstmia, {out}, 0, %({size} - 1)", "add {out}, {stride}", ".endif",
            ".if {size} == {n}", "cmp {step}, {end}", "bne 3b", ".endif",
            ".if {before}", "add {vector}, #4 * {before}", ".endif",
            "transfer vstmia, {vector}, 0, %({size} - 1)";
            n = const N,
            size = const FORWARD.size(N, FULL),
            before = const if FULL { REACH } else { 0 },
            reach = const REACH,
            keeps = const KEEPS as u32,
            vector = inout(reg) vector.cast::<f32>().add(first - if FULL { REACH } else { 0 }) => _,
            band = in(reg) band.as_flattened().as_ptr().add(first),
            width = in(reg) band.len(),
            table = in(reg) table.as_flattened().as_ptr().add(first),
            step = inout(reg) steps.as_ptr() => _,
            end = in(reg) steps.as_ptr_range().end,
            out = inout(reg) out.cast::<f32>().add(first) => _,
            stride = in(reg) stride * size_of::<[f32; N]>(),
            at = out(reg) _,
        );
    }
}

#[inline(always)]
pub fn backward_run<const N: usize>(
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    run: &Run<'_, N>,
    alphas: &[[f32; N]],
    tallies: Option<Tallies<'_, N>>,
) {
    match tallies {
        _ if band.is_empty() || alphas.len() < run.len() => {}
        Some(tallies) if tallies.moves.len() < band.len() || tallies.states.len() < run.table.len() => {}
        // SAFETY: the lengths are checked above.
        Some(tallies) => unsafe { backward_tiles::<N, true>(vector, beta, band, run, alphas, tallies) },
        // SAFETY: likewise.
        None => unsafe {
            let none = Tallies { moves: &mut [], states: &mut [], factor: 0.0 };
            backward_tiles::<N, false>(vector, beta, band, run, alphas, none)
        },
    }
}

/// # Safety
/// `band` is not empty, and `alphas` has a row for each step. If it `TALLIES`, they are as long as
/// the band and the table.
#[inline(always)]
unsafe fn backward_tiles<const N: usize, const TALLIES: bool>(
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    run: &Run<'_, N>,
    mut alphas: &[[f32; N]],
    mut tallies: Tallies<'_, N>,
) {
    let mut rest = run.offsets.as_slice();
    while let (Some(&offset), [earlier @ .., alpha]) = (rest.first(), alphas) {
        let is_whole = N <= BACKWARD.most_left_over && !has_far_moves(band);
        let Some(steps) = rest.split_off(..if is_whole { rest.len() } else { 1 }) else { return };
        let far = has_far_moves(band).then(|| far_departures(vector, band, alpha, tallies.moves));
        // From the first state up, so that each tile still finds the old values after it.
        let mut first = 0;
        // SAFETY: the states left over lie after the full tiles, and end at N.
        unsafe {
            while first < const { N - BACKWARD.left_over(N) } {
                backward_tile::<N, TALLIES, true>(
                    first,
                    [vector, beta],
                    band,
                    run.table,
                    steps,
                    alphas,
                    &mut tallies,
                );
                first += BACKWARD.full;
            }
            backward_tile::<N, TALLIES, false>(
                first,
                [vector, beta],
                band,
                run.table,
                steps,
                alphas,
                &mut tallies,
            );
        }
        if let Some(far) = far {
            add_far_departures(&far, [vector, beta], run.weights(offset), alpha, offset, &mut tallies);
        }
        alphas = earlier;
    }
}

#[cold]
#[inline(never)]
fn far_departures<const N: usize>(
    vector: &[f32; N],
    band: &[[f32; N]],
    alpha: &[f32; N],
    sums: &mut [[f32; N]],
) -> [f32; N] {
    let mut beta = [0.0; N];
    for distance in REACH + 1..band.len().min(N) {
        for from in 0..N - distance {
            let onward = band[distance][from] * vector[(from + distance).min(N - 1)];
            beta[from] += onward;
            if let Some(sums) = sums.get_mut(distance) {
                sums[from] += alpha[from] * onward;
            }
        }
    }
    beta
}

#[inline(always)]
fn add_far_departures<const N: usize>(
    far: &[f32; N],
    [vector, beta]: [&mut [f32; N]; 2],
    weights: &[f32; N],
    alpha: &[f32; N],
    offset: u32,
    tallies: &mut Tallies<'_, N>,
) {
    for state in 0..N {
        beta[state] += far[state];
        vector[state] = beta[state] * weights[state];
    }
    let factor = tallies.factor;
    if let Some(states) = tallies.states_at(offset) {
        super::add_products(states, alpha, far, factor);
    }
}

/// # Safety
/// As [`backward_tiles`]. A `FULL` tile that starts at state `first` has [`REACH`] states after it, and any
/// other ends at N. `steps` are offsets of rows of `table`: at least one, and no more unless the tile
/// holds every state.
#[inline(always)]
unsafe fn backward_tile<const N: usize, const TALLIES: bool, const FULL: bool>(
    first: usize,
    [vector, beta]: [&mut [f32; N]; 2],
    band: &[[f32; N]],
    table: &[[f32; N]],
    steps: &[u32],
    alphas: &[[f32; N]],
    tallies: &mut Tallies<'_, N>,
) {
    // SAFETY: the block reads the tile's part of each step's weights and α, of `vector` with the states
    // after it, and of each diagonal that `band` has. It writes the tile's part of `vector`, `beta` and, if it
    // `TALLIES`, of the sums for those diagonals and weights. It declares every register that it changes.
    unsafe {
        float_asm!(
            bytes = 150 * BACKWARD.size(N, FULL) + 300;
            // The old values are in s0 on, then β and α. Moves and their sums pass through the rest.
            ".set .Lbeta, {size} + {after}",
            ".set .Lalpha, .Lbeta + {size}",
            ".set .Lmoves, .Lalpha + {size} * {tallies}",
            ".set .Lroom, (32 - .Lmoves) / (1 + {tallies})",
            ".set .Lsums, .Lmoves + .Lroom",
            "transfer vldmia, {vector}, 0, %(.Lbeta - 1)",
            "3:",
            ".if {tallies}", "stream vldmdb, {alpha}, %(.Lalpha), %(.Lmoves - 1)", ".endif",
            ".set .Ld, 0",
            ".rept {reach} + 1",
                // The last states of the model have no state this far after them.
                ".set .Lstop, {size}",
                ".if {after} == 0", ".set .Lstop, {size} - .Ld", ".endif",
                ".if .Lstop > 0",
                    ".if .Ld", "cmp {width}, #.Ld", "beq 2f", ".endif",
                    ".set .Li, 0",
                    ".rept (.Lstop + .Lroom - 1) / .Lroom",
                        ".set .Lcount, .Lstop - .Li",
                        ".if .Lcount > .Lroom", ".set .Lcount, .Lroom", ".endif",
                        "addw {at}, {band}, #4 * (.Ld * {n} + .Li)",
                        "transfer vldmia, {at}, %(.Lmoves), %(.Lmoves + .Lcount - 1)",
                        ".if .Ld",
                            "lanes vmul, %(.Lcount), %(.Lmoves), %(.Lmoves), %(.Li + .Ld)",
                            "lanes vadd, %(.Lcount), %(.Lbeta + .Li), %(.Lbeta + .Li), %(.Lmoves)",
                            ".set .Lonward, .Lmoves",
                        ".else",
                            "lanes vmul, %(.Lcount), %(.Lbeta + .Li), %(.Lmoves), %(.Li)",
                            ".set .Lonward, .Lbeta + .Li",
                        ".endif",
                        ".if {tallies}",
                            "lanes vmul, %(.Lcount), %(.Lmoves), %(.Lonward), %(.Lalpha + .Li)",
                            "addw {at}, {moves}, #4 * (.Ld * {n} + .Li)",
                            "transfer vldmia, {at}, %(.Lsums), %(.Lsums + .Lcount - 1)",
                            "lanes vadd, %(.Lcount), %(.Lsums), %(.Lsums), %(.Lmoves)",
                            "transfer vstmia, {at}, %(.Lsums), %(.Lsums + .Lcount - 1)",
                        ".endif",
                        ".set .Li, .Li + .Lcount",
                    ".endr",
                ".endif",
                ".set .Ld, .Ld + 1",
            ".endr",
            "2:",
            "ldr {at}, [{step}], #4",
            "add {at}, {table}, {at}, lsl #2",
            "transfer vldmia, {at}, 0, %({size} - 1)",
            "lanes vmul, {size}, 0, 0, %(.Lbeta)",
            ".if {tallies}",
                "add {at}, {to_states}",
                "vmov s31, {factor}",
                "lanes vmul, {size}, %(.Lalpha), %(.Lalpha), %(.Lbeta)",
                ".set .Li, .Lalpha",
                ".rept {size}", "compute vmul, %(.Li), %(.Li), 31", ".set .Li, .Li + 1", ".endr",
                "transfer vldmia, {at}, %(.Lmoves), %(.Lmoves + {size} - 1)",
                "lanes vadd, {size}, %(.Lmoves), %(.Lmoves), %(.Lalpha)",
                "transfer vstmia, {at}, %(.Lmoves), %(.Lmoves + {size} - 1)",
            ".endif",
            ".if {size} == {n}", "cmp {step}, {end}", "bne 3b", ".endif",
            "transfer vstmia, {beta}, %(.Lbeta), %(.Lalpha - 1)",
            "transfer vstmia, {vector}, 0, %({size} - 1)";
            n = const N,
            size = const BACKWARD.size(N, FULL),
            after = const if FULL { REACH } else { 0 },
            reach = const REACH,
            tallies = const TALLIES as u32,
            vector = in(reg) vector.as_mut_ptr().add(first),
            beta = in(reg) beta.as_mut_ptr().add(first),
            band = in(reg) band.as_flattened().as_ptr().add(first),
            width = in(reg) band.len(),
            table = in(reg) table.as_flattened().as_ptr().add(first),
            step = inout(reg) steps.as_ptr() => _,
            end = in(reg) steps.as_ptr_range().end,
            // Just past the tile's part of the last row.
            alpha = inout(reg) alphas.as_flattened().as_ptr_range().end.sub(N - first - BACKWARD.size(N, FULL)) => _,
            moves = in(reg) tallies.moves.as_flattened_mut().as_mut_ptr().wrapping_add(first),
            to_states = in(reg) tallies.states.as_mut_ptr().expose_provenance().wrapping_sub(table.as_ptr().addr()),
            factor = in(reg) tallies.factor.to_bits(),
            at = out(reg) _,
        );
    }
}
