//! The arithmetic of the jobs that carry a few sums along each path in place of back-pointers.
//!
//! A *cost* is -log₂ of a probability, in fixed point, so that a step needs no floating point. Viterbi's costs
//! are finer, and are worked out once. These are worked out at every step, so their logarithms are quicker and coarser.

use crate::{
    Emissions,
    kernel::{self, Log2},
    model::{Evidence, Given, Scratch},
    number::{FRACTION_BITS, quick_minus_log2},
};

/// The binary places of a cost.
pub const PLACES: u32 = 12;
/// The cost of a probability of one half.
pub const BIT: i32 = 1 << PLACES;
/// The cost of probability zero, and of a state that no path reaches.
pub const UNREACHED: i32 = 1 << 30;
/// Paths are held within this cost of zero, so that sums of costs cannot overflow.
pub const MOST_APART: i32 = UNREACHED / 4;
/// A [rough cost](rough_cost_of) is this much too high on average.
pub const ROUGH_BIAS: i32 = BIT / 17;
/// A likelihood counts as no more than this many bits from one, for the same reason.
const MOST_BITS: i64 = 1 << 15;

/// The cost of a valid observation in each state, with `cost_of` for its plain likelihoods.
#[inline(always)]
pub fn reading_costs<const N: usize, E: Emissions<N>>(
    emissions: &E,
    evidence: Evidence<'_, E::Reading, N>,
    cost_of: impl Fn(f32) -> i32,
) -> [i32; N] {
    let (mut costs, mut scratch) = ([UNREACHED; N], Scratch::new());
    let Some(given) = evidence.given(emissions, &mut scratch) else { return costs };
    for state in 0..N {
        costs[state] = match given {
            _ if !evidence.allowed().contains(&state) => continue,
            Given::Plain(likelihoods) => cost_of(likelihoods[state]),
            Given::Logarithms(logarithms) => cost_of_logarithm(logarithms[state]),
        };
    }
    costs
}

/// A probability whose cost is this much above another's adds nothing to it.
pub const NEGLIGIBLE: i32 = 63 * BIT / 10;

/// The cost of the sum of two probabilities. It is up to 0.06 bits too high, and never too low.
#[inline(always)]
pub fn cost_of_sum(a: i32, b: i32) -> i32 {
    let (least, apart) = if a < b { (a, b - a) } else { (b, a - b) };
    // log₂(1 + 2⁻ᵈ) ≈ (6.3 - d)³ / 256
    match NEGLIGIBLE - apart {
        ..0 => least,
        nearness => least - ((((nearness * nearness) >> (PLACES + 2)) * nearness) >> (PLACES + 6)),
    }
}

/// The same for up to 256 probabilities, to within 0.1 bits. The `least` of their costs is known.
#[inline]
pub fn cost_of_total(costs: &[i32], least: i32) -> i32 {
    const SUM_PLACES: u32 = 16;
    if least == UNREACHED {
        return least;
    }
    let sum: u32 = costs.iter().map(|cost| scaled(1 << SUM_PLACES, cost - least) as u32).sum();
    least - rough_log2(sum) + SUM_PLACES as i32 * BIT
}

/// log₂ of a count that is not zero, in the units of a cost. It is up to 0.09 bits too low.
#[inline]
pub fn rough_log2(count: u32) -> i32 {
    if kernel::HAS_FPU { -rough_cost_of_positive(count as f32) } else { rough_log2_by_shifts(count) }
}

#[inline(never)]
fn rough_log2_by_shifts(count: u32) -> i32 {
    let (mut mantissa, mut exponent) = (count, 31);
    for shift in [16, 8, 4, 2, 1] {
        if mantissa >> (32 - shift) == 0 {
            (mantissa, exponent) = (mantissa << shift, exponent - shift);
        }
    }
    (exponent - 1) * BIT + (mantissa >> (31 - PLACES)) as i32
}

/// So many `bits`, in the units of a cost.
#[inline]
pub fn cost_of_bits(bits: f32) -> i32 {
    kernel::to_fixed(bits, PLACES)
}

