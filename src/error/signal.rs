//! What can be wrong with a quantiser, a codebook or their input.

use core::fmt;

/// Why a quantiser, a codebook or their input was refused.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum SignalFault {
    /// A cut is NaN or infinite.
    Cut {
        /// Which one, from 0.
        index: usize,
    },
    /// A cut is not above the one before it.
    CutOrder {
        /// Which one, from 0.
        index: usize,
    },
    /// The hysteresis is negative, NaN or infinite.
    Hysteresis,
    /// A coordinate of a centre is NaN, or beyond ±1e12.
    Centre {
        /// Which centre, from 0.
        index: usize,
        /// Which coordinate, from 0.
        axis: usize,
    },
    /// The scale of an axis is negative, NaN or infinite.
    Scale {
        /// Which axis, from 0.
        axis: usize,
    },
    /// The data has fewer different readings than there are symbols to give them.
    TooFewValues {
        /// The number of symbols that must each get a reading.
        needed: usize,
        /// The number of different readings, missing ones aside.
        found: usize,
    },
}

impl From<SignalFault> for super::Error {
    fn from(fault: SignalFault) -> Self {
        Self::Signal(fault)
    }
}

impl fmt::Display for SignalFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Cut { index } => write!(f, "cut {index} is NaN or infinite"),
            Self::CutOrder { index } => write!(f, "cut {index} is not above the one before it"),
            Self::Hysteresis => f.write_str("the hysteresis must be finite, and 0 or more"),
            Self::Centre { index, axis } => {
                write!(f, "axis {axis} of centre {index} is NaN, or beyond ±1e12")
            }
            Self::Scale { axis } => write!(f, "the scale of axis {axis} must be finite, and 0 or more"),
            Self::TooFewValues { needed, found } => {
                write!(f, "{needed} symbols need as many different readings, and the data has {found}")
            }
        }
    }
}
