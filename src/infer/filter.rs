//! The forward algorithm, one reading at a time, and what it predicts.

use crate::{
    Categorical, Emissions, Error, Location, Model, Observation, Probability, ScaledRow, Transitions, kernel,
    model::Stored,
    trellis::{
        Accuracy, Row,
        forward::{self, Forwards},
    },
};

/// Tracks the state of one stream. It does not borrow the model, so one model serves many.
///
/// ```
/// use microhmm::{Filter, hmm};
///
/// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.9, 0.1], [0.2, 0.8]] };
/// let mut filter = Filter::new();
/// for symbol in [Some(1), None, Some(1)] {
///     filter.update(&hmm, symbol)?;
/// }
/// assert!(filter.belief()[1] > 0.9);
/// assert!(filter.surprise(&hmm, 0)? > filter.surprise(&hmm, 1)?);
/// assert!((filter.predict_state(&hmm, 100)?[0] - 0.5).abs() < 1e-4);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Filter<const N: usize> {
    alpha: ScaledRow<N>,
    position: u64,
}

impl<const N: usize> Filter<N> {
    /// A filter at the start of a sequence.
    pub const fn new() -> Self {
        Self { alpha: ScaledRow::new(), position: 0 }
    }

    /// Takes the next reading. The model may differ from one call to the next.
    ///
    /// A missing reading moves the belief by the transitions alone.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Impossible`]. The filter goes on as if it had not come.
    #[inline]
    pub fn update<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<(), Error> {
        self.step(hmm, &observation, Accuracy::EveryState)
    }

    /// The probability of each state, given the readings so far.
    ///
    /// Before the first there is no state yet, and this is uniform. `predict_state(hmm, 1)` then gives the
    /// model's initial probabilities.
    pub fn belief(&self) -> [f32; N] {
        self.alpha.scaled()
    }

    /// The probability of the readings so far, without an end.
    pub fn likelihood(&self) -> Probability {
        self.alpha.scale()
    }

    /// How many readings the sequence has had.
    pub const fn position(&self) -> u64 {
        self.position
    }

    /// Ends the sequence, returns what [`Model::likelihood`] gives for it, and starts the next.
    ///
    /// # Errors
    /// None: a sequence that cannot end here has likelihood zero.
    pub fn finish(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, impl Emissions<N>>,
    ) -> Result<Probability, Error> {
        let likelihood = self.alpha.0.total(hmm.transitions().ending());
        *self = Self::new();
        Ok(likelihood)
    }

    /// -ln P(`observation` | the readings so far), in nats, or ∞ if it is impossible. Ask before
    /// [`update`](Self::update); the filter does not change.
    ///
    /// A missing reading is no surprise, beyond that of the sequence not having ended. An alarm has to
    /// count missing readings itself, or a dead sensor will look healthy.
    ///
    /// # Errors
    /// An invalid observation.
    pub fn surprise<E: Emissions<N>>(
        &self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<f32, Error> {
        let mut next = self.clone();
        match next.update(hmm, observation) {
            Ok(()) => Ok(self.likelihood().ln_ratio(next.likelihood())),
            Err(Error::Impossible { .. }) => Ok(f32::INFINITY),
            Err(error) => Err(error),
        }
    }

    /// The probability of each state `steps` readings from now, if the sequence goes on that long.
    ///
    /// It costs as much as `steps` updates.
    ///
    /// # Errors
    /// [`Error::Impossible`] if the model must end sooner.
    pub fn predict_state(
        &self,
        hmm: &Model<N, impl Transitions<N>, impl Emissions<N>>,
        steps: u32,
    ) -> Result<[f32; N], Error> {
        let mut ahead = self.clone();
        for _ in 0..steps {
            ahead.skip(hmm)?;
        }
        Ok(ahead.belief())
    }

    /// The probability of each symbol `steps` readings from now; 1 is the next reading.
    ///
    /// # Errors
    /// As [`predict_state`](Self::predict_state).
    pub fn predict_symbol<const M: usize>(
        &self,
        hmm: &Model<N, impl Transitions<N>, Categorical<N, M>>,
        steps: u32,
    ) -> Result<[f32; M], Error> {
        let states = self.predict_state(hmm, steps)?;
        let mut symbols = [0.0; M];
        for (symbol, likelihoods) in symbols.iter_mut().zip(hmm.emissions().parameters()) {
            *symbol = kernel::sum(&kernel::times(&states, likelihoods));
        }
        Ok(kernel::capped(symbols))
    }

    /// [`update`](Self::update), to the `accuracy` that the caller needs.
    #[inline(always)]
    pub(crate) fn step<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: &impl Observation<N, E::Reading>,
        accuracy: Accuracy,
    ) -> Result<(), Error> {
        let (transitions, emissions) = (hmm.transitions(), hmm.emissions());
        forward::step(transitions, emissions, Forwards, &mut self.alpha.0, observation, accuracy)
            .ok_or_else(|| observation.evidence().fault(emissions, self.position))?;
        self.position = self.position.wrapping_add(1);
        Ok(())
    }

    #[inline(never)]
    fn skip<E: Emissions<N>>(&mut self, hmm: &Model<N, impl Transitions<N>, E>) -> Result<(), Error> {
        self.update(hmm, Stored::<E::Reading>::MISSING)
    }

    pub(crate) const fn alpha(&self) -> &Row<N> {
        &self.alpha.0.row
    }

    /// The likelihood of the sequence if it ends here, which it must be able to.
    pub(crate) fn ended(&self, transitions: &impl Transitions<N>) -> Result<Probability, Error> {
        let likelihood = self.alpha.0.total(transitions.ending());
        if likelihood.is_zero() {
            return Err(Error::CannotEnd { at: Location::at(self.position.wrapping_sub(1)) });
        }
        Ok(likelihood)
    }
}
