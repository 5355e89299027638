//! The M step for one axis: weighted means and deviations, and what to do where readings show no spread.
//!
//! A fixed floor would spoil a state that is truly narrow, as a sleep current is beside a running one. So a
//! spread that the sums can resolve is believed, and a deviation is held up only where there is none.

use core::array::from_fn;

use super::origin::{Origin, held};
use crate::{
    Gaussian,
    kernel::{gaussian::Moments, sqrt},
    learn::m_step::LEAST_IN_A_ROW,
    number::{exponent_of, greater, lesser, power_of_two},
};

/// Rounding can leave a deviation of this much of the root mean square of z.
const ROUNDING: f32 = 0.005_53;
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

/// No deviation or distance is taken to be longer, so that sums of two stay finite.
const LONGEST: f32 = 1e38;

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
        let (each, unit) = (1.0 / count, 1.0 / origin.factor);
        let shift = held(sum * each);
        let spread = sqrt(greater(squares * each - shift * shift, 0.0));
        let length = |z: f32| lesser(z * unit.abs(), LONGEST);
        Some(Self {
            count,
            mean: (origin.mean + shift * unit).clamp(f32::MIN, f32::MAX),
            deviation: length(spread),
            resolution: length(spread + shift.abs()) * ROUNDING,
            is_broad: sizes * each - shift.abs() > BOTH_SIDES * spread,
        })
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
        let each = || estimates.iter().flatten();
        // Means are measured from that of the largest part, so that a small part cannot round it.
        let major = each().max_by_key(|part| part.count.to_bits())?;
        let gap = |part: &Self| (part.mean - major.mean).clamp(-LONGEST, LONGEST);
        // In this unit no square overflows or underflows.
        let (mut all, mut unit) =
            (Self { count: 0.0, is_broad: false, ..*major }, f32::MIN_POSITIVE.to_bits());
        for part in each() {
            unit = unit.max(gap(part).abs().to_bits()).max(part.deviation.to_bits());
            (all.count, all.is_broad) = (all.count + part.count, all.is_broad || part.is_broad);
        }
        let unit = power_of_two(exponent_of(f32::from_bits(unit)));
        let (per_reading, per_unit) = (1.0 / all.count, 1.0 / unit);
        let (mut shift, mut mean_square) = (0.0, 0.0);
        for part in each() {
            let (share, gap, deviation) =
                (part.count * per_reading, gap(part) * per_unit, part.deviation * per_unit);
            shift += share * gap;
            mean_square += share * (gap * gap + deviation * deviation);
            all.resolution = greater(part.resolution * share, all.resolution);
        }
        let deviation = unit * sqrt(greater(mean_square - shift * shift, 0.0));
        Some(Self { mean: major.mean + shift * unit, deviation, ..all })
    }

    pub fn with(self, other: Self) -> Self {
        Self::pooled(&[Some(self), Some(other)]).unwrap_or(self)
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
    let is_believed =
        |estimate: &Estimate| estimate.has_spread() && estimate.is_broad && estimate.count >= 2.0;
    let all = counted().any(|(_, estimate)| !is_believed(&estimate)).then(|| Estimate::pooled(estimates));
    let all = all.flatten().filter(Estimate::has_spread).map(|all| all.deviation);
    let mut narrowest = None;
    for (state, estimate) in counted() {
        let old = |state: usize| gaussian.deviation(state, axis);
        let floor = match (all, estimate.has_spread()) {
            (None, true) => 0.0,
            // An axis that is constant in every state is to favour none of them.
            (None, false) => *narrowest
                .get_or_insert_with(|| counted().map(|(state, _)| old(state)).fold(f32::MAX, lesser)),
            (Some(all), _) if estimate.count < 2.0 => lesser(SHARE_IF_FEW * all, old(state)),
            // Only a broad spread takes a state under the floor. If it is real, the next step will show it as one.
            (Some(_), true) if estimate.is_broad => 0.0,
            (Some(all), true) if old(state) < 0.5 * SHARE_IF_EQUAL * all => MOST_SHRINKING * old(state),
            (Some(all), _) => lesser(SHARE_IF_EQUAL * all, old(state)),
        };
        let resolved = greater(estimate.deviation, estimate.least_spread());
        gaussian.set(state, axis, estimate.mean, greater(resolved, floor));
    }
}
