//! An exponent eⱼ for each state, held for a stretch of steps and folded into the moves.
//!
//! With a′ᵢⱼ = aᵢⱼ 2^(eᵢ - eⱼ), a step on the values alone is a step on the numbers that they stand for.
//! It can shrink a value by no more than its stay and its weight, and grow one by no more than the sum
//! of the folded moves into it. So the room left in an f32 says how long a stretch may be.
//!
//! Amounts of room are in quarters of a bit.

use crate::{
    kernel::{self, ExtendedF32},
    model::Transitions,
    number::{FRACTION_BITS, exponent_of},
    trellis::row::{Budget, Row, Scaling, Step, Tag},
};

/// No value passes 2 to this power, so that β, which is about 1 / α, keeps every γ down to 2⁻⁴⁰.
const CEILING: i32 = 106;
/// Nor is any but zero under 2 to this power, so that a term that underflows is under 2⁻²⁶ of it.
const FLOOR: i32 = -100;
/// A state takes the exponent of the one before it, unless its value would then be this many bits under one.
/// The moves between states with the same exponent stay as they are, and grow nothing.
const MOST_DEFICIT: i32 = 48;
/// With fewer bits than this between the values and the limits, new exponents are worth their time.
const LEAST_ROOM: i32 = 72;
/// Exponents stay within this many bits of zero, so that no difference of two overflows.
const EXPONENT_LIMIT: i32 = 1 << 29;

/// How far multiplying by a `probability` can take a value down; far more than any budget if it is zero.
#[inline(always)]
pub fn cost(probability: f32) -> u32 {
    // As an integer, an f32 is at most its own logarithm.
    let cost = (1f32.to_bits() + (1 << 21) - 1).saturating_sub(probability.to_bits()) >> 21;
    if cost > 4 * FLOOR.unsigned_abs() { 1 << 20 } else { cost }
}

/// The moves of a model, with the exponents of a row folded in.
pub struct FoldedMoves<'a, const N: usize> {
    band: &'a mut [[f32; N]],
    links: &'a mut [f32],
    /// Whether they are for the exponents of the row in hand.
    pub is_current: bool,
    /// The most that a step can grow a value by.
    growth: u32,
    /// [`FLOOR`], or higher where a folded move has underflowed.
    floor: i32,
}

impl<'a, const N: usize> FoldedMoves<'a, N> {
    /// `None` unless the moves form a band, with no subnormal among them.
    #[inline(always)]
    pub fn new(transitions: &impl Transitions<N>, mut scratch: &'a mut [f32]) -> Option<Self> {
        let links = scratch.split_off_mut(..transitions.band_links().len())?;
        let band = scratch.as_chunks_mut().0.get_mut(..transitions.band().len())?;
        let is_normal = transitions.shape().least_move.to_bits() >= f32::MIN_POSITIVE.to_bits();
        (is_normal && !band.is_empty()).then_some(Self {
            band,
            links,
            is_current: false,
            growth: 0,
            floor: FLOOR,
        })
    }

    /// a′ᵢⱼ = aᵢⱼ 2^(eᵢ - eⱼ)
    #[inline(never)]
    pub fn fold<T: Transitions<N>>(&mut self, transitions: &T, exponents: &[i32; N]) {
        let (mut largest, mut largest_lost) = (0, -EXPONENT_LIMIT);
        let mut folded = core::convert::identity(
            #[inline(always)]
            |probability: f32, shift: i32| {
                let (bits, field) =
                    (probability.to_bits(), (probability.to_bits() >> FRACTION_BITS) as i32 + shift);
                let bits = match field {
                    _ if bits == 0 => 0,
                    1..255 => bits.wrapping_add_signed(shift << FRACTION_BITS),
                    255.. => f32::MAX.to_bits(),
                    ..1 => {
                        largest_lost = largest_lost.max(field - 126);
                        0
                    }
                };
                largest = largest.max(bits);
                f32::from_bits(bits)
            },
        );
        for (distance, (out, moves)) in self.band.iter_mut().zip(transitions.band()).enumerate() {
            if distance == 0 {
                *out = *moves;
                continue;
            }
            let targets = exponents.get(distance..).unwrap_or_default();
            for (((out, &probability), from), to) in out.iter_mut().zip(moves).zip(exponents).zip(targets) {
                *out = folded(probability, from - to);
            }
        }
        let exponent = |state: usize| exponents.get(state).map_or(0, |&exponent| exponent);
        for (link, (out, &probability)) in self.links.iter_mut().zip(transitions.band_links()).enumerate() {
            let (from, to) =
                (transitions.ends_of(link / T::CHAINS).1, transitions.ends_of(link % T::CHAINS).0);
            *out = folded(probability, exponent(from) - exponent(to));
        }

        let sources = self.band.len() - 1 + self.linked_chains::<T>();
        let inflow = kernel::mul(f32::from_bits(largest.min(1e30f32.to_bits())), sources as f32);
        self.growth = ((kernel::add(1.0, inflow).to_bits() - 1f32.to_bits()) >> 21) + 2;
        // A move that became zero may have carried a value from the ceiling.
        self.floor = FLOOR.max(largest_lost + CEILING + 26);
        self.is_current = true;
    }

