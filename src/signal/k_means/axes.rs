//! The range and the scale of each axis, and readings made ready for measuring distances.

use core::array::from_fn;

use crate::{
    Measurement,
    number::{Sum, exponent_of, power_of_two},
};

/// The largest size of a reading. Differences then stay finite.
const LARGEST: f32 = power_of_two(125);

/// How the axes weigh against each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Distance {
    /// As they are.
    Euclidean,
    /// Each is divided by its standard deviation.
    Standardised,
}

pub struct Axes<R, const AXES: usize> {
    /// The least and the greatest value.
    ranges: [[R; 2]; AXES],
    means: [R; AXES],
    /// Positive and finite.
    pub scales: [f32; AXES],
}

/// A reading with at least one axis.
pub struct Point<R, const AXES: usize> {
    /// A missing axis is at its mean.
    pub values: [R; AXES],
    /// A missing axis has a scale of zero.
    scales: [f32; AXES],
}

impl<R: Measurement, const AXES: usize> Point<R, AXES> {
    /// The scaled difference on one axis.
    #[inline]
    pub fn offset_from(&self, origin: R, axis: usize) -> f32 {
        self.values[axis].offset_from(origin) * self.scales[axis]
    }
}

impl<R: Measurement, const AXES: usize> Axes<R, AXES> {
    pub fn of(readings: impl Iterator<Item = [R; AXES]> + Clone, distance: Distance) -> Self {
        let values =
            |axis: usize| readings.clone().map(move |reading| reading[axis % AXES]).filter(is_present);
        let ranges = from_fn(|axis| {
            let first = values(axis).next().unwrap_or(R::ZERO);
            values(axis)
                .fold([first; 2], |[least, greatest], value| [lesser(least, value), greater(greatest, value)])
        });
        let widths = ranges.map(|[least, greatest]| greatest.offset_from(least));
        let mut axes = Self { ranges, means: [R::ZERO; AXES], scales: widths.map(unit_scale) };
        let common = axes.scales.into_iter().zip(widths).filter(|&(_, width)| width > 0.0);
        let common = common.fold(power_of_two(125), |least, (scale, _)| lesser(least, scale));

        for (axis, [least, _]) in ranges.into_iter().enumerate() {
            let scale = axes.scales[axis % AXES];
            let offsets = |origin: R| values(axis).map(move |value| value.offset_from(origin) * scale);
            axes.means[axis] = axes.moved(least, mean(offsets(least)), axis);
            axes.scales[axis] = match distance {
                // A constant axis has no differences to overflow.
                Distance::Euclidean => common,
                Distance::Standardised => {
                    let variance = mean(offsets(axes.means[axis]).map(|offset| offset * offset));
                    if variance > 0.0 { lesser(scale / libm::sqrtf(variance), LARGEST) } else { 1.0 }
                }
            };
        }
        axes
    }

    pub fn point(&self, reading: &[R; AXES]) -> Option<Point<R, AXES>> {
        let mut point = Point { values: *reading, scales: self.scales };
        for axis in (0..AXES).filter(|&axis| !is_present(&reading[axis])) {
            (point.values[axis], point.scales[axis]) = (self.means[axis], 0.0);
        }
        reading.iter().any(is_present).then_some(point)
    }

    /// `value` moved by a scaled offset, and held in the range, which rounding could take it out of.
    pub fn moved(&self, value: R, offset: f32, axis: usize) -> R {
        let (Some(&[least, greatest]), Some(scale)) = (self.ranges.get(axis), self.scales.get(axis)) else {
            return value;
        };
        lesser(greater(value.moved(offset / scale), least), greatest)
    }
}

fn is_present<R: Measurement>(value: &R) -> bool {
    // Only an f32 can fail the first test.
    value.is_coordinate() || value.offset_from(R::ZERO).abs() <= LARGEST
}

/// The power of two that brings a width near 2³⁰, so that neither the squares of far smaller differences
/// underflow, nor sums of squares overflow.
fn unit_scale(width: f32) -> f32 {
    power_of_two((30 - exponent_of(width)).min(125))
}

/// Zero if there are no terms.
fn mean(terms: impl Iterator<Item = f32>) -> f32 {
    let (mut sum, mut count) = (Sum::ZERO, 0usize);
    for term in terms {
        sum.add(term);
        count += 1;
    }
    sum.value() / count.max(1) as f32
}

fn lesser<R: Measurement>(a: R, b: R) -> R {
    if b.rank() < a.rank() { b } else { a }
}

fn greater<R: Measurement>(a: R, b: R) -> R {
    if b.rank() > a.rank() { b } else { a }
}
