//! Emissions whose likelihoods are raised to a power.

use rand_core::Rng;

use super::{Emissions, check_inner, natural_logarithms};
use crate::{Error, Location, Sampleable, Setting, kernel::Log2, number::hashed};

const MOST_WEIGHT: f32 = 1000.0;

/// Emissions of any kind, with each reading's likelihood raised to the power of a weight.
///
/// Overlapping windows and correlated axes repeat their evidence, so a model is too sure of each reading. A
/// weight under one mends that. Within [`Channels`](crate::Channels), it sets how much one channel counts.
///
/// The weight is not learnt. In training it affects only the state probabilities γ: each reading still counts
/// once. Likelihoods, and so BIC, can be compared only at one weight. Sampling ignores it.
///
/// ```
/// use microhmm::{Categorical, Dense, Model, Weighted};
///
/// let one_state = Dense::from_matrix([1.0], [[1.0]], None)?;
/// let halved = Model::from_parts(one_state, Weighted::new(0.5, Categorical::new([[0.25, 0.75]])?)?);
/// assert!((halved.likelihood(&[0])?.to_f32() - 0.5).abs() < 1e-6);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Weighted<E> {
    pub(crate) weight: f32,
    pub(crate) inner: E,
}

impl<E: Copy> Weighted<E> {
    /// `inner`, with its likelihoods raised to the power `weight`.
    ///
    /// # Errors
    /// [`Error::Setting`] unless `weight` is over 0, and at most 1,000.
    pub const fn new(weight: f32, inner: E) -> Result<Self, Error> {
        match Self::check_weight(weight) {
            Ok(()) => Ok(Self { weight, inner }),
            Err(error) => Err(error),
        }
    }

    /// The power.
    pub const fn weight(&self) -> f32 {
        self.weight
    }

    /// The emissions without it.
    pub const fn inner(&self) -> &E {
        &self.inner
    }

    pub(crate) const fn check_weight(value: f32) -> Result<(), Error> {
        if value.to_bits() != 0 && value.to_bits() <= MOST_WEIGHT.to_bits() {
            Ok(())
        } else {
            Err(Error::Setting { setting: Setting::ReadingWeight, value })
        }
    }
}

impl<const N: usize, E: Emissions<N>> Emissions<N> for Weighted<E> {
    type Reading = E::Reading;
    const IN_LOGARITHMS: bool = true;
    const CAN_GIVE_INVALID: bool = false;

    fn likelihoods(&self, reading: &E::Reading) -> [f32; N] {
        natural_logarithms(self, reading)
    }

    fn parameters(&self) -> &[[f32; N]] {
        self.inner.parameters()
    }

    fn free_parameters(&self) -> usize {
        self.inner.free_parameters()
    }

    fn check(&self, reading: &E::Reading, at: Location) -> Result<(), Error> {
        check_inner(&self.inner, Some(*reading), at)
    }

    fn is_missing(reading: &E::Reading) -> bool {
        E::is_missing(reading)
    }

    fn log2_likelihoods(&self, reading: &E::Reading, out: &mut [Log2; N]) -> Option<()> {
        self.inner.log2_likelihoods(reading, out)?;
        out.iter_mut().for_each(|out| *out = out.times(self.weight));
        Some(())
    }

    fn fingerprint(&self) -> u32 {
        hashed(self.inner.fingerprint(), self.weight.to_bits())
    }
}

impl<const N: usize, E: Sampleable<N>> Sampleable<N> for Weighted<E> {
    type Drawn = E::Drawn;

    fn draw(&self, state: usize, rng: &mut impl Rng) -> E::Drawn {
        self.inner.draw(state, rng)
    }
}
