//! Gaussian states that are born, learn and merge as readings come.

use core::array::from_fn;

use super::{MEMORY, axis::Axis, envelope::Envelope, levels::POSSIBLE, states::StateSet};
use crate::{Gaussian, Learnable, kernel::gaussian::Moments, learn::Estimate, model::Z_PER_DEVIATION};

/// No state is narrower than this share of the deviation of all the readings.
const LEAST_SHARE: f32 = 0.03;
/// A new state is as wide as its nearest neighbour, or this share of the way to it.
const SHARE_AT_BIRTH: f32 = 0.1;
/// That guess counts as this many readings.
const COUNT_AT_BIRTH: f32 = 3.0;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Mixture<const N: usize, const D: usize> {
    pub gaussian: Gaussian<N, D>,
    pub in_use: StateSet,
    /// The states that were beyond the records of some axis when the last epoch ended.
    pub dormant: StateSet,
    /// How many readings the Gaussians stand for, as `[axis][state]`.
    pub counts: [[f32; N]; D],
    /// The readings since the last M step, as `[state][axis]`.
    pub moments: [[Moments; D]; N],
}

impl<const N: usize, const D: usize> Mixture<N, D> {
    const NO_MOMENTS: [[Moments; D]; N] = bytemuck::zeroed();
    pub const BLANK: Self = Self {
        gaussian: Gaussian::BLANK,
        in_use: StateSet::EMPTY,
        dormant: StateSet::EMPTY,
        counts: [[0.0; N]; D],
        moments: Self::NO_MOMENTS,
    };

    /// The deviations from `state` to `reading` on the axis where they are most, and that axis.
    pub fn distance(&self, state: usize, reading: &[f32; D]) -> (f32, usize) {
        let mut furthest = (0.0, 0);
        for (axis, (value, [means, factors])) in reading.iter().zip(&self.gaussian.axes).enumerate() {
            // A missing axis gives NaN, which is never more.
            let z = ((value - means[state % N]) * factors[state % N]).abs();
            if z > furthest.0 {
                furthest = (z, axis);
            }
        }
        (furthest.0 * (1.0 / Z_PER_DEVIATION), furthest.1)
    }

    /// The two states that are closest, and the distance between their means. Its unit is the geometric mean of
    /// their deviations, so that a wide state does not swallow narrow ones.
    pub fn closest_pair(&self) -> Option<(f32, [usize; 2])> {
        let mut closest = None;
        for second in self.in_use.iter::<N>() {
            for first in self.in_use.iter::<N>().take_while(|&first| first < second) {
                let gaps = self.gaussian.axes.iter().map(|[means, factors]| {
                    let gap = means[first % N] - means[second % N];
                    ((gap * factors[first % N]) * (gap * factors[second % N])).abs()
                });
                let gap = gaps.fold(0.0, f32::max);
                if closest.is_none_or(|(least, _)| gap < least) {
                    closest = Some((gap, [first, second]));
                }
            }
        }
        closest.map(|(square, pair)| (libm::sqrtf(square) * (1.0 / Z_PER_DEVIATION), pair))
    }

    /// The readings that `state` stands for.
    pub fn count(&self, state: usize) -> f32 {
        self.counts.iter().fold(0.0, |most, counts| counts[state % N].max(most))
    }

    pub fn rarest(&self) -> usize {
        self.in_use.iter::<N>().min_by_key(|&state| self.count(state).to_bits()).unwrap_or(0)
    }

    /// Whether the states have taken up `axis`.
    pub fn is_open(&self, axis: usize) -> bool {
        self.counts[axis % D].iter().any(|count| count.to_bits() != 0)
    }

    /// Starts every state on `axis` as wide as `all` its readings.
    pub fn open_axis(&mut self, axis: usize, all: &Envelope) {
        self.counts[axis % D] = [COUNT_AT_BIRTH; N];
        self.in_use.iter::<N>().for_each(|state| self.gaussian.set(state, axis, all.mean(), all.deviation));
        self.gaussian.refresh();
    }

