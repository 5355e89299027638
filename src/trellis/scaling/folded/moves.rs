//! A model's moves, with the levels of a row folded in.

use heapless::VecView;

use crate::{
    kernel::{self, ExtendedF32, Run, Tallies},
    model::Transitions,
    number::{FRACTION_BITS, exponent_of},
};

/// a′ᵢⱼ = aᵢⱼ 2^(32 (levelᵢ - levelⱼ))
pub struct FoldedMoves<'a, T, const N: usize> {
    pub transitions: &'a T,
    /// Empty while all levels are the same, and the model's own moves will do.
    band: &'a mut VecView<[f32; N]>,
    links: &'a mut [f32],
    pub extremes: Extremes,
}

/// Exponents of the folded moves, as they would be with no underflow or overflow.
#[derive(Clone, Copy)]
pub struct Extremes {
    pub least: i32,
    /// The largest among those that folding has raised, and among those that have underflowed to zero.
    pub largest_raised: Option<i32>,
    pub largest_lost: Option<i32>,
}

impl<'a, T: Transitions<N>, const N: usize> FoldedMoves<'a, T, N> {
    /// They are of no use until they are [folded](Self::fold).
    pub fn new(transitions: &'a T, band: &'a mut VecView<[f32; N]>, links: &'a mut [f32]) -> Self {
        Self {
            transitions,
            band,
            links,
            extremes: Extremes { least: 0, largest_raised: None, largest_lost: None },
        }
    }

    #[inline(never)]
    pub fn fold(&mut self, levels: &[i32; N]) {
        let transitions = self.transitions;
        let least = exponent_of(transitions.shape().least_move);
        let mut extremes = Extremes { least, largest_raised: None, largest_lost: None };
        self.band.clear();
        if levels.iter().any(|&level| level != levels[0]) {
            for (distance, moves) in transitions.band().iter().enumerate() {
                self.band.push(*moves).ok();
                let Some(folded) = self.band.last_mut() else { break };
                for ((folded, from), to) in
                    folded.iter_mut().zip(levels).zip(levels.get(distance..).unwrap_or_default())
                {
                    extremes.fold(folded, from - to);
                }
            }
            let level = |state: usize| levels.get(state).map_or(0, |&level| level);
            for (link, (folded, &probability)) in
                self.links.iter_mut().zip(transitions.band_links()).enumerate()
            {
                let (from, to) =
                    (transitions.ends_of(link / T::CHAINS).1, transitions.ends_of(link % T::CHAINS).0);
                *folded = probability;
                extremes.fold(folded, level(from) - level(to));
            }
        }
        self.extremes = extremes;
    }

    /// The most steps that [`forward`](Self::forward) and [`backward`](Self::backward) take at once.
    pub fn longest_run(&self) -> usize {
        if self.transitions.band_links().is_empty() { usize::MAX } else { 1 }
    }

    /// row(j) = weights(j) Σᵢ row(i) a′ᵢⱼ for each step of `run`. The rows go to `kept`, unless that is empty.
    pub fn forward<const KEEPS: bool>(&self, row: &mut [f32; N], run: &Run<'_, N>, kept: &mut [[f32; N]]) {
        let (band, links) = self.band_and_links();
        let old = (!links.is_empty()).then_some(*row);
        kernel::forward_run::<N, KEEPS>(row, band, run, kept);
        let Some(old) = old else { return };
        for target in 0..T::CHAINS {
            let mut sum = 0.0;
            for (source, &link) in links.iter().skip(target).step_by(T::CHAINS).enumerate() {
                sum = kernel::add(sum, kernel::mul(old[self.last_of(source)], link));
            }
            let first = self.first_of(target);
            row[first] = kernel::add(row[first], kernel::mul(sum, run.last()[first]));
        }
        if let Some(kept) = kept.first_mut() {
            *kept = *row;
        }
    }

    /// beta(i) = Σⱼ a′ᵢⱼ weighted(j), and then weighted = weights × beta, for each step of `run` and each
    /// of `alphas` from the last. The `tallies` of states leave out what goes through links.
    pub fn backward(
        &self,
        [weighted, beta]: [&mut [f32; N]; 2],
        run: &Run<'_, N>,
        alphas: &[[f32; N]],
        tallies: Option<(&mut [f32], Tallies<'_, N>)>,
    ) {
        let (band, links) = self.band_and_links();
        let ahead = (!links.is_empty()).then_some(*weighted);
        let (link_sums, tallies) = tallies.unzip();
        kernel::backward_run(weighted, beta, band, run, alphas, tallies);
        let (Some(ahead), Some(alpha), link_sums) = (ahead, alphas.last(), link_sums.unwrap_or_default())
        else {
            return;
        };
        for (source, links) in links.chunks(T::CHAINS).enumerate() {
            let last = self.last_of(source);
            for (target, &link) in links.iter().enumerate() {
                let onward = kernel::mul(link, ahead[self.first_of(target)]);
                beta[last] = kernel::add(beta[last], onward);
                if let Some(sum) = link_sums.get_mut(source * T::CHAINS + target) {
                    *sum = kernel::add(*sum, kernel::mul(alpha[last], onward));
                }
            }
            weighted[last] = kernel::mul(beta[last], run.last()[last]);
        }
    }

    fn band_and_links(&self) -> (&[[f32; N]], &[f32]) {
        let (band, links) = (self.transitions.band(), self.transitions.band_links());
        if self.band.is_empty() {
            (band, links)
        } else {
            (self.band, self.links.get(..links.len()).unwrap_or(links))
        }
    }

    fn first_of(&self, chain: usize) -> usize {
        self.transitions.ends_of(chain).0.min(N - 1)
    }

    fn last_of(&self, chain: usize) -> usize {
        self.transitions.ends_of(chain).1.min(N - 1)
    }
}

impl Extremes {
    /// Raises a move that is zero or normal by some `levels`, and takes note of the result.
    fn fold(&mut self, probability: &mut f32, levels: i32) {
        if levels == 0 || probability.to_bits() == 0 {
            return;
        }
        let shift = levels.clamp(-16, 16) * ExtendedF32::LEVEL_BITS;
        let exponent = exponent_of(*probability) + shift;
        // One that overflows leaves no step safe, and so is never used.
        *probability = f32::from_bits(probability.to_bits().wrapping_add_signed(shift << FRACTION_BITS));
        self.least = self.least.min(exponent);
        if levels > 0 {
            self.largest_raised = self.largest_raised.max(Some(exponent));
        } else if exponent < f32::MIN_EXP - 1 {
            (*probability, self.largest_lost) = (0.0, self.largest_lost.max(Some(exponent)));
        }
    }
}
