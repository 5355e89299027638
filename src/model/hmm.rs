//! The usual model: dense transitions, and a table of symbols.

use super::{Categorical, Dense, Model, Transitions, validate::check};
use crate::Error;

/// A hidden Markov model with `N` states and `M` symbols. It is always valid. [`Model`] has its methods.
///
/// Write one with [`hmm!`](crate::hmm!) to have it checked at compile time and kept in flash.
/// `Display` prints such a literal, which reads back bit for bit.
///
/// ```
/// use microhmm::{Hmm, hmm};
///
/// static ROOM: Hmm<2, 3> = hmm! {
///     initial: [0.5, 0.5],
///     transition: [[0.95, 0.05], [0.05, 0.95]],
///     emission: [[0.8, 0.15, 0.05], [0.1, 0.3, 0.6]],
/// };
/// let (steady, flickering) = (ROOM.likelihood(&[0, 0, 2, 2])?, ROOM.likelihood(&[0, 2, 0, 2])?);
/// assert!(steady.ln_ratio(flickering) > 0.0);
/// # Ok::<(), microhmm::Error>(())
/// ```
///
/// A left-right model, or a loop of them, is smaller as a [`chains::Hmm`](crate::chains::Hmm).
///
/// `N` is 1 to 256 and `M` is 1 to 65,535, with N × M at most 262,144. Other sizes do not compile:
///
/// ```compile_fail
/// let no_symbols = microhmm::Hmm::<1, 0>::new([1.0], [[1.0]], [[]]);
/// ```
/// ```compile_fail
/// let no_states = microhmm::Hmm::<0, 1>::new([], [], []);
/// ```
/// ```compile_fail
/// let too_many = microhmm::Hmm::<257, 1>::new([0.0; 257], [[0.0; 257]; 257], [[1.0]; 257]);
/// ```
pub type Hmm<const N: usize, const M: usize> = Model<N, Dense<N>, Categorical<N, M>>;

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// A model from its initial probabilities, `transition[from][to]` and `emission[state][symbol]`.
    ///
    /// A row that sums to within 0.025 of one is scaled to one. Within 1e-6, it keeps its bits.
    ///
    /// ```
    /// use microhmm::Hmm;
    ///
    /// let die = Hmm::new([1.0], [[1.0]], [[0.17; 6]])?;
    /// assert!((die.emission()[0][0] - 1.0 / 6.0).abs() < 1e-7);
    /// let error = Hmm::new([1.0], [[1.0]], [[60.0, 40.0]]).unwrap_err();
    /// assert_eq!(error.to_string(), "emission row 0 sums to 100, not 1");
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Entry`] or [`Error::RowSum`].
    pub const fn new(
        initial: [f32; N],
        transition: [[f32; N]; N],
        mut emission: [[f32; M]; N],
    ) -> Result<Self, Error> {
        Self::checked(&initial, &transition, &mut emission, &None)
    }

    /// A model in which sequences end. Each row of `transition` and its `end` sum to one together.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub const fn with_end(
        initial: [f32; N],
        transition: [[f32; N]; N],
        mut emission: [[f32; M]; N],
        end: [f32; N],
    ) -> Result<Self, Error> {
        Self::checked(&initial, &transition, &mut emission, &Some(end))
    }

    // As a call, it would take another copy of the model on the stack.
    #[inline(always)]
    const fn checked(
        initial: &[f32; N],
        transition: &[[f32; N]; N],
        emission: &mut [[f32; M]; N],
        end: &Option<[f32; N]>,
    ) -> Result<Self, Error> {
        let mut hmm = Self::BLANK;
        check!(hmm.transitions.set_matrix(initial, transition, end));
        check!(hmm.emissions.set(emission));
        Ok(hmm)
    }
}

impl<const N: usize, const M: usize, T: Transitions<N>> Model<N, T, Categorical<N, M>> {
    /// All zeros, and so not valid until both parts are set.
    pub(crate) const BLANK: Self = Self { transitions: T::BLANK, emissions: Categorical::BLANK };

    /// The probability of each symbol, as `[state][symbol]`.
    pub const fn emission(&self) -> [[f32; M]; N] {
        self.emissions.probabilities()
    }
}
