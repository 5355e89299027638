//! The states that learning leaves as they are.

use core::ops::Range;

use crate::{Error, Setting};

/// States under this have a bit each. The others are kept as one range, so that the settings stay small.
const WITH_A_BIT: usize = 32;

/// A set of states, in six bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FrozenStates {
    bits: [u8; WITH_A_BIT / 8],
    /// The range of later states. It is empty if `count` is 0.
    first: u8,
    count: u8,
}

impl FrozenStates {
    pub const NONE: Self = Self { bits: [0; WITH_A_BIT / 8], first: 0, count: 0 };

    /// These and `states`.
    pub const fn with(mut self, Range { mut start, mut end }: Range<usize>) -> Result<Self, Error> {
        while start < end && start < WITH_A_BIT {
            self.bits[start / 8] |= 1 << (start % 8);
            start += 1;
        }
        if start >= end {
            return Ok(self);
        }
        let (first, past) = (self.first as usize, self.first as usize + self.count as usize);
        if end > 256 || self.count > 0 && (start > past || end < first) {
            return Err(Error::Setting { setting: Setting::FrozenStates, value: (end - 1) as f32 });
        }
        if self.count > 0 {
            (start, end) = (if first < start { first } else { start }, if past > end { past } else { end });
        }
        Ok(Self { first: start as u8, count: (end - start) as u8, ..self })
    }

    pub fn contains(&self, state: usize) -> bool {
        match self.bits.get(state / 8) {
            Some(bits) => bits >> (state % 8) & 1 != 0,
            None => state.wrapping_sub(self.first.into()) < self.count.into(),
        }
    }

    /// The emissions that these states share, given the `ties` of every state. From 32 on, any between them too.
    pub fn tied_by(&self, ties: &[u8]) -> Self {
        let shared = ties.iter().enumerate().filter(|&(state, _)| self.contains(state));
        shared.fold(Self::NONE, |set, (_, &tie)| {
            let (tie, first) = (usize::from(tie), usize::from(set.first));
            set.with(tie..tie + 1).or_else(|_| set.with(tie.min(first)..tie.max(first) + 1)).unwrap_or(set)
        })
    }

    /// The set, for hashing.
    pub fn to_words(self) -> [u32; 2] {
        [u32::from_le_bytes(self.bits), u16::from_le_bytes([self.first, self.count]).into()]
    }
}
