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
}

/// The extremes of levelᵢ - levelⱼ, over the moves that are not zero.
pub struct LevelGaps {
    pub least: i32,
    pub largest: i32,
    /// The largest among the moves that have underflowed to zero.
    pub largest_lost: i32,
}

/// A gap of this many levels takes any move out of the range of an f32, and makes a lost one negligible.
const WIDEST_GAP: i32 = 8;

impl<'a, T: Transitions<N>, const N: usize> FoldedMoves<'a, T, N> {
    /// The model's own moves, until they are [folded](Self::fold).
    pub fn new(transitions: &'a T, band: &'a mut VecView<[f32; N]>, links: &'a mut [f32]) -> Self {
        Self { transitions, band, links }
    }

    /// No move is subnormal. One that overflows leaves no step safe, and so is never used.
    #[inline(never)]
    pub fn fold(&mut self, levels: &[i32; N]) -> LevelGaps {
        let (transitions, mut gaps) =
            (self.transitions, LevelGaps { least: 0, largest: 0, largest_lost: -WIDEST_GAP });
        let mut fold = |probability: &mut f32, gap: i32| {
            if gap != 0 && probability.to_bits() != 0 {
                let gap = gap.clamp(-WIDEST_GAP, WIDEST_GAP);
                let exponent = exponent_of(*probability) + gap * ExtendedF32::LEVEL_BITS;
                let bits = probability
                    .to_bits()
                    .wrapping_add_signed((gap * ExtendedF32::LEVEL_BITS) << FRACTION_BITS);
                (*probability, gaps.least, gaps.largest) =
                    (f32::from_bits(bits), gaps.least.min(gap), gaps.largest.max(gap));
                if exponent < f32::MIN_EXP - 1 {
                    (*probability, gaps.largest_lost) = (0.0, gaps.largest_lost.max(gap));
                }
            }
        };
        self.band.clear();
        if levels.iter().all(|&level| level == levels[0]) {
            return gaps;
        }
        for (distance, moves) in transitions.band().iter().enumerate() {
            self.band.push(kernel::copied(moves)).ok();
            if let (Some(folded), Some(targets)) =
                (self.band.last_mut(), levels.get(distance..).filter(|_| distance > 0))
            {
                folded
                    .iter_mut()
                    .zip(levels)
                    .zip(targets)
                    .for_each(|((folded, from), to)| fold(folded, from - to));
            }
        }
        let level = |state: usize| levels.get(state).map_or(0, |&level| level);
        for (link, (folded, &probability)) in self.links.iter_mut().zip(transitions.band_links()).enumerate()
        {
            let (from, to) =
                (transitions.ends_of(link / T::CHAINS).1, transitions.ends_of(link % T::CHAINS).0);
            *folded = probability;
            fold(folded, level(from) - level(to));
        }
        gaps
    }

    /// The most steps that [`forward`](Self::forward) and [`backward`](Self::backward) take at once.
    pub fn longest_run(&self) -> usize {
        if self.transitions.band_links().is_empty() { usize::MAX } else { 1 }
    }

    /// row(j) = weights(j) Σᵢ row(i) a′ᵢⱼ for each step of `run`. The rows go to `kept`, unless that is empty.
    #[inline(always)]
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
            row[first] = kernel::add(row[first], kernel::mul(sum, run.first()[first]));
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
            weighted[last] = kernel::mul(beta[last], run.first()[last]);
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
