//! Where the findings of an event have come from, so that a long event does not hide another fault.

use super::{Alarm, HOLD, Reason, states::StateSet};

/// The source of an order or a stay. Each axis is a source too, and from the 32nd on they share.
const ROUTINE: usize = 31;

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sources {
    /// Those of this period of `HOLD` readings, and of the one before.
    pub recent: StateSet,
    pub earlier: StateSet,
    /// The readings since the alarm. It goes back by one period at the end of the second.
    pub age: u32,
}

impl Sources {
    pub const BLANK: Self = Self { recent: StateSet::EMPTY, earlier: StateSet::EMPTY, age: 0 };

    /// Takes a finding, and gives it back if its source had been quiet.
    pub fn hear(&mut self, finding: Option<Alarm>) -> Option<Alarm> {
        let source = match finding?.reason {
            Reason::Level { axis, .. } => axis % ROUTINE,
            _ => ROUTINE,
        };
        let was_quiet = !self.recent.has(source) && !self.earlier.has(source);
        self.recent.insert(source);
        finding.filter(|_| was_quiet)
    }

    /// Whether the fault that raised the alarm has had time to show all that it touches.
    pub fn have_settled(&self) -> bool {
        self.age >= HOLD
    }

    /// Follows an alarm. The sources that are known stay so for the first two periods.
    pub fn restart(&mut self) {
        (self.recent.0, self.age) = (self.recent.0 | self.earlier.0, 0);
    }

    pub fn count_reading(&mut self) {
        self.age += 1;
        if self.age.is_multiple_of(HOLD) {
            *self = Self { recent: StateSet::EMPTY, earlier: self.recent, age: HOLD };
        }
    }
}
