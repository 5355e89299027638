//! Hysteresis: a symbol that holds while the reading hovers at a cut.

use super::{Measurement, Quantiser};

/// The last symbol of one stream of readings, which is all that hysteresis has to remember.
///
/// The symbol goes up when a reading reaches a cut plus the quantiser's hysteresis, and down when
/// one is under a cut minus the hysteresis. So leave the sensor that much room beyond the outer cuts.
///
/// The quantiser may differ from one call to the next. The symbol is always one that the quantiser of
/// that call gives within its hysteresis of the reading.
///
/// ```
/// use microhmm::{Latch, quantiser};
///
/// let level = quantiser! { reading: u16, cuts: [100], hysteresis: 5 };
/// let mut latch = Latch::new();
/// let symbols = [98, 102, 105, 98, 95, 94].map(|reading| latch.update(&level, reading));
/// assert_eq!(symbols, [0, 0, 1, 1, 1, 0].map(Some));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Latch {
    started: bool,
    symbol: u8,
}

impl Latch {
    /// A latch that has seen no reading, and takes the first as it is.
    pub const fn new() -> Self {
        Self { started: false, symbol: 0 }
    }

    /// The symbol for the next reading. NaN gives `None`, a missing reading, and changes nothing.
    #[inline]
    pub fn update<R: Measurement, const CUTS: usize>(
        &mut self,
        quantiser: &Quantiser<R, CUTS>,
        reading: R,
    ) -> Option<u8> {
        let mut symbol = quantiser.symbol(reading)?;
        // Most readings stay in their bin, and need no arithmetic.
        if self.started && symbol != self.symbol {
            symbol = if symbol > self.symbol {
                quantiser.cuts_reached(reading.lowered(quantiser.hysteresis)).max(self.symbol)
            } else {
                quantiser.cuts_reached(reading.raised(quantiser.hysteresis)).min(self.symbol)
            };
        }
        *self = Self { started: true, symbol };
        Some(symbol)
    }
}