    /// Makes `state` a new one at `means`, at least as wide as `deviations`. On an axis that is missing
    /// there, it is as wide as all the readings.
    pub fn add(&mut self, state: usize, means: &[f32; D], deviations: &[f32; D], axes: &[Axis; D]) {
        // In its own deviations, a wide state that is far away could seem the nearest.
        let gap = |other: usize, axis: usize| (means[axis % D] - self.gaussian.mean(other, axis)).abs();
        let distance = |&other: &usize| {
            let gaps = axes.iter().enumerate().map(|(axis, all)| gap(other, axis) / all.readings().deviation);
            gaps.fold(0.0, f32::max).to_bits()
        };
        let nearest = self.in_use.iter::<N>().min_by_key(distance);
        for (axis, all) in axes.iter().map(Axis::readings).enumerate() {
            let (mean, least) = (means[axis % D], deviations[axis % D]);
            let (mean, deviation) = match nearest {
                _ if mean.is_nan() => (all.mean(), all.deviation),
                None => (mean, least),
                Some(nearest) => {
                    let gap = (mean - self.gaussian.mean(nearest, axis)).abs();
                    (mean, self.gaussian.deviation(nearest, axis).max(SHARE_AT_BIRTH * gap).max(least))
                }
            };
            let count = if self.is_open(axis) { COUNT_AT_BIRTH } else { 0.0 };
            self.set(state, axis, Estimate::new(count, mean, deviation));
        }
        self.moments[state % N] = bytemuck::zeroed();
        self.gaussian.refresh();
        self.in_use.insert(state);
        self.dormant.remove(state);
    }

    /// Ends an epoch of one of the `axes`, and lets the states forget what that does.
    pub fn end_epoch(&mut self, axis: usize, axes: &mut [Axis; D]) {
        if let Some(span) = axes[axis % D].end_epoch().filter(|_| self.is_open(axis)) {
            self.reestimate(axes);
            self.narrow(axis, span);
        }
        self.dormant = StateSet::EMPTY;
        for (axis, all) in axes.iter().enumerate().filter(|(_, all)| all.is_warm()) {
            let is_beyond = |&state: &usize| !all.readings().spans(self.gaussian.mean(state, axis));
            self.in_use.iter::<N>().filter(is_beyond).for_each(|state| self.dormant.insert(state));
        }
    }

    /// Narrows each state that is far wider on `axis` than the readings of late, and takes them in. Those have this
    /// `middle` and `half` span. An M step must come just before.
    fn narrow(&mut self, axis: usize, [middle, half]: [f32; 2]) {
        for state in self.in_use.iter::<N>() {
            let (mean, deviation) = (self.gaussian.mean(state, axis), self.gaussian.deviation(state, axis));
            if deviation > half / 2.0 && (mean - middle).abs() < POSSIBLE * deviation {
                self.set(state, axis, Estimate::new(COUNT_AT_BIRTH, middle, half / 2.0));
            }
        }
        self.gaussian.refresh();
    }

    /// Makes one state of two. An M step must come just before.
    pub fn merge(&mut self, kept: usize, gone: usize) {
        for axis in 0..D {
            if let Some(both) = Estimate::pooled(&[self.estimate(kept, axis), self.estimate(gone, axis)]) {
                self.set(kept, axis, both);
            }
        }
        self.gaussian.refresh();
        self.in_use.remove(gone);
        self.dormant.remove(kept);
    }

    /// The E step for one reading.
    pub fn learn(&mut self, reading: &[f32; D], gamma: &[f32; N]) {
        self.gaussian.count(reading, gamma, &mut self.moments);
    }

    /// The M step: pools each state with the readings that it has had since the last.
    pub fn reestimate(&mut self, axes: &[Axis; D]) {
        for (axis, all) in axes.iter().map(Axis::readings).enumerate() {
            let recent =
                Estimate::of_each(&self.gaussian, axis, [&self.moments, const { &Self::NO_MOMENTS }]);
            for state in self.in_use.iter::<N>() {
                if let Some(mut both) = Estimate::pooled(&[self.estimate(state, axis), recent[state % N]]) {
                    both.deviation = both.deviation.max(LEAST_SHARE * all.deviation);
                    self.set(state, axis, both);
                }
            }
        }
        self.moments = Self::NO_MOMENTS;
        self.gaussian.refresh();
    }

    pub fn means(&self, state: usize) -> [f32; D] {
        from_fn(|axis| self.gaussian.mean(state, axis))
    }

    pub fn deviations(&self, state: usize) -> [f32; D] {
        from_fn(|axis| self.gaussian.deviation(state, axis))
    }

    fn estimate(&self, state: usize, axis: usize) -> Option<Estimate> {
        Estimate::expected(&self.gaussian, state, axis, self.counts[axis % D][state % N])
    }

    fn set(&mut self, state: usize, axis: usize, estimate: Estimate) {
        self.gaussian.set(state, axis, estimate.mean, estimate.deviation);
        self.counts[axis % D][state % N] = estimate.count.min(MEMORY);
    }
}
