//! Classification: which of several models produced a sequence.

use super::fit::Fit;
use crate::{Emissions, Error, Model, Observation, Probability, Setting, Transitions, kernel};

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
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Bank<'a, const N: usize, T, E, const K: usize> {
    pub(crate) models: [&'a Model<N, T, E>; K],
    pub(crate) priors: [f32; K],
    pub(crate) threshold: f32,
}

impl<const N: usize, T, E, const K: usize> Clone for Bank<'_, N, T, E, K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<const N: usize, T, E, const K: usize> Copy for Bank<'_, N, T, E, K> {}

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
    ///   or by the state's [dwell time](Model::dwell_times) if that is shorter.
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

impl<'a, const N: usize, T: Transitions<N>, E: Emissions<N>, const K: usize> Bank<'a, N, T, E, K> {
    /// A bank whose classes are equally likely, and which has no threshold.
    pub const fn new(models: [&'a Model<N, T, E>; K]) -> Self {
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

    /// What [`priors`](Self::priors) and [`reject_below`](Self::reject_below) have set, or an image has brought.
    pub const fn priors_and_threshold(&self) -> ([f32; K], f32) {
        (self.priors, self.threshold)
    }

    /// Judges a whole sequence. [`Classifier`](crate::Classifier) does the same one reading at a time.
    ///
    /// # Errors
    /// An invalid observation.
    pub fn classify(&self, observations: &[impl Observation<N, E::Reading>]) -> Result<Verdict<K>, Error> {
        let mut likelihoods = [Probability::ZERO; K];
        for (likelihood, model) in likelihoods.iter_mut().zip(self.models) {
            *likelihood = model.likelihood(observations)?;
        }
        let readings = observations.iter().filter(|each| !each.evidence().is_missing::<E>()).count() as u64;
        Ok(self.judge(&mut likelihoods, readings, |_, model| {
            let mut fit = Fit::BLANK;
            fit.start(model.transitions());
            observations.iter().map(Observation::evidence).fold(true, |is_first, evidence| {
                fit.step(model, evidence, is_first);
                is_first && evidence.is_missing::<E>()
            });
            Some(fit.score(model.transitions(), readings, true))
        }))
    }

    /// `score_of` is asked only about the most probable class.
    pub(super) fn judge(
        &self,
        likelihoods: &mut [Probability; K],
        readings: u64,
        score_of: impl FnOnce(usize, &Model<N, T, E>) -> Option<f32>,
    ) -> Verdict<K> {
        let (best, posteriors) = self.most_probable(likelihoods);
        let score = best.and_then(|best| score_of(best, self.models.get(best)?)).unwrap_or(f32::NEG_INFINITY);
        Verdict { class: best.filter(|_| readings > 0 && score >= self.threshold), posteriors, score }
    }

    /// The most probable class, if any is possible, and the probability of each. It multiplies the `likelihoods` by
    /// the priors.
    #[inline(never)]
    fn most_probable(&self, likelihoods: &mut [Probability; K]) -> (Option<usize>, [f32; K]) {
        let (mut best, mut most) = (None, Probability::ZERO);
        for (class, (joint, &prior)) in likelihoods.iter_mut().zip(&self.priors).enumerate() {
            *joint = *joint * Probability::new(prior, 0);
            if *joint > most {
                (best, most) = (Some(class), *joint);
            }
        }
        let odds = core::array::from_fn(|class| likelihoods[class].over(most).to_f32());
        (best, kernel::normalised(&odds))
    }
}
