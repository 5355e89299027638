//! How near the oracle each result must be.

use core::{array::from_fn, fmt::Debug};

use microhmm::{Chains, Counts, Learnable, Probability, chains, generic};

use super::oracle::Expected;

/// The tolerances for one case, and the name that a failure gives it.
#[derive(Clone, Copy)]
pub struct Contract<'a> {
    pub name: &'a dyn Debug,
    /// For a log-likelihood.
    pub nats: f64,
    /// For a probability; for a count, times one more than its row's total.
    pub epsilon: f64,
    /// For the score of a Viterbi path.
    pub path_nats: f64,
    length: f64,
    /// max(1, N / 8)
    width: f64,
}

impl<'a> Contract<'a> {
    /// For `length` readings that tell the `states` apart.
    pub fn new(name: &'a dyn Debug, states: usize, length: u64) -> Self {
        let (length, width) = (length as f64, (states as f64 / 8.0).max(1.0));
        let (nats, path_nats) = (1e-4 + 5e-7 * width * length, 1e-3 + 1e-5 * length);
        Self { name, nats, epsilon: 1e-4, path_nats, length, width }
    }

    /// For readings that do not, so that rounding drifts for as long as `hmm` can remember.
    pub fn with_drift<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
        self,
        hmm: &chains::Hmm<N, M, WIDTH, K>,
    ) -> Self {
        let transition = hmm.transition();
        let least_into = |to: usize| transition.iter().map(|row| f64::from(row[to])).fold(1.0, f64::min);
        let memory = self.length.min(1.0 / (0..N).map(least_into).sum::<f64>());
        Self { epsilon: 1e-4 + 1e-7 * self.width * memory, ..self }
    }

    #[track_caller]
    pub fn near(&self, what: &dyn Debug, found: f64, expected: f64, tolerance: f64) {
        let is_near = found == expected || (found - expected).abs() <= tolerance;
        assert!(is_near, "{:?}: {what:?} is {found}, not within {tolerance:e} of {expected}", self.name);
    }

    #[track_caller]
    pub fn likelihood(&self, what: &dyn Debug, found: Probability, expected: f64) {
        self.near(what, found.ln_f64(), expected, self.nats);
    }

    #[track_caller]
    pub fn probabilities(&self, what: &dyn Debug, found: &[f32], expected: &[f64]) {
        assert!(found.iter().all(|p| (0.0..=1.0).contains(p)), "{:?}: {what:?} is {found:?}", self.name);
        self.row(what, found, expected, self.epsilon);
    }

    #[track_caller]
    pub fn counts<const N: usize, const M: usize>(&self, found: &Counts<N, M>, expected: &Expected<N, M>) {
        self.transition_counts(found, [1; N], expected);
        self.emission_counts(&found.emission(), expected);
    }

    /// The counts of the starts, moves and ends, in chains of these `lengths`.
    #[track_caller]
    pub fn transition_counts<
        E: Learnable<N>,
        const N: usize,
        const M: usize,
        const WIDTH: usize,
        const K: usize,
    >(
        &self,
        found: &generic::Counts<N, Chains<N, WIDTH, K>, E>,
        lengths: [usize; K],
        expected: &Expected<N, M>,
    ) {
        self.row(&"initial counts", &found.initial(), &expected.initial, self.slack(&expected.initial, 0.0));
        let (transition, end) = (as_matrix(lengths, &found.moves(), &found.links()), found.end());
        for (state, moves) in expected.transition.iter().enumerate() {
            let slack = self.slack(moves, expected.end[state]);
            self.row(&("transition counts", state), &transition[state], moves, slack);
            self.near(&("end count", state), end[state].into(), expected.end[state], slack);
        }
    }

    #[track_caller]
    pub fn emission_counts<const N: usize, const M: usize>(
        &self,
        found: &[[f32; M]; N],
        expected: &Expected<N, M>,
    ) {
        for (state, (found, symbols)) in found.iter().zip(&expected.emission).enumerate() {
            self.row(&("emission counts", state), found, symbols, self.slack(symbols, 0.0));
        }
    }

    fn slack(&self, row: &[f64], end: f64) -> f64 {
        self.epsilon * (1.0 + row.iter().sum::<f64>() + end)
    }

    #[track_caller]
    fn row(&self, what: &dyn Debug, found: &[f32], expected: &[f64], tolerance: f64) {
        assert_eq!(found.len(), expected.len());
        for (index, (&found, &expected)) in found.iter().zip(expected).enumerate() {
            self.near(&(what, index), found.into(), expected, tolerance);
        }
    }
}

/// The `moves` and `links` of chains of these `lengths`, as `[from][to]`. Any that has no place must be zero.
#[track_caller]
pub fn as_matrix<const N: usize, const WIDTH: usize, const K: usize>(
    lengths: [usize; K],
    moves: &[[f32; WIDTH]; N],
    links: &[[f32; K]; K],
) -> [[f32; N]; N] {
    let (firsts, mut matrix): ([usize; K], _) =
        (from_fn(|chain| lengths[..chain].iter().sum()), [[0.0; N]; N]);
    for (chain, (first, length)) in firsts.into_iter().zip(lengths).enumerate() {
        for from in first..first + length {
            for (to, &value) in (from..).zip(&moves[from]).filter(|(_, value)| **value != 0.0) {
                assert!(to < first + length, "the move from {from} to {to} leaves its chain");
                matrix[from][to] = value;
            }
        }
        for (target, &value) in links[chain].iter().enumerate().filter(|(_, value)| **value != 0.0) {
            assert!(length > 0 && lengths[target] > 0, "the link from {chain} to {target} has no states");
            matrix[first + length - 1][firsts[target]] += value;
        }
    }
    matrix
}
