//! A left-right start from an equal split of the training sequences.

use super::{Counts, Learnable, Trainer};
use crate::{
    Categorical, Ends, Error, Model, Skips, StreamObservation, Symbol, Transitions, kernel::cells_mut,
};

/// So that training can still find what the split does not show.
pub const PSEUDO_COUNT: f32 = 0.1;

impl<const N: usize, const M: usize, T: Transitions<N>> Model<N, T, Categorical<N, M>> {
    /// A model of the shape of [`left_right`](Self::left_right), learnt as if each sequence spent
    /// equal time in each state. It is usually a far better start than a random one.
    ///
    /// This keeps one [`Counts`] on the stack. [`Counts::add_equal_split`] is the form that works in place.
    ///
    /// ```
    /// use microhmm::{Ends, Hmm, Skips};
    ///
    /// let strokes = [&[0, 0, 1, 1, 2, 2][..], &[0, 1, 2]];
    /// let hmm = Hmm::<3, 3>::equal_split(Skips(0), Ends(true), &strokes)?;
    /// assert!((0..3).all(|state| hmm.emission()[state][state] > 0.9));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Symbol`], [`Error::Label`] or [`Error::NoData`].
    pub fn equal_split<S: Symbol>(
        skips: impl Into<Skips>,
        ends: impl Into<Ends>,
        sequences: &[impl AsRef<[S]>],
    ) -> Result<Self, Error> {
        let mut counts = Counts::new();
        for (index, sequence) in sequences.iter().enumerate() {
            counts.add_equal_split(sequence.as_ref()).map_err(|error| error.in_sequence(index))?;
        }
        let mut symbols = sequences.iter().flat_map(AsRef::as_ref);
        if symbols.all(|symbol| symbol.index().is_none() && symbol.state().is_none()) {
            return Err(Error::NoData);
        }
        let mut hmm = Self::BLANK;
        hmm.shape_left_right(skips.into().0, ends.into().0);
        Trainer::new().pseudo_count(PSEUDO_COUNT)?.reestimate(&mut hmm, &counts);
        Ok(hmm)
    }
}

impl<const N: usize, const M: usize, T: Transitions<N>> Counts<N, T, Categorical<N, M>> {
    /// Adds a sequence as if it spent equal time in each state: at t of T it is in state ⌊tN / T⌋.
    /// A labelled reading is in the state of its label, and the others stay between the labels on
    /// either side. The M step passes over the moves and ends that a model lacks. In [`Chains`](crate::Chains),
    /// the states are taken as one chain.
    ///
    /// ```
    /// use microhmm::{Counts, Trainer, hmm};
    ///
    /// let mut hmm = hmm! { initial: [1, 0], transition: [[0.5, 0.5], [0, 1]], emission: [[0.5, 0.5], [0.5, 0.5]] };
    /// let mut counts = Counts::new();
    /// counts.add_equal_split(&[0, 0, 0, 1, 1, 1])?;
    /// assert_eq!(counts.transition(), [[2.0, 1.0], [0.0, 2.0]]);
    /// Trainer::new().pseudo_count(0.1)?.reestimate(&mut hmm, &counts);
    /// assert!(hmm.emission()[1][1] > 0.9);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Symbol`] or [`Error::Label`].
    pub fn add_equal_split(&mut self, symbols: &[impl Symbol]) -> Result<(), Error> {
        symbols.iter().zip(0..).try_for_each(|(symbol, position)| symbol.parts().check::<N>(M, position))?;
        let mut previous = None;
        for (state, symbol) in equal_shares::<N>(symbols.iter().map(Symbol::state)).zip(symbols) {
            add_one(symbol.index().and_then(|symbol| self.recent.1.get_mut(symbol as usize)?.get_mut(state)));
            self.add_move(previous.replace(state), state);
        }
        self.add_end(previous);
        Ok(())
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Counts<N, T, E> {
    /// Counts a step that is known to be in `state`, but not its reading. The states are taken as one chain.
    pub(super) fn add_move(&mut self, previous: Option<usize>, state: usize) {
        let entered = previous.map_or(Some(T::INITIAL + state), |from| T::cell_in_one_chain(from, state));
        add_one(entered.and_then(|cell| cells_mut(&mut self.recent.0).get_mut(cell)));
        self.uncarried += 1;
        self.carry_if_due();
    }

    /// Counts the end of a sequence in its `last` state, if it had one.
    pub(super) fn add_end(&mut self, last: Option<usize>) {
        add_one(last.and_then(|last| self.recent.0.1[0].get_mut(last)));
    }
}

fn add_one(count: Option<&mut f32>) {
    count.into_iter().for_each(|count| *count += 1.0);
}

/// The state of each step of an equal split, given their `labels`.
pub fn equal_shares<const N: usize>(
    labels: impl ExactSizeIterator<Item = Option<usize>> + Clone,
) -> impl Iterator<Item = usize> {
    let (length, mut ahead) = (labels.len(), labels.clone().flatten());
    let (mut next_label, mut state) = (ahead.next(), 0);
    // The quotient and the remainder of tN / T.
    let (mut even, mut remainder) = (0, 0);
    labels.map(move |label| {
        state = match label {
            Some(label) => {
                next_label = ahead.next();
                label
            }
            None => next_label.unwrap_or(even).min(even).max(state),
        };
        remainder += N;
        while remainder >= length {
            (even, remainder) = (even + 1, remainder - length);
        }
        state
    })
}
