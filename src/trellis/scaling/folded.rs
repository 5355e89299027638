//! An exponent eⱼ for each state, held for a stretch of steps and folded into the moves.
//!
//! With a′ᵢⱼ = aᵢⱼ 2^(eᵢ - eⱼ), a step on the values alone is a step on the numbers that they stand for.
//! It can shrink a value by no more than its stay and its weight, and grow one by no more than the sum
//! of the folded moves into it. So the room left in an f32 says how long a stretch may be.
//!
//! Amounts of room are in quarters of a bit.

use crate::{
    kernel::{self, ExtendedF32, Run, Tallies},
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

/// Whether the moves form a band, with no subnormal among them.
#[inline(always)]
pub fn can_fold<const N: usize>(transitions: &impl Transitions<N>) -> bool {
    !transitions.band().is_empty() && transitions.shape().least_move.to_bits() >= f32::MIN_POSITIVE.to_bits()
}

/// The moves of a model, with the exponents of a row folded in.
pub struct FoldedMoves<'a, const N: usize> {
    band: &'a mut [[f32; N]],
    links: &'a mut [f32],
    /// The most that a step can grow a value by.
    growth: u32,
    /// [`FLOOR`], or higher where a folded move has underflowed.
    floor: i32,
}

impl<'a, const N: usize> FoldedMoves<'a, N> {
    /// For `transitions` that [`can_fold`]. They are of no use until they are [folded](Self::fold).
    #[inline(always)]
    pub fn new(transitions: &impl Transitions<N>, mut scratch: &'a mut [f32]) -> Self {
        let links = scratch.split_off_mut(..transitions.band_links().len()).unwrap_or_default();
        let band = scratch.as_chunks_mut().0.get_mut(..transitions.band().len()).unwrap_or_default();
        Self { band, links, growth: 0, floor: FLOOR }
    }

    /// a′ᵢⱼ = aᵢⱼ 2^(eᵢ - eⱼ)
    #[inline(never)]
    pub fn fold<T: Transitions<N>>(&mut self, transitions: &T, exponents: &[i32; N]) {
        let (mut largest, mut largest_lost) = (0, -EXPONENT_LIMIT);
        let mut folded = core::convert::identity(
            #[inline(always)]
            |probability: f32, shift: i32| {
                let mut bits = probability.to_bits();
                if shift != 0 && bits != 0 {
                    bits = match (bits >> FRACTION_BITS) as i32 + shift {
                        1..255 => bits.wrapping_add_signed(shift << FRACTION_BITS),
                        255.. => f32::MAX.to_bits(),
                        field => {
                            largest_lost = largest_lost.max(field - 126);
                            0
                        }
                    };
                }
                largest = largest.max(bits);
                f32::from_bits(bits)
            },
        );
        let band = transitions.band();
        if let (Some(out), Some(stays)) = (self.band.first_mut(), band.first()) {
            kernel::copy(out, stays);
        }
        for distance in 1..self.band.len().min(band.len()).min(N) {
            let (out, moves) = (&mut self.band[distance], &band[distance]);
            for (from, to) in exponents[distance..].iter().enumerate().take(N) {
                out[from] = folded(moves[from], exponents[from] - to);
            }
        }
        let exponent = |state: usize| exponents.get(state).map_or(0, |&exponent| exponent);
        for (link, (out, &probability)) in self.links.iter_mut().zip(transitions.band_links()).enumerate() {
            let (from, to) =
                (transitions.ends_of(link / T::CHAINS).1, transitions.ends_of(link % T::CHAINS).0);
            *out = folded(probability, exponent(from) - exponent(to));
        }

        let sources = self.band.len().saturating_sub(1) + self.linked_chains::<T>();
        let inflow = kernel::mul(f32::from_bits(largest.min(1e30f32.to_bits())), sources as f32);
        self.growth = ((kernel::add(1.0, inflow).to_bits() - 1f32.to_bits()) >> 21) + 2;
        // A move that became zero may have carried a value from the ceiling.
        self.floor = FLOOR.max(largest_lost + CEILING + 26);
    }

    /// The most steps that [`forward`](Self::forward) and [`backward`](Self::backward) take at once.
    #[inline(always)]
    pub fn longest_run<T: Transitions<N>>(&self) -> usize {
        if self.linked_chains::<T>() > 0 { 1 } else { usize::MAX }
    }

