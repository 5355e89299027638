//! Each algorithm on one model and one sequence, held to the contract.

use core::fmt::Debug;

use microhmm::{
    Categorical, Chains, Emissions, Error, Filter, Location, Model, Observation, Probability, ScaledRow,
    Symbol, Workspace,
    chains::{Accumulator, Counts, Viterbi},
};

use super::{
    contract::Contract,
    oracle::{Expected, LN_ZERO, Reading, Smoothed, ln_sum, normalised},
};

/// The checks take the output buffers, which must be long enough, from the caller.
///
/// By default the model is dense and over symbols.
pub struct Trial<
    'a,
    R,
    const N: usize,
    const M: usize,
    const WIDTH: usize = 0,
    const K: usize = N,
    E = Categorical<N, M>,
> {
    pub hmm: &'a Model<N, Chains<N, WIDTH, K>, E>,
    pub readings: &'a [R],
    pub truth: Smoothed<'a, R, N, M>,
    pub contract: Contract<'a>,
}

impl<'a, R, E, const N: usize, const M: usize, const WIDTH: usize, const K: usize>
    Trial<'a, R, N, M, WIDTH, K, E>
where
    R: Reading<N> + Observation<N, E::Reading>,
    E: Emissions<N>,
{
    pub fn new(
        name: &'a dyn Debug,
        hmm: &'a Model<N, Chains<N, WIDTH, K>, E>,
        truth: Smoothed<'a, R, N, M>,
    ) -> Self {
        let contract = Contract::new(name, N, truth.readings.len() as u64);
        Self { hmm, readings: truth.readings, truth, contract }
    }

    pub fn is_possible(&self) -> bool {
        self.truth.ln_likelihood > LN_ZERO
    }

    /// The value of a call that must fail, in the right place, just if the sequence is impossible.
    #[track_caller]
    pub fn accepted<T>(&self, outcome: Result<T, Error>) -> Option<T> {
        let at = |t: usize| Location { sequence: None, position: t as u64 };
        let refusal = (!self.is_possible()).then(|| match self.truth.impossible_at() {
            Some(t) => Error::Impossible { at: at(t) },
            None => Error::CannotEnd { at: at(self.readings.len() - 1) },
        });
        assert_eq!(outcome.as_ref().err(), refusal.as_ref(), "{:?}", self.contract.name);
        outcome.ok()
    }

    /// Checks a likelihood or a refusal, and says whether there are more results to check.
    #[track_caller]
    pub fn succeeded(&self, outcome: Result<Probability, Error>) -> bool {
        self.accepted(outcome).inspect(|&likelihood| self.is_likelihood(likelihood)).is_some()
    }

    #[track_caller]
    fn is_likelihood(&self, found: Probability) {
        self.contract.likelihood(&"the likelihood", found, self.truth.ln_likelihood);
    }

    pub fn likelihood(&self) {
        self.is_likelihood(self.hmm.likelihood(self.readings).unwrap());
    }

    pub fn forward_and_backward(&self, rows: &mut [ScaledRow<N>]) {
        self.is_likelihood(self.hmm.forward(self.readings, rows).unwrap());
        for (t, (row, [alpha, _])) in rows.iter().zip(self.truth.rows).enumerate() {
            self.scaled_row(&("alpha", t), row, alpha);
        }
        self.is_likelihood(self.hmm.backward(self.readings, rows).unwrap());
        for (t, (row, [_, beta])) in rows.iter().zip(self.truth.rows).enumerate() {
            self.scaled_row(&("beta", t), row, beta);
        }
    }

    fn scaled_row(&self, what: &dyn Debug, found: &ScaledRow<N>, expected: &[f64; N]) {
        self.contract.probabilities(what, &found.scaled(), &normalised(expected));
        self.contract.likelihood(&(what, "scale"), found.scale(), ln_sum(expected));
        for (state, &expected) in expected.iter().enumerate() {
            self.contract.likelihood(&(what, "state", state), found.get(state), expected);
        }
    }

    pub fn filter(&self) {
        let mut filter = Filter::new();
        for (t, (&reading, [alpha, _])) in self.readings.iter().zip(self.truth.rows).enumerate() {
            if let Err(error) = filter.update(self.hmm, reading) {
                self.accepted::<()>(Err(error));
                return;
            }
            self.contract.probabilities(&("belief", t), &filter.belief(), &normalised(alpha));
            self.contract.likelihood(&("likelihood so far", t), filter.likelihood(), ln_sum(alpha));
        }
        self.is_likelihood(filter.finish(self.hmm).unwrap());
    }

    pub fn posteriors<const BYTES: usize>(&self, gamma: &mut [[f32; N]], workspace: &mut Workspace<BYTES>) {
        if self.succeeded(self.hmm.posteriors(self.readings, gamma, workspace)) {
            for (t, gamma) in gamma[..self.readings.len()].iter().enumerate() {
                self.contract.probabilities(&("gamma", t), gamma, &self.truth.gamma(t));
            }
        }
    }

    pub fn transition_posteriors<const BYTES: usize>(
        &self,
        xi: &mut [[[f32; N]; N]],
        workspace: &mut Workspace<BYTES>,
    ) {
        if self.succeeded(self.hmm.transition_posteriors(self.readings, xi, workspace)) {
            for (t, xi) in xi[..self.readings.len().saturating_sub(1)].iter().enumerate() {
                for (from, (found, expected)) in xi.iter().zip(self.truth.xi(t)).enumerate() {
                    self.contract.probabilities(&("xi", t, from), found, &expected);
                }
            }
        }
    }

    pub fn most_likely_states<const BYTES: usize>(
        &self,
        states: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) {
        if self.succeeded(self.hmm.most_likely_states(self.readings, states, workspace)) {
            for (t, &state) in states[..self.readings.len()].iter().enumerate() {
                let gamma = self.truth.gamma(t);
                let (found, best) = (gamma[usize::from(state)], gamma.into_iter().fold(0.0, f64::max));
                self.contract.near(&("gamma of the best state", t), found, best, 2.0 * self.contract.epsilon);
            }
        }
    }

    /// Checks what a decoder returned, and the `path` that it wrote.
    pub fn decoded(&self, outcome: Result<Probability, Error>, path: &[u8]) {
        if let Some(score) = self.accepted(outcome) {
            let (oracle, tolerance) = (self.truth.oracle, self.contract.path_nats);
            let best = oracle.best_score(self.readings);
            let of_path = oracle.score(&path[..self.readings.len()], self.readings);
            self.contract.near(&"the path's score", of_path, best, tolerance);
            self.contract.near(&"the reported score", score.ln_f64(), best, tolerance);
        }
    }
}

