//! What can be wrong with a quantiser, a codebook or their input.

/// Why a quantiser, a codebook or their input was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SignalFault {}

impl core::fmt::Display for SignalFault {
    fn fmt(&self, _: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match *self {}
    }
}
