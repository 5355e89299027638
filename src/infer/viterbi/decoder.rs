//! A model made ready for decoding.

use core::fmt;

use super::{
    ComputedCosts, SymbolCosts,
    cost::fill,
    transition_costs::{Decodable, Kernel, TransitionCosts},
};
use crate::{Categorical, Chains, Emissions, Error, Model};

/// A model made ready for decoding. Programs use one of its short names: [`Viterbi`](crate::Viterbi),
/// [`chains::Viterbi`](crate::chains::Viterbi), or [`generic::Viterbi`](crate::generic::Viterbi) for any emissions.
///
/// Making one takes a logarithm of every parameter, so keep it for as long as the model stays the same.
/// Made in a `static`, it is worked out at compile time and stays in flash.
///
/// Where paths tie, each state keeps its lowest-numbered predecessor, and the lowest-numbered
/// final state wins. The arithmetic is integer, so a host and a chip find the same path.
///
/// ```
/// use microhmm::{Hmm, Viterbi, Workspace, hmm};
///
/// const WEATHER: Hmm<2, 3> = hmm! {
///     initial: [0.6, 0.4],
///     transition: [[0.7, 0.3], [0.4, 0.6]],
///     emission: [[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]],
/// };
/// static DECODER: Viterbi<2, 3> = Viterbi::new(&WEATHER);
///
/// let mut path = [0; 3];
/// let p = DECODER.decode(&[0, 1, 2], &mut path, &mut Workspace::<256>::new())?;
/// assert_eq!(path, [1, 0, 0]);
/// assert!((p.to_f32() - 0.01344).abs() < 1e-6);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone)]
pub struct Decoder<const N: usize, T: Decodable<N>, C> {
    pub(super) transitions: T::Costs,
    pub(super) emissions: C,
}

impl<const N: usize, const WIDTH: usize, const K: usize, const M: usize>
    Decoder<N, Chains<N, WIDTH, K>, SymbolCosts<N, M>>
{
    /// All zero bytes, for a `static` that `set` fills. Until then, decoding with it gives [`Error::NoModel`].
    pub const BLANK: Self = Self {
        transitions: TransitionCosts::BLANK,
        emissions: SymbolCosts { entries: [[0; N]; M], largest: 0 },
    };

    /// A decoder for `hmm`.
    pub const fn new(hmm: &Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>) -> Self {
        let mut decoder = Self::BLANK;
        decoder.set(hmm);
        decoder
    }

    /// Makes this the decoder for `hmm`, in place.
    pub const fn set(&mut self, hmm: &Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>) {
        self.transitions.set(&hmm.transitions);
        self.emissions.largest =
            fill(self.emissions.entries.as_flattened_mut(), hmm.emissions.by_symbol.as_flattened());
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Emissions<N>>
    Decoder<N, Chains<N, WIDTH, K>, ComputedCosts<E>>
{
    /// For a `static` that `set` fills. Until then, decoding with it gives [`Error::NoModel`].
    pub const BLANK: Self = Self { transitions: TransitionCosts::BLANK, emissions: ComputedCosts(None) };

    /// A decoder for `model`, with a copy of its emissions.
    pub const fn new(model: &Model<N, Chains<N, WIDTH, K>, E>) -> Self {
        let mut decoder = Self::BLANK;
        decoder.set(model);
        decoder
    }

    /// Makes this the decoder for `model`, in place.
    pub const fn set(&mut self, model: &Model<N, Chains<N, WIDTH, K>, E>) {
        self.transitions.set(&model.transitions);
        self.emissions.0 = Some(model.emissions);
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize> TransitionCosts<N, WIDTH, K> {
    /// Refuses a decoder that is still blank.
    pub fn check_model(&self) -> Result<(), Error> {
        if self.kernel == Kernel::Blank { Err(Error::NoModel) } else { Ok(()) }
    }
}

impl<const N: usize, T: Decodable<N>, C: fmt::Debug> fmt::Debug for Decoder<N, T, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Decoder")
            .field("transitions", &self.transitions)
            .field("emissions", &self.emissions)
            .finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, T: Decodable<N>, C> defmt::Format for Decoder<N, T, C> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Viterbi<{=usize}>", N);
    }
}
