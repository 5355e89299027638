//! The same names as at the crate's root, for models over real numbers: `N` states on `D` axes.
//!
//! A reading is `[f32; D]`, and a NaN is a missing axis. `Filter`, `Trainer`, `Workspace` and the rest serve
//! every model as they are. [`chains`] has the names for left-right models.
//!
//! ```
//! use microhmm::{Trainer, Workspace, gaussian};
//! use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
//!
//! // Watts and degrees.
//! let readings = [[2.0, 20.1], [3.0, 20.3], [510.0, 23.0], [480.0, f32::NAN], [495.0, 24.2], [1.0, 20.6]];
//! let mut hmm = gaussian::Hmm::<2, 2>::k_means(&[readings], Xoshiro128PlusPlus::seed_from_u64(7))?;
//! let mut workspace = Workspace::<512>::new();
//! Trainer::new().fit(&mut hmm, &[readings], &mut workspace)?;
//!
//! let mut path = [0; 6];
//! gaussian::Viterbi::new(&hmm).decode(&readings, &mut path, &mut workspace)?;
//! assert_eq!(path, [0, 0, 1, 1, 1, 0]);
//! # Ok::<(), microhmm::Error>(())
//! ```

pub mod chains;

pub use crate::recognise::monitor::Level;
use crate::{Dense, Gaussian, Model, generic};

/// A [`Model`] of `N` states that can each follow any other, with a [`Gaussian`] on `D` axes in each.
///
/// Start one from data with [`k_means`](Model::k_means), or write one with `new`. As a `static` it is
/// checked at compile time, and lives in flash.
///
/// ```
/// use microhmm::gaussian::Hmm;
///
/// static PUMP: Hmm<2, 1> = match Hmm::new([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], [[0.0], [5.0]], [[0.1], [1.0]]) {
///     Ok(hmm) => hmm,
///     Err(_) => panic!("the model is not valid"),
/// };
/// assert!(PUMP.likelihood(&[[4.5], [5.5]])?.ln() > -3.0);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub type Hmm<const N: usize, const D: usize> = Model<N, Dense<N>, Gaussian<N, D>>;

/// The [`Decoder`](generic::Decoder) for a [`gaussian::Hmm`](Hmm). [The module](crate::gaussian) has an example.
pub type Viterbi<const N: usize, const D: usize> = generic::Viterbi<N, Dense<N>, Gaussian<N, D>>;

/// The [`Counts`](generic::Counts) of a [`gaussian::Hmm`](Hmm).
pub type Counts<const N: usize, const D: usize> = generic::Counts<N, Dense<N>, Gaussian<N, D>>;

/// The [`Training`](generic::Training) of a [`gaussian::Hmm`](Hmm).
pub type Training<const N: usize, const D: usize, A = (), R = ()> =
    generic::Training<N, Dense<N>, Gaussian<N, D>, A, R>;

/// The [`Accumulator`](generic::Accumulator) for a [`gaussian::Hmm`](Hmm).
pub type Accumulator<const N: usize, const D: usize, const BLOCK: usize> =
    generic::Accumulator<N, Dense<N>, Gaussian<N, D>, BLOCK>;

/// The [`Adapter`](generic::Adapter) for a [`gaussian::Hmm`](Hmm).
///
/// A wild reading counts as four deviations from the mean, and an axis that has one value throughout a
/// window is not learnt from.
pub type Adapter<const N: usize, const D: usize, const WINDOW: usize> =
    generic::Adapter<N, Dense<N>, Gaussian<N, D>, WINDOW>;

/// A [`Bank`](generic::Bank) with one [`gaussian::Hmm`](Hmm) for each of `K` classes.
pub type Bank<'a, const N: usize, const D: usize, const K: usize> =
    generic::Bank<'a, N, Dense<N>, Gaussian<N, D>, K>;

/// Learns up to `N` states from raw readings on `D` axes, and raises alarms. Eight states suit most signals.
/// [`generic::Monitor`] has its methods.
///
/// ```
/// use microhmm::{Reason, gaussian::Monitor};
///
/// let mut monitor = Monitor::<8, 1>::new();
/// for step in 0..1000 {
///     let watts = if step % 100 < 60 { 3.0 } else { 500.0 } + (step % 7) as f32;
///     assert_eq!(monitor.update([watts])?, None);
/// }
/// assert!(monitor.is_ready() && monitor.levels().count() == 2);
/// let alarm = monitor.update([250.0])?.expect("it has never run at half power");
/// assert!(matches!(alarm.reason, Reason::Level { axis: 0, .. }) && alarm.severity > 2.0);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub type Monitor<const N: usize, const D: usize> = generic::Monitor<N, generic::Levels<N, D>>;
