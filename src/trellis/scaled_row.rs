//! A row of the trellis that carries its own scale, and can follow any model.

use super::{Form, Vector, forward};
use crate::{
    Probability, kernel,
    model::{Chain, Hmm, Observation},
};

/// One row of α or β, as [`Hmm::forward`] and [`Hmm::backward`] write it.
///
/// The textbook's scaled values are [`scaled`](Self::scaled), and their factor is
/// [`scale`](Self::scale). A state that is too far behind for an f32 is still exact in
/// [`get`](Self::get).
#[derive(Clone, Copy, Debug)]
pub struct ScaledRow<const N: usize> {
    pub(crate) vector: Vector<N>,
    pub(crate) exponent: i64,
}

impl<const N: usize> ScaledRow<N> {
    /// A row to be written. Until then it reads as uniform, with a scale of one.
    pub const fn new() -> Self {
        Self { vector: Vector::EMPTY, exponent: 0 }
    }

    /// The values, scaled to sum to one; all zero if the row is.
    #[inline]
    pub fn scaled(&self) -> [f32; N] {
        self.vector.normalised()
    }

    /// The sum of the values.
    pub fn scale(&self) -> Probability {
        self.finish(const { &[1.0; N] })
    }

    /// The value for one state; zero for a state that the model does not have.
    pub fn get(&self, state: usize) -> Probability {
        if self.vector.form == Form::Empty && state < N {
            return Probability::new(1.0 / N as f32, 0);
        }
        self.vector.view().entry(state).to_probability(self.exponent)
    }

    /// Takes one step along the `chain` of `hmm`, from its start if the row is new, and returns its
    /// shift. If the observation is invalid or impossible, returns `None` and changes nothing.
    #[inline(always)]
    pub(crate) fn step<'a, const M: usize>(
        &mut self,
        hmm: &'a Hmm<N, M>,
        chain: impl Fn(&'a Hmm<N, M>) -> Chain<'a, N>,
        observation: &impl Observation<N>,
    ) -> Option<i32> {
        let is_shared = hmm.shares_scale() && observation.evidence().shares_scale();
        if !is_shared || self.vector.form != Form::Shared {
            kernel::rarely();
            return self.step_in_general(hmm, chain, observation, is_shared);
        }
        // A short row is stepped as a copy in registers. A long one is stepped in place, and the copy undoes a failure.
        let (mut copy, in_place) = (self.vector.values, N > 5);
        let row = if in_place { &mut self.vector.values } else { &mut copy };
        let shift = forward::step(hmm, &chain(hmm), row, observation.evidence(), &mut self.exponent);
        if shift.is_some() != in_place {
            self.vector.values = copy;
        }
        shift
    }

    #[inline(never)]
    fn step_in_general<'a, const M: usize>(
        &mut self,
        hmm: &'a Hmm<N, M>,
        chain: impl Fn(&'a Hmm<N, M>) -> Chain<'a, N>,
        observation: &impl Observation<N>,
        is_shared: bool,
    ) -> Option<i32> {
        let mut next = self.vector.copy();
        let shift = forward::step(hmm, &chain(hmm), &mut next, observation.evidence(), &mut self.exponent)?;
        self.vector = next.copy();
        self.vector.settle(if is_shared { Form::Shared } else { Form::PerState });
        Some(shift)
    }

    /// Σᵢ row(i) weights(i), or one for a new row.
    #[inline]
    pub(crate) fn finish(&self, weights: &[f32; N]) -> Probability {
        if self.vector.form == Form::Empty {
            Probability::ONE
        } else {
            self.vector.total(weights, self.exponent)
        }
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
