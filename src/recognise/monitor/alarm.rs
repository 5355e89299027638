//! What a monitor reports.

use core::fmt;

/// The severity of any change in a signal that was constant, and the most that there is.
pub const MOST_SEVERITY: f32 = 1e6;

/// Something that a [`Monitor`](super::Monitor) has not seen before.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Alarm {
    /// What was wrong.
    pub reason: Reason,
    /// From 1, for what only just raises an alarm, to a million. It has no unit, and grows in proportion to a
    /// level's distance, a stay's length, or the number of times that a change could have been expected by now.
    pub severity: f32,
}

/// Why an [`Alarm`] was raised. For symbols, a state is a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(u8)]
pub enum Reason {
    /// A level never seen, or a symbol never seen.
    Level {
        /// The axis that is furthest out.
        axis: usize,
        /// What it is that has this level.
        of: Feature,
    },
    /// A change between two known states that has never been made.
    Order {
        /// The state that was left.
        from: usize,
        /// The state that followed it.
        to: usize,
    },
    /// A stay far longer than any before it.
    Stay {
        /// The state that has not been left.
        state: usize,
    },
}

/// What a monitor follows on each axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Feature {
    /// The reading itself.
    Reading,
    /// The mean of about the last 32 readings, which shows a shift that is lost in the noise of one.
    Mean,
    /// The mean step from one of those readings to the next. It rises with vibration, and falls if a sensor sticks.
    Jitter,
}

impl Feature {
    pub(crate) const ALL: [Self; 3] = [Self::Reading, Self::Mean, Self::Jitter];
}

impl Alarm {
    /// All zero bytes.
    pub(crate) const BLANK: Self =
        Self { reason: Reason::Level { axis: 0, of: Feature::Reading }, severity: 0.0 };

    pub(super) fn new(reason: Reason, severity: f32) -> Self {
        Self { reason, severity: if severity < MOST_SEVERITY { severity.max(1.0) } else { MOST_SEVERITY } }
    }

    /// The more severe of two, or the first of equals.
    pub(super) fn worse(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        match (first, second) {
            (Some(one), Some(other)) if other.severity > one.severity => second,
            _ => first.or(second),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Level { axis, of } => {
                let level = match of {
                    Feature::Reading => "a level",
                    Feature::Mean => "a mean level",
                    Feature::Jitter => "a level of jitter",
                };
                write!(f, "{level} never seen on axis {axis}")
            }
            Self::Order { from, to } => write!(f, "a change out of order from state {from} to state {to}"),
            Self::Stay { state } => write!(f, "a stay too long in state {state}"),
        }
    }
}
