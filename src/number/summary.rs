//! Summaries of many numbers, taken one at a time, that work in constants too.

/// Adds a word to a hash. From the same hash, different words always give different results.
#[inline]
pub const fn hashed(hash: u32, word: u32) -> u32 {
    (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9)
}

/// The least of some numbers that are not negative, apart from the zeros, and whether there are any of those.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LeastNonZero {
    /// The bits of the least so far, less one. A zero then wraps round to the top, and needs no branch.
    least: u32,
    zeros: u32,
}

impl LeastNonZero {
    pub const NEW: Self = Self { least: f32::MAX.to_bits() - 1, zeros: 0 };

    pub fn of(values: &[f32]) -> Self {
        let mut least = Self::NEW;
        values.iter().for_each(|&value| least.take(value));
        least
    }

    #[inline]
    pub const fn take(&mut self, value: f32) {
        let bits = value.to_bits().wrapping_sub(1);
        self.least = if bits < self.least { bits } else { self.least };
        self.zeros |= bits >> 31;
    }

    /// The largest f32 if there are only zeros.
    #[inline]
    pub const fn value(self) -> f32 {
        f32::from_bits(self.least.wrapping_add(1))
    }

    #[inline]
    pub const fn has_zero(self) -> bool {
        self.zeros != 0
    }

    /// Whether no number, not even a zero, is under `limit`.
    #[inline]
    pub const fn all_reach(self, limit: f32) -> bool {
        !self.has_zero() && self.value().to_bits() >= limit.to_bits()
    }
}
