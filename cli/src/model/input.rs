//! From the axes of a log's reading to what the emissions read.

use serde::{Deserialize, Serialize};

/// What becomes of one axis.
///
/// The levels, in order, are the `[f32; D]` that Gaussians read. The other inputs are the digits of one symbol, the
/// first the most significant: `symbol = symbol * input.symbols() + digit`. It is missing if any of them is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Input {
    /// The number as it is.
    Level,
    /// The bin of a `Quantiser<f32, CUTS>`. With hysteresis it goes through a `Latch`, new for each sequence.
    Bins { cuts: Vec<f32>, hysteresis: f32 },
    /// The index of one of the axis's `count` words.
    Words { count: usize },
}

impl Input {
    /// How many values its digit has, unless it is a level.
    pub fn symbols(&self) -> Option<usize> {
        match self {
            Self::Level => None,
            Self::Bins { cuts, .. } => Some(cuts.len() + 1),
            Self::Words { count } => Some(*count),
        }
    }
}
