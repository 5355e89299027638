//! The same names for Gaussian models whose transitions are [`Chains`].
//!
//! Each takes `WIDTH` and `K` as well, as those in [`microhmm::chains`](crate::chains) do.

use crate::{Chains, Gaussian, Model, generic};

/// A [`Model`] of `N` states in `K` chains, with a [`Gaussian`] on `D` axes in each.
///
/// Start one with `equal_split`, build one with [`from_parts`](Model::from_parts), or
/// [`convert`](Model::convert) a dense one.
pub type Hmm<const N: usize, const D: usize, const WIDTH: usize, const K: usize = 1> =
    Model<N, Chains<N, WIDTH, K>, Gaussian<N, D>>;

/// The [`Decoder`](generic::Decoder) for an [`Hmm`].
pub type Viterbi<const N: usize, const D: usize, const WIDTH: usize, const K: usize = 1> =
    generic::Viterbi<N, Chains<N, WIDTH, K>, Gaussian<N, D>>;

/// The [`Counts`](generic::Counts) of an [`Hmm`].
pub type Counts<const N: usize, const D: usize, const WIDTH: usize, const K: usize = 1> =
    generic::Counts<N, Chains<N, WIDTH, K>, Gaussian<N, D>>;

/// The [`Training`](generic::Training) of an [`Hmm`].
pub type Training<const N: usize, const D: usize, const WIDTH: usize, const K: usize = 1, A = (), R = ()> =
    generic::Training<N, Chains<N, WIDTH, K>, Gaussian<N, D>, A, R>;

/// The [`Accumulator`](generic::Accumulator) for an [`Hmm`].
pub type Accumulator<
    const N: usize,
    const D: usize,
    const BLOCK: usize,
    const WIDTH: usize,
    const K: usize = 1,
> = generic::Accumulator<N, Chains<N, WIDTH, K>, Gaussian<N, D>, BLOCK>;

/// The [`Adapter`](generic::Adapter) for an [`Hmm`].
pub type Adapter<
    const N: usize,
    const D: usize,
    const WINDOW: usize,
    const WIDTH: usize,
    const K: usize = 1,
> = generic::Adapter<N, Chains<N, WIDTH, K>, Gaussian<N, D>, WINDOW>;

/// A [`Bank`](generic::Bank) with one [`Hmm`] for each of `CLASSES`.
pub type Bank<
    'a,
    const N: usize,
    const D: usize,
    const CLASSES: usize,
    const WIDTH: usize,
    const K: usize = 1,
> = generic::Bank<'a, N, Chains<N, WIDTH, K>, Gaussian<N, D>, CLASSES>;
