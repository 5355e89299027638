//! Choosing a label from beliefs as they come, so that each lasts its least duration.

/// What is known of one reading.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Estimate<const K: usize> {
    /// The most likely label, unless a least duration keeps another.
    pub label: usize,
    /// The probability of each label.
    pub beliefs: [f32; K],
}

/// The label that was last given, and for how many readings. Before the first, that is 0.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Hold {
    label: u8,
    lasted: u16,
}

impl Hold {
    pub const NEW: Self = Self { label: 0, lasted: 0 };

    /// The estimate for the next reading. A new label is taken only if it fits in the `room` that is left.
    pub fn next<const K: usize>(&mut self, beliefs: [f32; K], least: &[u16; K], room: usize) -> Estimate<K> {
        let best =
            beliefs.iter().zip(least).enumerate().rev().max_by_key(|(_, (belief, _))| belief.to_bits());
        if let Some((label, (_, &needed))) = best {
            let may_change = self.owed(least) == 0 && usize::from(needed) <= room;
            if self.lasted == 0 || may_change && label != self.label.into() {
                *self = Self { label: label as u8, lasted: 0 };
            }
        }
        self.pass(1);
        Estimate { label: self.label.into(), beliefs }
    }

    /// Takes note that the label has lasted some more `readings`.
    pub fn pass(&mut self, readings: u32) {
        self.lasted = self.lasted.saturating_add(readings.try_into().unwrap_or(u16::MAX));
    }

    pub fn has_label(&self) -> bool {
        self.lasted > 0
    }

    /// How many more readings the label must last.
    pub fn owed(&self, least: &[u16]) -> u16 {
        least
            .get(usize::from(self.label))
            .filter(|_| self.has_label())
            .map_or(0, |least| least.saturating_sub(self.lasted))
    }
}
