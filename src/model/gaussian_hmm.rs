//! Models whose emissions are Gaussians.

use super::{Dense, Gaussian, Model, validate::check};
use crate::Error;

impl<const N: usize, const D: usize> Model<N, Dense<N>, Gaussian<N, D>> {
    /// A model from its initial probabilities, `transition[from][to]`, `means[state][axis]` and
    /// `deviations[state][axis]`. [`from_parts`](Self::from_parts) makes one with ends, or with chains.
    ///
    /// # Errors
    /// As [`Dense::from_matrix`] and [`Gaussian::new`].
    pub const fn new(
        initial: [f32; N],
        transition: [[f32; N]; N],
        means: [[f32; D]; N],
        deviations: [[f32; D]; N],
    ) -> Result<Self, Error> {
        let mut transitions = <Dense<N> as super::Transitions<N>>::BLANK;
        check!(transitions.set_matrix(&initial, &transition, &None));
        match Gaussian::new(means, deviations) {
            Ok(emissions) => Ok(Self { transitions, emissions }),
            Err(error) => Err(error),
        }
    }
}

impl<const N: usize, const D: usize, T> Model<N, T, Gaussian<N, D>> {
    /// The mean of each axis, as `[state][axis]`.
    pub const fn means(&self) -> [[f32; D]; N] {
        self.emissions.means()
    }

    /// The standard deviation of each axis, as `[state][axis]`.
    pub const fn deviations(&self) -> [[f32; D]; N] {
        self.emissions.deviations()
    }
}
