//! The parameters of one model.

use serde::{Deserialize, Serialize};

/// Rows of equal length.
pub type Matrix = Vec<Vec<f32>>;

/// A `Model<N, T, E>`. The fields are those of an `hmm!` literal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hmm {
    pub initial: Vec<f32>,
    pub transitions: Transitions,
    pub end: Option<Vec<f32>>,
    pub emission: Emission,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Transitions {
    /// `Dense<N>`, as `[from][to]`.
    Dense(Matrix),
    /// `Chains<N, WIDTH, K>`: K `lengths`, `moves` as `[from][distance]` with `WIDTH` in a row, and K × K `links`.
    Chains { lengths: Vec<usize>, moves: Matrix, links: Matrix },
}

/// The `E` of a model. It has Gaussians, a table, or both.
///
/// | it has | `E` | a reading is |
/// | --- | --- | --- |
/// | `gaussian` | `Gaussian<N, D>` | `[f32; D]` |
/// | `table` | `Categorical<N, M>` | `Option<u8>` |
/// | both | `Channels<Gaussian<N, D>, Categorical<N, M>>` | `([f32; D], Option<u8>)` |
///
/// Unless the `weight` is 1, that is inside a `Weighted`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Emission {
    pub weight: f32,
    pub gaussian: Option<Gaussian>,
    /// The probability of each symbol, as `[state][symbol]`.
    pub table: Option<Matrix>,
}

/// A `Gaussian<N, D>`, as `[state][axis]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gaussian {
    pub means: Matrix,
    pub deviations: Matrix,
}

impl Hmm {
    pub fn states(&self) -> usize {
        self.initial.len()
    }

    /// The length of each chain. In a dense model, each state is one.
    pub fn chains(&self) -> Vec<usize> {
        match &self.transitions {
            Transitions::Dense(_) => vec![1; self.states()],
            Transitions::Chains { lengths, .. } => lengths.clone(),
        }
    }

    /// The `WIDTH` of its chains, or 0 if it is dense.
    pub fn width(&self) -> usize {
        match &self.transitions {
            Transitions::Dense(_) => 0,
            Transitions::Chains { moves, .. } => moves.first().map_or(0, Vec::len),
        }
    }

    /// Each move that is possible: the state that it is from, the state that it is to, and its probability.
    pub fn moves(&self) -> impl Iterator<Item = (usize, usize, f32)> {
        let (moves, links): (&[_], _) = match &self.transitions {
            Transitions::Dense(matrix) => (&[], matrix),
            Transitions::Chains { moves, links, .. } => (moves, links),
        };
        let mut firsts = vec![0];
        self.chains().iter().for_each(|length| firsts.push(firsts[firsts.len() - 1] + length));
        let within = entries(moves).map(|(from, distance, probability)| (from, from + distance, probability));
        let between = entries(links).map(move |(from, to, probability)| {
            (firsts[from + 1].saturating_sub(1), firsts[to], probability)
        });
        within.chain(between)
    }
}

impl Emission {
    pub fn states(&self) -> usize {
        self.table.as_ref().or(self.gaussian.as_ref().map(|gaussian| &gaussian.means)).map_or(0, Vec::len)
    }

    /// The `D` of its Gaussians, or 0.
    pub fn axes(&self) -> usize {
        self.gaussian.as_ref().and_then(|gaussian| gaussian.means.first()).map_or(0, Vec::len)
    }

    /// The `M` of its table, or 0.
    pub fn symbols(&self) -> usize {
        self.table.as_ref().and_then(|table| table.first()).map_or(0, Vec::len)
    }
}

/// The row, the column and the value of each entry that is not zero.
fn entries(matrix: &[Vec<f32>]) -> impl Iterator<Item = (usize, usize, f32)> {
    let rows = matrix.iter().enumerate();
    let all = rows.flat_map(|(row, values)| {
        values.iter().enumerate().map(move |(column, &value)| (row, column, value))
    });
    all.filter(|entry| entry.2 != 0.0)
}