    /// next(j) = weights(j) Σᵢ row(i) a′ᵢⱼ
    #[inline(always)]
    pub fn forward_step<T: Transitions<N>>(
        &self,
        transitions: &T,
        row: &[f32; N],
        next: &mut [f32; N],
        weights: &[f32; N],
    ) {
        kernel::band_forward_step(row, next, self.band, weights);
        for target in 0..self.linked_chains::<T>() {
            let mut sum = 0.0;
            for (source, &link) in self.links.iter().skip(target).step_by(T::CHAINS).enumerate() {
                sum = kernel::add(sum, kernel::mul(row[transitions.ends_of(source).1.min(N - 1)], link));
            }
            let first = transitions.ends_of(target).0.min(N - 1);
            next[first] = kernel::add(next[first], kernel::mul(sum, weights[first]));
        }
    }

    /// beta(i) = Σⱼ a′ᵢⱼ weighted(j), and then weighted = weights × beta. Each term times alpha(i) is added to `pending`.
    #[inline(always)]
    pub fn backward_step<T: Transitions<N>>(
        &self,
        transitions: &T,
        weighted: &mut [f32; N],
        beta: &mut [f32; N],
        weights: &[f32; N],
        alpha: &[f32; N],
        pending: Option<&mut T::Moves>,
    ) {
        let ahead = (self.linked_chains::<T>() > 0).then_some(*weighted);
        let links = if T::WIDTH > 0 { T::CHAINS * T::CHAINS } else { 0 };
        let link_sums = match pending
            .and_then(|pending| kernel::cells_mut(pending).split_at_mut_checked(links))
        {
            Some((links, band)) => {
                kernel::band_backward_step::<N, true>(
                    weighted,
                    beta,
                    self.band,
                    weights,
                    alpha,
                    band.as_chunks_mut().0,
                );
                links
            }
            None => {
                kernel::band_backward_step::<N, false>(weighted, beta, self.band, weights, alpha, &mut []);
                &mut []
            }
        };
        let Some(ahead) = ahead else { return };
        for (source, links) in self.links.chunks(T::CHAINS).enumerate() {
            let last = transitions.ends_of(source).1.min(N - 1);
            for (target, &link) in links.iter().enumerate() {
                let onward = kernel::mul(link, ahead[transitions.ends_of(target).0.min(N - 1)]);
                beta[last] = kernel::add(beta[last], onward);
                if let Some(sum) = link_sums.get_mut(source * T::CHAINS + target) {
                    *sum = kernel::add(*sum, kernel::mul(alpha[last], onward));
                }
            }
            weighted[last] = kernel::mul(beta[last], weights[last]);
        }
    }

    #[inline(always)]
    fn linked_chains<T: Transitions<N>>(&self) -> usize {
        if T::WIDTH == 0 || self.links.is_empty() { 0 } else { T::CHAINS }
    }

    /// Begins a stretch at `row`, which `step` has just made, for weights that cost about `forecast`.
    /// Says whether it could; if not, the row is as it was.
    #[inline(never)]
    pub fn begin_stretch(
        &mut self,
        transitions: &impl Transitions<N>,
        row: &mut Row<N>,
        forecast: u32,
    ) -> bool {
        let step = row.tag.step();
        // Mostly it is enough to move all the values together.
        if row.tag.scaling() == Scaling::Folded
            && let Some((shift, budget)) = self.plan(transitions, row, forecast, LEAST_ROOM)
        {
            shift_values(row, shift);
            row.tag = Tag::folded(Step::Plain { shift }, budget);
            return true;
        }
        self.is_current = false;
        let mut candidate = Row::EMPTY;
        if forecast > 2 * (CEILING - FLOOR) as u32 || choose_exponents(row, &mut candidate).is_none() {
            return false;
        }
        self.fold(transitions, &candidate.exponents);
        let Some((shift, budget)) = self.plan(transitions, &candidate, forecast, 0) else {
            self.is_current = false;
            return false;
        };
        shift_values(&mut candidate, shift);
        candidate.tag =
            Tag::folded(if let Step::Plain { .. } = step { Step::Refolded } else { step }, budget);
        row.set(candidate.as_ref());
        true
    }

