//! Learning a codebook: k-means, from a greedy k-means++ start.
//!
//! Nothing is kept for each reading, and sums are kept for one centre at a time, so the memory needed
//! is little more than the codebook's own.

use rand_core::Rng;

use super::{
    Codebook, Measurement,
    codebook::{distance_under, is_point, nearest},
};
use crate::{Error, SignalFault, number::Sum};

/// The readings that are tried as each starting centre.
const CANDIDATES: usize = 4;
const MOST_SWEEPS: usize = 100;
/// Sweeps go on while each leaves less than this much of the distortion.
const WORTHWHILE: f32 = 0.9999;

impl<R: Measurement, const M: usize, const AXES: usize> Codebook<R, M, AXES> {
    /// Learns centres from `readings` by k-means. The same seed gives the same codebook.
    ///
    /// Missing readings are passed over. It stops when a sweep gains under 0.01%, or after 100.
    ///
    /// ```
    /// use microhmm::Codebook;
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let readings: [[i16; 2]; 4] = [[-2, 1000], [2, 1004], [998, 10], [1002, -10]];
    /// let codebook = Codebook::<_, 2, 2>::from_readings(&readings, Xoshiro128PlusPlus::seed_from_u64(1))?;
    /// assert!(codebook.centres().contains(&[0, 1002]) && codebook.centres().contains(&[1000, 0]));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`SignalFault::TooFewValues`].
    pub fn from_readings(readings: &[[R; AXES]], mut rng: impl Rng) -> Result<Self, Error> {
        let points = Points::of(readings);
        let mut codebook = Self::unchecked([[R::ZERO; AXES]; M]);
        for found in 0..M {
            if let Some((chosen, [next, ..])) = codebook.centres.split_at_mut_checked(found) {
                *next = *points
                    .next_centre(chosen, &mut rng)
                    .ok_or(SignalFault::TooFewValues { needed: M, found })?;
            }
        }

        let mut before = f32::INFINITY;
        for _ in 0..MOST_SWEEPS {
            for index in 0..M {
                points.move_to_mean(&mut codebook.centres, index);
            }
            let after = points.distortion(&codebook.centres, &[]);
            if after >= WORTHWHILE * before {
                break;
            }
            before = after;
        }
        Ok(codebook)
    }
}

/// The readings that are not missing.
#[derive(Clone, Copy)]
struct Points<'a, R, const AXES: usize> {
    readings: &'a [[R; AXES]],
    /// Whether they lie so close together that plain squares would underflow.
    magnified: bool,
}

impl<'a, R: Measurement, const AXES: usize> Points<'a, R, AXES> {
    fn of(readings: &'a [[R; AXES]]) -> Self {
        let plain = Self { readings, magnified: false };
        let is_near = |first, point| R::is_tiny(plain.square_to(core::slice::from_ref(first), point));
        let magnified =
            plain.iter().next().is_some_and(|first| plain.iter().all(|point| is_near(first, point)));
        Self { readings, magnified }
    }

    fn iter(self) -> impl Iterator<Item = &'a [R; AXES]> {
        self.readings.iter().filter(|reading| is_point(*reading))
    }

    /// The squared distance from `point` to the nearest of `centres`.
    fn square_to(self, centres: &[[R; AXES]], point: &[R; AXES]) -> R::Square {
        nearest(centres, point, self.magnified).1
    }

    /// The sum of squared distances to the nearest of `centres` and `extra`.
    fn distortion(self, centres: &[[R; AXES]], extra: &[[R; AXES]]) -> f32 {
        let mut total = Sum::ZERO;
        for point in self.iter() {
            total.add(R::square_weight(self.square_to(centres, point).min(self.square_to(extra, point))));
        }
        total.value()
    }

    /// The best of a few points, or `None` if every point is a centre already.
    fn next_centre(self, chosen: &[[R; AXES]], rng: &mut impl Rng) -> Option<&'a [R; AXES]> {
        let mut best = (None, f32::INFINITY);
        for _ in 0..CANDIDATES {
            let candidate = self.draw(chosen, rng)?;
            let distortion = self.distortion(chosen, core::slice::from_ref(candidate));
            if distortion <= best.1 {
                best = (Some(candidate), distortion);
            }
        }
        best.0
    }

    /// A point drawn in proportion to its squared distance from the nearest centre, in one pass.
    fn draw(self, centres: &[[R; AXES]], rng: &mut impl Rng) -> Option<&'a [R; AXES]> {
        let (mut drawn, mut total, mut holds_until) = (None, Sum::ZERO, 0.0);
        for point in self.iter() {
            total.add(if centres.is_empty() {
                1.0
            } else {
                R::square_weight(self.square_to(centres, point))
            });
            if total.value() > holds_until {
                // A point drawn at total w is still the one at total W with probability w / W.
                let uniform = ((rng.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32;
                (drawn, holds_until) = (Some(point), total.value() / uniform);
            }
        }
        drawn
    }

    /// Moves one centre to the mean of the points that have its symbol.
    fn move_to_mean(self, centres: &mut [[R; AXES]], index: usize) {
        let Some((earlier, [centre, later @ ..])) = centres.split_at_mut_checked(index) else { return };
        // Summing offsets keeps the precision of readings that lie far from zero.
        let (mut offsets, mut members) = ([Sum::ZERO; AXES], 0usize);
        for point in self.iter() {
            let own = self.square_to(core::slice::from_ref(centre), point);
            let any_under = |limit, others: &[[R; AXES]]| {
                others.iter().any(|other| distance_under(limit, other, point, self.magnified).is_some())
            };
            if !any_under(own + 1.into(), earlier) && !any_under(own, later) {
                members += 1;
                for ((sum, axis), &origin) in offsets.iter_mut().zip(point).zip(&*centre) {
                    sum.add(axis.offset_from(origin));
                }
            }
        }
        for (axis, sum) in centre.iter_mut().zip(offsets) {
            let mean = axis.moved(sum.value() / members.max(1) as f32);
            // Rounding can take the mean of readings at the limit just past it.
            if mean.is_coordinate() {
                *axis = mean;
            }
        }
    }
}
