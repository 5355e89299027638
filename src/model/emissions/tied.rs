//! States that share their emissions.

use rand_core::Rng;

use super::Emissions;
use crate::{Error, Location, Sampleable, kernel::Log2, number::hashed};

/// `N` states that share `G` emissions of any kind. Each is stored, worked out and learnt once, from all its states.
///
/// Freezing a state freezes its emission, and from emission 32 on, any between two that are frozen. Counts belong
/// to the emissions, so merge only those of models that have the same ties.
///
/// ```
/// use microhmm::{Categorical, Dense, Model, Tied, Trainer, Workspace};
///
/// // A machine that is off, or else on for at least two readings.
/// let moves = Dense::from_matrix([1.0, 0.0, 0.0], [[0.8, 0.2, 0.0], [0.0, 0.0, 1.0], [0.2, 0.0, 0.8]], None)?;
/// let off_or_on = Categorical::new([[0.8, 0.2], [0.3, 0.7]])?;
/// let mut model = Model::from_parts(moves, Tied::new([0, 1, 1], off_or_on)?);
///
/// Trainer::new().fit(&mut model, &[[0, 0, 0, 1, 1, 1, 0, 0, 1, 1]], &mut Workspace::<512>::new())?;
/// assert!(model.emissions().inner().probabilities()[1][1] > 0.99);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Tied<const N: usize, const G: usize, E> {
    /// Each is under `G`.
    pub(crate) ties: [u8; N],
    pub(crate) inner: E,
}

impl<const N: usize, const G: usize, E: Emissions<G>> Tied<N, G, E> {
    /// Each state shows what state `ties[state]` of `inner` does. `G` is 1 to `N`.
    ///
    /// # Errors
    /// [`Error::Tie`]
    pub const fn new(ties: [u8; N], inner: E) -> Result<Self, Error> {
        const { assert!(G >= 1 && G <= N, "tied states share 1 to N emissions") };
        match Self::check_ties(&ties) {
            Ok(()) => Ok(Self { ties, inner }),
            Err(error) => Err(error),
        }
    }

    /// Which of the shared emissions each state has.
    pub const fn ties(&self) -> &[u8; N] {
        &self.ties
    }

    /// The shared emissions.
    pub const fn inner(&self) -> &E {
        &self.inner
    }

    pub(crate) const fn check_ties(ties: &[u8]) -> Result<(), Error> {
        let mut state = 0;
        while state < ties.len() {
            if ties[state] as usize >= G {
                return Err(Error::Tie { state, value: ties[state] as usize, emissions: G });
            }
            state += 1;
        }
        Ok(())
    }

    /// The tie of a state, which the compiler can tell is under `G`.
    pub(crate) fn tie(&self, state: usize) -> usize {
        usize::from(self.ties[state.min(N - 1)]).min(G - 1)
    }
}

impl<const N: usize, const G: usize, E: Emissions<G>> Emissions<N> for Tied<N, G, E> {
    type Reading = E::Reading;
    const IN_LOGARITHMS: bool = E::IN_LOGARITHMS;
    const CAN_GIVE_INVALID: bool = E::CAN_GIVE_INVALID;

    fn likelihoods(&self, reading: &E::Reading) -> [f32; N] {
        let shared = self.inner.likelihoods(reading);
        core::array::from_fn(|state| shared[self.tie(state)])
    }

    /// Empty, since the shared emissions list their own parameters.
    fn parameters(&self) -> &[[f32; N]] {
        &[]
    }

    fn free_parameters(&self) -> usize {
        self.inner.free_parameters()
    }

    fn check(&self, reading: &E::Reading, at: Location) -> Result<(), Error> {
        self.inner.check(reading, at)?;
        // An emission that no state has is never seen among the likelihoods of the states.
        if E::CAN_GIVE_INVALID && (0..G).any(|shared| !self.ties.contains(&(shared as u8))) {
            return super::check_inner(&self.inner, Some(*reading), at);
        }
        Ok(())
    }

    fn is_missing(reading: &E::Reading) -> bool {
        E::is_missing(reading)
    }

    fn log2_likelihoods(&self, reading: &E::Reading, out: &mut [Log2; N]) -> Option<()> {
        let mut shared = [Log2::OF_ONE; G];
        self.inner.log2_likelihoods(reading, &mut shared)?;
        out.iter_mut().enumerate().for_each(|(state, out)| *out = shared[self.tie(state)]);
        Some(())
    }

    fn fingerprint(&self) -> u32 {
        self.ties.iter().fold(self.inner.fingerprint(), |hash, &tie| hashed(hash, tie.into()))
    }
}

impl<const N: usize, const G: usize, E: Sampleable<G>> Sampleable<N> for Tied<N, G, E> {
    type Drawn = E::Drawn;

    fn draw(&self, state: usize, rng: &mut impl Rng) -> E::Drawn {
        self.inner.draw(self.tie(state), rng)
    }
}
