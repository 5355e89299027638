//! Runs through a band of moves, in assembly. `kernel/stepwise.rs` documents them.
//!
//! A block of assembly takes a *tile* of neighbouring states through a whole run, with their values in
//! registers. It goes through the nearest diagonals, and jumps out after the last one that the model has.
//! At each step it leaves its *edge*, the values that the next tile's moves reach, for that tile to read.
//! Plain Rust adds any moves that lie further out, one step at a time.

#![allow(unsafe_code)]

use core::{mem::MaybeUninit, ptr};

use super::assembler::float_asm;
use crate::kernel::{LONGEST_RUN, Run, Tallies};

/// The longest move that the assembly covers.
const REACH: usize = 4;

/// The edge of a tile, before each step of a run.
type Edges = MaybeUninit<[[f32; REACH]; LONGEST_RUN]>;

/// The states in a full tile, and the most in the one that takes what is left over. That one goes first,
/// has no edge to load, and so has more registers to spare.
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

    /// A tile that has every state needs no edges, and they then take no stack.
    #[inline(always)]
    fn edges<const N: usize>(&self, edges: &mut Edges) -> *mut Edges {
        if N > self.most_left_over { edges } else { ptr::null_mut() }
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
    let (vector, mut edges) = (ptr::from_mut(vector), Edges::uninit());
    let edges = FORWARD.edges::<N>(&mut edges);
    let (mut out, stride) = if kept.len() < run.len() { (vector, 0) } else { (kept.as_mut_ptr(), 1) };
    let mut rest = run.offsets;
    while let Some(&offset) = rest.first() {
        let Some(steps) = rest.split_off(..if has_far_moves(band) { 1 } else { rest.len() }) else { return };
        let tile = ForwardTile { vector, band, table: run.table, steps, edges, out, stride };
        // SAFETY: `vector` came from a reference, and `out` has a row for each step or is `vector`. A run has
        // no more steps than `edges`. The states left over come first, and full tiles end exactly at N.
        unsafe {
            let far = has_far_moves(band).then(|| far_arrivals(&*vector, band));
            tile.run::<KEEPS, false>(0);
            let mut first = const { FORWARD.left_over(N) };
            while first < N {
                tile.run::<KEEPS, true>(first);
                first += FORWARD.full;
            }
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

/// What every tile of a forward run is given.
struct ForwardTile<'a, const N: usize> {
    vector: *mut [f32; N],
    band: &'a [[f32; N]],
    table: &'a [[f32; N]],
    steps: &'a [u32],
    edges: *mut Edges,
    out: *mut [f32; N],
    stride: usize,
}

impl<const N: usize> ForwardTile<'_, N> {
    /// # Safety
    /// The tile that starts at state `first` lies within N. A `FULL` one follows the tile before it, and any other
    /// starts at 0. `band` is not empty. `steps` are offsets of rows of `table`, and there is at least one. For each,
    /// `edges` has room and `out` has a row, `stride` rows apart.
    #[inline(always)]
    unsafe fn run<const KEEPS: bool, const FULL: bool>(&self, first: usize) {
        let Self { vector, band, table, steps, edges, out, stride } = *self;
        // SAFETY: the block reads the tile's part of `vector`, of each step's weights, and of each diagonal that
        // `band` has, with the moves from the edge. It writes the tile's part of `vector` and, if it `KEEPS` rows, of
        // those of `out`. It reads only edges that the tile before has written. It declares every register that it changes.
        unsafe {
            float_asm!(
                bytes = 80 * FORWARD.size(N, FULL) + 200;
                // The edge is in s0 on, then the values, the sums, and the stays if they fit. Moves pass through the rest.
                ".set .Lsums, {before} + {size}",
                ".set .Lstays, .Lsums",
                ".if {size} <= 8", ".set .Lstays, .Lsums + {size}", ".endif",
                ".set .Lmoves, .Lstays + {size}",
                // With fewer states still, so do the moves to the next state.
            ".set .Lnexts, .Lmoves",
            ".if {size} == {n} && {size} >= 2 && {size} <= 6", ".set .Lmoves, .Lnexts + {size} - 1", ".endif",
            ".set .Lroom, 32 - .Lmoves",
                "transfer vldmia, {vector}, {before}, %(.Lsums - 1)",
                ".if .Lstays != .Lsums", "transfer vldmia, {band}, %(.Lstays), %(.Lnexts - 1)", ".endif",
            ".if .Lnexts != .Lmoves",
                "cmp {width}, #1",
                "beq 3f",
                "addw {at}, {band}, #4 * {n}",
                "transfer vldmia, {at}, %(.Lnexts), %(.Lmoves - 1)",
            ".endif",
                "3:",
                ".if {before}", "transfer vldmia, {edges}, 0, %({before} - 1)", ".endif",
                ".if {size} < {n}", "stream vstmia, {edges}, %(.Lsums - {reach}), %(.Lsums - 1)", ".endif",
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
                        ".if .Ld == 1 && .Lnexts != .Lmoves",
                        "lanes vmul, %({size} - 1), %(.Lmoves), %(.Lnexts), 0",
                        "lanes vadd, %({size} - 1), %(.Lsums + 1), %(.Lsums + 1), %(.Lmoves)",
                        ".set .Lj, {size}",
                    ".else",
                        "addw {at}, {band}, #4 * (.Ld * {n} + .Lj - .Ld)",
                    ".endif",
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
                "transfer vldmia, {at}, {before}, %(.Lsums - 1)",
                "lanes vmul, {size}, {before}, {before}, %(.Lsums)",
                ".if {keeps}", "transfer vstmia, {out}, {before}, %(.Lsums - 1)", "add {out}, {stride}", ".endif",
                "cmp {step}, {end}",
                "bne 3b",
                "transfer vstmia, {vector}, {before}, %(.Lsums - 1)";
                n = const N,
                size = const FORWARD.size(N, FULL),
                before = const if FULL { REACH } else { 0 },
                reach = const REACH,
                keeps = const KEEPS as u32,
                vector = in(reg) vector.cast::<f32>().add(first),
                edges = inout(reg) edges => _,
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
    let (mut rest, mut edges) = (run.offsets, Edges::uninit());
    let (table, edges) = (run.table, BACKWARD.edges::<N>(&mut edges));
    while let (Some(&offset), [earlier @ .., alpha]) = (rest.last(), alphas) {
        let Some(steps) = rest.split_off(if has_far_moves(band) { rest.len() - 1 } else { 0 }..) else {
            return;
        };
        let far = has_far_moves(band).then(|| far_departures(vector, band, alpha, tallies.moves));

        let mut tile =
            BackwardTile { vector, beta, band, table, steps, edges, alphas, tallies: &mut tallies };
        // SAFETY: the states left over end at N, and full tiles begin exactly at 0.
        unsafe {
            let mut first = const { N - BACKWARD.left_over(N) };
            tile.run::<TALLIES, false>(first);
            while first > 0 {
                first -= BACKWARD.full;
                tile.run::<TALLIES, true>(first);
            }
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

/// What every tile of a backward run is given.
struct BackwardTile<'a, 'b, const N: usize> {
    vector: &'a mut [f32; N],
    beta: &'a mut [f32; N],
    band: &'a [[f32; N]],
    table: &'a [[f32; N]],
    steps: &'a [u32],
    edges: *mut Edges,
    alphas: &'a [[f32; N]],
    tallies: &'a mut Tallies<'b, N>,
}

impl<const N: usize> BackwardTile<'_, '_, N> {
    /// # Safety
    /// As [`backward_tiles`]. A `FULL` tile that starts at state `first` follows the tile after it, and any other
    /// ends at N. `steps` are offsets of rows of `table`. There is at least one, and `edges` has room for each.
    #[inline(always)]
    unsafe fn run<const TALLIES: bool, const FULL: bool>(&mut self, first: usize) {
        let Self { vector, beta, band, table, steps, edges, alphas, tallies } = self;
        // No register is left for the factor, so it waits in the place that β is written to at the end.
        beta[first.min(N - 1)] = tallies.factor;
        // SAFETY: the block reads the tile's part of `vector`, of each step's weights and α, and of each diagonal that
        // `band` has. It writes the tile's part of `vector`, `beta` and, if it `TALLIES`, of the sums for those diagonals
        // and weights. It reads only edges that the tile before has written. It declares every register that it changes.
        unsafe {
            float_asm!(
                bytes = 150 * BACKWARD.size(N, FULL) + 300;
                // The old values are in s0 on, then the edge, β and α. Moves and their sums pass through the rest.
                ".set .Lbeta, {size} + {after}",
                ".set .Lalpha, .Lbeta + {size}",
                ".set .Lmoves, .Lalpha + {size} * {tallies}",
                ".set .Lroom, (32 - .Lmoves) / (1 + {tallies})",
                ".set .Lsums, .Lmoves + .Lroom",
                "transfer vldmia, {vector}, 0, %({size} - 1)",
                "3:",
                ".if {after}", "transfer vldmia, {edges}, {size}, %(.Lbeta - 1)", ".endif",
                ".if {size} < {n}", "stream vstmia, {edges}, 0, %({reach} - 1)", ".endif",
                ".if {tallies}",
                    "stream vldmdb, {alpha}, %(.Lalpha), %(.Lmoves - 1)",
                    ".if {size} < {n}", "sub {alpha}, #4 * ({n} - {size})", ".endif",
                ".endif",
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
                "ldr {at}, [{step}, #-4]!",
                "add {at}, {table}, {at}, lsl #2",
                "transfer vldmia, {at}, 0, %({size} - 1)",
                "lanes vmul, {size}, 0, 0, %(.Lbeta)",
                ".if {tallies}",
                    "add {at}, {to_states}",
                    "vldr s31, [{beta}]",
                    "lanes vmul, {size}, %(.Lalpha), %(.Lalpha), %(.Lbeta)",
                    ".set .Li, .Lalpha",
                    ".rept {size}", "compute vmul, %(.Li), %(.Li), 31", ".set .Li, .Li + 1", ".endr",
                    "transfer vldmia, {at}, %(.Lmoves), %(.Lmoves + {size} - 1)",
                    "lanes vadd, {size}, %(.Lmoves), %(.Lmoves), %(.Lalpha)",
                    "transfer vstmia, {at}, %(.Lmoves), %(.Lmoves + {size} - 1)",
                ".endif",
                "cmp {step}, {end}",
                "bne 3b",
                "transfer vstmia, {beta}, %(.Lbeta), %(.Lalpha - 1)",
                "transfer vstmia, {vector}, 0, %({size} - 1)";
                n = const N,
                size = const BACKWARD.size(N, FULL),
                after = const if FULL { REACH } else { 0 },
                reach = const REACH,
                tallies = const TALLIES as u32,
                vector = in(reg) vector.as_mut_ptr().add(first),
                beta = in(reg) beta.as_mut_ptr().add(first),
                edges = inout(reg) *edges => _,
                band = in(reg) band.as_flattened().as_ptr().add(first),
                width = in(reg) band.len(),
                table = in(reg) table.as_flattened().as_ptr().add(first),
                step = inout(reg) steps.as_ptr_range().end => _,
                end = in(reg) steps.as_ptr(),
                // Just past the tile's part of the last row.
                alpha = inout(reg) alphas.as_flattened().as_ptr_range().end.sub(N - first - BACKWARD.size(N, FULL)) => _,
                moves = in(reg) tallies.moves.as_flattened_mut().as_mut_ptr().wrapping_add(first),
                to_states = in(reg) tallies.states.as_mut_ptr().expose_provenance().wrapping_sub(table.as_ptr().addr()),
                at = out(reg) _,
            );
        }
    }
}
