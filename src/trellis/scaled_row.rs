//! A row of the trellis that carries its own scale, and can follow any model.

use super::{Held, PerState, Vector, forward, with_vector};
use crate::{
    Probability,
    model::{Chain, Evidence, Hmm},
};

/// One row of α or β, as [`Hmm::forward`] and [`Hmm::backward`] write it.
///
/// The textbook's scaled values are [`scaled`](Self::scaled), and their factor is
/// [`scale`](Self::scale). A state that is too far behind for an f32 is still exact in
/// [`get`](Self::get).
#[derive(Clone, Copy, Debug)]
pub struct ScaledRow<const N: usize> {
    held: Held<N>,
    exponent: i64,
}

impl<const N: usize> ScaledRow<N> {
    /// A row to be written. Until then it reads as uniform, with a scale of one.
    pub const fn new() -> Self {
        Self { held: Held::Nothing, exponent: 0 }
    }

    /// The values, scaled to sum to one; all zero if the row is.
    pub fn scaled(&self) -> [f32; N] {
        match &self.held {
            Held::Nothing => [1.0 / N as f32; N],
            Held::Shared(vector) => vector.normalised(),
            Held::PerState(vector) => vector.normalised(),
        }
    }

    /// The sum of the values.
    pub fn scale(&self) -> Probability {
        match &self.held {
            Held::Nothing => Probability::ONE,
            Held::Shared(vector) => vector.total(self.exponent),
            Held::PerState(vector) => vector.total(self.exponent),
        }
    }

    /// The value for one state; zero for a state that the model does not have.
    pub fn get(&self, state: usize) -> Probability {
        let entry = self.per_state().0.get(state).copied();
        entry.map_or(Probability::ZERO, |entry| entry.to_probability().shifted(self.exponent))
    }

    pub(crate) fn of(vector: impl Vector<N>, exponent: i64) -> Self {
        Self { held: vector.hold(), exponent }
    }

    pub(crate) const fn held(&self) -> &Held<N> {
        &self.held
    }

    pub(crate) fn per_state(&self) -> PerState<N> {
        PerState::from_held(&self.held)
            .map_or_else(|| PerState::from_plain(&self.scaled()), |(vector, _)| vector)
    }

    /// Which states are not exactly zero.
    pub(crate) fn support(&self) -> [bool; N] {
        let mut support = [false; N];
        for (possible, entry) in support.iter_mut().zip(self.per_state().0) {
            *possible = !entry.is_zero();
        }
        support
    }

    /// Takes one step along `chain`, from its start if the row is new, and returns its shift. If
    /// the observation is invalid or impossible, returns `None` and changes nothing.
    #[inline(always)]
    pub(crate) fn step<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        chain: Chain<'_, N>,
        evidence: Evidence<'_, N>,
    ) -> Option<i16> {
        if let Held::Shared(row) = &mut self.held
            && hmm.shares_scale()
            && evidence.shares_scale()
        {
            let mut next = *row;
            let shift = forward::step(hmm, chain.links, &mut next, evidence, &mut self.exponent)?;
            *row = next;
            return Some(shift);
        }
        self.step_in_any_form(hmm, chain, evidence)
    }

    #[inline(never)]
    fn step_in_any_form<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        chain: Chain<'_, N>,
        evidence: Evidence<'_, N>,
    ) -> Option<i16> {
        with_vector!(hmm.shares_scale() && evidence.shares_scale(), V => {
            let (previous, lift) = V::<N>::from_held(&self.held).unzip();
            let mut exponent = self.exponent.wrapping_add(lift.unwrap_or(0));
            let (next, shift) = match previous {
                Some(mut row) => forward::step(hmm, chain.links, &mut row, evidence, &mut exponent).map(|shift| (row, shift)),
                None => forward::first(hmm, chain.start, evidence, &mut exponent),
            }?;
            *self = Self::of(next, exponent);
            Some(shift)
        })
    }

    /// The row that the next observation along `chain` would be weighed against.
    pub(crate) fn predicted<const M: usize>(&self, hmm: &Hmm<N, M>, chain: Chain<'_, N>) -> Self {
        with_vector!(hmm.shares_scale(), V => {
            let (previous, lift) = V::<N>::from_held(&self.held).unzip();
            let mut predicted = previous.unwrap_or_else(|| V::from_plain(chain.start));
            if previous.is_some() {
                predicted.retreat(chain.links, &[1.0; N]);
            }
            Self::of(predicted, self.exponent.saturating_add(lift.unwrap_or(0)))
        })
    }

    /// The probability of the sequence, if this is its last row along `chain`.
    pub(crate) fn finish(&self, chain: Chain<'_, N>) -> Probability {
        match PerState::from_held(&self.held) {
            Some((last, _)) => forward::finish(last, chain.finish, self.exponent),
            None => Probability::ONE,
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