    /// row(j) = weights(j) Σᵢ row(i) a′ᵢⱼ for each step of `run`. The rows go to `kept`, unless that is empty.
    #[inline(always)]
    pub fn forward<const KEEPS: bool, T: Transitions<N>>(
        &self,
        transitions: &T,
        row: &mut [f32; N],
        run: &Run<'_, N>,
        kept: &mut [[f32; N]],
    ) {
        let old = (self.linked_chains::<T>() > 0).then_some(*row);
        kernel::forward_run::<N, KEEPS>(row, self.band, run, kept);
        let Some(old) = old else { return };
        for target in 0..T::CHAINS {
            let mut sum = 0.0;
            for (source, &link) in self.links.iter().skip(target).step_by(T::CHAINS).enumerate() {
                sum = kernel::add(sum, kernel::mul(old[transitions.ends_of(source).1.min(N - 1)], link));
            }
            let first = transitions.ends_of(target).0.min(N - 1);
            row[first] = kernel::add(row[first], kernel::mul(sum, run.last()[first]));
        }
        if let Some(kept) = kept.first_mut() {
            *kept = *row;
        }
    }

    /// beta(i) = Σⱼ a′ᵢⱼ weighted(j), and then weighted = weights × beta, for each step of `run` and each
    /// of `alphas` from the last. The `tallies` of states leave out what goes through links.
    #[inline(always)]
    pub fn backward<T: Transitions<N>>(
        &self,
        transitions: &T,
        [weighted, beta]: [&mut [f32; N]; 2],
        run: &Run<'_, N>,
        alphas: &[[f32; N]],
        tallies: Option<(&mut [f32], Tallies<'_, N>)>,
    ) {
        let ahead = (self.linked_chains::<T>() > 0).then_some(*weighted);
        let (link_sums, tallies) = tallies.unzip();
        kernel::backward_run(weighted, beta, self.band, run, alphas, tallies);
        let (Some(ahead), Some(alpha), link_sums) = (ahead, alphas.last(), link_sums.unwrap_or_default())
        else {
            return;
        };
        for (source, links) in self.links.chunks(T::CHAINS).enumerate() {
            let last = transitions.ends_of(source).1.min(N - 1);
            for (target, &link) in links.iter().enumerate() {
                let onward = kernel::mul(link, ahead[transitions.ends_of(target).0.min(N - 1)]);
                beta[last] = kernel::add(beta[last], onward);
                if let Some(sum) = link_sums.get_mut(source * T::CHAINS + target) {
                    *sum = kernel::add(*sum, kernel::mul(alpha[last], onward));
                }
            }
            weighted[last] = kernel::mul(beta[last], run.last()[last]);
        }
    }

    #[inline(always)]
    fn linked_chains<T: Transitions<N>>(&self) -> usize {
        if T::WIDTH == 0 || self.links.is_empty() { 0 } else { T::CHAINS }
    }

    /// Begins a stretch at `row`, which a step has just made, for weights that cost about `forecast`.
    /// If none can begin, it is left with no budget. Its numbers are multiplied by 2 to the power returned.
    #[inline(never)]
    pub fn begin_stretch(
        &mut self,
        transitions: &impl Transitions<N>,
        row: &mut Row<N>,
        forecast: u32,
    ) -> i32 {
        let step = row.tag.step();
        if forecast > 2 * (CEILING - FLOOR) as u32 || !Tag::can_fold(step) {
            return 0;
        }
        // Mostly it is enough to move all the values together.
        let mut refolds = row.tag.scaling() != Scaling::Folded;
        let (shift, budget) = loop {
            if refolds {
                if !choose_exponents(row) {
                    return 0;
                }
                self.fold(transitions, &row.exponents);
            }
            match self.plan(transitions, &row.values, forecast, if refolds { 0 } else { LEAST_ROOM }) {
                None if !refolds => refolds = true,
                plan => break plan.unwrap_or_default(),
            }
        };
        for value in row.values.iter_mut().filter(|value| value.to_bits() != 0) {
            *value = f32::from_bits(value.to_bits().wrapping_add_signed(shift << FRACTION_BITS));
        }
        if !refolds {
            row.tag = Tag::folded(Step::Plain { shift }, budget);
            return shift;
        }
        row.exponents.iter_mut().for_each(|exponent| *exponent -= shift);
        row.tag = Tag::folded(if let Step::Plain { .. } = step { Step::Refolded } else { step }, budget);
        0
    }

    /// The shift that gives `values` the longest stretch, and its budget. `None` if they leave less than
    /// `least_room` bits, or too little for two steps.
    #[inline(always)]
    fn plan(
        &self,
        transitions: &impl Transitions<N>,
        values: &[f32; N],
        forecast: u32,
        least_room: i32,
    ) -> Option<(i32, Budget)> {
        let (mut least, mut most) = (u32::MAX, 0);
        for bits in values.iter().map(|value| value.to_bits()) {
            (least, most) = (least.min(bits), most.max(bits));
        }
        let (growth, mut shrinkage) = (self.growth, cost(transitions.shape().least_stay));
        if least == 0 || !transitions.shape().always_stays {
            least = least_not_zero(values);
            shrinkage = shrinkage.max(self.cost_of_entering(transitions, values)?);
            // Where α is zero nothing bounds β, which can grow as fast as α does. A higher α leaves it the room.
            shrinkage += growth;
        }
        let (top, bottom) = (exponent_of(f32::from_bits(most)) + 1, exponent_of(f32::from_bits(least)));
        let room = CEILING - self.floor - (top - bottom) - 2;
        let steps = (4 * room.max(0) as u32 / (growth + shrinkage + forecast).max(1)).min(Budget::MOST_STEPS);
        if room < least_room || steps < 2 {
            return None;
        }
        let budget = Budget { steps, quarter_bits: 4 * room as u32 - steps * (growth + shrinkage) };
        // The shift is odd, and so never zero: by that the backward pass sees where the stretch began.
        Some(((CEILING - top - (steps * growth).div_ceil(4) as i32 - 1) | 1, budget))
    }

    /// The cost of the weakest folded move into a state that cannot count on its own value: one that is zero,
    /// or cannot stay. `None` if no state can, since the whole row may then become zero.
    #[inline(always)]
    fn cost_of_entering<T: Transitions<N>>(&self, transitions: &T, values: &[f32; N]) -> Option<u32> {
        let (band, stays, mut weakest) = (transitions.band(), self.band.first()?, f32::MAX.to_bits());
        let needs_a_move = |to: usize| values[to].to_bits() == 0 || stays[to].to_bits() == 0;
        for distance in 1..self.band.len().min(band.len()).min(N) {
            for to in (distance..N).filter(|&to| needs_a_move(to)) {
                let from = (to - distance).min(N - 1);
                if band[distance][from].to_bits() != 0 {
                    weakest = weakest.min(self.band[distance][from].to_bits());
                }
            }
        }
        for (link, (folded, probability)) in self.links.iter().zip(transitions.band_links()).enumerate() {
            let to = transitions.ends_of(link % T::CHAINS).0.min(N - 1);
            if probability.to_bits() != 0 && needs_a_move(to) {
                weakest = weakest.min(folded.to_bits());
            }
        }
        (!(0..N).all(needs_a_move)).then_some(cost(f32::from_bits(weakest)))
    }
}

fn least_not_zero<const N: usize>(values: &[f32; N]) -> u32 {
    // Zero wraps round to the top, and so is passed over.
    values.iter().fold(u32::MAX, |least, value| least.min(value.to_bits().wrapping_sub(1))).wrapping_add(1)
}

/// Gives a folded or extended `row` new exponents, unless one would be too large. Says whether it did.
#[inline(always)]
fn choose_exponents<const N: usize>(row: &mut Row<N>) -> bool {
    let scale = if row.tag.scaling() == Scaling::Extended { ExtendedF32::LEVEL_BITS.ilog2() } else { 0 };
    let (mut exponent, limit) = (None, (EXPONENT_LIMIT as u32 / 4) >> scale);
    for (value, &old) in row.values.iter().zip(&row.exponents) {
        if value.to_bits() != 0 {
            if old.unsigned_abs() >= limit {
                return false;
            }
            // States before the first that is not zero take the exponent of that one.
            exponent.get_or_insert((old << scale) + exponent_of(*value));
        }
    }
    let mut exponent = exponent.unwrap_or(0);
    for (value, old) in row.values.iter_mut().zip(&mut row.exponents) {
        if value.to_bits() != 0 {
            let own = (*old << scale) + exponent_of(*value);
            exponent = exponent.max(own).min(own + MOST_DEFICIT);
            let raised = ((*old << scale) - exponent) << FRACTION_BITS;
            *value = f32::from_bits(value.to_bits().wrapping_add_signed(raised));
        }
        *old = exponent;
    }
    true
}