/// `amount`, which is under 2¹⁸, times the probability that has this `cost`. It is up to 6% too high.
#[inline(always)]
pub fn scaled(amount: i32, cost: i32) -> i32 {
    // Between whole bits, 2⁻ˣ ≈ 1 - x / 2.
    let product = (amount * (2 * BIT - (cost & (BIT - 1)))) >> (PLACES + 1);
    product.checked_shr((cost >> PLACES) as u32).unwrap_or(0)
}

/// As [`cost_of`], but up to 0.09 bits too high, and no more than 127 bits.
#[inline(always)]
pub fn rough_cost_of(value: f32) -> i32 {
    if is_zero(value) { UNREACHED } else { rough_cost_of_positive(value) }
}

/// Read as an integer, a normal f32 is nearly its own logarithm.
#[inline(always)]
pub fn rough_cost_of_positive(value: f32) -> i32 {
    (1f32.to_bits().wrapping_sub(value.to_bits()) as i32) >> (FRACTION_BITS - PLACES)
}

/// A [rough cost](rough_cost_of) with most of its error taken off. It is right to within 0.009 bits.
#[inline(always)]
pub fn fair_cost_of_positive(value: f32) -> i32 {
    let rough = rough_cost_of_positive(value);
    // The error is about 0.346 x (1 - x), where x is the fraction.
    let fraction = rough & (BIT - 1);
    rough - ((fraction * (BIT - fraction) * 354) >> (PLACES + 10))
}

/// Minus the rough cost of a positive `value`, but for a constant. It serves to compare, and saves a subtraction.
#[inline(always)]
pub fn rough_log_rank(value: f32) -> i32 {
    (value.to_bits() >> (FRACTION_BITS - PLACES)) as i32
}

/// -log₂ of a finite number that is not negative, to within 0.0003.
pub fn cost_of(value: f32) -> i32 {
    const DROPPED: u32 = FRACTION_BITS - PLACES;
    let (mut normal, mut bits) = (value, 0);
    if value.to_bits().cast_signed() < f32::MIN_POSITIVE.to_bits().cast_signed() {
        kernel::rarely();
        if is_zero(value) {
            return UNREACHED;
        }
        // A subnormal number is its bits, read as an integer, times 2⁻¹⁴⁹.
        (normal, bits) = (value.to_bits().cast_signed() as f32, 149);
    }
    ((quick_minus_log2(normal) + (1 << (DROPPED - 1))) >> DROPPED) + bits * BIT
}

/// A caller's likelihood may be -0.0.
#[inline(always)]
fn is_zero(value: f32) -> bool {
    value.to_bits().cast_signed() <= 0
}

fn cost_of_logarithm(log: Log2) -> i32 {
    log.to_cost(PLACES).map_or(UNREACHED, |cost| cost.clamp(-MOST_BITS << PLACES, MOST_BITS << PLACES) as i32)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_bits(cost: i32) -> f64 {
        f64::from(cost) / f64::from(BIT)
    }

    #[test]
    fn costs_are_right_from_the_least_subnormal_to_the_largest_number() {
        for value in (1..f32::MAX.to_bits()).step_by(9973).map(f32::from_bits) {
            let exact = -libm::log2(value.into());
            assert!((in_bits(cost_of(value)) - exact).abs() < 3e-4, "{value}");
            assert!(value.is_subnormal() || (-3e-4..0.09).contains(&(in_bits(rough_cost_of(value)) - exact)));
            assert!(
                value.is_subnormal() || (in_bits(fair_cost_of_positive(value)) - exact).abs() < 0.009,
                "{value}"
            );
        }
        assert_eq!([0.0, 0.5, 1.0].map(cost_of), [UNREACHED, BIT, 0]);
    }

    #[test]
    fn a_chip_without_an_fpu_takes_the_same_logarithms_of_counts() {
        for count in (1..70_000).chain((1..1 << 24).step_by(997)) {
            assert!((rough_log2_by_shifts(count) + rough_cost_of(count as f32)).abs() <= 1, "{count}");
        }
    }

    #[test]
    fn a_sum_never_gains_probability() {
        for cost in (0..20 * BIT).step_by(7) {
            let exact = -libm::log2(1.0 + libm::exp2(-in_bits(cost)));
            assert!((0.0..0.06).contains(&(in_bits(cost_of_sum(0, cost)) - exact)), "{cost}");
        }
    }
}
