//! The best of several starts, as an option that plain training does not pay for.

mod best;
mod dice;

use core::fmt::Debug;

pub(super) use best::BestRestart;
pub(super) use dice::Dice;

use super::{Learnable, Trainer};
use crate::Transitions;

/// Where a [`Trainer`] starts from: `()` for the model as it is given, or [`Restarts`].
pub trait Starts<const N: usize, T: Transitions<N>, E: Learnable<N>>: Copy {
    #[doc(hidden)]
    type State: Clone + Debug;
    #[doc(hidden)]
    const NEW: Self::State;

    // `BestRestart` cannot be named outside the crate, which seals the trait.
    #[doc(hidden)]
    fn best_restart(state: &mut Self::State) -> Option<&mut BestRestart<N, T, E>>;

    #[doc(hidden)]
    fn restarts(self) -> Restarts;
}

/// The setting of [`Trainer::restarts`], for naming a [`Training`](super::Training) in a `static`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Restarts {
    count: u32,
    seed: u32,
}

impl Restarts {
    /// Every setting, for hashing.
    pub(super) fn to_words(self) -> [u32; 2] {
        [self.count, self.seed]
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Starts<N, T, E> for () {
    type State = ();
    const NEW: () = ();

    #[inline(always)]
    fn best_restart((): &mut ()) -> Option<&mut BestRestart<N, T, E>> {
        None
    }

    fn restarts(self) -> Restarts {
        Restarts { count: 0, seed: 0 }
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Starts<N, T, E> for Restarts {
    type State = BestRestart<N, T, E>;
    const NEW: Self::State = BestRestart::NEW;

    #[inline(always)]
    fn best_restart(state: &mut Self::State) -> Option<&mut BestRestart<N, T, E>> {
        Some(state)
    }

    fn restarts(self) -> Restarts {
        self
    }
}

impl<P: Copy, A: Copy> Trainer<P, A> {
    /// Trains from the model as it is given, then from `count` more starts that `seed` picks, and
    /// keeps the best. Baum-Welch finds only the nearest optimum, so this is worth its time.
    ///
    /// It tries four kinds of start in turn: no move favoured, sticky states that each favour a range of
    /// symbols, states that cycle, and sticky states with random emissions. So ask for at least 4; 7 is a
    /// good number.
    ///
    /// Each start has the zeros and the frozen groups of the given model, so a left-right model stays
    /// one. Each has the whole iteration limit, and is judged by the likelihood plus the log prior
    /// of its final model, which takes one more pass if it has not converged. The last report is
    /// the winner's. It keeps one more copy of the parameters.
    ///
    /// ```
    /// use microhmm::{Trainer, Workspace, hmm};
    ///
    /// // From here alone, training could never tell the states apart.
    /// let mut hmm = hmm! { initial: [0.5, 0.5], transition: [[0.5, 0.5], [0.5, 0.5]], emission: [[0.5, 0.5], [0.5, 0.5]] };
    /// let runs = [[[0; 10], [1; 10]].concat().repeat(5)];
    /// let report = Trainer::new().restarts(4, 7).fit(&mut hmm, &runs, &mut Workspace::<2048>::new())?;
    /// assert!(report.start > 0 && report.likelihood.ln() > -35.0);
    /// assert_eq!(report.likelihood, hmm.likelihood(&runs[0])?);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    pub const fn restarts(self, count: u32, seed: u32) -> Trainer<P, A, Restarts> {
        let starts = Restarts { count, seed };
        Trainer { settings: self.settings, prior: self.prior, acceleration: self.acceleration, starts }
    }
}
