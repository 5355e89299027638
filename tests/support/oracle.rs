//! The textbook recursions on f64 logarithms. It shares no arithmetic with the library.

use core::array::from_fn;

use libm::{exp, log};
use microhmm::{Chains, Emissions, Labelled, Model, Observation, chains};

pub const LN_ZERO: f64 = f64::NEG_INFINITY;

/// ln Σ exp(term)
pub fn ln_sum(terms: &[f64]) -> f64 {
    let most = largest(terms);
    if most == LN_ZERO {
        return LN_ZERO;
    }
    // The terms left out are below an f64's last place.
    most + log(terms.iter().filter(|&&term| term > most - 45.0).map(|term| exp(term - most)).sum())
}

fn largest(terms: &[f64]) -> f64 {
    terms.iter().copied().fold(LN_ZERO, f64::max)
}

fn plus<const N: usize>(a: &[f64; N], b: &[f64; N]) -> [f64; N] {
    from_fn(|i| a[i] + b[i])
}

fn ln_each<const N: usize>(row: [f32; N]) -> [f64; N] {
    row.map(|entry| log(entry.into()))
}

/// Logarithms as probabilities that sum to one, or zeros.
pub fn normalised<const N: usize>(row: &[f64; N]) -> [f64; N] {
    let total = ln_sum(row);
    row.map(|entry| if entry == LN_ZERO { 0.0 } else { exp(entry - total) })
}

/// γ from ln α and ln β of one step.
pub fn gamma<const N: usize>(alpha: &[f64; N], beta: &[f64; N]) -> [f64; N] {
    normalised(&plus(alpha, beta))
}

/// An observation that both the oracle and a model over symbols can read.
pub trait Reading<const N: usize>: Weighed<N> + Observation<N> {}

impl<R: Weighed<N> + Observation<N>, const N: usize> Reading<N> for R {}

/// What the oracle reads for one step.
pub trait Weighed<const N: usize>: Copy {
    /// The symbol that it adds to the counts of.
    fn symbol(self) -> Option<usize>;

    /// ln of whatever weighs each state besides the symbol.
    fn ln_weights(self) -> [f64; N] {
        [0.0; N]
    }

    /// The same, for a model that takes the caller's numbers as logarithms.
    fn as_logarithms(self) -> [f64; N] {
        self.ln_weights()
    }
}

impl<const N: usize> Weighed<N> for u8 {
    fn symbol(self) -> Option<usize> {
        Some(self.into())
    }
}

impl<const N: usize> Weighed<N> for Option<u8> {
    fn symbol(self) -> Option<usize> {
        self.map(usize::from)
    }
}

impl<const N: usize> Weighed<N> for Labelled<Option<u8>> {
    fn symbol(self) -> Option<usize> {
        self.symbol.map(usize::from)
    }

    fn ln_weights(self) -> [f64; N] {
        from_fn(|state| if self.state.is_none_or(|known| known == state) { 0.0 } else { LN_ZERO })
    }
}

impl<const N: usize> Weighed<N> for [f32; N] {
    fn symbol(self) -> Option<usize> {
        None
    }

    fn ln_weights(self) -> [f64; N] {
        ln_each(self)
    }

    fn as_logarithms(self) -> [f64; N] {
        self.map(f64::from)
    }
}

/// ln of the likelihood in each state, for emissions of any kind.
#[derive(Clone, Copy, Debug)]
pub struct LnLikelihoods<const N: usize>(pub [f64; N]);

impl<const N: usize> Weighed<N> for LnLikelihoods<N> {
    fn symbol(self) -> Option<usize> {
        None
    }

    fn ln_weights(self) -> [f64; N] {
        self.0
    }
}

/// Expected counts, shaped as [`microhmm::Counts`] gives them.
#[derive(Clone, Debug)]
pub struct Expected<const N: usize, const M: usize> {
    pub initial: [f64; N],
    pub transition: [[f64; N]; N],
    pub emission: [[f64; M]; N],
    pub end: [f64; N],
}

impl<const N: usize, const M: usize> Expected<N, M> {
    pub const ZERO: Self =
        Self { initial: [0.0; N], transition: [[0.0; N]; N], emission: [[0.0; M]; N], end: [0.0; N] };
}

