//! The probability of each state and each move, given a whole sequence.

use crate::{
    Emissions, Error, Model, Observation, Probability, Transitions, Workspace,
    error::fitted,
    model::{Evidence, Move},
    trellis::{ForwardBackward, Gamma, Moves, Sink, unanchored},
};

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Model<N, T, E> {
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
        observations: &[impl Observation<N, E::Reading>],
        gamma: &mut [[f32; N]],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let out = fitted(gamma, observations.len())?;
        self.map_posteriors(observations, out, workspace.claim(N, observations.len())?, |gamma| gamma)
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
        observations: &[impl Observation<N, E::Reading>],
        states: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let out = fitted(states, observations.len())?;
        self.map_posteriors(observations, out, workspace.claim(N, observations.len())?, most_likely)
    }

    /// Writes what `convert` makes of each γ.
    pub(crate) fn map_posteriors<V>(
        &self,
        observations: &[impl Observation<N, E::Reading>],
        out: &mut [V],
        memory: &mut [u32],
        convert: impl Fn([f32; N]) -> V,
    ) -> Result<Probability, Error> {
        ForwardBackward::complete(self, observations, memory, &mut EachState { out, convert })
    }

    /// Writes ξₜ(i, j) = P(state i at t, state j at t + 1 | all observations) to `xi[t][i][j]`, and
    /// returns the likelihood. There is one matrix less than there are observations.
    ///
    /// # Errors
    /// As [`posteriors`](Self::posteriors).
    pub fn transition_posteriors<const BYTES: usize>(
        &self,
        observations: &[impl Observation<N, E::Reading>],
        xi: &mut [[[f32; N]; N]],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error> {
        let out = fitted(xi, observations.len().saturating_sub(1))?;
        ForwardBackward::complete(
            self,
            observations,
            workspace.claim(N, observations.len())?,
            &mut EachMove(out),
        )
    }
}

fn most_likely<const N: usize>(gamma: [f32; N]) -> u8 {
    let best = gamma.iter().enumerate().rev().max_by_key(|(_, probability)| probability.to_bits());
    best.map_or(0, |(state, _)| state as u8)
}

/// Keeps something of each γ.
struct EachState<'a, V, F> {
    out: &'a mut [V],
    convert: F,
}

impl<R, V, F: Fn([f32; N]) -> V, const N: usize> Sink<R, N> for EachState<'_, V, F> {
    fn state(&mut self, t: usize, _: Evidence<'_, R, N>, gamma: Gamma<'_, N>) {
        if let Some(out) = self.out.get_mut(t) {
            *out = (self.convert)(gamma.values());
        }
    }
}

/// Keeps each ξ.
struct EachMove<'a, const N: usize>(&'a mut [[[f32; N]; N]]);

impl<R, const N: usize> Sink<R, N> for EachMove<'_, N> {
    const MOVES: Moves = Moves::EachStep;

    /// Each run is one step here, and only the moves that are possible get written.
    fn longest_run(&mut self, end: usize) -> usize {
        self.0.get_mut(end - 1).into_iter().for_each(|xi| xi.as_flattened_mut().fill(0.0));
        1
    }

    fn one_move(&mut self, t: usize, Move { from, .. }: Move, to: usize, xi: f32) {
        if let Some(out) = self.0.get_mut(t).and_then(|xi| xi.get_mut(from)?.get_mut(to)) {
            *out = f32::from_bits(unanchored(xi).to_bits().min(1f32.to_bits()).max(out.to_bits()));
        }
    }
}
