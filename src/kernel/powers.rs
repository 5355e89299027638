//! Likelihoods of any size, each as a mantissa and a whole number of bits.

use core::mem::MaybeUninit;

use super::{Log2, lanes};
use crate::number::FRACTION_BITS;

/// A weight that is this many bits under the largest is dropped from plain numbers. A mixing model cannot
/// feel it, and products with it would be subnormal, which is slow on x86.
pub const DROPPED_BITS: i32 = 96;

/// Adding this to a number under 2²² in size rounds it to a whole one, and leaves that in the low bits.
pub(super) const ROUNDER: f32 = (3 << (FRACTION_BITS - 1)) as f32;

/// The likelihood of each state is its mantissa × 2^(`top` - its depth).
#[repr(C)]
pub struct Powers<const N: usize> {
    /// The bits of each depth plus [`ROUNDER`]. They are in order even where a depth is huge or NaN.
    pub(super) rounded: [u32; N],
    /// Each is from 0.7 to under 2, where the depth is in range. Only [`of`](Self::of) gives zeros.
    pub mantissas: [f32; N],
    pub top: i32,
}

impl<const N: usize> Powers<N> {
    /// The same numbers as `logarithms`.
    #[inline(never)]
    pub fn of<'a>(logarithms: &[Log2; N], out: &'a mut MaybeUninit<Self>) -> &'a Self {
        let powers = out.write(Self { rounded: [ROUNDER.to_bits(); N], mantissas: [0.0; N], top: 0 });
        for ((rounded, mantissa), log) in powers.rounded.iter_mut().zip(&mut powers.mantissas).zip(logarithms)
        {
            if !log.is_of_zero() {
                (*rounded, *mantissa) = (rounded.wrapping_sub(log.whole() as u32), log.mantissa());
            }
        }
        powers
    }

    /// Whether every depth is under 2²² in size, and so right.
    #[inline(always)]
    pub fn are_in_range(&self) -> bool {
        let mut all = 0;
        lanes!(state in N => all |= above_range_start(self.rounded[state]));
        all >> FRACTION_BITS == 0
    }

    #[inline(always)]
    pub fn depth(&self, state: usize) -> i32 {
        self.rounded[state].wrapping_sub(ROUNDER.to_bits()) as i32
    }

    /// Writes them as plain numbers, none over one. Returns their exponent, and whether any was dropped.
    /// `None` if even the least depth is out of range.
    #[inline(always)]
    pub fn to_weights(&self, out: &mut [f32; N]) -> Option<(i32, bool)> {
        let mut least = u32::MAX;
        lanes!(state in N => least = least.min(self.rounded[state]));
        if above_range_start(least) >= (1 << FRACTION_BITS) - DROPPED_BITS as u32 {
            return None;
        }
        // Hidden from the compiler, which would keep more depths from the first loop than there are registers.
        let Self { rounded, mantissas, top } = if N > 4 { core::hint::black_box(self) } else { self };
        let (base, mut all_kept) = (least - 1, -1);
        lanes!(state in N => {
            let below = (rounded[state] - base) as i32;
            // Its sign is a mask, which is quicker than a test.
            let kept = below - DROPPED_BITS;
            let bits = (mantissas[state].to_bits() as i32).wrapping_sub(below << FRACTION_BITS);
            out[state] = f32::from_bits((bits & kept >> 31) as u32);
            all_kept &= kept;
        });
        Some((top - base.wrapping_sub(ROUNDER.to_bits()) as i32, all_kept >= 0))
    }
}

/// A sum with [`ROUNDER`] is in range while it keeps that number's exponent.
#[inline(always)]
fn above_range_start(rounded: u32) -> u32 {
    rounded.wrapping_sub(ROUNDER.to_bits() >> FRACTION_BITS << FRACTION_BITS)
}
