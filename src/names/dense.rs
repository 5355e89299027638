//! The short names for an [`Hmm`](crate::Hmm), which are at the crate's root.

use crate::{Categorical, Dense, generic};

/// An [`Hmm`](crate::Hmm) made ready for decoding. [`Decoder`](generic::Decoder) has its methods.
///
/// Made in a `static`, it is worked out at compile time and stays in flash.
///
/// ```
/// use microhmm::{Hmm, Viterbi, Workspace, hmm};
///
/// const ROOM: Hmm<2, 2> = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.8, 0.2], [0.1, 0.9]] };
/// static DECODER: Viterbi<2, 2> = Viterbi::new(&ROOM);
///
/// let mut path = [0; 6];
/// DECODER.decode(&[0, 1, 0, 1, 1, 1], &mut path, &mut Workspace::<256>::new())?;
/// assert_eq!(path, [0, 0, 0, 1, 1, 1]);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub type Viterbi<const N: usize, const M: usize> = generic::Decoder<N, Dense<N>, generic::SymbolCosts<N, M>>;

/// The expected counts of an [`Hmm`](crate::Hmm). [`generic::Counts`] has an example.
pub type Counts<const N: usize, const M: usize> = generic::Counts<N, Dense<N>, Categorical<N, M>>;

/// The state of training an [`Hmm`](crate::Hmm) a little at a time. [`generic::Training`] has an example.
pub type Training<const N: usize, const M: usize, A = (), R = ()> =
    generic::Training<N, Dense<N>, Categorical<N, M>, A, R>;

/// Gathers the counts of an [`Hmm`](crate::Hmm) from a stream. [`generic::Accumulator`] has an example.
pub type Accumulator<const N: usize, const M: usize, const BLOCK: usize> =
    generic::Accumulator<N, Dense<N>, Categorical<N, M>, BLOCK>;

/// Adapts an [`Hmm`](crate::Hmm) to a stream. [`generic::Adapter`] has an example.
pub type Adapter<const N: usize, const M: usize, const WINDOW: usize> =
    generic::Adapter<N, Dense<N>, Categorical<N, M>, WINDOW>;

/// One [`Hmm`](crate::Hmm) for each of `K` classes. [`generic::Bank`] has an example.
pub type Bank<'a, const N: usize, const M: usize, const K: usize> =
    generic::Bank<'a, N, Dense<N>, Categorical<N, M>, K>;

/// Learns what is normal for a stream of `M` symbols, up to 32, and raises alarms. [`generic::Monitor`] has its methods.
///
/// ```
/// use microhmm::{Monitor, Reason};
///
/// let mut monitor = Monitor::<3>::new();
/// for step in 0..300 {
///     assert_eq!(monitor.update(step / 5 % 3)?, None); // fill, heat, drain
/// }
/// let alarm = monitor.update(1)?.expect("heat has never followed drain");
/// assert_eq!(alarm.reason, Reason::Order { from: 2, to: 1 });
/// # Ok::<(), microhmm::Error>(())
/// ```
pub type Monitor<const M: usize> = generic::Monitor<M, generic::Symbols>;

macro_rules! bounds {
    ($($(#[$doc:meta])* $name:ident = $generic:ident;)*) => {$(
        $(#[$doc])*
        pub trait $name<const N: usize, const M: usize>: generic::$generic<N, Dense<N>, Categorical<N, M>> {}

        impl<X: generic::$generic<N, Dense<N>, Categorical<N, M>>, const N: usize, const M: usize> $name<N, M> for X {}
    )*};
}
bounds! {
    /// The [`generic::Prior`] of a trainer for an [`Hmm`](crate::Hmm), as a bound.
    Prior = Prior;
    /// The [`generic::Acceleration`] of a trainer for an [`Hmm`](crate::Hmm), as a bound.
    Acceleration = Acceleration;
    /// The [`generic::Starts`] of a trainer for an [`Hmm`](crate::Hmm), as a bound.
    Starts = Starts;
}
