//! A codebook for axes in different units.

use rand_core::Rng;

use super::{Codebook, Distance, Measurement, codebook::is_point};
use crate::{Error, SignalFault, error::is_within};

/// A [`Codebook`] that multiplies the difference on each axis by that axis's scale, so that axes in
/// different units count alike. Its distances are f32, whatever the type of reading.
///
/// Learn one with [`from_readings`](Self::from_readings), or give [`codebook!`](crate::codebook!) `scales`.
/// `Display` prints such a literal.
///
/// ```
/// use microhmm::{ScaledCodebook, codebook};
///
/// // Pascals and amperes.
/// static LOAD: ScaledCodebook<f32, 2, 2> =
///     codebook! { reading: f32, centres: [[101_300.0, 0.001], [101_340.0, 0.009]], scales: [0.02, 250.0] };
/// assert_eq!(LOAD.symbol(&[101_310.0, 0.008]), Some(1));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct ScaledCodebook<R, const M: usize, const AXES: usize> {
    pub(crate) codebook: Codebook<R, M, AXES>,
    // Whoever writes this has it pass `check` first.
    pub(crate) scales: [f32; AXES],
}

impl<R: Measurement, const M: usize, const AXES: usize> Codebook<R, M, AXES> {
    /// The same centres, with a scale for each axis. An axis with a scale of zero is ignored.
    ///
    /// # Errors
    /// [`SignalFault::Scale`].
    pub fn with_scales(self, scales: [f32; AXES]) -> Result<ScaledCodebook<R, M, AXES>, Error> {
        ScaledCodebook::<R, M, AXES>::check(&scales)?;
        Ok(ScaledCodebook { codebook: self, scales })
    }
}

impl<R: Measurement, const M: usize, const AXES: usize> ScaledCodebook<R, M, AXES> {
    /// As [`Codebook::from_readings`], with each axis scaled to a standard deviation of one. A constant
    /// axis gets a scale of one.
    ///
    /// # Errors
    /// [`SignalFault::TooFewValues`].
    pub fn from_readings(readings: &[[R; AXES]], mut rng: impl Rng) -> Result<Self, Error> {
        let (codebook, scales) = Codebook::clustered(readings, Distance::Standardised, &mut rng)?;
        Ok(Self { codebook, scales })
    }

    /// The centre of each symbol, in the units of the readings.
    pub const fn centres(&self) -> &[[R; AXES]; M] {
        self.codebook.centres()
    }

    /// The scale of each axis.
    pub const fn scales(&self) -> &[f32; AXES] {
        &self.scales
    }

    /// The symbol for a reading. Of centres that are equally near, it is the first.
    ///
    /// It is `None`, a missing reading, if an axis is NaN or beyond ±1e12.
    pub fn symbol(&self, reading: &[R; AXES]) -> Option<u8> {
        let square_to = |centre: &[R; AXES]| {
            let offsets = (0..AXES).map(|axis| reading[axis].offset_from(centre[axis]) * self.scales[axis]);
            offsets.fold(0f32, |total, offset| total + offset * offset).to_bits()
        };
        let symbols = (0..=u8::MAX).zip(self.centres()).filter(|_| is_point(reading));
        symbols.min_by_key(|(_, centre)| square_to(centre)).map(|(symbol, _)| symbol)
    }

    pub(crate) fn check(scales: &[f32; AXES]) -> Result<(), SignalFault> {
        let bad = scales.iter().position(|&scale| !is_within(scale, f32::MAX));
        bad.map_or(Ok(()), |axis| Err(SignalFault::Scale { axis }))
    }
}
