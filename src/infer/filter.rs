//! The forward algorithm, one reading at a time, and what it predicts.

use core::ops::Range;

use crate::{
    Categorical, Emissions, Error, Location, Model, Observation, Probability, ScaledRow, Transitions,
    Workspace, kernel,
    model::{Stored, mean_time},
    trellis::{
        Accuracy, Row, Segment, StoredRows,
        forward::{self, Forwards},
        gap,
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
    /// With Gaussians or other emissions in logarithms, a state that any state can move to is dropped while it
    /// is more than 2⁹⁶ times less likely than the best. Only a change to a model with zeros could tell.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Impossible`]. The filter goes on as if it had not come.
    #[inline]
    pub fn update<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<(), Error> {
        // Densities leave some state far behind at nearly every step, and keeping it would slow every one.
        self.step(
            hmm,
            &observation,
            if E::IN_LOGARITHMS { Accuracy::SameModel } else { Accuracy::EveryState },
        )
    }

    /// [`update`](Self::update), which also returns the reading's [`surprise`](Self::surprise). That takes one
    /// step, where the two calls take two.
    ///
    /// ```
    /// use microhmm::{Filter, hmm};
    ///
    /// let coin = hmm! { initial: [1], transition: [[1]], emission: [[0.75, 0.25]] };
    /// let surprise = Filter::new().update_with_surprise(&coin, 1)?;
    /// assert!((surprise - 4f32.ln()).abs() < 1e-6);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`update`](Self::update).
    #[inline(always)]
    pub fn update_with_surprise<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<f32, Error> {
        let before = self.alpha.0.sum();
        self.update(hmm, observation)?;
        Ok(before.ln_ratio(self.alpha.0.sum()))
    }

    /// Passes over a gap, as after a sleep: the same as `readings` missing ones, to within rounding.
    ///
    /// A gap of up to 64N readings is taken step by step, which is about as quick. A longer one takes at most
    /// (N³ + N²) log₂ `readings` multiplications. The workspace needs 16N² + 4 bytes, whatever the gap.
    ///
    /// ```
    /// use microhmm::{Filter, Workspace, hmm};
    ///
    /// let hmm = hmm! { initial: [1, 0], transition: [[0.9, 0.1], [0.3, 0.7]], emission: [[1], [1]] };
    /// let mut filter = Filter::new();
    /// filter.skip(&hmm, 86_400, &mut Workspace::<80>::new())?;
    /// assert!((filter.belief()[0] - 0.75).abs() < 1e-4 && filter.position() == 86_400);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Workspace`]. [`Error::Impossible`], at the last reading of the gap, if the model must end sooner.
    pub fn skip<const BYTES: usize>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, impl Emissions<N>>,
        readings: u32,
        workspace: &mut Workspace<BYTES>,
    ) -> Result<(), Error> {
        let powers = workspace
            .claim(N, 0)
            .ok()
            .and_then(|memory| bytemuck::try_cast_slice_mut(memory.get_mut(..4 * N * N)?).ok()?.first_mut());
        let powers = powers.ok_or(Error::Workspace { needed: 16 * N * N + 4, given: BYTES })?;
        let (mut after, position) = (self.clone(), self.position.wrapping_add(readings.into()));
        let outcome = if readings as usize <= 64 * N {
            (0..readings).try_for_each(|_| after.miss(hmm).ok())
        } else {
            // The first step may be the start, and the last leaves α in the form that is quickest to go on from.
            (after.miss(hmm).ok())
                .and_then(|()| gap::pass(hmm.transitions(), &mut after.alpha.0, readings - 2, powers))
                .and_then(|()| after.miss(hmm).ok())
        };
        outcome.ok_or(Error::Impossible { at: Location::at(position.wrapping_sub(1)) })?;
        *self = Self { position, ..after };
        Ok(())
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

    /// -ln P(`observation` | the readings so far), in nats, or ∞ if it is impossible. The filter does not
    /// change. To take the reading as well, call [`update_with_surprise`](Self::update_with_surprise).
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
        match self.clone().update_with_surprise(hmm, observation) {
            Err(Error::Impossible { .. }) => Ok(f32::INFINITY),
            outcome => outcome,
        }
    }

    /// The probability of each state `steps` readings from now, if the sequence goes on that long.
    ///
    /// It costs as much as `steps` updates. To look far ahead, let a clone [`skip`](Self::skip).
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
            ahead.miss(hmm)?;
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

    /// How many more readings are expected before the state changes or the sequence ends; ∞ if that may never be.
    ///
    /// ```
    /// use microhmm::{Filter, hmm};
    ///
    /// let hmm = hmm! { initial: [1, 0], transition: [[0.75, 0.25], [0, 0.5]], emission: [[1], [1]], end: [0, 0.5] };
    /// let mut filter = Filter::new();
    /// assert_eq!((filter.time_to_change(&hmm), filter.time_to_end(&hmm)), (4.0, 6.0));
    /// filter.update(&hmm, 0)?;
    /// assert_eq!((filter.time_to_change(&hmm), filter.time_to_end(&hmm)), (3.0, 5.0));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    pub fn time_to_change(&self, hmm: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> f32 {
        self.expected_time(hmm.transitions(), &hmm.times_while(|from, to| from == to))
    }

    /// How many more readings the sequence is expected to have; ∞ if it may never end.
    ///
    /// This is the mean of [`Model::times_to_end`] under the belief, and costs as much as that.
    pub fn time_to_end(&self, hmm: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> f32 {
        self.expected_time(hmm.transitions(), &hmm.times_to_end())
    }

    /// The mean of some `times` that follow a reading in each state.
    pub(crate) fn expected_time(&self, transitions: &impl Transitions<N>, times: &[f32; N]) -> f32 {
        if self.alpha().is_empty() {
            1.0 + mean_time(transitions.starts(), times)
        } else {
            mean_time(&self.belief(), times)
        }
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

    /// The error that a step would give. It takes the one way that serves every model, and so adds little flash.
    pub(crate) fn check<E: Emissions<N>>(
        &self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: &impl Observation<N, E::Reading>,
    ) -> Result<(), Error> {
        let (transitions, emissions, alpha) = (hmm.transitions(), hmm.emissions(), &mut { self.alpha.0 });
        forward::extended_step(transitions, emissions, Forwards, alpha, observation, Accuracy::SameModel)
            .ok_or_else(|| observation.evidence().fault(emissions, self.position))
    }

    #[inline(never)]
    fn miss<E: Emissions<N>>(&mut self, hmm: &Model<N, impl Transitions<N>, E>) -> Result<(), Error> {
        self.update(hmm, Stored::<E::Reading>::MISSING)
    }

    /// Takes the `steps` of `segment` at once, which are known to be possible, and leaves their rows in `kept`.
    pub(crate) fn run<T: Transitions<N>, E: Emissions<N>>(
        &mut self,
        segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
        steps: Range<usize>,
        kept: &mut StoredRows<'_, N>,
    ) {
        self.position = self.position.wrapping_add(steps.len() as u64);
        let outcome = forward::run::<true, true, T, E, N>(segment, steps, &mut self.alpha.0, kept);
        debug_assert!(outcome.is_ok());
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