/// The logarithms of a model's parameters.
#[derive(Clone)]
pub struct Oracle<const N: usize, const M: usize> {
    initial: [f64; N],
    transition: [[f64; N]; N],
    emission: [[f64; M]; N],
    end: Option<[f64; N]>,
    takes_logarithms: bool,
}

impl<const N: usize> Oracle<N, 0> {
    /// The transitions of any model, to be given [`LnLikelihoods`].
    pub fn of_transitions<const WIDTH: usize, const K: usize>(
        model: &Model<N, Chains<N, WIDTH, K>, impl Emissions<N>>,
    ) -> Self {
        Self {
            initial: ln_each(model.initial()),
            transition: model.transition().map(ln_each),
            emission: [[]; N],
            end: model.end().map(ln_each),
            takes_logarithms: false,
        }
    }
}

impl<const N: usize, const M: usize> Oracle<N, M> {
    pub fn new<const WIDTH: usize, const K: usize>(hmm: &chains::Hmm<N, M, WIDTH, K>) -> Self {
        Self {
            initial: ln_each(hmm.initial()),
            transition: hmm.transition().map(ln_each),
            emission: hmm.emission().map(ln_each),
            end: hmm.end().map(ln_each),
            takes_logarithms: false,
        }
    }

    /// The same parameters for a caller whose own likelihoods are logarithms.
    pub fn taking_logarithms(self) -> Self {
        Self { takes_logarithms: true, ..self }
    }

    /// The same parameters for a sequence that has not ended.
    pub fn unended(self) -> Self {
        Self { end: None, ..self }
    }

    /// ln β of the last step.
    fn ending(&self) -> [f64; N] {
        self.end.unwrap_or([0.0; N])
    }

    /// ln bⱼ(reading)
    fn weights(&self, reading: impl Weighed<N>) -> [f64; N] {
        let emitted = from_fn(|state| reading.symbol().map_or(0.0, |symbol| self.emission[state][symbol]));
        plus(&emitted, &if self.takes_logarithms { reading.as_logarithms() } else { reading.ln_weights() })
    }

    /// One step forward, with `join` to bring the ways into a state together.
    fn advance(&self, row: Option<&[f64; N]>, weights: &[f64; N], join: fn(&[f64]) -> f64) -> [f64; N] {
        let arrive = |row: &[f64; N], j: usize| join(&from_fn::<_, N, _>(|i| row[i] + self.transition[i][j]));
        plus(&row.map_or(self.initial, |row| from_fn(|j| arrive(row, j))), weights)
    }

    /// ln α of the step after `alpha`, or of the first.
    pub fn step(&self, alpha: Option<&[f64; N]>, reading: impl Weighed<N>) -> [f64; N] {
        self.advance(alpha, &self.weights(reading), ln_sum)
    }

    fn total(&self, readings: &[impl Weighed<N>], join: fn(&[f64]) -> f64) -> f64 {
        let advance =
            |row: Option<_>, &reading| Some(self.advance(row.as_ref(), &self.weights(reading), join));
        readings.iter().fold(None, advance).map_or(0.0, |last| join(&plus(&last, &self.ending())))
    }

    /// ln P of a sequence whose last row is `alpha`.
    pub fn ln_ended(&self, alpha: &[f64; N]) -> f64 {
        ln_sum(&plus(alpha, &self.ending()))
    }

    pub fn ln_likelihood(&self, readings: &[impl Weighed<N>]) -> f64 {
        self.total(readings, ln_sum)
    }

    /// ln P(the best path, readings)
    pub fn best_score(&self, readings: &[impl Weighed<N>]) -> f64 {
        self.total(readings, largest)
    }

    /// ln P(path, readings)
    pub fn score(&self, path: &[u8], readings: &[impl Weighed<N>]) -> f64 {
        assert_eq!(path.len(), readings.len());
        let (mut score, mut last) = (0.0, None);
        for (&state, &reading) in path.iter().zip(readings) {
            let state = usize::from(state);
            score += last.map_or(self.initial[state], |last: usize| self.transition[last][state]);
            score += self.weights(reading)[state];
            last = Some(state);
        }
        score + last.map_or(0.0, |last| self.ending()[last])
    }

