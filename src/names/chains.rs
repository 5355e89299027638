//! The same names as at the crate's root, for models over symbols whose transitions are [`Chains`].
//!
//! Each takes two more numbers: `WIDTH`, the moves from a state within its chain (two more than its skips),
//! and `K`, the number of chains. `Filter`, `Trainer`, `Workspace` and the rest serve every model as they are.
//!
//! ```
//! use microhmm::{Ends, Skips, Trainer, Workspace, chains};
//!
//! let strokes = [&[0, 0, 1, 1, 2, 2][..], &[0, 1, 2]];
//! let mut gesture = chains::Hmm::<3, 3, 2>::equal_split(Skips(0), Ends(true), &strokes)?;
//! let mut workspace = Workspace::<512>::new();
//! Trainer::new().fit(&mut gesture, &strokes, &mut workspace)?;
//!
//! let mut path = [0; 4];
//! chains::Viterbi::new(&gesture).decode(&[0, 1, 1, 2], &mut path, &mut workspace)?;
//! assert_eq!(path, [0, 1, 1, 2]);
//! # Ok::<(), microhmm::Error>(())
//! ```

use crate::{Categorical, Chains, Model, generic};

/// A [`Model`] of `N` states in `K` chains, over `M` symbols.
///
/// Write one with [`hmm!`](crate::hmm!), start one with [`equal_split`](Model::equal_split) or
/// [`left_right`](Model::left_right), or [`convert`](Model::convert) a dense one. `new`, `with_end` and
/// `fully_connected` are for dense models only. [The module](crate::chains) has an example.
pub type Hmm<const N: usize, const M: usize, const WIDTH: usize, const K: usize = 1> =
    Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>;

/// The [`Decoder`](generic::Decoder) for a [`chains::Hmm`](Hmm). [The module](crate::chains) has an example.
pub type Viterbi<const N: usize, const M: usize, const WIDTH: usize, const K: usize = 1> =
    generic::Decoder<N, Chains<N, WIDTH, K>, generic::SymbolCosts<N, M>>;

/// The [`Counts`](generic::Counts) of a [`chains::Hmm`](Hmm).
pub type Counts<const N: usize, const M: usize, const WIDTH: usize, const K: usize = 1> =
    generic::Counts<N, Chains<N, WIDTH, K>, Categorical<N, M>>;

/// The [`Training`](generic::Training) of a [`chains::Hmm`](Hmm).
pub type Training<const N: usize, const M: usize, const WIDTH: usize, const K: usize = 1, A = (), R = ()> =
    generic::Training<N, Chains<N, WIDTH, K>, Categorical<N, M>, A, R>;

/// The [`Accumulator`](generic::Accumulator) for a [`chains::Hmm`](Hmm).
pub type Accumulator<
    const N: usize,
    const M: usize,
    const BLOCK: usize,
    const WIDTH: usize,
    const K: usize = 1,
> = generic::Accumulator<N, Chains<N, WIDTH, K>, Categorical<N, M>, BLOCK>;

/// The [`Adapter`](generic::Adapter) for a [`chains::Hmm`](Hmm).
pub type Adapter<
    const N: usize,
    const M: usize,
    const WINDOW: usize,
    const WIDTH: usize,
    const K: usize = 1,
> = generic::Adapter<N, Chains<N, WIDTH, K>, Categorical<N, M>, WINDOW>;

/// A [`Bank`](generic::Bank) with one [`chains::Hmm`](Hmm) for each of `CLASSES`.
pub type Bank<
    'a,
    const N: usize,
    const M: usize,
    const CLASSES: usize,
    const WIDTH: usize,
    const K: usize = 1,
> = generic::Bank<'a, N, Chains<N, WIDTH, K>, Categorical<N, M>, CLASSES>;
