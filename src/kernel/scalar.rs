//! The kernel for processors with floating point and no SIMD, such as RISC-V chips with an FPU.
//!
//! Sums are gathered a *tile* at a time, which is as many as the registers hold. Where N is no multiple of the
//! tile's side, the last tile overlaps the one before.

pub(crate) use super::band;
use super::{Matrix, float::mul_add, lanes};
pub use super::{
    float::{
        Mixing, add, add_products, any_under, mul, products, scale, signed_add, signed_mul, sqrt, to_fixed,
        weigh,
    },
    min_plus::{arrange_costs, follow_tags, relax},
};

/// The most sums of a step that are held at once.
const WIDEST: usize = 16;
/// The longest side of a tile of ξ. With its factors, that fills 32 registers.
const SIDE: usize = 5;
/// With more states, a step is not worth the flash that unrolling its rows would take.
const UNROLLED_STATES: usize = 8;

/// The side of the fewest equal tiles, of at most `longest`, that cover the `states`.
const fn side(states: usize, longest: usize) -> usize {
    states.div_ceil(states.div_ceil(longest))
}

#[inline(always)]
pub fn forward_step<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    backward_step(vector, &mut super::copied(vector), matrix, weights);
    super::sum(vector)
}

#[inline(always)]
pub fn backward_step<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    let width = const { side(N, WIDEST) };
    for tile in 0..const { N.div_ceil(WIDEST) } {
        let (first, mut sums) = ((tile * width).min(N - width), [0.0; WIDEST]);
        lanes!(k in WIDEST => if k < width { sums[k] = vector[0] * matrix.rows[0][first + k] });
        let mut add_row = core::convert::identity(
            #[inline(always)]
            |i: usize| {
                lanes!(k in WIDEST => if k < width {
                    sums[k] = mul_add(vector[i], matrix.rows[i][first + k], sums[k]);
                })
            },
        );
        if const { N <= UNROLLED_STATES } {
            lanes!(i in N => if i > 0 { add_row(i) });
        } else {
            (1..N).for_each(add_row);
        }
        lanes!(k in WIDEST => if k < width { product[first + k] = sums[k] });
    }
    lanes!(j in N => vector[j] = product[j] * weights[j]);
}

#[inline(never)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    let (side, across) = const { (side(N, SIDE), N.div_ceil(SIDE)) };
    macro_rules! each_sum {
        ($r:ident, $c:ident => $body:expr) => {
            lanes!($r in SIDE => lanes!($c in SIDE => if $r < side && $c < side { $body }))
        };
    }
    let mut add_tile = core::convert::identity(
        #[inline(always)]
        |index: usize| {
            let (new_rows, new_columns) = (index / across * side, index % across * side);
            let (top, first, mut tile) =
                (new_rows.min(N - side), new_columns.min(N - side), [[0.0; SIDE]; SIDE]);
            each_sum!(r, c => tile[r][c] = sums[top + r][first + c]);
            for (left, right) in left.iter().zip(right).rev() {
                each_sum!(r, c => tile[r][c] = mul_add(left[top + r], right[first + c], tile[r][c]));
            }
            // An earlier tile has added to the overlap already.
            each_sum!(r, c => if N.is_multiple_of(side) || top + r >= new_rows && first + c >= new_columns {
                sums[top + r][first + c] = tile[r][c];
            });
        },
    );
    // Where a tile's place is a constant, its factors need no addresses of their own.
    const FEW_TILES: usize = 4;
    if across * across <= FEW_TILES {
        lanes!(index in FEW_TILES => if index < across * across { add_tile(index) });
    } else {
        (0..across * across).for_each(add_tile);
    }
}
