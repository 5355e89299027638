//! The likelihood of a sequence, and the α and β rows behind it.

use crate::{
    Emissions, Error, Model, Observation, Probability, ScaledRow, Transitions,
    error::fitted,
    model::{Stored, check_from},
    trellis::{
        Accuracy, Alpha, Row, Segment, StoredRows, Underflow,
        forward::{self, Backwards, Forwards},
    },
};

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Model<N, T, E> {
    /// The probability that the model produces `observations`, and ends there if it has ends.
    ///
    /// It is one for an empty sequence, and zero for one that the model cannot produce.
    ///
    /// ```
    /// use microhmm::hmm;
    ///
    /// let hmm = hmm! { initial: [0.6, 0.4], transition: [[0.7, 0.3], [0.4, 0.6]], emission: [[0.5, 0.5], [0, 1]] };
    /// assert!((hmm.likelihood(&[0, 1])?.to_f32() - 0.195).abs() < 1e-6);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Symbol`], [`Error::Label`] or [`Error::Likelihood`] for an invalid observation.
    #[inline(never)]
    pub fn likelihood(&self, observations: &[impl Observation<N, E::Reading>]) -> Result<Probability, Error> {
        let (segment, kept) = (Segment::whole(self, observations), &mut StoredRows::none());
        let (mut underflow, mut earlier) = (Underflow::for_model(self), Probability::ZERO);
        loop {
            let mut alpha = Alpha { underflow, ..Alpha::EMPTY };
            let outcome =
                forward::run::<false, true, T, E, N>(&segment, 0..observations.len(), &mut alpha, kept);
            let found = outcome.map_or(Probability::ZERO, |()| alpha.total(segment.ending));
            match (Underflow::next(&alpha, found, earlier).filter(|_| E::IS_TABLE), outcome) {
                (Some(next), _) => (underflow, earlier) = (next, found),
                (None, Ok(())) => return Ok(found),
                (None, Err(failed)) => {
                    return check_from(&self.emissions, observations, failed).map(|()| found);
                }
            }
        }
    }

    /// Writes αₜ(i) = P(observations up to t, state i at t) to `alpha[t]`, and returns the likelihood.
    ///
    /// Rows from an impossible observation on are zero.
    ///
    /// ```
    /// use microhmm::{ScaledRow, hmm};
    ///
    /// let hmm = hmm! { initial: [0.6, 0.4], transition: [[0.7, 0.3], [0.4, 0.6]], emission: [[0.5, 0.5], [0.1, 0.9]] };
    /// let (mut alpha, mut beta) = ([ScaledRow::new(); 3], [ScaledRow::new(); 3]);
    /// let p = hmm.forward(&[0, 1, 1], &mut alpha)?;
    /// assert!(hmm.backward(&[0, 1, 1], &mut beta)?.ln_ratio(p).abs() < 1e-6);
    /// let through = |state| (alpha[1].get(state) * beta[1].get(state)).to_f32();
    /// assert!((through(0) + through(1) - p.to_f32()).abs() < 1e-6);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Buffer`].
    pub fn forward(
        &self,
        observations: &[impl Observation<N, E::Reading>],
        alpha: &mut [ScaledRow<N>],
    ) -> Result<Probability, Error> {
        let alpha = fitted(alpha, observations.len())?;
        let Self { transitions, emissions } = self;
        check_from(emissions, observations, 0)?;
        let mut row = Alpha::EMPTY;
        for (observation, out) in observations.iter().zip(alpha) {
            forward::step(transitions, emissions, Forwards, &mut row, observation, Accuracy::EveryState)
                .unwrap_or_else(|| row.row = Row::IMPOSSIBLE);
            out.0 = row;
        }
        Ok(row.total(transitions.ending()))
    }

    /// Writes βₜ(i) = P(observations after t | state i at t) to `beta[t]`, and returns the likelihood.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Buffer`].
    pub fn backward(
        &self,
        observations: &[impl Observation<N, E::Reading>],
        beta: &mut [ScaledRow<N>],
    ) -> Result<Probability, Error> {
        let beta = fitted(beta, observations.len())?;
        let Self { transitions, emissions } = self;
        check_from(emissions, observations, 0)?;
        // bⱼ(oₜ) βₜ(j) follows the forward recursion, against the moves. β is that after a missing reading.
        let (mut weighted, direction) = (Alpha::EMPTY, Backwards(transitions.ending()));
        let missing = Stored::<E::Reading>::MISSING;
        for (observation, ScaledRow(out)) in observations.iter().zip(beta).rev() {
            *out = weighted;
            forward::step(transitions, emissions, direction, out, &missing, Accuracy::EveryState)
                .unwrap_or_else(|| out.row = Row::IMPOSSIBLE);
            forward::step(
                transitions,
                emissions,
                direction,
                &mut weighted,
                observation,
                Accuracy::EveryState,
            )
            .unwrap_or_else(|| weighted.row = Row::IMPOSSIBLE);
        }
        Ok(weighted.total(transitions.starts()))
    }
}
