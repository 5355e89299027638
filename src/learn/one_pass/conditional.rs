//! The counts of a stream's past, given each state that it may have led to.

use crate::{
    Transitions,
    kernel::{self, Floats, lanes},
    learn::{Counts, Learnable, counts::Sums},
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
    pub fn condition_on(
        &mut self,
        earlier: &[[f32; N]; N],
        is_left_right: bool,
    ) -> &mut [Counts<N, T, E>; N] {
        if self.is_split && is_left_right {
            self.mix_from_earlier_states(earlier);
        } else if self.is_split {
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
        let mut heaviest = [0; N];
        for (heaviest, weights) in heaviest.iter_mut().zip(weights) {
            let numbered = weights.iter().map(|weight| weight.to_bits()).zip(0..=u8::MAX);
            *heaviest = numbered.max().map_or(0, |(_, state)| state);
        }
        for cell in 0..Sums::<N, T, E>::CELLS {
            if self.first_with(cell).is_none() {
                continue;
            }
            let mut old = [Sum::ZERO; N];
            lanes!(state in N => old[state] = self.given[state].sum(cell));
            for ((counts, weights), &heaviest) in self.given.iter_mut().zip(weights).zip(&heaviest) {
                counts.set(cell, mixed(old[usize::from(heaviest).min(N - 1)], &old, weights));
            }
        }
    }

    /// [`mix`](Self::mix) for a left-right model. A path changes state there at most N times, so only the counts
    /// of a state that mostly stays need to be kept from rounding.
    #[inline(never)]
    fn mix_from_earlier_states(&mut self, weights: &[[f32; N]; N]) {
        let (mut arrived, mut old) = ([0.0; N], [0.0; N]);
        for (state, (arrived, weights)) in arrived.iter_mut().zip(weights).enumerate() {
            *arrived = weights.iter().take(state).fold(0.0, |sum, &weight| kernel::add(sum, weight));
        }
        for cell in 0..Sums::<N, T, E>::CELLS {
            // A count is zero given any state before its own.
            let Some(first) = self.first_with(cell) else { continue };
            if !Counts::<N, T, E>::is_sum(cell) {
                // A state that was out of reach until now has yet to learn what the statistics are measured from.
                let origin = self.given[first % N].sum(cell);
                self.given.iter_mut().for_each(|counts| counts.set(cell, origin));
                continue;
            }
            for state in first..N {
                let (counts, weights) = (&mut self.given[state], &weights[state]);
                let (own, mut inherited) = (counts.sum(cell), 0.0);
                old[state] = own.value();
                for from in first..state {
                    inherited += weights[from] * old[from];
                }
                if weights[state].to_bits() < 0.5f32.to_bits() {
                    counts.set_rounded(cell, inherited + weights[state] * old[state]);
                } else if arrived[state].to_bits() != 0 {
                    counts.set(cell, Sum { low: own.low + (inherited - arrived[state] * old[state]), ..own });
                }
            }
        }
    }

    /// The first state given which `cell` is not zero.
    #[inline(always)]
    fn first_with(&self, cell: usize) -> Option<usize> {
        let mut sums = self.given.iter().map(|counts| counts.sum(cell));
        sums.position(|sum| sum.high.to_bits() | sum.low.to_bits() != 0)
    }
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
