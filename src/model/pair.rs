//! A model: the pair of its transitions and its emissions. Neither knows the other.

use super::{Chains, Emissions, Transitions};
use crate::Error;

/// A hidden Markov model with `N` states, whose [`Transitions`] are `T` and whose [`Emissions`] are `E`.
/// It is always valid.
///
/// Most programs use one of its short names: [`Hmm`](crate::Hmm) or [`chains::Hmm`](crate::chains::Hmm).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Model<const N: usize, T, E> {
    pub(crate) transitions: T,
    pub(crate) emissions: E,
}

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Model<N, T, E> {
    /// The model that moves by `transitions` and shows `emissions`.
    pub const fn from_parts(transitions: T, emissions: E) -> Self {
        Self { transitions, emissions }
    }

    /// A hash of the parameters, by which work that spans calls can tell that its model changed.
    #[inline]
    pub(crate) fn fingerprint(&self) -> u32 {
        self.transitions.shape().fingerprint ^ self.emissions.fingerprint().rotate_left(16)
    }
}

impl<const N: usize, T, E> Model<N, T, E> {
    /// How the model moves.
    pub const fn transitions(&self) -> &T {
        &self.transitions
    }

    /// What its states show.
    pub const fn emissions(&self) -> &E {
        &self.emissions
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Emissions<N>> Model<N, Chains<N, WIDTH, K>, E> {
    /// The probability of starting in each state.
    pub const fn initial(&self) -> [f32; N] {
        self.transitions.table.1[1]
    }

    /// The probability of each move, as `[from][to]`.
    pub const fn transition(&self) -> [[f32; N]; N] {
        let (mut matrix, mut cell) = ([[0.0; N]; N], 0);
        while cell < N * N {
            (matrix[cell / N][cell % N], cell) = (self.transitions.probability(cell / N, cell % N), cell + 1);
        }
        matrix
    }

    /// The probability of ending in each state, if the model has ends.
    pub const fn end(&self) -> Option<[f32; N]> {
        if self.transitions.shape.has_end { Some(self.transitions.table.1[0]) } else { None }
    }

    /// The same model, bit for bit, with its transitions in another form: dense or chains.
    ///
    /// Chains are cut only where a move calls for it, and any that are not needed have length 0.
    ///
    /// ```
    /// use microhmm::{Hmm, chains, hmm};
    ///
    /// let dense = hmm! { initial: [1, 0, 0], transition: [[0.5, 0.5, 0], [0, 0.5, 0.5], [0.1, 0, 0.9]], emission: [[1], [1], [1]] };
    /// let looped: chains::Hmm<3, 1, 2> = dense.convert()?;
    /// assert_eq!(looped.transitions().links(), [[0.1]]);
    /// let back: Hmm<3, 1> = looped.convert()?;
    /// assert_eq!(back, dense);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NoSuchMove`], with a move that the other form has no room for.
    pub const fn convert<const OTHER_WIDTH: usize, const CHAINS: usize>(
        &self,
    ) -> Result<Model<N, Chains<N, OTHER_WIDTH, CHAINS>, E>, Error> {
        match self.transitions.convert() {
            Ok(transitions) => Ok(Model { transitions, emissions: self.emissions }),
            Err(error) => Err(error),
        }
    }
}
