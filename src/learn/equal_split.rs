//! A left-right start from an equal split of the training sequences.

use super::{Counts, Trainer};
use crate::{
    Error, Hmm, Observation, Symbol,
    model::{Table, check_from},
};

/// Added to every count, so that training can still find what the split does not show.
const PSEUDO_COUNT: f32 = 0.1;

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// A model of the shape of [`left_right`](Self::left_right), learnt as if each sequence spent
    /// equal time in each state. It is usually a far better start than a random one.
    ///
    /// This keeps one [`Counts`] on the stack. [`Counts::add_equal_split`] is the form that works in place.
    ///
    /// ```
    /// use microhmm::Hmm;
    ///
    /// let strokes = [&[0, 0, 1, 1, 2, 2][..], &[0, 1, 2]];
    /// let hmm = Hmm::<3, 3>::equal_split(0, true, &strokes)?;
    /// assert!((0..3).all(|state| hmm.emission()[state][state] > 0.9));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Symbol`], [`Error::Label`] or [`Error::NoData`].
    pub fn equal_split<S: Symbol>(
        skips: usize,
        ends: bool,
        sequences: &[impl AsRef<[S]>],
    ) -> Result<Self, Error> {
        let mut counts = Counts::new();
        for (index, sequence) in sequences.iter().enumerate() {
            counts.add_equal_split(sequence.as_ref()).map_err(|error| error.in_sequence(index))?;
        }
        if sequences.iter().all(|sequence| sequence.as_ref().is_empty()) {
            return Err(Error::NoData);
        }
        let mut hmm = Self::BLANK;
        hmm.edit(ends, |table| table.shape_left_right(skips, ends));
        Trainer::new().pseudo_count(PSEUDO_COUNT)?.reestimate(&mut hmm, &counts);
        Ok(hmm)
    }
}

impl<const N: usize, const M: usize> Counts<N, M> {
    /// Adds a sequence as if it spent equal time in each state: at t of T it is in state ⌊tN / T⌋.
    /// Labels are not used. The M step passes over the moves and ends that a model lacks.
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
        check_from::<N>(symbols, M, 0)?;
        let count = |cell: Option<&mut f32>| cell.into_iter().for_each(|cell| *cell += 1.0);
        let (mut state, mut remainder) = (0, 0);
        count(self.recent.initial.first_mut().filter(|_| !symbols.is_empty()));
        for evidence in symbols.iter().map(Observation::<N>::evidence) {
            let Table { transition, emission, end, .. } = &mut self.recent;
            count(evidence.symbol().and_then(|symbol| emission.get_mut(symbol)?.get_mut(state)));

            let from = state;
            remainder += N;
            while remainder >= symbols.len() {
                (state, remainder) = (state + 1, remainder - symbols.len());
            }
            count(if state < N {
                transition.get_mut(from).and_then(|row| row.get_mut(state))
            } else {
                end.get_mut(from)
            });
            self.uncarried += 1;
            self.carry_if_due();
        }
        Ok(())
    }
}
