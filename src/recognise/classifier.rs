//! Classification of a stream, one reading at a time.

use super::{Bank, Verdict, fit::Fit};
use crate::{
    Emissions, Error, Filter, Location, Observation, Probability, Transitions, model::Distribution,
    trellis::Accuracy,
};

/// Follows one stream through every model of a [`Bank`], which it does not borrow.
///
/// Each call follows the bank that it is given. New models apply from that reading on, and new priors
/// or a new threshold to the whole sequence.
///
/// It is for sequences whose ends are known. A [`Spotter`](crate::Spotter) finds gestures in a stream that has none.
///
/// ```
/// use microhmm::{Bank, Classifier, hmm};
///
/// let calm = hmm! { initial: [1], transition: [[1]], emission: [[0.9, 0.1]] };
/// let rough = hmm! { initial: [1], transition: [[1]], emission: [[0.3, 0.7]] };
/// let (bank, mut classifier) = (Bank::new([&calm, &rough]), Classifier::new());
/// for symbol in [1, 0, 1, 1] {
///     classifier.update(&bank, symbol)?;
/// }
/// assert_eq!(classifier.finish(&bank).class, Some(1));
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Classifier<const N: usize, const K: usize> {
    /// The filter of a class that cannot produce the sequence is left behind `position`.
    filters: [Filter<N>; K],
    fits: [Fit<N>; K],
    position: u64,
    /// How many readings were not missing.
    readings: u64,
}

impl<const N: usize, const K: usize> Classifier<N, K> {
    /// A classifier at the start of a sequence.
    pub const fn new() -> Self {
        Self { filters: [const { Filter::new() }; K], fits: [Fit::BLANK; K], position: 0, readings: 0 }
    }

    /// Takes the next reading. A class that cannot produce it is out until the sequence finishes.
    ///
    /// If the classes that are left could produce no reading at all, because they must end here or
    /// have a prior of 0, the reading is taken and they are out too. The sequence then has no class.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Impossible`] if the classes that are left, with a prior
    /// above 0, could produce some other reading but not this one. The classifier goes on as if it
    /// had not come.
    pub fn update<E: Emissions<N>>(
        &mut self,
        bank: &Bank<'_, N, impl Transitions<N>, E, K>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<(), Error> {
        let evidence = observation.evidence();
        bank.models.iter().try_for_each(|model| evidence.check(model.emissions(), self.position))?;
        if !self.step(bank, &observation, true) && self.can_go_on(bank) {
            return Err(Error::Impossible { at: Location::at(self.position) });
        }
        // These have no say in whether a reading is taken, but a later bank may give them a prior.
        self.step(bank, &observation, false);
        self.position = self.position.wrapping_add(1);
        self.readings = self.readings.wrapping_add((!evidence.is_missing::<E>()).into());
        Ok(())
    }

    /// Steps the classes that have a prior, or else those that have none. Returns whether any could
    /// produce the observation; if not, nothing has changed.
    #[inline(never)]
    fn step<E: Emissions<N>>(
        &mut self,
        bank: &Bank<'_, N, impl Transitions<N>, E, K>,
        observation: &impl Observation<N, E::Reading>,
        with_prior: bool,
    ) -> bool {
        let mut possible = false;
        let classes = bank.models.iter().zip(&bank.priors);
        for ((filter, fit), (&model, prior)) in self.filters.iter_mut().zip(&mut self.fits).zip(classes) {
            let is_due = (prior.to_bits() != 0) == with_prior && filter.position() == self.position;
            if is_due && filter.step(model, observation, Accuracy::EveryState).is_ok() {
                if self.position == 0 {
                    fit.start(model.transitions());
                }
                fit.step(model, observation.evidence(), self.readings == 0);
                possible = true;
            }
        }
        possible
    }

    /// Whether a class that could be chosen can produce a further reading of any kind.
    #[inline(never)]
    fn can_go_on<E: Emissions<N>>(&self, bank: &Bank<'_, N, impl Transitions<N>, E, K>) -> bool {
        self.filters.iter().zip(bank.models.iter().zip(&bank.priors)).any(|(filter, (model, prior))| {
            let transitions = model.transitions();
            let can_leave = |from| {
                let mut moves = transitions.entries(Distribution::Moves { from, with_end: false });
                filter.alpha().values[from].to_bits() != 0
                    && moves.any(|entry| transitions.cell(entry.cell).to_bits() != 0)
            };
            prior.to_bits() != 0
                && filter.position() == self.position
                && (self.position == 0 || (0..N).any(can_leave))
        })
    }

    /// How many readings the sequence has had.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Judges the readings so far, as the start of a sequence that goes on.
    pub fn verdict<E: Emissions<N>>(&self, bank: &Bank<'_, N, impl Transitions<N>, E, K>) -> Verdict<K> {
        self.judge(bank, false)
    }

    /// Ends the sequence, returns what [`Bank::classify`] gives for it, and starts the next.
    ///
    /// A sequence that no class can end here is over all the same, and has no class.
    pub fn finish<E: Emissions<N>>(&mut self, bank: &Bank<'_, N, impl Transitions<N>, E, K>) -> Verdict<K> {
        let verdict = self.judge(bank, true);
        self.filters.fill_with(Filter::new);
        (self.position, self.readings) = (0, 0);
        verdict
    }

    fn judge<E: Emissions<N>>(
        &self,
        bank: &Bank<'_, N, impl Transitions<N>, E, K>,
        is_ended: bool,
    ) -> Verdict<K> {
        let mut likelihoods = [Probability::ZERO; K];
        for ((likelihood, filter), model) in likelihoods.iter_mut().zip(&self.filters).zip(bank.models) {
            if filter.position() == self.position {
                *likelihood = if is_ended {
                    filter.ended(model.transitions()).unwrap_or(Probability::ZERO)
                } else {
                    filter.likelihood()
                };
            }
        }
        bank.judge(&mut likelihoods, self.readings, |class, model| {
            Some(self.fits.get(class)?.score(model.transitions(), self.readings, is_ended))
        })
    }
}

impl<const N: usize, const K: usize> Default for Classifier<N, K> {
    fn default() -> Self {
        Self::new()
    }
}
