//! The kernel for processors with SIMD: rows of the matrix, four columns at a time.
//!
//! Where N is not a multiple of four, the last group overlaps the one before. Both give the same
//! values for the columns that they share.

use bytemuck::{Pod, cast};
use wide::{f32x4, i16x8, i32x8, u8x16, u32x4};

pub(crate) use super::band;
pub use super::float::{
    Mixing, add, add_products, any_under, mul, products, scale, signed_add, signed_mul, sqrt, to_fixed, weigh,
};
use super::{Matrix, TAG_MASK, lanes, min_plus};

const LANES: usize = 4;
/// The groups that are summed at once, which is half the registers of x86.
const HELD: usize = 8;

/// Where a group starts, and whether it moves as a whole. A short vector of odd length moves entry
/// by entry, which keeps it in registers: in memory, overlapping groups would stall each other.
#[inline(always)]
fn place<const N: usize>(group: usize) -> (usize, bool) {
    ((group * LANES).min(N.saturating_sub(LANES)), N == LANES || N >= 2 * LANES)
}

/// The entries of one group; with under four states, the last is repeated.
#[inline(always)]
fn load<T: Pod, V: Pod, const N: usize>(vector: &[T; N], group: usize) -> V {
    let (start, is_whole) = place::<N>(group);
    match vector[start..].first_chunk::<LANES>() {
        Some(entries) if is_whole => cast(*entries),
        _ => cast::<[T; LANES], V>(core::array::from_fn(|lane| vector[(start + lane).min(N - 1)])),
    }
}

#[inline(always)]
fn store<T: Pod, V: Pod, const N: usize>(vector: &mut [T; N], group: usize, values: V) {
    let ((start, is_whole), values) = (place::<N>(group), cast::<V, [T; LANES]>(values));
    match vector[start..].first_chunk_mut() {
        Some(entries) if is_whole => *entries = values,
        _ => lanes!(lane in LANES => if lane < N { vector[start + lane] = values[lane] }),
    }
}

/// Folds `term(i, group)` over the rows i with `join`, and hands each group's result to `finish`.
#[inline(always)]
fn fold_rows<V: Copy, const N: usize>(
    term: impl Fn(usize, usize) -> V,
    join: impl Fn(V, V) -> V,
    mut finish: impl FnMut(usize, V),
) {
    let groups = N.div_ceil(LANES);
    for first in (0..groups.div_ceil(HELD)).map(|block| block * HELD) {
        let mut held = [four_rows::<V, N>(0, first, &term, &join); HELD];
        lanes!(g in HELD => if g > 0 && first + g < groups { held[g] = four_rows::<V, N>(0, first + g, &term, &join) });
        for i in (1..groups).map(|block| block * LANES) {
            lanes!(g in HELD => if first + g < groups {
                held[g] = join(held[g], four_rows::<V, N>(i, first + g, &term, &join));
            });
        }
        lanes!(g in HELD => if first + g < groups { finish(first + g, held[g]) });
    }
}

/// Rows are joined in fours before they meet the result, which shortens the chain that each step waits for.
#[inline(always)]
fn four_rows<V, const N: usize>(
    i: usize,
    group: usize,
    term: impl Fn(usize, usize) -> V,
    join: impl Fn(V, V) -> V,
) -> V {
    let pair = |i| if i + 1 < N { join(term(i, group), term(i + 1, group)) } else { term(i, group) };
    if i + 2 < N { join(pair(i), pair(i + 2)) } else { pair(i) }
}

/// vector(j) = weights(j) Σᵢ vector(i) matrix(i, j), for a matrix with no zeros. Returns a number
/// between the largest entry of the result and the sum of all.
#[inline(always)]
pub fn forward_step<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    let largest = step(vector, &mut { *vector }, matrix, weights);
    let [a, b, c, d] = largest.to_array();
    let larger = |a: f32, b: f32| if a > b { a } else { b };
    larger(larger(a, c), larger(b, d))
}

/// The same step, which leaves the sums in `product` before they are weighted.
#[inline(always)]
pub fn backward_step<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    step(vector, product, matrix, weights);
}

/// [`backward_step`], returning four of the new entries, among them the largest.
#[inline(always)]
fn step<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) -> f32x4 {
    let (factors, mut largest) = (*vector, f32x4::ZERO);
    if const { cfg!(target_feature = "avx2") && N >= 16 && N.is_multiple_of(2 * LANES) } {
        *product = wide_product(&factors, matrix.rows);
        *vector = super::times(product, weights);
        return (0..N / LANES).fold(largest, |largest, group| largest.fast_max(load(vector, group)));
    }
    fold_rows::<f32x4, N>(
        #[inline(always)]
        |i, group| f32x4::splat(factors[i]) * load::<_, f32x4, N>(&matrix.rows[i], group),
        |a, b| a + b,
        #[inline(always)]
        |group, sums| {
            store(product, group, sums);
            let weighted = sums * load::<_, f32x4, N>(weights, group);
            store(vector, group, weighted);
            largest = if group == 0 { weighted } else { largest.fast_max(weighted) };
        },
    );
    largest
}

/// Σᵢ factors(i) rows(i, j), as plain loops. Where the build allows more than four lanes, the compiler uses them.
#[inline(always)]
fn wide_product<const N: usize>(factors: &[f32; N], rows: &[[f32; N]; N]) -> [f32; N] {
    let mut sums = [0.0; N];
    for ([a, b, c, d], [first, second, third, fourth]) in factors.as_chunks().0.iter().zip(rows.as_chunks().0)
    {
        for j in 0..N {
            sums[j] += (a * first[j] + b * second[j]) + (c * third[j] + d * fourth[j]);
        }
    }
    sums
}