    /// The shift that gives the values of `row` the longest stretch, and its budget. `None` if they
    /// leave less than `least_room` bits, or too little for two steps.
    #[inline(never)]
    fn plan(
        &self,
        transitions: &impl Transitions<N>,
        row: &Row<N>,
        forecast: u32,
        least_room: i32,
    ) -> Option<(i32, Budget)> {
        let (mut least, mut most) = (u32::MAX, 0);
        for bits in row.values.iter().map(|value| value.to_bits()) {
            (least, most) = (least.min(bits), most.max(bits));
        }
        let (mut growth, mut shrinkage) = (self.growth, cost(transitions.shape().least_stay));
        if least == 0 || !transitions.shape().always_stays {
            (least, shrinkage) =
                (least_not_zero(&row.values), shrinkage.max(cost_of_entering(transitions, row)?));
            // Where α is zero nothing bounds β, and it can grow as fast as α does.
            growth *= 2;
        }
        let (top, bottom) = (exponent_of(f32::from_bits(most)) + 1, exponent_of(f32::from_bits(least)));
        let room = CEILING - self.floor - (top - bottom) - 1;
        let steps = (4 * room.max(0) as u32 / (growth + shrinkage + forecast).max(1)).min(Budget::MOST_STEPS);
        if room < least_room || steps < 2 || row.exponents[0].abs() > EXPONENT_LIMIT / 2 {
            return None;
        }
        let budget = Budget { steps, quarter_bits: 4 * room as u32 - steps * (growth + shrinkage) };
        Some((CEILING - top - (steps * growth).div_ceil(4) as i32, budget))
    }
}

fn least_not_zero<const N: usize>(values: &[f32; N]) -> u32 {
    // Zero wraps round to the top, and so is passed over.
    values.iter().fold(u32::MAX, |least, value| least.min(value.to_bits().wrapping_sub(1))).wrapping_add(1)
}

/// The cost of the weakest folded move into a state that cannot count on its own value: one that is zero,
/// or cannot stay. `None` if no state can, since the whole row may then become zero.
fn cost_of_entering<const N: usize>(transitions: &impl Transitions<N>, row: &Row<N>) -> Option<u32> {
    let (mut weakest, mut is_kept) = (0, false);
    for (to, (value, &exponent)) in row.values.iter().zip(&row.exponents).enumerate() {
        if value.to_bits() != 0 && transitions.stay(to).to_bits() != 0 {
            is_kept = true;
            continue;
        }
        transitions.for_each_source(to, |from, probability| {
            let lowered = (exponent - row.as_ref().get(from).level).clamp(-256, 256);
            weakest = weakest.max(cost(probability) as i32 + 4 * lowered);
        });
    }
    is_kept.then_some(weakest as u32)
}

/// Writes the numbers of a folded or extended `row` to `out` with new exponents. `None` if one is too large.
#[inline(always)]
fn choose_exponents<const N: usize>(row: &Row<N>, out: &mut Row<N>) -> Option<()> {
    // Exponents are in levels in an extended row, whose shift they now take back.
    let (scale, shift) = match row.tag.step() {
        Step::Extended { shift } if row.tag.scaling() == Scaling::Extended => {
            (ExtendedF32::LEVEL_BITS, shift)
        }
        _ => (1, 0),
    };
    let own = |state: usize| {
        let exponent = row.exponents[state].saturating_sub(shift).saturating_mul(scale);
        (exponent.unsigned_abs() < EXPONENT_LIMIT as u32 / 4)
            .then(|| exponent + exponent_of(row.values[state]))
    };
    let mut exponent = own((0..N).find(|&state| row.values[state].to_bits() != 0)?)?;
    for state in 0..N {
        let value = row.values[state];
        if value.to_bits() != 0 {
            let own = own(state)?;
            exponent = exponent.max(own).min(own + MOST_DEFICIT);
            let lowered = (own - exponent - exponent_of(value)) << FRACTION_BITS;
            out.values[state] = f32::from_bits(value.to_bits().wrapping_add_signed(lowered));
        }
        out.exponents[state] = exponent;
    }
    Some(())
}

/// Multiplies each value by 2^`shift`, which leaves it a normal number, and makes up for it in the exponents.
#[inline(never)]
fn shift_values<const N: usize>(row: &mut Row<N>, shift: i32) {
    for (value, exponent) in row.values.iter_mut().zip(&mut row.exponents) {
        if value.to_bits() != 0 {
            *value = f32::from_bits(value.to_bits().wrapping_add_signed(shift << FRACTION_BITS));
        }
        *exponent -= shift;
    }
}
