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
    pub fn condition_on(&mut self, earlier: &[[f32; N]; N]) -> &mut [Counts<N, T, E>; N] {
        if self.split() {
            self.mix(earlier);
        }
        &mut self.given
    }

    /// Counts a block of a left-right model and moves the condition past it, with no need to know `earlier` first.
    ///
    /// `count` adds the block's counts given one next state, and returns that state's row of `earlier`. The block is
    /// too short to be carried, so the past stays apart in `total` and can be mixed afterwards. On entry `earlier`
    /// is as the block before left it.
    pub fn count_then_condition(
        &mut self,
        earlier: &mut [[f32; N]; N],
        mut count: impl FnMut(usize, &mut Counts<N, T, E>) -> [f32; N],
    ) {
        let was_split = self.split();
        for (state, (counts, weights)) in self.given.iter_mut().zip(&mut *earlier).enumerate() {
            // A state that stayed has the last bits of its past in `recent`, where mixing cannot scale them. They
            // could swamp its new counts if it has not stayed again, and then it is counted afresh without them.
            let mut has_last_bits = was_split && mostly_stays(weights[state]);
            loop {
                counts.uncarried = 0;
                *weights = count(state, counts);
                if !core::mem::take(&mut has_last_bits) || mostly_stays(weights[state]) {
                    break;
                }
                counts.clear_recent();
            }
        }
        self.mix_from_earlier_states(earlier);
    }

    /// Gives each state counts of its own. Returns whether it had them already.
    fn split(&mut self) -> bool {
        if let (false, [common, others @ ..]) = (self.is_split, &mut self.given[..]) {
            others.iter_mut().for_each(|counts| counts.copy_from(common));
        }
        core::mem::replace(&mut self.is_split, true)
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

    /// [`mix`](Self::mix) for the totals of a left-right model, which then take in the recent counts. A path changes
    /// state at most N times, so only the counts of a state that mostly stays need to be kept from rounding.
    #[inline(never)]
    fn mix_from_earlier_states(&mut self, weights: &[[f32; N]; N]) {
        // The weight of each state's own total. One that mostly stays keeps its total whole, so its weight is less one.
        let mut own_weights = [0.0; N];
        for (state, (own_weight, weights)) in own_weights.iter_mut().zip(weights).enumerate() {
            let arrived = weights.iter().take(state).fold(0.0, |sum, &weight| kernel::add(sum, weight));
            *own_weight = if mostly_stays(weights[state]) { -arrived } else { weights[state] };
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
            let mut inherited = [0.0; N];
            lanes!(state in N => if state >= first {
                let (counts, own_weight) = (&mut self.given[state], own_weights[state]);
                let Sum { high, low } = counts.sum(cell);
                lanes!(later in N => if later > state { inherited[later] += weights[later][state] * high });
                let low = low + (inherited[state] + own_weight * high);
                if own_weight.is_sign_negative() {
                    Self::set(counts, cell, Sum { high, low });
                } else {
                    counts.set_rounded(cell, low);
                }
            });
        }
    }

    /// [`Counts::set`] as a call, which an unrolled loop can afford for each state.
    #[inline(never)]
    fn set(counts: &mut Counts<N, T, E>, cell: usize, sum: Sum) {
        counts.set(cell, sum);
    }

    /// The first state given which `cell` is not zero.
    #[inline(always)]
    fn first_with(&self, cell: usize) -> Option<usize> {
        let mut sums = self.given.iter().map(|counts| counts.sum(cell));
        sums.position(|sum| sum.high.to_bits() | sum.low.to_bits() != 0)
    }
}

/// Whether a state, given that it follows a block, more likely than not began the block too.
#[inline(always)]
fn mostly_stays(own_weight: f32) -> bool {
    own_weight.to_bits() >= 0.5f32.to_bits()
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