/// sums(i, j) += left(i) right(j) for each pair of vectors in turn, the last pair first.
#[inline(always)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    // A tile is as many whole rows as the registers hold.
    let groups = N.div_ceil(LANES);
    let height = (HELD / groups).clamp(1, LANES);
    for top in (0..N.div_ceil(height)).map(|tile| tile * height) {
        let mut tile = [[f32x4::ZERO; N]; LANES];
        let rows = core::convert::identity(
            #[inline(always)]
            |r: usize| (top + r).min(N - 1),
        );
        lanes!(r in LANES => if r < height { (0..groups).for_each(|g| tile[r][g] = load(&sums[rows(r)], g)) });
        for (left, right) in left.iter().zip(right).rev() {
            lanes!(r in LANES => if r < height {
                let factor = f32x4::splat(left[rows(r)]);
                (0..groups).for_each(|g| tile[r][g] += factor * load::<_, f32x4, N>(right, g));
            });
        }
        // The last tile may repeat a row, with the same result.
        lanes!(r in LANES => if r < height { (0..groups).for_each(|g| store(&mut sums[rows(r)], g, tile[r][g])) });
    }
}

/// Before SSE4.1, x86 has a quick minimum only for f32s. Positive ones are ordered as their bits are.
const COMPARES_AS_FLOATS: bool = cfg!(all(target_feature = "sse2", not(target_feature = "sse4.1")));

/// What is added to every cost, so that none looks subnormal.
const fn lift(states: usize) -> u32 {
    if COMPARES_AS_FLOATS && states >= LANES { f32::MIN_POSITIVE.to_bits() } else { 0 }
}

/// Lays out a matrix of integer costs, given as its columns, for [`relax`].
pub const fn arrange_costs<const N: usize>(matrix: &mut [[u32; N]; N]) {
    let mut cell = 0;
    while cell < N * N {
        let (i, j) = (cell / N, cell % N);
        if i <= j {
            (matrix[i][j], matrix[j][i]) =
                (matrix[j][i].wrapping_add(lift(N)), matrix[i][j].wrapping_add(lift(N)));
        }
        cell += 1;
    }
}

/// scores(j) = costs(j) + minᵢ (scores(i) without its tag) + matrix(i, j), where every sum is below 0x7f00_0000.
/// No entry of the matrix reaches 0x2080_0000, and no two scores differ by 0x5f00_0000.
#[inline(always)]
pub fn relax<const N: usize>(scores: &mut [u32; N], matrix: &[[u32; N]; N], costs: Option<&[u32; N]>) {
    let costs = costs.unwrap_or(const { &[0; N] });
    let previous = *scores;
    if N < LANES {
        // Each step waits for the last, and plain integers have the shorter wait.
        let term = |i: usize, j: usize| (previous[i] & !TAG_MASK).wrapping_add(matrix[i][j]);
        let least = |j| (0..N).fold(u32::MAX, |least, i| least.min(term(i, j)));
        return lanes!(j in N => scores[j] = least(j).wrapping_add(costs[j]));
    }
    // With one group there is time to add the costs to every move beforehand, which shortens the wait.
    // Those sums may be too large to compare as floats.
    let costs_first = N == LANES && !COMPARES_AS_FLOATS;
    fold_rows::<u32x4, N>(
        #[inline(always)]
        |i, group| {
            let mut entries = load::<_, u32x4, N>(&matrix[i], group);
            if costs_first {
                // The mask changes nothing, but stops the compiler from reordering the sum.
                entries = (entries + load::<_, u32x4, N>(costs, group)) & u32x4::splat(u32::MAX >> 1);
            }
            (u32x4::splat(previous[i]) & u32x4::splat(!TAG_MASK)) + entries
        },
        #[inline(always)]
        |a, b| if COMPARES_AS_FLOATS { cast(f32x4::fast_min(cast(a), cast(b))) } else { a.min(b) },
        #[inline(always)]
        |group, least| {
            let costs = if costs_first { u32x4::splat(0) } else { load(costs, group) };
            store(scores, group, least + costs - u32x4::splat(lift(N)));
        },
    );
}

/// As in `min_plus`, where each step waits for a load. With a row's tags packed in a word, it waits only for a shift.
#[inline(always)]
pub fn follow_tags<const N: usize>(
    rows: &[[u32; N]],
    path: &mut [u8],
    last: u8,
    is_whole: bool,
) -> Option<u8> {
    if N > size_of::<u64>() {
        return min_plus::follow_tags(rows, path, last, is_whole);
    }
    let named = |shift: u64| Some(shift as u8 / 8).filter(|&state| is_whole || usize::from(state) < N);
    // The low byte of `shift` is eight times the state, which is where its tag lies in the word.
    let mut shift = 8 * u64::from(last);
    for (row, out) in rows.iter().zip(path).rev() {
        let entries = i32x8::new(core::array::from_fn(|i| row.get(i).map_or(0, |&entry| entry as i32)));
        let tags = i16x8::from_i32x8_saturate(entries & i32x8::splat(TAG_MASK as i32));
        let [tags, _] = cast::<_, [u64; 2]>(u8x16::narrow_i16x8(tags, tags));
        (*out, shift) = (named(shift)?, (8 * u64::from_le(tags)).wrapping_shr(shift as u32));
    }
    named(shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wide_product_has_every_term() {
        let factors: [f32; 24] = core::array::from_fn(|i| i as f32 + 1.0);
        let rows = core::array::from_fn(|i| core::array::from_fn(|j| ((i * 7 + j * 3) % 11) as f32));
        let exact: [f32; 24] = core::array::from_fn(|j| (0..24).map(|i| factors[i] * rows[i][j]).sum());
        assert_eq!(wide_product(&factors, &rows), exact);
    }
}
