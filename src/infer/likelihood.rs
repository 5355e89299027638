//! The likelihood of a sequence, and the α and β rows behind it.

use crate::{
    Error, Hmm, Observation, Probability, ScaledRow,
    error::fitted,
    model::{Chain, Reading, check_from},
    trellis::{Course, Form, Rows, forward},
};

impl<const N: usize, const M: usize> Hmm<N, M> {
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
    pub fn likelihood(&self, observations: &[impl Observation<N>]) -> Result<Probability, Error> {
        let (mut alpha, course) =
            (ScaledRow::new(), Course::whole(self, observations, Form::of(self, observations)));
        let steps = 0..observations.len();
        match forward::run::<false, N, M>(
            &course,
            steps,
            &mut alpha.vector,
            &mut alpha.exponent,
            &mut Rows::none(),
            0..0,
        ) {
            Ok(()) => Ok(alpha.finish(self.ending())),
            Err(failed) => check_from::<N>(observations, M, failed).map(|()| Probability::ZERO),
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
        observations: &[impl Observation<N>],
        alpha: &mut [ScaledRow<N>],
    ) -> Result<Probability, Error> {
        let alpha = fitted(alpha, observations.len())?;
        check_from::<N>(observations, M, 0)?;
        let mut row = ScaledRow::new();
        for (observation, out) in observations.iter().zip(alpha) {
            step_or_zero(&mut row, self, Self::forwards, observation);
            *out = row;
        }
        Ok(row.finish(self.ending()))
    }

    /// Writes βₜ(i) = P(observations after t | state i at t) to `beta[t]`, and returns the likelihood.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Buffer`].
    pub fn backward(
        &self,
        observations: &[impl Observation<N>],
        beta: &mut [ScaledRow<N>],
    ) -> Result<Probability, Error> {
        let beta = fitted(beta, observations.len())?;
        check_from::<N>(observations, M, 0)?;
        let mut ahead = ScaledRow::new();
        for (observation, out) in observations.iter().zip(beta).rev() {
            // β is what w would be after a missing reading.
            *out = ahead;
            step_or_zero(out, self, Self::backwards, &Reading::MISSING);
            step_or_zero(&mut ahead, self, Self::backwards, observation);
        }
        Ok(ahead.finish(&self.table().initial))
    }
}

#[inline(never)]
fn step_or_zero<'a, const N: usize, const M: usize>(
    row: &mut ScaledRow<N>,
    hmm: &'a Hmm<N, M>,
    chain: impl Fn(&'a Hmm<N, M>) -> Chain<'a, N>,
    observation: &impl Observation<N>,
) {
    if row.step(hmm, chain, observation).is_none() {
        row.vector.set(&[0.0; N]);
    }
}
