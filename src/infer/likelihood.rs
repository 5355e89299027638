//! The likelihood of a sequence, and the α and β rows behind it.

use crate::{
    Error, Hmm, Observation, Probability, ScaledRow,
    error::fitted,
    trellis::{PerState, Vector, forward, last_row, shares_scale, with_vector},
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
    pub fn likelihood(&self, observations: &[impl Observation<N>]) -> Result<Probability, Error> {
        if observations.is_empty() {
            return Ok(Probability::ONE);
        }
        let mut exponent = 0;
        let outcome = with_vector!(shares_scale(self, observations), V => {
            let last = last_row::<V<N>, _, N>(self, None, observations, &mut exponent);
            last.map(|last| forward::finish(last, self.ending(), exponent))
        });
        outcome.or_else(|failed| check_from::<N>(observations, M, failed).map(|()| Probability::ZERO))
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
            if row.step(self, self.forwards(), observation.evidence()).is_none() {
                row = zero_row();
            }
            *out = row;
        }
        Ok(row.finish(self.forwards()))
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
            *out = ahead.predicted(self, self.backwards());
            if ahead.step(self, self.backwards(), observation.evidence()).is_none() {
                ahead = zero_row();
            }
        }
        Ok(ahead.finish(self.backwards()))
    }
}

fn zero_row<const N: usize>() -> ScaledRow<N> {
    ScaledRow::of(PerState::from_plain(&[0.0; N]), 0)
}

/// Refuses the first invalid observation from `start` on.
fn check_from<const N: usize>(
    observations: &[impl Observation<N>],
    symbols: usize,
    start: usize,
) -> Result<(), Error> {
    let rest = observations.get(start..).unwrap_or_default();
    rest.iter().zip(start..).try_for_each(|(observation, t)| observation.evidence().check(symbols, t as u64))
}
