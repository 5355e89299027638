//! Several sensors at once, which are independent given the state.

use rand_core::Rng;

use super::{Emissions, check_inner, natural_logarithms};
use crate::{Error, Location, Sampleable, kernel::Log2, number::hashed};

/// Two emissions of any kinds, whose likelihoods multiply. Nest it for more.
///
/// A reading is a pair, with whatever each channel takes alone. So either part may be an `Option`, and a
/// missing channel is left out of inference and training. Each channel is learnt as it would be alone.
///
/// ```
/// use microhmm::{Categorical, Channels, Dense, Filter, Model};
///
/// let light = Categorical::new([[0.8, 0.15, 0.05], [0.1, 0.3, 0.6]])?;
/// let door = Categorical::new([[0.99, 0.01], [0.7, 0.3]])?;
/// let sticky = Dense::from_matrix([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], None)?;
/// let room = Model::from_parts(sticky, Channels(light, door));
///
/// let mut filter = Filter::new();
/// filter.update(&room, (1, 0))?;
/// filter.update(&room, (None::<u8>, 1))?; // the door opens, and the light is not read
/// assert!(filter.belief()[1] > 0.95);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Channels<A, B>(pub A, pub B);

/// The reading of one channel, unless it is missing in either way.
pub(crate) fn present<E: Emissions<N>, const N: usize>(part: &Option<E::Reading>) -> Option<&E::Reading> {
    part.as_ref().filter(|reading| !E::is_missing(reading))
}

impl<const N: usize, A: Emissions<N>, B: Emissions<N>> Emissions<N> for Channels<A, B> {
    type Reading = (Option<A::Reading>, Option<B::Reading>);
    const IN_LOGARITHMS: bool = true;
    const CAN_GIVE_INVALID: bool = false;

    fn likelihoods(&self, reading: &Self::Reading) -> [f32; N] {
        natural_logarithms(self, reading)
    }

    /// Empty, since each channel lists its own parameters.
    fn parameters(&self) -> &[[f32; N]] {
        &[]
    }

    fn free_parameters(&self) -> usize {
        self.0.free_parameters() + self.1.free_parameters()
    }

    fn check(&self, (a, b): &Self::Reading, at: Location) -> Result<(), Error> {
        check_inner(&self.0, *a, at)?;
        check_inner(&self.1, *b, at)
    }

    fn is_missing((a, b): &Self::Reading) -> bool {
        present::<A, N>(a).is_none() && present::<B, N>(b).is_none()
    }

    fn log2_likelihoods(&self, (a, b): &Self::Reading, out: &mut [Log2; N]) -> Option<()> {
        match present::<A, N>(a) {
            Some(a) => self.0.log2_likelihoods(a, out)?,
            None => out.fill(Log2::OF_ONE),
        }
        if let Some(b) = present::<B, N>(b) {
            let mut second = [Log2::OF_ONE; N];
            self.1.log2_likelihoods(b, &mut second)?;
            out.iter_mut().zip(&second).for_each(|(out, &second)| *out = out.plus(second));
        }
        Some(())
    }

    fn fingerprint(&self) -> u32 {
        hashed(self.0.fingerprint(), self.1.fingerprint())
    }
}

impl<const N: usize, A: Sampleable<N>, B: Sampleable<N>> Sampleable<N> for Channels<A, B> {
    type Drawn = (A::Drawn, B::Drawn);

    fn draw(&self, state: usize, rng: &mut impl Rng) -> Self::Drawn {
        (self.0.draw(state, rng), self.1.draw(state, rng))
    }
}
