//! The probability of each state and each move, given a whole sequence.

use crate::{
    Error, Hmm, Observation, Probability, Workspace,
    error::fitted,
    kernel,
    model::{Evidence, Links},
    trellis::{Gamma, Sink, Sweep, Xi},
};

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// Writes γₜ(i) = P(state i at t | all observations) to `gamma[t]`, and returns the likelihood.
    ///
    /// ```
    /// use microhmm::{Workspace, hmm};
    ///
    /// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.9, 0.1], [0.1, 0.9]] };
    /// let mut gamma = [[0.0; 2]; 3];
    /// hmm.posteriors(&[Some(1), None, Some(1)], &mut gamma, &mut Workspace::<256>::new())?;
    /// assert!(gamma[1][1] > 0.95); // the gap is filled from both sides
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`], [`Error::CannotEnd`], [`Error::Buffer`] or
    /// [`Error::Workspace`].
    pub fn posteriors<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N>],
        gamma: &mut [[f32; N]],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let out = fitted(gamma, observations.len())?;
        Sweep::complete(
            self,
            observations,
            workspace.claim(N, observations.len())?,
            &mut States { out, convert: |gamma| gamma },
        )
    }

    /// Writes the most likely state of each step on its own, the lowest if several tie, and returns
    /// the likelihood.
    ///
    /// That gets the most steps right on average, but may cross a forbidden transition;
    /// [`Viterbi`](crate::Viterbi) never does.
    ///
    /// # Errors
    /// As [`posteriors`](Self::posteriors).
    pub fn most_likely_states<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N>],
        states: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let out = fitted(states, observations.len())?;
        Sweep::complete(
            self,
            observations,
            workspace.claim(N, observations.len())?,
            &mut States { out, convert: most_likely },
        )
    }

    /// Writes ξₜ(i, j) = P(state i at t, state j at t + 1 | all observations) to `xi[t][i][j]`, and
    /// returns the likelihood. There is one matrix less than there are observations.
    ///
    /// # Errors
    /// As [`posteriors`](Self::posteriors).
    pub fn transition_posteriors<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N>],
        xi: &mut [[[f32; N]; N]],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let out = fitted(xi, observations.len().saturating_sub(1))?;
        let mut moves = Moves { out, links: self.backwards().links };
        Sweep::complete(self, observations, workspace.claim(N, observations.len())?, &mut moves)
    }
}

fn most_likely<const N: usize>(gamma: [f32; N]) -> u8 {
    let best = gamma.iter().enumerate().rev().max_by_key(|(_, probability)| probability.to_bits());
    best.map_or(0, |(state, _)| state as u8)
}

/// Keeps something of each γ.
struct States<'a, T, F> {
    out: &'a mut [T],
    convert: F,
}

impl<T, F: Fn([f32; N]) -> T, const N: usize> Sink<N> for States<'_, T, F> {
    #[inline(always)]
    fn state(&mut self, t: usize, _: Evidence<'_, N>, gamma: Gamma<'_, N>) {
        if let Some(out) = self.out.get_mut(t) {
            *out = (self.convert)(gamma.values());
        }
    }
}

/// Keeps each ξ.
struct Moves<'a, const N: usize> {
    out: &'a mut [[[f32; N]; N]],
    links: Links<'a, N>,
}

impl<const N: usize> Sink<N> for Moves<'_, N> {
    const TAKES_MOVES: bool = true;

    #[inline(never)]
    fn one_move(&mut self, t: usize, xi: &Xi<'_, N>) {
        if let Some(out) = self.out.get_mut(t) {
            out.as_flattened_mut().fill(0.0);
            xi.add_to(out, self.links, 1.0);
            out.iter_mut().for_each(|row| *row = kernel::capped(*row));
        }
    }
}
