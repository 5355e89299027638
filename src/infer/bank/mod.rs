//! Classification: which of several models produced a sequence.

mod fit;

use fit::{Fit, is_missing};

use crate::{Error, Filter, Hmm, Location, Observation, Probability, Setting, kernel};

/// One model for each of `K` classes, by reference, so that each may be in flash or in RAM.
///
/// ```
/// use microhmm::{Bank, Hmm, hmm};
///
/// static RISE: Hmm<2, 3> = hmm! {
///     initial: [1, 0], transition: [[0.7, 0.3], [0, 1]], emission: [[0.9, 0.09, 0.01], [0.09, 0.9, 0.01]],
/// };
/// static FALL: Hmm<2, 3> = hmm! {
///     initial: [1, 0], transition: [[0.7, 0.3], [0, 1]], emission: [[0.09, 0.9, 0.01], [0.9, 0.09, 0.01]],
/// };
/// let bank = Bank::new([&RISE, &FALL]).priors([3.0, 1.0])?.reject_below(-2.0)?;
///
/// let verdict = bank.classify(&[1, 1, 0, 0])?;
/// assert_eq!(verdict.class, Some(1));
/// assert!(verdict.posteriors[1] > 0.9);
/// assert_eq!(bank.classify(&[2, 2, 1, 2])?.class, None); // it fits neither
/// # Ok::<(), microhmm::Error>(())
/// ```
///
/// # Adapting to a user
/// A bank costs nothing to make, so make it when it is needed. Between uses, one class at a time
/// adapts through one shared [`Counts`](crate::Counts), pulled towards its model in flash:
///
/// ```
/// use microhmm::{Bank, Counts, Hmm, Trainer, Workspace, hmm};
///
/// static FACTORY: [Hmm<1, 3>; 3] = [
///     hmm! { initial: [1], transition: [[1]], emission: [[0.8, 0.1, 0.1]] },
///     hmm! { initial: [1], transition: [[1]], emission: [[0.1, 0.8, 0.1]] },
///     hmm! { initial: [1], transition: [[1]], emission: [[0.3, 0.3, 0.4]] },
/// ];
/// // The first two classes adapt, and the third stays in flash.
/// let mut personal = [FACTORY[0].clone(), FACTORY[1].clone()];
/// let samples = [[[0, 2, 2, 0], [2, 0, 2, 2]], [[1, 1, 1, 0], [1, 1, 1, 1]]];
/// assert_eq!(Bank::new(FACTORY.each_ref()).classify(&[2, 0, 2])?.class, Some(2));
///
/// let (mut counts, mut workspace) = (Counts::new(), Workspace::<256>::new());
/// for ((model, factory), samples) in personal.iter_mut().zip(&FACTORY).zip(&samples) {
///     let trainer = Trainer::new().prior(factory, 4.0)?;
///     for _ in 0..5 {
///         counts.clear();
///         for sample in samples {
///             counts.add(model, sample, &mut workspace)?;
///         }
///         trainer.reestimate(model, &counts);
///     }
/// }
/// let bank = Bank::new([&personal[0], &personal[1], &FACTORY[2]]);
/// assert_eq!(bank.classify(&[2, 0, 2])?.class, Some(0));
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Bank<'a, const N: usize, const M: usize, const K: usize> {
    models: [&'a Hmm<N, M>; K],
    priors: [f32; K],
    threshold: f32,
}

