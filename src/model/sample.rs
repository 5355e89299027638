//! Drawing sequences from a model.

use rand_core::Rng;

use super::{Categorical, Distribution, Emissions, Model, Transitions};

/// One step of a sequence that [`Model::sample`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sample<S = u16> {
    /// The hidden state.
    pub state: u8,
    /// The symbol or other reading that it emitted.
    pub symbol: S,
}

/// Emissions that readings can be drawn from, which gives their model [`sample`](Model::sample).
pub trait Sampleable<const N: usize>: Emissions<N> {
    /// A reading, as callers pass it to the model.
    type Drawn;

    /// A random reading of `state`, which is under `N`.
    fn draw(&self, state: usize, rng: &mut impl Rng) -> Self::Drawn;
}

impl<const N: usize, const M: usize> Sampleable<N> for Categorical<N, M> {
    type Drawn = u16;

    fn draw(&self, state: usize, rng: &mut impl Rng) -> u16 {
        draw(self.row(state).enumerate(), rng) as u16
    }
}

impl<const N: usize, T: Transitions<N>, E: Sampleable<N>> Model<N, T, E> {
    /// Draws one sequence. It is endless unless the model has end probabilities.
    ///
    /// ```
    /// use microhmm::hmm;
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let hmm = hmm! { initial: [1, 0], transition: [[0, 1], [1, 0]], emission: [[1, 0, 0], [0, 0, 1]] };
    /// let rng = Xoshiro128PlusPlus::seed_from_u64(1);
    /// let symbols: Vec<u16> = hmm.sample(rng).map(|step| step.symbol).take(4).collect();
    /// assert_eq!(symbols, [0, 2, 0, 2]);
    /// ```
    pub fn sample(&self, mut rng: impl Rng) -> impl Iterator<Item = Sample<E::Drawn>> {
        let mut next = Some(Distribution::Initial);
        core::iter::from_fn(move || {
            let entries = self.transitions.entries(next.take()?);
            let state = draw(entries.map(|entry| (entry.to, self.transitions.cell(entry.cell))), &mut rng);
            // The entry after the last state is the end.
            (state < N).then(|| {
                next = Some(Distribution::Moves { from: state, with_end: true });
                Sample { state: state as u8, symbol: self.emissions.draw(state, &mut rng) }
            })
        })
    }
}

/// An index drawn with these probabilities, to 2⁻³². It is never that of a zero.
pub(super) fn draw(probabilities: impl Iterator<Item = (usize, f32)>, rng: &mut impl Rng) -> usize {
    // A row may sum to a little under one; a draw that falls past its end goes to the likeliest entry.
    let (mut left, mut likeliest) = (rng.next_u32(), (0, 0));
    for (index, probability) in probabilities {
        let width = (probability * 4_294_967_296.0) as u32;
        let Some(rest) = left.checked_sub(width) else { return index };
        (left, likeliest) = (rest, likeliest.max((width, index)));
    }
    likeliest.1
}
