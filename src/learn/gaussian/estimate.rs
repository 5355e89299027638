//! The M step for one axis: weighted means and deviations, and what to do where readings show no spread.
//!
//! A fixed floor would spoil a state that is truly narrow, as a sleep current is beside a running one. So a
//! spread that the sums can resolve is believed, and a deviation is held up only where there is none.

use core::array::from_fn;

use libm::sqrtf;

use super::origin::{Origin, held};
use crate::{
    Gaussian,
    kernel::gaussian::Moments,
    learn::m_step::LEAST_IN_A_ROW,
    number::{greater, lesser, power_of_two},
};

/// Rounding can leave this much of the mean of z² as a variance.
const ROUNDING: f32 = power_of_two(-15);
/// A state whose readings are all equal gets this share of the deviation of all the states' readings.
const SHARE_IF_EQUAL: f32 = 1e-3;
/// Under two readings cannot show a spread, and leave a state at least this share.
const SHARE_IF_FEW: f32 = 0.1;
/// Readings lie on both sides of their origin if the mean of |z| is above |the mean of z| by this many deviations.
/// Normal ones do until their mean is a deviation away. Equal ones with a few strays among them never do.
const BOTH_SIDES: f32 = 0.125;
/// A state that is under the floor already keeps this much of its deviation, until its spread is known to be broad.
const MOST_SHRINKING: f32 = 0.125;
/// Half of the last place of a mean is at least this much of it.
const MEAN_PRECISION: f32 = power_of_two(-25);

/// What some readings show on one axis.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub count: f32,
    pub mean: f32,
    pub deviation: f32,
    /// A deviation up to this may be only rounding.
    resolution: f32,
    /// Whether the spread is known to be that of many readings, and not of a few strays among equal ones.
    is_broad: bool,
}

impl Estimate {
    pub const fn new(count: f32, mean: f32, deviation: f32) -> Self {
        Self { count, mean, deviation, resolution: 0.0, is_broad: true }
    }

    /// From the two halves of the `moments` of each state, unless it has no readings.
    pub fn of_each<const N: usize, const D: usize>(
        gaussian: &Gaussian<N, D>,
        axis: usize,
        [total, recent]: [&[[Moments; D]; N]; 2],
    ) -> [Option<Self>; N] {
        let [means, factors] = &gaussian.axes[axis % D];
        from_fn(|state| {
            let own = Origin { mean: means[state % N], factor: factors[state % N] };
            let [total, recent] = [total, recent].map(|half| &half[state % N][axis % D]);
            Self::from_sums(
                from_fn(|sum| total[sum % 4] + recent[sum % 4]),
                Origin::of([total, recent]).unwrap_or(own),
            )
        })
    }

    fn from_sums([count, sum, squares, sizes]: [f32; 4], origin: Origin) -> Option<Self> {
        if !(count >= LEAST_IN_A_ROW && count.is_finite() && sum.is_finite() && squares.is_finite()) {
            return None;
        }
        let (shift, unit) = (held(sum / count), 1.0 / origin.factor);
        let (mean_square, length) =
            (squares / count, |square: f32| in_range(sqrtf(greater(square, 0.0)) * unit.abs()));
        let mean = (origin.mean + shift * unit).clamp(f32::MIN, f32::MAX);
        // The square of the shift may have underflowed.
        let resolution = greater(length(mean_square * ROUNDING), in_range((shift * unit).abs()) * ROUNDING);
        let deviation = length(mean_square - shift * shift);
        let is_broad = (sizes / count - shift.abs()) * unit.abs() > BOTH_SIDES * deviation;
        Some(Self { count, mean, deviation, resolution, is_broad })
    }

    /// As if `count` readings had come from one axis of one state of `gaussian`.
    pub fn expected<const N: usize, const D: usize>(
        gaussian: &Gaussian<N, D>,
        state: usize,
        axis: usize,
        count: f32,
    ) -> Option<Self> {
        let (mean, deviation) = (gaussian.mean(state, axis), gaussian.deviation(state, axis));
        (count >= LEAST_IN_A_ROW).then_some(Self::new(count, mean, deviation))
    }

    /// What the readings of all `estimates` show together.
    pub fn pooled(estimates: &[Option<Self>]) -> Option<Self> {
        estimates.iter().flatten().copied().reduce(Self::with)
    }

    pub fn with(self, other: Self) -> Self {
        let (major, minor) = if self.count >= other.count { (self, other) } else { (other, self) };
        let count = major.count + minor.count;
        let (share, gap) = (minor.count / count, in_range(minor.mean - major.mean));
        // In this unit no square overflows or underflows.
        let unit = greater(greater(gap.abs(), greater(major.deviation, minor.deviation)), f32::MIN_POSITIVE);
        let square = |length: f32| (length / unit) * (length / unit);
        let variance =
            (1.0 - share) * (square(major.deviation) + share * square(gap)) + share * square(minor.deviation);
        let resolution = greater(minor.resolution * share, major.resolution);
        let (mean, is_broad) = (major.mean + share * gap, major.is_broad || minor.is_broad);
        Self { count, mean, deviation: unit * sqrtf(variance), resolution, is_broad }
    }

    pub fn has_spread(&self) -> bool {
        self.deviation > self.least_spread()
    }

    fn least_spread(&self) -> f32 {
        greater(self.mean.abs() * MEAN_PRECISION, self.resolution)
    }
}

/// Sets one axis of each state that has an estimate. Where a deviation is held up, it is between the old one and
/// the best, or as near as rounding allows. So the likelihood still rises.
pub fn adopt<const N: usize, const D: usize>(
    gaussian: &mut Gaussian<N, D>,
    axis: usize,
    estimates: &[Option<Estimate>; N],
) {
    let counted = || estimates.iter().enumerate().filter_map(|(state, estimate)| Some((state, (*estimate)?)));
    let all = Estimate::pooled(estimates).filter(Estimate::has_spread).map(|all| all.deviation);
    // An axis that is constant in every state is to favour none of them.
    let narrowest = all.unwrap_or_else(|| {
        counted().fold(f32::MAX, |least, (state, _)| lesser(gaussian.deviation(state, axis), least))
    });
    for (state, estimate) in counted() {
        let old = gaussian.deviation(state, axis);
        let floor = match (all, estimate.has_spread()) {
            (None, false) => narrowest,
            (None, true) => 0.0,
            (Some(all), _) if estimate.count < 2.0 => lesser(SHARE_IF_FEW * all, old),
            // Only a broad spread takes a state under the floor. If it is real, the next step will show it as one.
            (Some(_), true) if estimate.is_broad => 0.0,
            (Some(all), true) if old < 0.5 * SHARE_IF_EQUAL * all => MOST_SHRINKING * old,
            (Some(all), _) => lesser(SHARE_IF_EQUAL * all, old),
        };
        let resolved = greater(estimate.deviation, estimate.least_spread());
        gaussian.set(state, axis, estimate.mean, greater(resolved, floor));
    }
}

fn in_range(length: f32) -> f32 {
    length.clamp(-1e38, 1e38)
}