/// What a [`Bank`] makes of a sequence.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Verdict<const K: usize> {
    /// The most probable class, the first of equals. It is `None` if the score is below the
    /// threshold, if no class can produce the sequence, or if there was no reading to judge.
    pub class: Option<usize>,
    /// The probability of each class, given that it is one of them. All zero if none can be.
    pub posteriors: [f32; K],
    /// How well the most probable class fits, in nats for each reading. It is taken along that
    /// class's Viterbi path, and is the lower of two means:
    ///
    /// - Over readings: the path's log-probability, divided by their number.
    /// - Over visits, which are runs of readings in one state. Each counts once however long it
    ///   lasts, so a held pose cannot hide a bad fit elsewhere. A visit scores the mean log-likelihood
    ///   of its readings, plus the log-probability of its stays and its exit divided by its length,
    ///   or by the state's [dwell time](Hmm::dwell_times) if that is shorter.
    ///
    /// With one state and no end, both are the mean log-likelihood. The second looks at the first
    /// 2,048 visits, and the first 2,048 readings of each. Logarithms are right to 0.0003, and of
    /// two ways into a state that are within 0.06 nats, the path may take either.
    ///
    /// Missing readings count for nothing: a left-right class is scored as if the gaps were closed.
    /// The score is 0 if all are missing, and -∞ if no class can produce the sequence, or if the
    /// readings that are present have no path through the class.
    pub score: f32,
}

impl<'a, const N: usize, const M: usize, const K: usize> Bank<'a, N, M, K> {
    /// A bank whose classes are equally likely, and which has no threshold.
    pub const fn new(models: [&'a Hmm<N, M>; K]) -> Self {
        const { assert!(K >= 1, "a bank has at least one class") };
        Self { models, priors: [1.0; K], threshold: f32::NEG_INFINITY }
    }

    /// How common each class is, at any scale. A class with 0 is never chosen.
    ///
    /// # Errors
    /// [`Error::Setting`] for one that is negative, NaN or infinite.
    pub fn priors(mut self, priors: [f32; K]) -> Result<Self, Error> {
        for (kept, prior) in self.priors.iter_mut().zip(priors) {
            *kept = Setting::Weight.check(prior, f32::MAX)?;
        }
        Ok(self)
    }

    /// Rejects a sequence whose [`score`](Verdict::score) is below `threshold`.
    ///
    /// Take it from good samples that the models were not trained on: the score that one in twenty
    /// falls below keeps 95%. The very lowest is often an outlier, which would let much else in.
    ///
    /// # Errors
    /// [`Error::Setting`] for NaN.
    pub const fn reject_below(self, threshold: f32) -> Result<Self, Error> {
        if threshold.is_nan() {
            return Err(Error::Setting { setting: Setting::Threshold, value: threshold });
        }
        Ok(Self { threshold, ..self })
    }

    /// Judges a whole sequence. [`Classifier`] does the same one reading at a time.
    ///
    /// # Errors
    /// An invalid observation.
    pub fn classify(&self, observations: &[impl Observation<N>]) -> Result<Verdict<K>, Error> {
        let mut likelihoods = [Probability::ZERO; K];
        for (likelihood, model) in likelihoods.iter_mut().zip(self.models) {
            *likelihood = model.likelihood(observations)?;
        }
        let readings = observations.iter().filter(|each| !is_missing(each.evidence())).count() as u64;
        Ok(self.judge(&likelihoods, readings, |_, model| {
            let mut fit = Fit::BLANK;
            fit.start(model);
            observations.iter().for_each(|observation| fit.step(model, observation.evidence()));
            Some(fit.score(model, readings, true))
        }))
    }

    /// `score_of` is asked only about the most probable class.
    fn judge(
        &self,
        likelihoods: &[Probability; K],
        readings: u64,
        score_of: impl FnOnce(usize, &Hmm<N, M>) -> Option<f32>,
    ) -> Verdict<K> {
        let (best, posteriors) = self.most_probable(likelihoods);
        let score = best.and_then(|best| score_of(best, self.models.get(best)?)).unwrap_or(f32::NEG_INFINITY);
        Verdict { class: best.filter(|_| readings > 0 && score >= self.threshold), posteriors, score }
    }

    /// The most probable class, if any is possible, and the probability of each.
    #[inline(never)]
    fn most_probable(&self, likelihoods: &[Probability; K]) -> (Option<usize>, [f32; K]) {
        let joint = |(&likelihood, &prior)| likelihood * Probability::new(prior, 0);
        let classes = likelihoods.iter().zip(&self.priors);
        let (mut best, mut most) = (None, Probability::ZERO);
        for (index, class) in classes.clone().enumerate() {
            if joint(class) > most {
                (best, most) = (Some(index), joint(class));
            }
        }
        let mut odds = [0.0; K];
        for (odds, class) in odds.iter_mut().zip(classes) {
            *odds = joint(class).over(most).to_f32();
        }
        (best, kernel::normalised(&odds))
    }
}

/// Follows one stream through every model of a [`Bank`], which it does not borrow.
///
/// Each call follows the bank that it is given. New models apply from that reading on, and new priors
/// or a new threshold to the whole sequence.
///
/// The guide, docs/guide.md in the repository, shows how to cut gestures out of a continuous stream.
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
    /// Those that were not missing.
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
    pub fn update<const M: usize>(
        &mut self,
        bank: &Bank<'_, N, M, K>,
        observation: impl Observation<N>,
    ) -> Result<(), Error> {
        let evidence = observation.evidence();
        evidence.check(M, self.position)?;
        if !self.step(bank, &observation, true) && self.can_go_on(bank) {
            return Err(Error::Impossible { at: Location::at(self.position) });
        }
        // These have no say in whether a reading is taken, but a later bank may give them a prior.
        self.step(bank, &observation, false);
        self.position = self.position.wrapping_add(1);
        self.readings = self.readings.wrapping_add((!is_missing(evidence)).into());
        Ok(())
    }

