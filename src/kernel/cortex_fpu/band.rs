//! Steps through a band of moves, in assembly. `kernel/band.rs` documents them.
//!
//! A block of assembly takes a tile of neighbouring states through the nearest diagonals, and
//! jumps out after the last one that the model has. Plain Rust adds any that lie further out.

#![allow(unsafe_code)]

use super::assembler::float_asm;

/// The longest move that the assembly covers.
const REACH: usize = 4;

/// The states in a tile, and the most in the one that takes what is left over. That one has no
/// neighbours to load, and so has more registers to spare.
const FORWARD_TILES: (usize, usize) = (10, 13);
const BACKWARD_TILES: (usize, usize) = (5, 8);

/// The states that are left over. Beside a full tile, there are at least [`REACH`].
const fn left_over(states: usize, (full, most): (usize, usize)) -> usize {
    states - full * states.saturating_sub(most).div_ceil(full)
}

#[inline(always)]
pub fn forward_step<const N: usize>(
    vector: &[f32; N],
    next: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
) {
    // SAFETY: these are the first states.
    unsafe { forward_tile::<N, false>(0, vector, next, band, weights) };
    let mut first = const { left_over(N, FORWARD_TILES) };
    while first < N {
        // SAFETY: full tiles end exactly at N, and the states left over lie before them.
        unsafe { forward_tile::<N, true>(first, vector, next, band, weights) };
        first += FORWARD_TILES.0;
    }
    if N > REACH + 1 && band.len() > REACH + 1 {
        add_far_arrivals(vector, next, band, weights);
    }
}

#[cold]
#[inline(never)]
fn add_far_arrivals<const N: usize>(
    vector: &[f32; N],
    next: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
) {
    for (to, (next, weight)) in next.iter_mut().zip(weights).enumerate() {
        let far = band.iter().enumerate().skip(REACH + 1);
        let terms = far
            .map_while(|(distance, moves)| to.checked_sub(distance).map(|from| vector[from] * moves[from]));
        *next += weight * terms.fold(0.0, |sum, term| sum + term);
    }
}

const fn forward_size(states: usize, is_full: bool) -> usize {
    if is_full { FORWARD_TILES.0 } else { left_over(states, FORWARD_TILES) }
}

/// # Safety
/// The tile that starts at state `first` lies within N. A `FULL` one has [`REACH`] states before
/// it, and any other starts at 0.
#[inline(always)]
unsafe fn forward_tile<const N: usize, const FULL: bool>(
    first: usize,
    vector: &[f32; N],
    next: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
) {
    if band.is_empty() {
        return;
    }
    // SAFETY: the block reads the tile's part of `weights`, of `vector` with the states before it,
    // and of each diagonal that `band` has. It writes the tile's part of `next`, and
    // declares every register that it changes.
    unsafe {
        float_asm!(
            bytes = 80 * forward_size(N, FULL) + 200;
            // The old values are in s0 on, then the sums, and the moves pass through the rest.
            ".set .Lsums, {before} + {size}",
            ".set .Lmoves, .Lsums + {size}",
            ".set .Lroom, 32 - .Lmoves",
            ".if {before}",
                "sub {at}, {vector}, #4 * {before}",
                "transfer vldmia, {at}, 0, %(.Lsums - 1)",
            ".else",
                "transfer vldmia, {vector}, 0, %(.Lsums - 1)",
            ".endif",
            "transfer vldmia, {band}, %(.Lsums), %(.Lmoves - 1)",
            "lanes vmul, {size}, %(.Lsums), %(.Lsums), {before}",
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
            "transfer vldmia, {weights}, 0, %({size} - 1)",
            "lanes vmul, {size}, 0, 0, %(.Lsums)",
            "transfer vstmia, {next}, 0, %({size} - 1)";
            n = const N,
            size = const forward_size(N, FULL),
            before = const if FULL { REACH } else { 0 },
            reach = const REACH,
            vector = in(reg) vector.as_ptr().add(first),
            next = in(reg) next.as_mut_ptr().add(first),
            band = in(reg) band.as_flattened().as_ptr().add(first),
            weights = in(reg) weights.as_ptr().add(first),
            width = in(reg) band.len(),
            at = out(reg) _,
        );
    }
}

#[inline(always)]
pub fn backward_step<const N: usize, const SUMS: bool>(
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
    alpha: &[f32; N],
    sums: &mut [[f32; N]],
) {
    if band.is_empty() || SUMS && sums.len() < band.len() {
        return;
    }
    let far = (N > REACH + 1 && band.len() > REACH + 1)
        .then(|| far_departures::<N, SUMS>(vector, band, alpha, sums));
    // From the first state up, so that each tile still finds the old values after it.
    let mut first = 0;
    while first < const { N - left_over(N, BACKWARD_TILES) } {
        // SAFETY: the states left over lie after the tile, and the lengths are checked above.
        unsafe { backward_tile::<N, SUMS, true>(first, vector, beta, band, weights, alpha, sums) };
        first += BACKWARD_TILES.0;
    }
    // SAFETY: these are the last states, and the lengths are checked above.
    unsafe { backward_tile::<N, SUMS, false>(first, vector, beta, band, weights, alpha, sums) };
    if let Some(far) = far {
        for state in 0..N {
            beta[state] += far[state];
            vector[state] = beta[state] * weights[state];
        }
    }
}

