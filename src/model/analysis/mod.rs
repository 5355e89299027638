//! Looking at a model: its size, and how it behaves in the long run.

mod stationary;
mod times;

pub use times::mean_time;

use super::{Distribution, Emissions, Model, Transitions};
use crate::{Probability, kernel};

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Model<N, T, E> {
    /// How many numbers training can choose: in each row, the entries that are not zero, less one.
    pub fn free_parameters(&self) -> usize {
        let entries = Distribution::all(N).flat_map(|of| self.transitions.entries(of));
        let moves = entries.filter(|entry| self.transitions.cell(entry.cell).to_bits() != 0).count();
        moves.saturating_sub(N + 1) + self.emissions.free_parameters()
    }

    /// Akaike's criterion, 2k - 2 ln `likelihood`, for k [free parameters](Self::free_parameters).
    /// Lower is better.
    pub fn aic(&self, likelihood: Probability) -> f32 {
        self.penalised(likelihood, 2.0)
    }

    /// The Bayesian criterion, k ln `observations` - 2 ln `likelihood`. Lower is better.
    ///
    /// `likelihood` is that of all the training data, and `observations` is how many of its
    /// readings are not missing. From 8 readings on, it penalises an extra state more than [`aic`](Self::aic) does.
    ///
    /// ```
    /// use microhmm::hmm;
    ///
    /// let one = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
    /// let two = hmm! { initial: [1, 0], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.9, 0.1], [0.1, 0.9]] };
    /// assert_eq!((one.free_parameters(), two.free_parameters()), (1, 4));
    ///
    /// let runs = [[0; 10], [1; 10]].concat().repeat(5);
    /// let (p_one, p_two) = (one.likelihood(&runs)?, two.likelihood(&runs)?);
    /// assert!(two.bic(p_two, runs.len()) < one.bic(p_one, runs.len()));
    /// assert!(two.aic(p_two) < one.aic(p_one));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    pub fn bic(&self, likelihood: Probability, observations: usize) -> f32 {
        self.penalised(likelihood, libm::logf(observations.max(1) as f32))
    }

    fn penalised(&self, likelihood: Probability, per_parameter: f32) -> f32 {
        per_parameter * self.free_parameters() as f32 - 2.0 * likelihood.ln()
    }

    /// How many readings each state is expected to last once it is entered; ∞ if it is never left.
    ///
    /// ```
    /// use microhmm::hmm;
    ///
    /// let hmm = hmm! { initial: [1, 0], transition: [[0.75, 0.25], [0, 1]], emission: [[1], [1]] };
    /// assert_eq!(hmm.dwell_times(), [4.0, f32::INFINITY]);
    /// ```
    pub fn dwell_times(&self) -> [f32; N] {
        let mut times = [0.0; N];
        for (state, time) in times.iter_mut().enumerate() {
            // Summing the ways out keeps the digits that 1 - aᵢᵢ would lose.
            let ways = self.transitions.entries(Distribution::Moves { from: state, with_end: true });
            let ways_out = ways.filter(|way| way.to != state).map(|way| self.transitions.cell(way.cell));
            *time = 1.0 / kernel::long_sum(ways_out);
        }
        times
    }
}
