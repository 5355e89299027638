//! The counts of a stream's past, given each state that it may have led to.

use crate::{
    Transitions,
    kernel::{cells, lanes},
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
        let mut rows = [Weighing { heaviest: 0, last: 0 }; N];
        for ((row, weights), own) in rows.iter_mut().zip(weights).zip(0..=u8::MAX) {
            let numbered = || weights.iter().map(|weight| weight.to_bits()).zip(0..=u8::MAX);
            row.heaviest = numbered().max().map_or(0, |(_, state)| state);
            row.last =
                numbered().filter(|&(bits, _)| bits != 0).fold(own, |last, (_, state)| last.max(state));
        }
        for cell in 0..cells(&self.common().total).len() {
            // In a left-right model, a count is zero given any state before its own.
            let is_counted = |counts: &Counts<N, T, E>| {
                counts.sum(cell).high.to_bits() | counts.sum(cell).low.to_bits() != 0
            };
            let Some(first) = self.given.iter().position(is_counted) else { continue };
            let mut old = [Sum::ZERO; N];
            lanes!(state in N => old[state] = self.given[state].sum(cell));
            for ((counts, weights), row) in self.given.iter_mut().zip(weights).zip(&rows) {
                let terms = old.get(..=row.last.into()).filter(|terms| terms.len() > first);
                if let (Some(terms), Some(&base)) = (terms, old.get(usize::from(row.heaviest))) {
                    counts.set(cell, mixed(base, terms, weights));
                }
            }
        }
    }
}

/// Among the weights of one new state, the heaviest; and the last that is not zero, or the state itself if later.
#[derive(Clone, Copy)]
struct Weighing {
    heaviest: u8,
    last: u8,
}

/// The sum is taken as differences from its heaviest term, the `base`. Large counts are then never rounded, and
/// weights that sum to one only roughly do no harm.
#[inline(always)]
fn mixed(base: Sum, counts: &[Sum], weights: &[f32]) -> Sum {
    let mut change = 0.0;
    for (count, &weight) in counts.iter().zip(weights).filter(|(_, weight)| weight.to_bits() != 0) {
        change += weight * ((count.high - base.high) + (count.low - base.low));
    }
    Sum { high: base.high, low: base.low + change }
}
