//! Several axes to one symbol, by the nearest centre.

use rand_core::Rng;

use super::{Distance, KMeans, Measurement};
use crate::{Error, SignalFault};

/// Turns a reading with `AXES` axes into one of `M` symbols: the index of the nearest centre.
///
/// Write one with [`codebook!`](crate::codebook!) to have it checked at compile time and kept in
/// flash, or learn one with [`from_readings`](Self::from_readings). `Display` prints such a literal,
/// which reads back bit for bit. `M` is 1 to 256.
///
/// Distance is Euclidean, so for axes in different units use a [`ScaledCodebook`](crate::ScaledCodebook).
/// On a chip without an FPU, keep the sensor's own 8- or 16-bit integers: a symbol then needs one short
/// multiplication an axis, and no floating point.
///
/// A reading far from all the data still has a nearest centre, so its symbol is no surprise to a model.
/// To raise an alarm on it, give each axis a [`Quantiser`](crate::Quantiser) as well.
///
/// ```
/// use microhmm::{Codebook, codebook};
///
/// static TILT: Codebook<i16, 3, 2> = codebook! { reading: i16, centres: [[0, 0], [900, 0], [0, 900]] };
/// assert_eq!(TILT.symbol(&[120, 700]), Some(2));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Codebook<R, const M: usize, const AXES: usize> {
    // Whoever writes this has it pass `check` first.
    pub(crate) centres: [[R; AXES]; M],
}

impl<R: Measurement, const M: usize, const AXES: usize> Codebook<R, M, AXES> {
    /// A codebook from centres that are only known at run time.
    ///
    /// # Errors
    /// [`SignalFault::Centre`].
    pub fn new(centres: [[R; AXES]; M]) -> Result<Self, Error> {
        Self::check(centres.as_flattened().iter().copied())?;
        Ok(Self::unchecked(centres))
    }

    /// Learns centres from `readings` by k-means. The same seed gives the same codebook.
    ///
    /// Missing readings are passed over. It stops when an iteration gains under 0.01%, or after 100. It
    /// needs stack for about three times `M` × `AXES` numbers, and none for each reading.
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
        Ok(Self::clustered(readings, Distance::Euclidean, &mut rng)?.0)
    }

    /// The centres that k-means finds, and the scales that it used.
    pub(super) fn clustered(
        readings: &[[R; AXES]],
        distance: Distance,
        rng: &mut impl Rng,
    ) -> Result<(Self, [f32; AXES]), SignalFault> {
        let points = readings.iter().copied().filter(|reading| is_point(reading));
        let clusters = KMeans::<R, M, AXES>::fit(points, distance, rng);
        match clusters.found() {
            found if found < M => Err(SignalFault::TooFewValues { needed: M, found }),
            _ => {
                Ok((Self::unchecked(core::array::from_fn(|index| clusters.centre(index))), clusters.scales()))
            }
        }
    }

    /// The centre of each symbol.
    pub const fn centres(&self) -> &[[R; AXES]; M] {
        &self.centres
    }

    /// The symbol for a reading. Of centres that are equally near, it is the first. Integer distances
    /// are exact, and f32 ones are right to f32's precision, however small they are.
    ///
    /// It is `None`, a missing reading, if an axis is NaN or beyond ±1e12, where no centre can be.
    #[inline]
    pub fn symbol(&self, reading: &[R; AXES]) -> Option<u8> {
        is_point(reading).then(|| match nearest(&self.centres, reading, false) {
            (_, square) if R::is_tiny(square) => nearest(&self.centres, reading, true).0 as u8,
            (index, _) => index as u8,
        })
    }

    pub(crate) const fn unchecked(centres: [[R; AXES]; M]) -> Self {
        const { assert!(M >= 1 && M <= 256, "a codebook has 1 to 256 centres") };
        const { assert!(AXES >= 1, "a codebook has at least one axis") };
        Self { centres }
    }

    /// Checks a codebook's coordinates, centre by centre, wherever they lie.
    pub(crate) fn check(mut coordinates: impl Iterator<Item = R>) -> Result<(), SignalFault> {
        match coordinates.position(|coordinate| !coordinate.is_coordinate()) {
            Some(place) => Err(SignalFault::Centre { index: place / AXES, axis: place % AXES }),
            None => Ok(()),
        }
    }
}

#[inline]
pub fn is_point<R: Measurement>(reading: &[R]) -> bool {
    reading.iter().all(|axis| axis.is_coordinate())
}

/// The first of the nearest centres, and its squared distance.
#[inline]
fn nearest<R: Measurement, const AXES: usize>(
    centres: &[[R; AXES]],
    point: &[R; AXES],
    magnified: bool,
) -> (usize, R::Square) {
    let mut best = (0, R::FAR);
    for (index, centre) in centres.iter().enumerate() {
        if let Some(distance) = distance_under(best.1, centre, point, magnified) {
            best = (index, distance);
        }
    }
    best
}

/// The squared distance, if it is under `limit`. Most centres are ruled out by their first axis.
#[inline]
fn distance_under<R: Measurement, const AXES: usize>(
    limit: R::Square,
    a: &[R; AXES],
    b: &[R; AXES],
    magnified: bool,
) -> Option<R::Square> {
    a.iter().zip(b).try_fold(0.into(), |total, (&a, &b)| {
        Some(R::add_square(total, a, b, magnified)).filter(|&sum| sum < limit)
    })
}
