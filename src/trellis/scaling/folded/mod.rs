//! An exponent eⱼ for each state, held for a stretch of steps and folded into the moves.
//!
//! With a′ᵢⱼ = aᵢⱼ 2^(eᵢ - eⱼ), a step on the values alone is a step on the numbers that they stand for.

mod stretch;

pub use stretch::cost_of;

use crate::{
    kernel::{self, Run, Tallies},
    model::Transitions,
    number::FRACTION_BITS,
};

/// No value passes 2 to this power, so that β, which is about 1 / α, keeps every γ down to 2⁻⁴⁰.
const CEILING: i32 = 106;
/// Nor is any but zero under 2 to this power, so that a term that underflows is under 2⁻²⁶ of it.
const FLOOR: i32 = -100;
/// Exponents stay within this many bits of zero, so that no difference of two overflows.
const EXPONENT_LIMIT: i32 = 1 << 29;

/// Whether the moves form a band, with no subnormal among them.
#[inline(always)]
pub fn can_fold<const N: usize>(transitions: &impl Transitions<N>) -> bool {
    !transitions.band().is_empty() && transitions.shape().least_move.to_bits() >= f32::MIN_POSITIVE.to_bits()
}

/// The moves of a model, with the exponents of a row folded in.
pub struct FoldedMoves<'a, const N: usize> {
    band: &'a mut [[f32; N]],
    links: &'a mut [f32],
    /// The most that a step can grow a value by, in quarters of a bit.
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
}
