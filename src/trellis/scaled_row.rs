//! A row of the trellis as callers see it, with its own scale.

use super::Alpha;
use crate::{Probability, kernel};

/// One row of α or β, as [`forward`](crate::Model::forward) and [`backward`](crate::Model::backward) write it.
///
/// The textbook's scaled values are [`scaled`](Self::scaled), and their factor is
/// [`scale`](Self::scale). A state that is too far behind for an f32 is still exact in
/// [`get`](Self::get).
#[derive(Clone, Copy, Debug)]
pub struct ScaledRow<const N: usize>(pub(crate) Alpha<N>);

impl<const N: usize> ScaledRow<N> {
    /// A row to be written. Until then it reads as uniform, with a scale of one.
    pub const fn new() -> Self {
        Self(Alpha::EMPTY)
    }

    /// The values, scaled to sum to one; all zero if the row is.
    #[inline]
    pub fn scaled(&self) -> [f32; N] {
        let (row, mut plain) = (&self.0.row, self.0.row.values);
        if row.is_empty() {
            return [1.0 / N as f32; N];
        }
        if row.tag.kind.has_levels() {
            // The highest level is zero.
            plain
                .iter_mut()
                .enumerate()
                .for_each(|(state, value)| *value = row.numbers().get(state).value_at(0));
        }
        kernel::normalised(&plain)
    }

    /// The sum of the values.
    pub fn scale(&self) -> Probability {
        self.0.total(const { &[1.0; N] })
    }

    /// The value for one state; zero for a state that the model does not have.
    pub fn get(&self, state: usize) -> Probability {
        if self.0.row.is_empty() && state < N {
            return Probability::new(1.0 / N as f32, 0);
        }
        self.0.row.numbers().get(state).to_probability(self.0.exponent)
    }
}

impl<const N: usize> Default for ScaledRow<N> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize> defmt::Format for ScaledRow<N> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} * {}", self.scaled(), self.scale());
    }
}
