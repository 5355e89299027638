//! The forward step: αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! On a model's backward chain, the same step gives wₜ(j) = bⱼ(oₜ) βₜ(j) from wₜ₊₁.

use super::{Recursion, Vector};
use crate::{
    Probability, kernel,
    model::{Evidence, Hmm, Links},
};

/// α₁(j) = πⱼ bⱼ(o₁), and its shift. The power of two taken out of it is added to `exponent`.
/// `None`, with no change, if the observation is invalid or impossible.
#[inline(never)]
pub fn first<V: Vector<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    start: &[f32; N],
    evidence: Evidence<'_, N>,
    exponent: &mut i64,
) -> Option<(V, i16)> {
    let (mut row, mut scratch) = (V::from_plain(start), [0.0; N]);
    let emission = evidence.emission(&hmm.table().emission, &mut scratch)?;
    row.weigh(emission.likelihoods);
    let shift = restore(&mut row, exponent)?;
    *exponent = exponent.wrapping_add(emission.exponent.into());
    Some((row, shift))
}

/// Makes `row` the next one, as [`first`] does for the first. After `None`, `row` is of no use.
#[inline(always)]
pub fn step<V: Vector<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    links: Links<'_, N>,
    row: &mut V,
    evidence: Evidence<'_, N>,
    exponent: &mut i64,
) -> Option<i16> {
    let mut scratch = [0.0; N];
    let emission = evidence.emission(&hmm.table().emission, &mut scratch)?;
    let mut shift = 0;
    if !row.advance(links, emission.likelihoods) {
        kernel::rarely();
        shift = restore(row, exponent)?;
    }
    *exponent = exponent.wrapping_add(emission.exponent.into());
    Some(shift)
}

#[inline(always)]
fn restore<V: Vector<N>, const N: usize>(row: &mut V, exponent: &mut i64) -> Option<i16> {
    let shift = row.restoring_shift()?;
    row.shift(shift);
    *exponent = exponent.wrapping_sub((i32::from(shift) * V::SHIFT_BITS).into());
    Some(shift)
}

/// P = Σᵢ α_T(i) eᵢ, for the last row times 2^`exponent`.
#[inline(always)]
pub fn finish<V: Vector<N>, const N: usize>(mut last: V, finish: &[f32; N], exponent: i64) -> Probability {
    last.weigh(finish);
    last.total(exponent)
}

impl<V: Vector<N>, const N: usize, const M: usize> Recursion<Hmm<N, M>, N> for V {
    const KEEPS_SHIFTS: bool = true;

    #[inline(always)]
    fn first(hmm: &Hmm<N, M>, evidence: Evidence<'_, N>, exponent: &mut i64) -> Option<(V, i16)> {
        first(hmm, hmm.forwards().start, evidence, exponent)
    }

    #[inline(always)]
    fn step(&mut self, hmm: &Hmm<N, M>, evidence: Evidence<'_, N>, exponent: &mut i64) -> Option<i16> {
        step(hmm, hmm.forwards().links, self, evidence, exponent)
    }
}
