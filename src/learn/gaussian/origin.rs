//! Moving the moments of an axis from one origin to another.
//!
//! Sums of x and x² would cancel at 101,325 ± 3, and overflow or underflow in some units. So they are sums of
//! z, which is measured from the mean and in the deviation of the model that gathered them.

use crate::{kernel::gaussian::Moments, number::power_of_two};

/// The largest z that is summed. A mean that is further off takes more than one iteration to arrive.
pub const MOST_Z: f32 = power_of_two(24);

/// z = (x - mean) × factor
#[derive(Clone, Copy)]
pub struct Origin {
    pub mean: f32,
    pub factor: f32,
}

impl Origin {
    /// That of one state's `moments`, if they have one yet.
    pub fn of<const N: usize>([.., means, factors]: &Moments<N>, state: usize) -> Option<Self> {
        let origin = Self { mean: means[state % N], factor: factors[state % N] };
        origin.factor.is_normal().then_some(origin)
    }

    pub fn z(self, x: f32) -> f32 {
        held((x - self.mean) * self.factor)
    }

    /// Makes this the origin of one state, in both halves of the counts.
    #[inline]
    pub fn impose<const N: usize>(self, halves: [&mut Moments<N>; 2], state: usize) {
        let [.., means, factors] = &*halves[0];
        if [means, factors].map(|row| row[state % N].to_bits()) != [self.mean, self.factor].map(f32::to_bits)
        {
            self.shift(halves, state % N);
        }
    }

    /// Each half moves on its own, since an adapter may yet take the second back.
    fn shift<const N: usize>(self, [total, recent]: [&mut Moments<N>; 2], state: usize) {
        let old = Self::of(total, state);
        (total[3][state % N], total[4][state % N]) = (self.mean, self.factor);
        let Some(old) = old else { return };
        // A ratio near one would round more often up than down, which adds up over a million windows.
        let growth = held((self.factor.abs() - old.factor.abs()) / old.factor.abs());
        let (rescaled, offset) = (|sum: f32| sum + sum * growth, self.z(old.mean));
        let is_flipped = self.factor.is_sign_negative() != old.factor.is_sign_negative();
        for [counts, sums, squares, ..] in [total, recent] {
            let (sum, squares) = (&mut sums[state % N], &mut squares[state % N]);
            let (scaled, moved) =
                (rescaled(if is_flipped { -*sum } else { *sum }), offset * counts[state % N]);
            *squares = finite(rescaled(rescaled(*squares)) + offset * (2.0 * scaled + moved));
            *sum = finite(scaled + moved);
        }
    }
}

pub fn held(z: f32) -> f32 {
    z.clamp(-MOST_Z, MOST_Z)
}

/// Only counts near their limit, under a model far from theirs, can overflow.
fn finite(sum: f32) -> f32 {
    if sum.is_finite() { sum } else { crate::learn::MOST_IN_A_ROW }
}