impl<R: Reading<N>, const N: usize, const M: usize, const WIDTH: usize, const K: usize>
    Trial<'_, R, N, M, WIDTH, K>
{
    pub fn viterbi<const BYTES: usize>(&self, path: &mut [u8], workspace: &mut Workspace<BYTES>) {
        self.decoded(Viterbi::new(self.hmm).decode(self.readings, path, workspace), path);
    }

    pub fn counts<const BYTES: usize>(&self, workspace: &mut Workspace<BYTES>) {
        let mut counts = Counts::new();
        let outcome = counts.add(self.hmm, self.readings, workspace);
        self.counted(outcome, &counts);
    }

    /// Streams the readings through `accumulator`, and leaves it at the start of a sequence.
    pub fn accumulate<const BLOCK: usize>(&self, accumulator: &mut Accumulator<N, M, BLOCK, WIDTH, K>)
    where
        R: Symbol,
    {
        let mut counts = Counts::new();
        let pushed = self.readings.iter().try_for_each(|&reading| accumulator.push(self.hmm, reading));
        let outcome = pushed.and_then(|()| accumulator.finish(self.hmm, &mut counts));
        self.counted(outcome.inspect_err(|_| accumulator.reset()), &counts);
    }

    #[track_caller]
    #[inline(never)]
    pub fn counted(&self, outcome: Result<Probability, Error>, counts: &Counts<N, M, WIDTH, K>) {
        let mut expected = Expected::ZERO;
        if self.succeeded(outcome) {
            self.truth.count(1.0, &mut expected);
        } else {
            assert!(*counts == Counts::new(), "{:?}: a refusal changed the counts", self.contract.name);
        }
        self.contract.transition_counts(counts, self.hmm.transitions().lengths(), &expected);
        self.contract.emission_counts(&counts.emission(), &expected);
    }
}
