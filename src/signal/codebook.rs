//! Several axes to one symbol, by the nearest centre.

use super::Measurement;
use crate::{Error, SignalFault};

/// Turns a reading with `AXES` axes into one of `M` symbols: the index of the nearest centre.
///
/// Write one with [`codebook!`](crate::codebook!) to have it checked at compile time and kept in
/// flash, or learn one with [`from_readings`](Self::from_readings). `Display` prints such a literal,
/// which reads back bit for bit. `M` is 1 to 256.
///
/// Distance is Euclidean, so give the axes like scales. On a chip without an FPU, keep the sensor's
/// own 8- or 16-bit integers: they need one short multiplication an axis, and no floating point.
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
pub fn nearest<R: Measurement, const AXES: usize>(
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
#[inline(always)]
pub fn distance_under<R: Measurement, const AXES: usize>(
    limit: R::Square,
    a: &[R; AXES],
    b: &[R; AXES],
    magnified: bool,
) -> Option<R::Square> {
    a.iter().zip(b).try_fold(0.into(), |total, (&a, &b)| {
        Some(R::add_square(total, a, b, magnified)).filter(|&sum| sum < limit)
    })
}
