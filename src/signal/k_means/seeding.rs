//! The start of k-means: greedy k-means++, in rounds that each choose several centres.
//!
//! With no distance kept for each reading, every draw costs a pass over all readings and all centres. So a
//! round adds a share of the centres that there are, and all rounds together cost a few full passes.

use rand_core::Rng;

use super::{KMeans, centres::Centres};
use crate::{Measurement, number::Sum};

/// The readings that are tried for each centre.
const TRIALS: usize = 6;
/// A round adds one centre for this many that it starts with.
const CENTRES_FOR_ONE_MORE: usize = 6;

impl<R: Measurement, const M: usize, const AXES: usize> KMeans<R, M, AXES> {
    /// Chooses readings as centres, until there are `M` or every reading is at one.
    pub(super) fn seed(&mut self, readings: impl Iterator<Item = [R; AXES]> + Clone, rng: &mut impl Rng) {
        let mut candidates = Centres::EMPTY;
        while self.found() < M {
            let before = self.found();
            let wanted = (before / CENTRES_FOR_ONE_MORE).clamp(1, M).min(M - before);
            if !self.draw(readings.clone(), wanted * TRIALS, &mut candidates, rng) {
                return;
            }
            let gains = self.gains(readings.clone(), &candidates);
            self.choose(wanted, &candidates, gains);
        }
    }

    /// Draws `count` readings, each in proportion to its squared distance from the nearest centre. Returns
    /// whether any reading is away from the centres.
    fn draw(
        &self,
        readings: impl Iterator<Item = [R; AXES]>,
        count: usize,
        drawn: &mut Centres<R, M, AXES>,
        rng: &mut impl Rng,
    ) -> bool {
        *drawn = Centres::EMPTY;
        // Each draw holds its reading until the running total passes a mark.
        let (mut marks, mut first_mark, mut total) = ([0.0; M], 0.0, Sum::ZERO);
        for point in readings.filter_map(|reading| self.axes.point(&reading)) {
            total.add(if self.found() == 0 { 1.0 } else { self.centres.nearest(&point).1 });
            if total.value() <= first_mark {
                continue;
            }
            first_mark = f32::INFINITY;
            for (index, mark) in marks.iter_mut().enumerate().take(count) {
                if total.value() > *mark {
                    // A reading drawn at total w is still the one at total W with probability w / W.
                    let uniform = ((rng.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32;
                    *mark = total.value() / uniform;
                    drawn.set(index, point.values);
                }
                first_mark = if *mark < first_mark { *mark } else { first_mark };
            }
        }
        drawn.len() > 0
    }

    /// By how much each candidate alone would lower the distortion. With no centre yet, they tie.
    fn gains(&self, readings: impl Iterator<Item = [R; AXES]>, candidates: &Centres<R, M, AXES>) -> [f32; M] {
        let (mut gains, mut squares) = ([0.0; M], [0.0; M]);
        if self.found() > 0 {
            for point in readings.filter_map(|reading| self.axes.point(&reading)) {
                let now = self.centres.nearest(&point).1;
                for (gain, &square) in gains.iter_mut().zip(candidates.squares(&point, &mut squares)) {
                    *gain += if square < now { now - square } else { 0.0 };
                }
            }
        }
        gains
    }

    /// Makes centres of the best candidates: at least one, and at most `wanted`.
    fn choose(&mut self, wanted: usize, candidates: &Centres<R, M, AXES>, mut gains: [f32; M]) {
        let (mut gaps, mut squares) = ([0.0; M], [0.0; M]);
        for (index, gap) in gaps.iter_mut().enumerate().take(candidates.len()) {
            *gap =
                self.axes.point(&candidates.get(index)).map_or(0.0, |point| self.centres.nearest(&point).1);
        }
        for chosen in 0..wanted {
            let ranked = gains.iter().map(|gain| gain.to_bits()).enumerate().take(candidates.len());
            let Some((best, gain)) = ranked.max_by_key(|&(_, gain)| gain) else { return };
            let Some(centre) = self.axes.point(&candidates.get(best)).filter(|_| chosen == 0 || gain > 0)
            else {
                return;
            };
            self.centres.set(self.found(), centre.values);
            // A candidate near the new centre would gain on the same readings, so its gain shrinks as its
            // gap to the nearest centre does.
            let others = gains.iter_mut().zip(&mut gaps).zip(candidates.squares(&centre, &mut squares));
            for ((gain, gap), &square) in others.filter(|((_, gap), square)| **square < **gap) {
                (*gain, *gap) = (*gain * (square / *gap), square);
            }
        }
    }
}
