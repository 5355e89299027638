//! k-means: Lloyd's iterations from a greedy k-means++ start.
//!
//! Nothing is kept for each reading, so the readings are gone through many times, and the memory needed is
//! two or three times that of the centres. A missing axis of a reading adds nothing to a distance.

mod axes;
mod centres;
mod seeding;

use rand_core::Rng;

use super::Measurement;
use crate::number::Sum;
use axes::Axes;
pub use axes::Distance;
use centres::Centres;

const MOST_ITERATIONS: usize = 100;
/// Iterations go on while each leaves less than this much of the distortion.
const WORTHWHILE: f32 = 0.9999;

/// Up to `M` clusters of readings.
pub struct KMeans<R, const M: usize, const AXES: usize> {
    axes: Axes<R, AXES>,
    centres: Centres<R, M, AXES>,
}

impl<R: Measurement, const M: usize, const AXES: usize> KMeans<R, M, AXES> {
    /// Clusters `readings`. An axis that is NaN, or beyond ±2¹²⁵, counts as missing.
    pub fn fit(
        readings: impl Iterator<Item = [R; AXES]> + Clone,
        distance: Distance,
        rng: &mut impl Rng,
    ) -> Self {
        let mut clusters = Self { axes: Axes::of(readings.clone(), distance), centres: Centres::EMPTY };
        clusters.seed(readings.clone(), rng);
        let mut before = f32::INFINITY;
        for _ in 0..MOST_ITERATIONS {
            let distortion = clusters.move_to_means(readings.clone());
            if distortion >= WORTHWHILE * before {
                break;
            }
            before = distortion;
        }
        clusters
    }

    /// How many clusters there are. It is under `M` only if there are no more different readings.
    pub fn found(&self) -> usize {
        self.centres.len()
    }

    /// The centre of a cluster. An axis that no reading has is zero.
    pub fn centre(&self, index: usize) -> [R; AXES] {
        self.centres.get(index)
    }

    /// What a difference on each axis is multiplied by, in a distance.
    pub fn scales(&self) -> [f32; AXES] {
        self.axes.scales
    }

    /// The cluster of a reading, which is under `M`, or `None` if all its axes are missing.
    pub fn cluster_of(&self, reading: &[R; AXES]) -> Option<usize> {
        self.axes.point(reading).map(|point| self.centres.nearest(&point).0)
    }

    /// One of Lloyd's iterations. Returns the sum of squared distances before the move.
    fn move_to_means(&mut self, readings: impl Iterator<Item = [R; AXES]>) -> f32 {
        // Summing offsets from the centre keeps the precision of readings that lie far from zero.
        let (mut clusters, mut distortion) = ([([0.0; AXES], 0usize); M], Sum::ZERO);
        for point in readings.filter_map(|reading| self.axes.point(&reading)) {
            let (index, square) = self.centres.nearest(&point);
            distortion.add(square);
            if let Some((offsets, members)) = clusters.get_mut(index) {
                *members += 1;
                for (axis, centre) in self.centres.get(index).into_iter().enumerate() {
                    offsets[axis] += point.offset_from(centre, axis);
                }
            }
        }
        for (index, (offsets, members)) in clusters.iter().enumerate().filter(|(_, cluster)| cluster.1 > 0) {
            let mut centre = self.centres.get(index);
            for axis in 0..AXES {
                centre[axis] = self.axes.moved(centre[axis], offsets[axis] / *members as f32, axis);
            }
            self.centres.set(index, centre);
        }
        distortion.value()
    }
}
