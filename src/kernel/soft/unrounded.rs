//! Products and their sums, kept in a word and rounded once, for chips that have a long multiply.
//!
//! Zeros are exact, and factors may have any size. `thumb` has the same functions for the other chips.

use core::mem::MaybeUninit;

use super::{
    FELT_BITS,
    dot::{MOST_TERMS, aligned_sum, headroom},
    scalar::{BIAS, SPARE_BITS, Unpacked, add_half_units, exponent, pack},
};
use crate::kernel::lanes;

/// A number as [`pack`] takes it. The significand is zero or at least 2²⁹.
#[derive(Clone, Copy)]
struct Unrounded {
    significand: u32,
    exponents: i32,
}

impl Unrounded {
    const ZERO: Self = Self { significand: 0, exponents: 0 };

    /// `x` is a normal number.
    #[inline(always)]
    fn new(x: f32) -> Self {
        Self { significand: x.to_bits() << SPARE_BITS | 1 << 31, exponents: exponent(x) + BIAS - 1 }
    }

    /// `factor` is a normal number.
    #[inline(always)]
    fn times(self, factor: f32) -> Self {
        let product = u64::from(self.significand) * u64::from(Self::new(factor).significand);
        Self {
            significand: (product >> 32) as u32,
            exponents: self.exponents + exponent(factor) - (BIAS - 1),
        }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let below = self.exponents - other.exponents;
        let ((significand, carry), exponents) = if (below as u32) < u32::BITS {
            (self.significand.overflowing_add(other.significand >> below), self.exponents)
        } else if below <= -(u32::BITS as i32) {
            return other;
        } else if below < 0 {
            (other.significand.overflowing_add(self.significand >> -below), other.exponents)
        } else {
            return self;
        };
        if carry {
            crate::kernel::rarely();
            return Self { significand: significand >> 1 | 1 << 31, exponents: exponents + 1 };
        }
        Self { significand, exponents }
    }

    /// The same number, which is not zero, with its top bit set.
    #[inline(always)]
    fn normalised(mut self) -> Self {
        // Arm counts leading zeros in one instruction, and RISC-V chips mostly cannot.
        if cfg!(target_arch = "arm") {
            let zeros = self.significand.leading_zeros() % u32::BITS;
            return Self { significand: self.significand << zeros, exponents: self.exponents - zeros as i32 };
        }
        while self.significand as i32 >= 0 {
            self = Self { significand: self.significand << 1, exponents: self.exponents - 1 };
        }
        self
    }

    /// It is not zero.
    #[inline(always)]
    fn rounded(self) -> f32 {
        pack(self.significand, self.exponents)
    }

    #[inline(always)]
    fn add_to(self, sum: &mut f32) {
        let below = Self::new(*sum).exponents - self.exponents;
        if (0..=FELT_BITS).contains(&below) && exponent(*sum) != 0 {
            *sum = add_half_units(*sum, self.significand >> (SPARE_BITS - 1) >> below);
        } else if below <= FELT_BITS {
            crate::kernel::rarely();
            *sum = if exponent(*sum) == 0 { self } else { self.plus(Self::new(*sum)) }.rounded();
        }
    }
}

/// a b, unless it is zero.
#[inline(always)]
fn product(a: f32, b: f32) -> Option<Unrounded> {
    (exponent(a) != 0 && exponent(b) != 0).then(|| Unrounded::new(a).times(b))
}

/// A sum, and that sum times `weight`.
#[inline(always)]
fn weighed(sum: Unrounded, weight: f32) -> (f32, f32) {
    if sum.significand == 0 {
        return (0.0, 0.0);
    }
    (sum.rounded(), if exponent(weight) == 0 { 0.0 } else { sum.times(weight).rounded() })
}

/// weight × Σ vector(to - d) band(d, to - d)
#[inline(always)]
pub fn sum_into<const N: usize>(to: usize, vector: &[f32; N], band: &[[f32; N]], weight: f32) -> f32 {
    let mut sum = Unrounded::ZERO;
    for (from, moves) in (0..to + 1).rev().zip(band) {
        if let Some(term) = product(vector[from], moves[from]) {
            sum = sum.plus(term);
        }
    }
    weighed(sum, weight).1
}

/// Σ band(d, from) vector(from + d), and that times `weight`. If it `SUMS`, each term times `alpha` is
/// added to its place in `sums`, which is as long as `band`.
#[inline(always)]
pub fn sum_out_of<const N: usize, const SUMS: bool>(
    from: usize,
    vector: &[f32; N],
    band: &[[f32; N]],
    weight: f32,
    alpha: f32,
    sums: &mut [[f32; N]],
) -> (f32, f32) {
    let mut sum = Unrounded::ZERO;
    for (distance, (moves, &ahead)) in band.iter().zip(&vector[from..]).enumerate() {
        if let Some(term) = product(ahead, moves[from]) {
            sum = sum.plus(term);
            if SUMS
                && exponent(alpha) != 0
                && let Some(sums) = sums.get_mut(distance)
            {
                term.times(alpha).add_to(&mut sums[from]);
            }
        }
    }
    weighed(sum, weight)
}

/// sums(i) += a(i) b(i) × 2^`shift`
#[inline(always)]
pub fn add_shifted_products<const N: usize>(sums: &mut [f32; N], a: &[f32; N], b: &[f32; N], shift: i32) {
    for ((sum, &a), &b) in sums.iter_mut().zip(a).zip(b) {
        if let Some(term) = product(a, b) {
            Unrounded { exponents: term.exponents + shift, ..term }.add_to(sum);
        }
    }
}

/// Takes each number apart.
#[inline(always)]
pub fn unpack<'a, const N: usize>(
    numbers: &[f32; N],
    out: &'a mut MaybeUninit<[Unpacked; N]>,
) -> &'a mut [Unpacked; N] {
    let mut unpacked = [Unpacked::new(0.0); N];
    lanes!(i in N => unpacked[i] = Unpacked::new(numbers[i]));
    out.write(unpacked)
}

/// vector(j) = weights(j) Σᵢ factors(i) columns(j)(i), for up to [`MOST_TERMS`] states. The sums go to `product`,
/// if there is one.
#[inline(always)]
pub fn weighted_dots<const N: usize>(
    factors: &[Unpacked; N],
    columns: &[[f32; N]; N],
    weights: &[f32; N],
    vector: &mut [f32; N],
    mut product: Option<&mut [f32; N]>,
) {
    debug_assert!(N <= MOST_TERMS);
    for j in 0..N {
        let (sum, top) = aligned_sum(factors, &columns[j]);
        let sum = Unrounded { significand: sum, exponents: top + headroom(N) as i32 }.normalised();
        if let Some(product) = &mut product {
            product[j] = sum.rounded();
        }
        vector[j] = if exponent(weights[j]) == 0 { 0.0 } else { sum.times(weights[j]).rounded() };
    }
}

/// sums(i, j) += left(i) right(j)
#[inline(always)]
pub fn add_one_outer<const N: usize>(sums: &mut [[f32; N]; N], left: &[f32; N], right: &[f32; N]) {
    /// An exponent so low that every product with it is zero.
    const TRUE_ZERO: i32 = -1024;
    let mut room = MaybeUninit::uninit();
    let right = unpack(right, &mut room);
    lanes!(j in N => if right[j].exponent() == 0 { right[j] = right[j].with_exponent(TRUE_ZERO) });
    for (sums, &factor) in sums.iter_mut().zip(left) {
        if exponent(factor) != 0 {
            lanes!(j in N => sums[j] = right[j].mul_add(factor, exponent(factor), sums[j]));
        }
    }
}
