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

/// A ring with an [`Ending`] for each reading. The *age* of the last reading is 0.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Endings<const DELAY: usize> {
    ring: [Ending; DELAY],
    newest: usize,
    /// How many of the last readings are in no gesture that was taken. It saturates.
    free: usize,
}

impl<const DELAY: usize> Endings<DELAY> {
    pub const NEW: Self = {
        assert!(DELAY >= 1 && DELAY <= 65_535, "a spotter's delay is 1 to 65,535 readings");
        Self { ring: [Ending::NONE; DELAY], newest: 0, free: 0 }
    };

    pub fn push(&mut self, ending: Ending) {
        let newest = (self.newest + DELAY - 1) % DELAY;
        (self.ring[newest], self.newest, self.free) = (ending, newest, self.free.saturating_add(1));
    }

    /// Takes note that the background may follow the last ending for nothing.
    pub fn let_last_stand_alone(&mut self) {
        self.ring[self.newest % DELAY].stands_alone = true;
    }

    /// Goes back along the best path from the boundary at `age`, and takes its oldest gesture that is new, if that
    /// is at least `least_age` old. Returns it with its age.
    pub fn take(&mut self, mut age: usize, least_age: usize) -> Option<(Ending, usize)> {
        let (mut oldest, mut is_before_background) = (None, false);
        while age < DELAY {
            let ending = self.ring[(self.newest + age) % DELAY];
            is_before_background = ending.length == 0 || is_before_background && !ending.stands_alone;
            if is_before_background {
                age += 1;
                continue;
            }
            // The best path may have changed since a gesture was taken. What is mostly within that one is not new.
            if age + usize::from(ending.length / 2) >= self.free {
                break;
            }
            oldest = Some((ending, age));
            age += usize::from(ending.length);
        }
        let (mut ending, age) = oldest.filter(|&(_, age)| age >= least_age)?;
        ending.length = usize::from(ending.length).min(self.free - age) as u16;
        self.free = age;
        Some((ending, age))
    }
}
