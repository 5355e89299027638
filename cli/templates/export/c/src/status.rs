// Written by `microhmm export`.

//! What each function returns.

use microhmm::{Error, ImageFault};

/// The header's error codes.
#[derive(Clone, Copy)]
#[repr(i32)]
pub enum Fault {
    Null = -1,
    Misaligned = -2,
    Uninitialised = -3,
    Label = -4,
    StatesAlike = -5,
    Reading = -6,
    Impossible = -7,
    NoData = -8,
    Setting = -9,
    Size = -10,
    Erased = -11,
    Damaged = -12,
    Incompatible = -13,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        use ImageFault::{Chains, Classes, Emissions, Erased, Kind, Shape, Version};
        match error {
            Error::Reading { .. } | Error::Symbol { .. } => Self::Reading,
            Error::Label { .. } | Error::NoSuchLabel { .. } => Self::Label,
            Error::Impossible { .. } | Error::CannotEnd { .. } => Self::Impossible,
            Error::StatesAlike => Self::StatesAlike,
            Error::NoData => Self::NoData,
            Error::Setting { .. } => Self::Setting,
            Error::Buffer { .. } | Error::Workspace { .. } | Error::TooLong { .. } => Self::Size,
            Error::Image(Erased) => Self::Erased,
            Error::Image(
                Version { .. }
                | Kind { .. }
                | Shape { .. }
                | Chains { .. }
                | Classes { .. }
                | Emissions { .. },
            ) => Self::Incompatible,
            // What is left is a parameter that is not valid, and only an image can bring one.
            _ => Self::Damaged,
        }
    }
}

impl Fault {
    /// For a call that only takes a reading. This is less code than `from`.
    pub fn of_reading(error: Error) -> Self {
        if matches!(error, Error::Impossible { .. }) { Self::Impossible } else { Self::Reading }
    }
}

/// 0 if the call succeeds.
pub fn status<T>(call: impl FnOnce() -> Result<T, Fault>) -> i32 {
    call().map_or_else(|fault| fault as i32, |_| 0)
}
