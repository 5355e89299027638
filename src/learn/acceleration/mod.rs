//! Accelerated EM, as an option that plain training does not pay for.

mod relaxation;

use core::fmt::Debug;

pub(super) use relaxation::{Relaxation, extrapolated};

use super::{Learnable, Trainer};
use crate::Transitions;

/// Whether a [`Trainer`] accelerates Baum-Welch: [`Unaccelerated`] or [`Accelerated`].
pub trait Acceleration<const N: usize, T: Transitions<N>, E: Learnable<N>>: Copy {
    #[doc(hidden)]
    type State: Clone + Debug;
    #[doc(hidden)]
    const NEW: Self::State;

    // `Relaxation` is not one that other crates can name, which seals the trait.
    #[doc(hidden)]
    fn relaxation(state: &mut Self::State) -> Option<&mut Relaxation<N, T, E>>;
}

/// The mark of [`Trainer::accelerated`], for naming a [`Training`](super::Training) in a `static`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Accelerated;

/// The mark of a trainer without [acceleration](Trainer::accelerated), as in
/// `Training<4, 8, Unaccelerated, Restarts>`.
pub type Unaccelerated = ();

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Acceleration<N, T, E> for Unaccelerated {
    type State = ();
    const NEW: () = ();

    #[inline(always)]
    fn relaxation((): &mut ()) -> Option<&mut Relaxation<N, T, E>> {
        None
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Acceleration<N, T, E> for Accelerated {
    type State = Relaxation<N, T, E>;
    const NEW: Self::State = Relaxation::NEW;

    #[inline(always)]
    fn relaxation(state: &mut Self::State) -> Option<&mut Relaxation<N, T, E>> {
        Some(state)
    }
}

impl<P: Copy, R: Copy> Trainer<P, Unaccelerated, R> {
    /// Trains in fewer passes, by over-relaxation: it stretches each update, and further each time that helps.
    ///
    /// Whenever a stretch lowers the objective, the next iteration goes back to the plain update.
    /// Training always ends on a plain update, and keeps zeros, the floor and frozen groups. It
    /// saves most where plain training takes hundreds of passes, and little where that takes
    /// twenty. It may end in another optimum, and keeps one more copy of the parameters.
    ///
    /// ```
    /// use microhmm::{Trainer, Workspace, hmm};
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let source = hmm! { initial: [1, 0], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.8, 0.2], [0.3, 0.7]] };
    /// let steps = source.sample(Xoshiro128PlusPlus::seed_from_u64(1));
    /// let data: [Vec<u16>; 1] = [steps.map(|step| step.symbol).take(2000).collect()];
    ///
    /// let start = hmm! { initial: [1, 0], transition: [[0.6, 0.4], [0.4, 0.6]], emission: [[0.6, 0.4], [0.4, 0.6]] };
    /// let mut workspace = Workspace::<4096>::new();
    /// let plain = Trainer::new().fit(&mut start.clone(), &data, &mut workspace)?;
    /// let quick = Trainer::new().accelerated().fit(&mut start.clone(), &data, &mut workspace)?;
    /// assert!(quick.iterations < plain.iterations);
    /// assert!(quick.likelihood.ln_ratio(plain.likelihood) > -0.01);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    pub const fn accelerated(self) -> Trainer<P, Accelerated, R> {
        Trainer { settings: self.settings, prior: self.prior, acceleration: Accelerated, starts: self.starts }
    }
}
