//! The gestures that ended with the last few readings, and which of them are on the best path.

/// The best gesture that ends with one reading, if it beats the background. If not, its length is 0.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ending {
    pub class: u16,
    pub length: u16,
    pub gain: i16,
    /// Whether it is worth a return to the background. If not, only another gesture can follow it.
    pub stands_alone: bool,
}

impl Ending {
    pub const NONE: Self = Self { class: 0, length: 0, gain: 0, stands_alone: false };
}

/// How long the background has been in one state.
///
/// A gesture gains up to one switch just by arriving in a new pose. So if its last pose is then held for half as
/// long as the gesture took, it must have gained more than that.
#[derive(Clone, Copy)]
pub struct Hold {
    pub readings: u16,
    pub least_gain: i16,
}

impl Hold {
    pub const NONE: Self = Self { readings: 0, least_gain: 0 };
}

/// A ring with an [`Ending`] for each reading. The *age* of the last reading is 0.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Endings<const DELAY: usize> {
    ring: [Ending; DELAY],
    newest: u16,
    /// How many of the last readings ended no gesture. It saturates.
    idle: u16,
    /// How many of the last readings are in no gesture that was taken. It saturates.
    free: usize,
}

impl<const DELAY: usize> Endings<DELAY> {
    pub const NEW: Self = {
        assert!(DELAY >= 1 && DELAY <= 65_535, "a spotter's delay is 1 to 65,535 readings");
        Self { ring: [Ending::NONE; DELAY], newest: 0, idle: 0, free: 0 }
    };

    pub fn push(&mut self, ending: Ending) {
        let newest = (usize::from(self.newest) + DELAY - 1) % DELAY;
        (self.ring[newest], self.newest, self.free) = (ending, newest as u16, self.free.saturating_add(1));
        self.idle = if ending.length == 0 { self.idle.saturating_add(1) } else { 0 };
    }

    /// Takes note that the background may follow the last ending for nothing.
    pub fn let_last_stand_alone(&mut self) {
        self.ring[usize::from(self.newest) % DELAY].stands_alone = true;
    }

    /// Goes back along the best path from the boundary at `age`, and takes its oldest gesture that is new, if that
    /// is at least `least_age` old. Returns it with its age.
    pub fn take(&mut self, mut age: usize, least_age: usize, hold: Hold) -> Option<(Ending, usize)> {
        let (mut oldest, mut is_before_background) = (None, age < self.idle.into());
        age = age.max(self.idle.into());
        while age < DELAY {
            let ending = &mut self.ring[(usize::from(self.newest) + age) % DELAY];
            let is_held = (usize::from(ending.length).div_ceil(2)..hold.readings.into()).contains(&age);
            if ending.gain < hold.least_gain && is_held {
                ending.stands_alone = false;
            }
            let ending = *ending;
            is_before_background = ending.length == 0 || is_before_background && !ending.stands_alone;
            let length = if is_before_background { 1 } else { usize::from(ending.length) };
            // The best path may have changed since a gesture was taken. What is mostly within that one is not new.
            if age + length / 2 >= self.free {
                break;
            }
            if !is_before_background {
                oldest = Some((ending, age));
            }
            age += length;
        }
        let (mut ending, age) = oldest.filter(|&(_, age)| age >= least_age)?;
        ending.length = usize::from(ending.length).min(self.free - age) as u16;
        self.free = age;
        Some((ending, age))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a gesture of 8 readings with this `gain` is taken, 6 readings after its end.
    fn is_taken(gain: i16, held: u16) -> bool {
        let mut endings = Endings::<16>::NEW;
        for position in 1..=14 {
            let gesture = Ending { class: 0, length: 8, gain, stands_alone: true };
            endings.push(if position == 8 { gesture } else { Ending::NONE });
        }
        endings.take(0, 0, Hold { readings: held, least_gain: 100 }).is_some()
    }

    #[test]
    fn a_weak_gesture_is_dropped_if_its_last_pose_goes_on() {
        assert!(!is_taken(99, 7));
        assert!(is_taken(100, 7));
        // This pose began after the gesture.
        assert!(is_taken(99, 6));
    }
}
