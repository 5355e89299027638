//! One reading to one symbol, by thresholds.

use super::Measurement;
use crate::{Error, SignalFault};

/// Turns a reading of type `R` into one of `CUTS + 1` symbols: the number of cuts that it has reached.
///
/// Write one with [`quantiser!`](crate::quantiser!) to have it checked at compile time and kept in
/// flash. `Display` prints such a literal, which reads back bit for bit. There are at most 255 cuts.
///
/// ```
/// use microhmm::{Filter, Quantiser, hmm, quantiser};
///
/// static LIGHT: Quantiser<f32, 2> = quantiser! { reading: f32, cuts: [100.0, 400.0] };
/// assert_eq!([3.0, 100.0, 950.0, f32::NAN].map(|lux| LIGHT.symbol(lux)), [Some(0), Some(1), Some(2), None]);
///
/// let room = hmm! {
///     initial: [0.5, 0.5],
///     transition: [[0.9, 0.1], [0.1, 0.9]],
///     emission: [[0.8, 0.15, 0.05], [0.05, 0.15, 0.8]],
/// };
/// let mut filter = Filter::new();
/// filter.update(&room, LIGHT.symbol(520.0))?;
/// assert!(filter.belief()[1] > 0.9);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Quantiser<R, const CUTS: usize> {
    // Whoever writes these has them pass `check` first.
    pub(crate) cuts: [R; CUTS],
    pub(crate) hysteresis: R,
}

impl<R: Measurement, const CUTS: usize> Quantiser<R, CUTS> {
    /// The number of symbols, which is the `M` of a model that takes them.
    pub const SYMBOLS: usize = CUTS + 1;

    /// A quantiser from cuts that are only known at run time. It has no hysteresis.
    ///
    /// ```
    /// use microhmm::Quantiser;
    ///
    /// assert_eq!(Quantiser::new([-10i16, 10])?.symbol(0), Some(1));
    /// assert_eq!(Quantiser::new([10, 10]).unwrap_err().to_string(), "cut 1 is not above the one before it");
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`SignalFault::Cut`] or [`SignalFault::CutOrder`].
    pub fn new(cuts: [R; CUTS]) -> Result<Self, Error> {
        Self::unchecked(cuts, R::ZERO).with_hysteresis(R::ZERO)
    }

    /// Sets how far a reading must pass a cut before a [`Latch`](crate::Latch) follows it.
    ///
    /// # Errors
    /// [`SignalFault::Hysteresis`].
    pub fn with_hysteresis(self, hysteresis: R) -> Result<Self, Error> {
        Self::check(self.cuts.iter().copied(), hysteresis)?;
        Ok(Self { hysteresis, ..self })
    }

    /// The least reading of each symbol after the first.
    pub const fn cuts(&self) -> &[R; CUTS] {
        &self.cuts
    }

    /// How far a reading must pass a cut before a [`Latch`](crate::Latch) follows it.
    pub const fn hysteresis(&self) -> R {
        self.hysteresis
    }

    /// The symbol for a reading, or `None`, a missing reading, for NaN. It uses no floating point.
    ///
    /// Hysteresis needs the symbol before, so it takes a [`Latch`](crate::Latch).
    #[inline]
    pub fn symbol(&self, reading: R) -> Option<u8> {
        (!reading.is_missing()).then(|| self.cuts_reached(reading))
    }

    #[inline]
    pub(super) fn cuts_reached(&self, reading: R) -> u8 {
        let is_reached = |&cut: &R| reading.reaches(cut);
        // Among a few cuts, walking beats halving.
        if CUTS <= 8 {
            self.cuts.iter().take_while(|cut| is_reached(cut)).count() as u8
        } else {
            self.cuts.partition_point(is_reached) as u8
        }
    }

    pub(crate) const fn unchecked(cuts: [R; CUTS], hysteresis: R) -> Self {
        const { assert!(CUTS <= 255, "a quantiser has at most 255 cuts") };
        Self { cuts, hysteresis }
    }

    /// Checks a quantiser's fields wherever they lie.
    pub(crate) fn check(cuts: impl Iterator<Item = R>, hysteresis: R) -> Result<(), SignalFault> {
        let mut below = None;
        for (index, cut) in cuts.enumerate() {
            if !cut.is_bounded() {
                return Err(SignalFault::Cut { index });
            }
            if below.replace(cut.rank()) >= Some(cut.rank()) {
                return Err(SignalFault::CutOrder { index });
            }
        }
        if !hysteresis.is_bounded() || hysteresis.rank() < R::ZERO.rank() {
            return Err(SignalFault::Hysteresis);
        }
        Ok(())
    }
}
