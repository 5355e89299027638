//! Steps through a dense matrix that has too many states for its vector to stay in registers.

#![allow(unsafe_code)]

use super::assembler::float_asm;

/// The sums that are held at once. Their entries take as many registers again, and the factor one.
const TILE: usize = 15;

/// sums(j) = Σᵢ vector(i) rows(i, j)
#[inline(always)]
pub fn product<const N: usize>(sums: &mut [f32; N], vector: &[f32; N], rows: &[[f32; N]; N]) {
    let mut first = 0;
    while first + TILE < N {
        product_tile::<N, false>(first, sums, vector, rows);
        first += TILE;
    }
    product_tile::<N, true>(first, sums, vector, rows);
}

const fn size(states: usize, is_last: bool) -> usize {
    if is_last { (states - 1) % TILE + 1 } else { TILE }
}

/// [`product`] for the tile of columns from `first` on.
#[inline(always)]
fn product_tile<const N: usize, const LAST: bool>(
    first: usize,
    sums: &mut [f32; N],
    vector: &[f32; N],
    rows: &[[f32; N]; N],
) {
    if first + size(N, LAST) > N {
        return;
    }
    // SAFETY: the tile lies within N, by the test above. The block reads `vector` and the tile's part of each
    // row, writes its part of `sums`, and declares every register that it changes.
    unsafe {
        float_asm!(
            bytes = 16 * TILE + 60;
            ".macro times_factor to",
                ".set .Lj, 0",
                ".rept {size}", "compute vmul, %(\\to + .Lj), %({size} + .Lj), 31", ".set .Lj, .Lj + 1", ".endr",
            ".endm",
            ".macro next_row",
                "stream vldmia, {vector}, 31, 31",
                "transfer vldmia, {row}, {size}, %(2 * {size} - 1)",
                "addw {row}, {row}, #4 * {n}",
            ".endm",
            "next_row",
            "times_factor 0",
            "b 3f",
            "2:",
                "next_row",
                "times_factor {size}",
                "lanes vadd, {size}, 0, 0, {size}",
            "3:",
                "cmp {vector}, {end}",
                "bne 2b",
            "transfer vstmia, {sums}, 0, %({size} - 1)",
            ".purgem times_factor",
            ".purgem next_row";
            n = const N,
            size = const size(N, LAST),
            sums = in(reg) sums.as_mut_ptr().add(first),
            vector = inout(reg) vector.as_ptr() => _,
            end = in(reg) vector.as_ptr_range().end,
            row = inout(reg) rows.as_flattened().as_ptr().add(first) => _,
        );
    }
}