#[cold]
#[inline(never)]
fn far_departures<const N: usize, const SUMS: bool>(
    vector: &[f32; N],
    band: &[[f32; N]],
    alpha: &[f32; N],
    sums: &mut [[f32; N]],
) -> [f32; N] {
    let mut beta = [0.0; N];
    for (distance, moves) in band.iter().enumerate().skip(REACH + 1) {
        for (from, ahead) in vector.iter().skip(distance).enumerate().take(N) {
            let onward = moves[from % N] * ahead;
            beta[from % N] += onward;
            if SUMS && let Some(sums) = sums.get_mut(distance) {
                sums[from % N] += alpha[from % N] * onward;
            }
        }
    }
    beta
}

const fn backward_size(states: usize, is_full: bool) -> usize {
    if is_full { BACKWARD_TILES.0 } else { left_over(states, BACKWARD_TILES) }
}

/// # Safety
/// A `FULL` tile that starts at state `first` has [`REACH`] states after it, and any other ends at N.
/// `band` is not empty, and if it `SUMS`, `sums` is as long.
#[inline(always)]
unsafe fn backward_tile<const N: usize, const SUMS: bool, const FULL: bool>(
    first: usize,
    vector: &mut [f32; N],
    beta: &mut [f32; N],
    band: &[[f32; N]],
    weights: &[f32; N],
    alpha: &[f32; N],
    sums: &mut [[f32; N]],
) {
    // SAFETY: the block reads the tile's part of `weights`, of `alpha`, of `vector` with the states
    // after it, and of each diagonal that `band` has. It writes the tile's part of `vector`, `beta`
    // and, if it `SUMS`, of those diagonals of `sums`. It declares every register that it changes.
    unsafe {
        float_asm!(
            bytes = 130 * backward_size(N, FULL) + 300;
            // The old values are in s0 on, then β and α. Moves and their sums pass through the rest.
            ".set .Lbeta, {size} + {after}",
            ".set .Lalpha, .Lbeta + {size}",
            ".set .Lmoves, .Lalpha + {size} * {sums_too}",
            ".set .Lroom, (32 - .Lmoves) / (1 + {sums_too})",
            ".set .Lsums, .Lmoves + .Lroom",
            "transfer vldmia, {vector}, 0, %(.Lbeta - 1)",
            ".if {sums_too}", "transfer vldmia, {alpha}, %(.Lalpha), %(.Lmoves - 1)", ".endif",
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
                        "stream vldmia, {band}, %(.Lmoves), %(.Lmoves + .Lcount - 1)",
                        ".if .Ld",
                            "lanes vmul, %(.Lcount), %(.Lmoves), %(.Lmoves), %(.Li + .Ld)",
                            "lanes vadd, %(.Lcount), %(.Lbeta + .Li), %(.Lbeta + .Li), %(.Lmoves)",
                            ".set .Lonward, .Lmoves",
                        ".else",
                            "lanes vmul, %(.Lcount), %(.Lbeta + .Li), %(.Lmoves), %(.Li)",
                            ".set .Lonward, .Lbeta + .Li",
                        ".endif",
                        ".if {sums_too}",
                            "lanes vmul, %(.Lcount), %(.Lmoves), %(.Lonward), %(.Lalpha + .Li)",
                            "transfer vldmia, {sums}, %(.Lsums), %(.Lsums + .Lcount - 1)",
                            "lanes vadd, %(.Lcount), %(.Lsums), %(.Lsums), %(.Lmoves)",
                            "stream vstmia, {sums}, %(.Lsums), %(.Lsums + .Lcount - 1)",
                        ".endif",
                        ".set .Li, .Li + .Lcount",
                    ".endr",
                    ".if .Lstop < {n} && .Ld < {reach}",
                        "addw {band}, {band}, #4 * ({n} - .Lstop)",
                        ".if {sums_too}", "addw {sums}, {sums}, #4 * ({n} - .Lstop)", ".endif",
                    ".endif",
                ".endif",
                ".set .Ld, .Ld + 1",
            ".endr",
            "2:",
            "transfer vstmia, {beta}, %(.Lbeta), %(.Lalpha - 1)",
            "transfer vldmia, {weights}, 0, %({size} - 1)",
            "lanes vmul, {size}, 0, 0, %(.Lbeta)",
            "transfer vstmia, {vector}, 0, %({size} - 1)";
            n = const N,
            size = const backward_size(N, FULL),
            after = const if FULL { REACH } else { 0 },
            reach = const REACH,
            sums_too = const SUMS as u32,
            vector = in(reg) vector.as_mut_ptr().add(first),
            beta = in(reg) beta.as_mut_ptr().add(first),
            weights = in(reg) weights.as_ptr().add(first),
            alpha = in(reg) alpha.as_ptr().add(first),
            band = inout(reg) band.as_flattened().as_ptr().add(first) => _,
            sums = inout(reg) sums.as_flattened_mut().as_mut_ptr().wrapping_add(first) => _,
            width = in(reg) band.len(),
        );
    }
}
