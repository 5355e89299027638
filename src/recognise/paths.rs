//! One step of the paths through a class, for the jobs that carry a few sums along each path in place
//! of back-pointers.
//!
//! A *cost* is -log₂ of a probability, in fixed point, so that a step needs no floating point. Viterbi's costs
//! are finer, and are worked out once. These are worked out at every step, so their logarithms are quicker and coarser.

use crate::{
    Emissions, Transitions,
    kernel::Log2,
    model::{Evidence, Given, Move, Scratch},
    number::{FRACTION_BITS, split},
};

/// The binary places of a cost.
pub const PLACES: u32 = 12;
/// The cost of a probability of one half.
pub const BIT: i32 = 1 << PLACES;
/// The cost of probability zero, and of a state that no path reaches.
pub const UNREACHED: i32 = 1 << 30;
/// Paths are held within this cost of zero, so that sums of costs cannot overflow.
pub const MOST_APART: i32 = UNREACHED / 4;
/// A likelihood counts as no more than this many bits from one, for the same reason.
const MOST_BITS: i64 = 1 << 15;

/// Up to this many dense states, a loop over them all is quicker than finding those that have a move.
const MOST_UNROLLED: usize = 8;

/// The cheapest move into a state.
pub struct WayIn {
    pub from: usize,
    /// Where its probability is in the table.
    pub cell: usize,
}

/// The cheapest move into `state` from paths that have these `costs`, or the first of equals, with `cost_of`
/// for the source and the probability of a move. `each` is given the source and the cost of every way in.
#[inline(always)]
pub fn way_in<const N: usize, T: Transitions<N>>(
    transitions: &T,
    state: usize,
    costs: &[i32; N],
    cost_of: impl Fn(usize, f32) -> i32,
    mut each: impl FnMut(usize, i32),
) -> Option<WayIn> {
    let (mut best, mut least) = (WayIn { from: N, cell: 0 }, UNREACHED - 1);
    // The sources come last first.
    let mut consider = |from: usize, cell: usize, probability: f32| {
        if probability.to_bits() == 0 {
            return;
        }
        let cost = costs.get(from).filter(|&&cost| cost < UNREACHED);
        let cost = cost.map_or(UNREACHED, |cost| cost + cost_of(from, probability));
        each(from, cost);
        if cost <= least {
            (best, least) = (WayIn { from, cell }, cost);
        }
    };
    if T::WIDTH == 0 && N <= MOST_UNROLLED {
        for from in (0..N).rev() {
            let cell = from * N + state % N;
            consider(from, cell, transitions.cell(cell));
        }
    } else {
        transitions
            .for_each_move_into(state, |Move { from, cell, probability }| consider(from, cell, probability));
    }
    (best.from < N).then_some(best)
}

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
            Given::Plain(likelihoods) => cost_of(likelihoods[state].abs()),
            Given::Logarithms(logarithms) => cost_of_logarithm(logarithms[state]),
        };
    }
    costs
}

/// The cost of the sum of two probabilities. It is up to 0.06 bits too high, and never too low.
#[inline(always)]
pub fn cost_of_sum(a: i32, b: i32) -> i32 {
    // log₂(1 + 2⁻ᵈ) ≈ (1 - d / 6)³, up to a difference of 6 bits.
    let apart = a.abs_diff(b).min(6 * BIT as u32);
    let nearness = (BIT as u32).saturating_sub((apart * 10_923).div_ceil(1 << 16));
    a.min(b) - ((((nearness * nearness) >> PLACES) * nearness) >> PLACES) as i32
}

/// The same for up to 65,535 probabilities, to within 0.1 bits.
pub fn cost_of_total(costs: impl Iterator<Item = i32> + Clone) -> i32 {
    const SUM_PLACES: u32 = 16;
    let least = costs.clone().fold(UNREACHED, i32::min);
    if least == UNREACHED {
        return least;
    }
    let sum = costs.fold(0u32, |sum, cost| sum.saturating_add(scaled(1 << SUM_PLACES, cost - least) as u32));
    least + rough_cost_of_positive(sum as f32) + SUM_PLACES as i32 * BIT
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
    if value.to_bits() == 0 { UNREACHED } else { rough_cost_of_positive(value) }
}

/// Read as an integer, a normal f32 is nearly its own logarithm.
#[inline(always)]
fn rough_cost_of_positive(value: f32) -> i32 {
    (1f32.to_bits().wrapping_sub(value.to_bits()) as i32) >> (FRACTION_BITS - PLACES)
}

/// -log₂ of a finite number that is not negative, to within 0.0003.
pub fn cost_of(value: f32) -> i32 {
    const BITS: u32 = 16;
    if value.to_bits() == 0 {
        return UNREACHED;
    }
    let (mantissa, exponent) = split(value);
    let x = (mantissa.to_bits() % (1 << FRACTION_BITS)) >> (FRACTION_BITS - BITS);
    // log₂(1 + x) ≈ x + x (1 - x) (0.4381 - 0.2367 x + 0.0803 x²), which is exact at 0 and at 1.
    let quadratic = 28_709 - ((x * (15_512 - ((x * 5_263) >> BITS))) >> BITS);
    let log = x + ((((x * ((1 << BITS) - x)) >> BITS) * quadratic) >> BITS);
    let rounded = (log + (1 << (BITS - PLACES - 1))) >> (BITS - PLACES);
    -(exponent << PLACES) - rounded as i32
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
        }
        assert_eq!([0.0, 0.5, 1.0].map(cost_of), [UNREACHED, BIT, 0]);
    }

    #[test]
    fn a_sum_never_gains_probability() {
        for cost in (0..20 * BIT).step_by(7) {
            let exact = -libm::log2(1.0 + libm::exp2(-in_bits(cost)));
            assert!((0.0..0.06).contains(&(in_bits(cost_of_sum(0, cost)) - exact)), "{cost}");
        }
    }
}
