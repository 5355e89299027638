//! Moving the moments of an axis from one origin to another.
//!
//! Sums of x and x² would cancel at 101,325 ± 3, and overflow or underflow in some units. So they are sums of
//! z, which is measured from the mean and in the deviation of the model that gathered them.

use crate::{kernel::gaussian::Moments, learn::MOST_IN_A_ROW, number::power_of_two};

/// The largest z that is summed. A mean that is further off takes more than one iteration to arrive.
pub const MOST_Z: f32 = power_of_two(24);

/// z = (x - mean) × factor
#[derive(Clone, Copy)]
pub struct Origin {
    pub mean: f32,
    pub factor: f32,
}

impl Origin {
    /// That of some moments, if they have one yet. One half holds its mean, and the other its factor.
    pub fn of([&[.., mean], &[.., factor]]: [&Moments; 2]) -> Option<Self> {
        factor.is_normal().then_some(Self { mean, factor })
    }

    /// Makes this the origin of both halves of some moments.
    #[inline]
    pub fn impose(self, total: &mut Moments, recent: &mut Moments) {
        if (total[4].to_bits(), recent[4].to_bits()) != (self.mean.to_bits(), self.factor.to_bits()) {
            Self::of([total, recent]).inspect(|&old| self.shift_from(old, [total, recent]));
            (total[4], recent[4]) = (self.mean, self.factor);
        }
    }

    /// Each half moves on its own, since an adapter may yet take the second back.
    fn shift_from(self, old: Self, halves: [&mut Moments; 2]) {
        // A ratio near one would round more often up than down, which adds up over a million windows.
        let growth = held((self.factor.abs() - old.factor.abs()) / old.factor.abs());
        let (rescaled, offset) = (|sum: f32| sum + sum * growth, held((old.mean - self.mean) * self.factor));
        let is_flipped = self.factor.is_sign_negative() != old.factor.is_sign_negative();
        for [count, sum, squares, sizes, ..] in halves {
            let (scaled, moved) = (rescaled(if is_flipped { -*sum } else { *sum }), offset * *count);
            *squares = finite(rescaled(rescaled(*squares)) + offset * (2.0 * scaled + moved));
            *sum = finite(scaled + moved);
            // Σ γ |z| cannot move exactly. What matters of it is how far it is above |Σ γ z|, and that is kept.
            *sizes = finite(rescaled(*sizes) - scaled.abs() + sum.abs());
        }
    }
}

pub fn held(z: f32) -> f32 {
    z.clamp(-MOST_Z, MOST_Z)
}

/// Only counts near their limit, under a model far from theirs, can come near to overflow.
fn finite(sum: f32) -> f32 {
    if sum.abs() <= 1e37 { sum } else { MOST_IN_A_ROW }
}
