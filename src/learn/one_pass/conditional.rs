//! The counts of a stream's past, given each state that it may have led to.

use crate::{
    Transitions,
    kernel::cells,
    learn::{Counts, Learnable},
    number::Sum,
};

/// S\[k\]: the expected counts before some step, given state k at that step.
#[derive(Clone, Debug)]
pub struct Conditional<const N: usize, T: Transitions<N>, E: Learnable<N>> {
    given: [Counts<N, T, E>; N],
    /// Whether the counts depend on the state. If not, the first of `given` stands for all.
    is_split: bool,
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Conditional<N, T, E> {
    pub const fn new() -> Self {
        Self { given: [const { Counts::new() }; N], is_split: false }
    }

    pub fn clear(&mut self) {
        self.common().clear();
        self.is_split = false;
    }

    pub const fn is_split(&self) -> bool {
        self.is_split
    }

    /// The counts, while they do not depend on the state.
    pub fn common(&mut self) -> &mut Counts<N, T, E> {
        &mut self.given[0]
    }

    /// Averages over the state, which has the probabilities `gamma`.
    pub fn resolve(&mut self, gamma: &[f32; N]) {
        self.mix(core::slice::from_ref(gamma));
        self.is_split = false;
    }

    /// Moves the condition to a later step. `earlier[k][i]` is the probability of state i at the
    /// old step given state k at the new one, and all zero if k is impossible.
    pub fn condition_on(&mut self, earlier: &[[f32; N]; N]) -> &mut [Counts<N, T, E>; N] {
        if self.is_split {
            self.mix(earlier);
        } else if let [common, others @ ..] = &mut self.given[..] {
            others.iter_mut().for_each(|counts| counts.copy_from(common));
        }
        self.is_split = true;
        &mut self.given
    }

    /// S\[k\] = Σᵢ weights\[k\]\[i\] S\[i\], one count at a time and in place.
    #[inline(never)]
    fn mix(&mut self, weights: &[[f32; N]]) {
        // Each sum is taken as differences from its heaviest term, so that large counts are never
        // rounded, and weights that sum to one only roughly do no harm.
        let mut heaviest = [0; N];
        for (heaviest, weights) in heaviest.iter_mut().zip(weights) {
            *heaviest = weights
                .iter()
                .enumerate()
                .max_by_key(|(_, weight)| weight.to_bits())
                .map_or(0, |(i, _)| i as u8);
        }
        for cell in 0..cells(&self.common().total).len() {
            let mut old = [Sum::ZERO; N];
            old.iter_mut().zip(&self.given).for_each(|(old, counts)| *old = counts.sum(cell));
            if old.iter().all(|count| count.high.to_bits() | count.low.to_bits() == 0) {
                continue;
            }
            for ((counts, weights), &heaviest) in self.given.iter_mut().zip(weights).zip(&heaviest) {
                if let Some(&base) = old.get(usize::from(heaviest)) {
                    counts.set(cell, mixed(base, &old, weights));
                }
            }
        }
    }
}

#[inline(always)]
fn mixed<const N: usize>(base: Sum, counts: &[Sum; N], weights: &[f32; N]) -> Sum {
    let mut change = 0.0;
    for (count, &weight) in counts.iter().zip(weights).filter(|(_, weight)| weight.to_bits() != 0) {
        change += weight * ((count.high - base.high) + (count.low - base.low));
    }
    Sum { high: base.high, low: base.low + change }
}
