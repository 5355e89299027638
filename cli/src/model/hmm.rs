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
}
