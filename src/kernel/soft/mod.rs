//! The kernel for chips without an FPU: integer arithmetic on the bit patterns of f32s.

mod scalar;

use scalar::{SPARE_BITS, add_half_units, exponent, high_product, pack};

use super::{Matrix, lanes};
use crate::number::{FRACTION_BITS, exponent_of};

/// A word has room for the carries of this many terms, beside the precision that they need.
const MOST_FUSED_TERMS: usize = 32;

#[inline(never)]
pub fn mul(a: f32, b: f32) -> f32 {
    scalar::mul(a, b)
}

#[inline(never)]
pub fn add(a: f32, b: f32) -> f32 {
    scalar::add(a, b)
}

#[inline(never)]
pub fn weigh<const N: usize>(vector: &mut [f32; N], weights: &[f32; N]) {
    vector.iter_mut().zip(weights).for_each(|(value, &weight)| *value = scalar::mul(*value, weight));
}

#[inline(never)]
pub fn scale<const N: usize>(vector: &mut [f32; N], factor: f32) {
    vector.iter_mut().for_each(|value| *value = scalar::mul(factor, *value));
}

#[inline(never)]
pub fn add_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], factor: f32) {
    for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
        // Unless the sequence is weighted, the factor is a power of two and only moves the exponent.
        if factor.to_bits() << (u32::BITS - FRACTION_BITS) == 0 && exponent(factor) != 0 {
            if exponent(a) != 0 {
                *sum = mul_add(a, exponent(a) + exponent_of(factor), b, *sum);
            }
        } else {
            *sum = add(*sum, mul(mul(a, b), factor));
        }
    }
}

#[inline(always)]
pub fn magnitude<const N: usize>(vector: &[f32; N]) -> f32 {
    let mut largest = 0;
    lanes!(i in N => largest = vector[i].to_bits().max(largest));
    f32::from_bits(largest)
}

#[inline(always)]
pub fn advance<const N: usize>(vector: &mut [f32; N], matrix: Matrix<'_, N>, weights: &[f32; N]) -> f32 {
    retreat(vector, &mut { *vector }, matrix, weights);
    magnitude(vector)
}

#[inline(never)]
pub fn retreat<const N: usize>(
    vector: &mut [f32; N],
    product: &mut [f32; N],
    matrix: Matrix<'_, N>,
    weights: &[f32; N],
) {
    for (sum, column) in product.iter_mut().zip(matrix.columns) {
        *sum = dot(vector, column);
    }
    lanes!(j in N => vector[j] = mul(product[j], weights[j]));
}

/// Σ vector(i) column(i) in one integer accumulator, with one rounding.
///
/// A zero in `vector` passes for 2⁻¹²⁷, which is lost beside any entry that a shared scale holds.
#[inline(always)]
fn dot<const N: usize>(vector: &[f32; N], column: &[f32; N]) -> f32 {
    if N > MOST_FUSED_TERMS {
        return vector.iter().zip(column).fold(0.0, |sum, (&a, &b)| add(sum, mul(a, b)));
    }
    let headroom = N.next_power_of_two().ilog2() as i32;
    let (mut sum, mut unit) = (0u32, 0);
    lanes!(i in N => {
        let exponents = exponent(vector[i]) + exponent(column[i]);
        let term = high_product(vector[i], column[i]);
        let shift = unit - exponents;
        if i == 0 {
            (sum, unit) = (term >> headroom, exponents + headroom);
        } else if shift < headroom {
            sum = sum.checked_shr((headroom - shift) as u32).unwrap_or(0) + (term >> headroom);
            unit = exponents + headroom;
        } else if shift < 32 {
            sum += term >> shift;
        }
    });
    pack(sum, unit)
}

#[inline(never)]
pub fn add_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[[f32; N]], right: &[[f32; N]]) {
    for (left, right) in left.iter().zip(right).rev() {
        for (sums, &factor) in sums.iter_mut().zip(left) {
            if exponent(factor) != 0 {
                lanes!(j in N => sums[j] = mul_add(factor, exponent(factor), right[j], sums[j]));
            }
        }
    }
}

/// a b + sum, with `a_exponent` in place of the exponent of a. It is quick if the product is the smaller, as it mostly is.
#[inline(always)]
fn mul_add(a: f32, a_exponent: i32, b: f32, sum: f32) -> f32 {
    // The shift that takes the product to halves of the sum's last place.
    const LEAST: i32 = SPARE_BITS as i32 - 1;
    let shift = exponent(sum) - exponent(b) - (a_exponent - 126 - LEAST);
    if exponent(b) == 0 || shift >= 32 {
        sum
    } else if shift >= LEAST && exponent(sum) != 0 {
        add_half_units(sum, high_product(a, b) >> shift)
    } else {
        super::rarely();
        add_product(sum, a, b, a_exponent + exponent(b))
    }
}

#[inline(never)]
fn add_product(sum: f32, a: f32, b: f32, exponents: i32) -> f32 {
    add(sum, pack(high_product(a, b), exponents))
}

#[derive(Clone, Debug)]
pub struct CostMatrix<const N: usize>([[u32; N]; N]);

impl<const N: usize> CostMatrix<N> {
    pub const ZERO: Self = Self([[0; N]; N]);

    pub fn set(&mut self, columns: &[[u32; N]; N]) {
        self.0 = *columns;
    }
}

#[inline(always)]
pub fn min_plus<const N: usize>(vector: &[u32; N], matrix: &CostMatrix<N>) -> [u32; N] {
    let mut out = [u32::MAX; N];
    for (least, column) in out.iter_mut().zip(&matrix.0) {
        lanes!(i in N => *least = vector[i].wrapping_add(column[i]).min(*least));
    }
    out
}
