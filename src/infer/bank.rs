//! Classification: which of several models produced a sequence.

use crate::{Error, Filter, Hmm, Location, Observation, Probability, Setting, kernel, model::Evidence};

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
    /// How well the most probable class fits: its log-likelihood, in nats for each reading that is
    /// not missing. It is -∞ if no class can produce the sequence.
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
    /// Take it from the lowest scores of good samples. Guessing among `M` symbols scores -ln `M`.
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
        let readings = observations.iter().filter(|observation| is_reading(observation.evidence())).count();
        Ok(self.judge(&likelihoods, readings as u64))
    }

    #[inline(never)]
    fn judge(&self, likelihoods: &[Probability; K], readings: u64) -> Verdict<K> {
        let joint = |(&likelihood, &prior)| likelihood * Probability::new(prior, 0);
        let classes = likelihoods.iter().zip(&self.priors);
        let (mut best, mut most, mut fit) = (None, Probability::ZERO, Probability::ZERO);
        for (index, class) in classes.clone().enumerate() {
            if joint(class) > most {
                (best, most, fit) = (Some(index), joint(class), *class.0);
            }
        }
        let mut odds = [0.0; K];
        for (odds, class) in odds.iter_mut().zip(classes) {
            *odds = joint(class).over(most).to_f32();
        }
        let score = fit.ln() / readings.max(1) as f32;
        let class = best.filter(|_| readings > 0 && score >= self.threshold);
        Verdict { class, posteriors: kernel::normalised(&odds), score }
    }
}

/// Follows one stream through every model of a [`Bank`], which it does not borrow.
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
    position: u64,
    readings: u64,
}

impl<const N: usize, const K: usize> Classifier<N, K> {
    /// A classifier at the start of a sequence.
    pub const fn new() -> Self {
        Self { filters: [const { Filter::new() }; K], position: 0, readings: 0 }
    }

    /// Takes the next reading. A class that cannot produce it is out until the sequence finishes.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Impossible`] if no class is left that can produce it.
    /// The classifier goes on as if it had not come.
    pub fn update<const M: usize>(
        &mut self,
        bank: &Bank<'_, N, M, K>,
        observation: impl Observation<N>,
    ) -> Result<(), Error> {
        let evidence = observation.evidence();
        evidence.check(M, self.position)?;
        let mut possible = false;
        for (filter, model) in self.filters.iter_mut().zip(bank.models) {
            possible |= filter.position() == self.position && filter.step(model, &observation).is_ok();
        }
        if !possible {
            return Err(Error::Impossible { at: Location::at(self.position) });
        }
        self.position = self.position.wrapping_add(1);
        self.readings = self.readings.wrapping_add(is_reading(evidence).into());
        Ok(())
    }

    /// How many readings the sequence has had.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Judges the readings so far, as the start of a sequence that goes on.
    pub fn verdict<const M: usize>(&self, bank: &Bank<'_, N, M, K>) -> Verdict<K> {
        self.judge(bank, |filter, _| filter.likelihood())
    }

    /// Ends the sequence, returns what [`Bank::classify`] gives for it, and starts the next.
    pub fn finish<const M: usize>(&mut self, bank: &Bank<'_, N, M, K>) -> Verdict<K> {
        let verdict = self.judge(bank, |filter, model| filter.ended(model).unwrap_or(Probability::ZERO));
        self.filters.fill_with(Filter::new);
        (self.position, self.readings) = (0, 0);
        verdict
    }

    fn judge<const M: usize>(
        &self,
        bank: &Bank<'_, N, M, K>,
        likelihood_of: impl Fn(&Filter<N>, &Hmm<N, M>) -> Probability,
    ) -> Verdict<K> {
        let mut likelihoods = [Probability::ZERO; K];
        for ((likelihood, filter), model) in likelihoods.iter_mut().zip(&self.filters).zip(bank.models) {
            if filter.position() == self.position {
                *likelihood = likelihood_of(filter, model);
            }
        }
        bank.judge(&likelihoods, self.readings)
    }
}

impl<const N: usize, const K: usize> Default for Classifier<N, K> {
    fn default() -> Self {
        Self::new()
    }
}

/// A missing reading fits every model, so it must not improve a score.
#[inline(always)]
fn is_reading<const N: usize>(evidence: Evidence<'_, N>) -> bool {
    !matches!(evidence, Evidence::Reading { symbol: None, .. })
}