    /// Writes ln α and ln β of every step to the front of `rows`.
    pub fn smooth<'a, R: Weighed<N>>(
        &'a self,
        readings: &'a [R],
        rows: &'a mut [Rows<N>],
    ) -> Smoothed<'a, R, N, M> {
        let rows = &mut rows[..readings.len()];
        let (mut alpha, mut beta) = (None, self.ending());
        for ([out, _], &reading) in rows.iter_mut().zip(readings) {
            *out = self.step(alpha.as_ref(), reading);
            alpha = Some(*out);
        }
        for ([_, out], &reading) in rows.iter_mut().zip(readings).rev() {
            *out = beta;
            let ahead = plus(&beta, &self.weights(reading));
            beta = from_fn(|i| ln_sum(&plus(&self.transition[i], &ahead)));
        }
        let ln_likelihood = rows.last().map_or(0.0, |[alpha, beta]| ln_sum(&plus(alpha, beta)));
        Smoothed { oracle: self, readings, rows, ln_likelihood }
    }

    /// ln P of `period` repeated `repeats` times, by squaring the matrix of one period.
    pub fn ln_likelihood_of_repeats(&self, period: &[u8], repeats: u64) -> f64 {
        let through =
            |row: Option<_>| period.iter().fold(row, |row, &symbol| Some(self.step(row.as_ref(), symbol)));
        let times = |row: &[f64; N], matrix: &[[f64; N]; N]| -> [f64; N] {
            from_fn(|j| ln_sum(&from_fn::<_, N, _>(|i| row[i] + matrix[i][j])))
        };
        let mut power = from_fn(|i| through(Some(from_fn(|j| if i == j { 0.0 } else { LN_ZERO }))).unwrap());
        let (mut alpha, mut left) = (through(None).unwrap(), repeats - 1);
        while left > 0 {
            if left % 2 == 1 {
                alpha = times(&alpha, &power);
            }
            (power, left) = (power.map(|row| times(&row, &power)), left / 2);
        }
        self.ln_ended(&alpha)
    }
}

/// ln α and ln β of one step.
pub type Rows<const N: usize> = [[f64; N]; 2];

/// The whole trellis of one sequence.
pub struct Smoothed<'a, R, const N: usize, const M: usize> {
    pub oracle: &'a Oracle<N, M>,
    pub readings: &'a [R],
    pub rows: &'a [Rows<N>],
    pub ln_likelihood: f64,
}

impl<R: Weighed<N>, const N: usize, const M: usize> Smoothed<'_, R, N, M> {
    /// The first step that the model cannot produce.
    pub fn impossible_at(&self) -> Option<usize> {
        self.rows.iter().position(|[alpha, _]| largest(alpha) == LN_ZERO)
    }

    pub fn gamma(&self, t: usize) -> [f64; N] {
        gamma(&self.rows[t][0], &self.rows[t][1])
    }

    /// The rows of ξ for the move from step `t`.
    pub fn xi(&self, t: usize) -> impl Iterator<Item = [f64; N]> {
        let ahead = plus(&self.rows[t + 1][1], &self.oracle.weights(self.readings[t + 1]));
        let [alpha, beta] = &self.rows[t];
        // This step's own total, in which the rounding of a long sequence cancels.
        let total = ln_sum(&plus(alpha, beta));
        let rows = alpha.iter().zip(&self.oracle.transition);
        rows.map(move |(alpha, moves)| plus(moves, &ahead).map(|rest| exp(alpha + rest - total)))
    }

    /// Adds the counts of this sequence, which must be possible.
    pub fn count(&self, weight: f64, counts: &mut Expected<N, M>) {
        self.count_from(0, weight, counts);
    }

    /// Adds the counts of the steps from `first` on, and of the way into each.
    pub fn count_from(&self, first: usize, weight: f64, counts: &mut Expected<N, M>) {
        let add = |sums: &mut [f64; N], terms: [f64; N]| *sums = plus(sums, &terms.map(|term| term * weight));
        for (t, reading) in self.readings.iter().enumerate().skip(first) {
            let gamma = self.gamma(t);
            if let Some(symbol) = reading.symbol() {
                counts.emission.iter_mut().zip(gamma).for_each(|(row, gamma)| row[symbol] += gamma * weight);
            }
            if t == 0 {
                add(&mut counts.initial, gamma);
            } else {
                counts.transition.iter_mut().zip(self.xi(t - 1)).for_each(|(sums, xi)| add(sums, xi));
            }
            if t + 1 == self.readings.len() && self.oracle.end.is_some() {
                add(&mut counts.end, gamma);
            }
        }
    }
}