    /// Steps the classes that have a prior, or else those that have none. Returns whether any could
    /// produce the observation; if not, nothing has changed.
    #[inline(never)]
    fn step<const M: usize>(
        &mut self,
        bank: &Bank<'_, N, M, K>,
        observation: &impl Observation<N>,
        with_prior: bool,
    ) -> bool {
        let mut possible = false;
        let classes = bank.models.iter().zip(&bank.priors);
        for ((filter, fit), (&model, prior)) in self.filters.iter_mut().zip(&mut self.fits).zip(classes) {
            let is_due = (prior.to_bits() != 0) == with_prior && filter.position() == self.position;
            if is_due && filter.step(model, observation).is_ok() {
                if self.position == 0 {
                    fit.start(model);
                }
                fit.step(model, observation.evidence());
                possible = true;
            }
        }
        possible
    }

    /// Whether a class that could be chosen can produce a further reading of any kind.
    #[inline(never)]
    fn can_go_on<const M: usize>(&self, bank: &Bank<'_, N, M, K>) -> bool {
        self.filters.iter().zip(bank.models.iter().zip(&bank.priors)).any(|(filter, (model, prior))| {
            prior.to_bits() != 0
                && filter.position() == self.position
                && filter.predict_state(model, 1).is_ok()
        })
    }

    /// How many readings the sequence has had.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Judges the readings so far, as the start of a sequence that goes on.
    pub fn verdict<const M: usize>(&self, bank: &Bank<'_, N, M, K>) -> Verdict<K> {
        self.judge(bank, false)
    }

    /// Ends the sequence, returns what [`Bank::classify`] gives for it, and starts the next.
    ///
    /// A sequence that no class can end here is over all the same, and has no class.
    pub fn finish<const M: usize>(&mut self, bank: &Bank<'_, N, M, K>) -> Verdict<K> {
        let verdict = self.judge(bank, true);
        self.filters.fill_with(Filter::new);
        (self.position, self.readings) = (0, 0);
        verdict
    }

    fn judge<const M: usize>(&self, bank: &Bank<'_, N, M, K>, is_ended: bool) -> Verdict<K> {
        let mut likelihoods = [Probability::ZERO; K];
        for ((likelihood, filter), model) in likelihoods.iter_mut().zip(&self.filters).zip(bank.models) {
            if filter.position() == self.position {
                *likelihood = if is_ended {
                    filter.ended(model).unwrap_or(Probability::ZERO)
                } else {
                    filter.likelihood()
                };
            }
        }
        bank.judge(&likelihoods, self.readings, |class, model| {
            Some(self.fits.get(class)?.score(model, self.readings, is_ended))
        })
    }
}

impl<const N: usize, const K: usize> Default for Classifier<N, K> {
    fn default() -> Self {
        Self::new()
    }
}
