//! The settings of Baum-Welch, and the loop that runs it to the end.

use core::ops::ControlFlow;

use super::{Counts, Report, Status, Training, reestimate::Rules};
use crate::{Error, Group, Hmm, Observation, Workspace, model::Table};

/// Baum-Welch training. Zeros in the model stay zero, and nothing else ever becomes zero.
///
/// ```
/// use microhmm::{Group, Status, Trainer, Workspace, hmm};
///
/// let mut hmm = hmm! { initial: [0.5, 0.5], transition: [[0.6, 0.4], [0.4, 0.6]], emission: [[0.6, 0.4], [0.3, 0.7]] };
/// let sequences = [&[0, 0, 0, 0, 1, 1, 1, 1][..], &[1, 1, 1, 0, 0, 0]];
/// let trainer = Trainer::new().pseudo_count(0.1)?.freeze(Group::Initial);
/// let report = trainer.fit(&mut hmm, &sequences, &mut Workspace::<512>::new())?;
/// assert_eq!(report.status, Status::Converged);
/// assert!(hmm.emission()[0][0] > 0.9);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Trainer<P = ()> {
    pub(super) rules: Rules,
    pub(super) prior: P,
    pub(super) max_iterations: u32,
    pub(super) tolerance: f32,
}

/// What a [`Trainer`] pulls towards: `()` for nothing, or a reference to a model.
pub trait Prior<const N: usize, const M: usize> {
    // `Table` cannot be named outside the crate, which seals the trait.
    #[doc(hidden)]
    fn table(&self) -> Option<&Table<N, M>>;
}

impl<const N: usize, const M: usize> Prior<N, M> for () {
    fn table(&self) -> Option<&Table<N, M>> {
        None
    }
}

impl<const N: usize, const M: usize> Prior<N, M> for &Hmm<N, M> {
    fn table(&self) -> Option<&Table<N, M>> {
        Some(Hmm::table(self))
    }
}

impl Trainer {
    /// At most 200 iterations, a tolerance of 1e-6, a floor of 1e-10, no pseudo-counts, nothing frozen.
    pub const fn new() -> Self {
        Self { rules: Rules::DEFAULT, prior: (), max_iterations: 200, tolerance: 1e-6 }
    }
}

impl Default for Trainer {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Copy> Trainer<P> {
    /// Stops after this many updates of the model.
    pub const fn max_iterations(self, max_iterations: u32) -> Self {
        Self { max_iterations, ..self }
    }

    /// Stops once an iteration gains less than this, in nats per observation; 0 never does.
    ///
    /// The gain is that of the log-likelihood plus the log prior. Training refuses a tolerance that
    /// is negative, NaN or infinite.
    pub const fn tolerance(self, tolerance: f32) -> Self {
        Self { tolerance, ..self }
    }

    /// Leaves a group as it is. Freezing the transitions freezes the ends, which complete their rows.
    pub const fn freeze(self, group: Group) -> Self {
        Self { rules: self.rules.with_frozen(group), ..self }
    }

    /// Adds `count` to the count of every parameter that is not zero.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1e25.
    pub fn pseudo_count(self, count: f32) -> Result<Self, Error> {
        Ok(Self { rules: self.rules.with_pseudo_count(count)?, ..self })
    }

    /// Adds `strength` times each probability of `model` to its count, as if each state had been
    /// seen behaving like `model` that many times.
    ///
    /// # Errors
    /// [`Error::Setting`] unless `strength` is from 0 to 1e25.
    pub fn prior<const N: usize, const M: usize>(
        self,
        model: &Hmm<N, M>,
        strength: f32,
    ) -> Result<Trainer<&Hmm<N, M>>, Error> {
        let Self { rules, max_iterations, tolerance, .. } = self;
        Ok(Trainer { rules: rules.with_prior_strength(strength)?, prior: model, max_iterations, tolerance })
    }

    /// The least value of a learnt probability. A row too long to give each entry that much becomes uniform.
    ///
    /// Below the default, states may need a scale each, which is slower. A floor of 0 means the
    /// least normal f32.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1.
    pub fn floor(self, floor: f32) -> Result<Self, Error> {
        Ok(Self { rules: self.rules.with_floor(floor)?, ..self })
    }

    /// The M step: sets each row of `hmm` in proportion to its counts. A row with none keeps its values.
    pub fn reestimate<const N: usize, const M: usize>(&self, hmm: &mut Hmm<N, M>, counts: &Counts<N, M>)
    where
        P: Prior<N, M>,
    {
        self.rules.reestimate(hmm, counts, self.prior.table());
    }

    /// Trains `hmm` on all `sequences`, which may have any lengths.
    ///
    /// This keeps a [`Training`] on the stack. Use one directly to keep it in a `static`, or to
    /// train a little at a time.
    ///
    /// # Errors
    /// [`Error::NoData`], [`Error::Setting`] for the tolerance, or what [`Counts::add`] gives, with
    /// the index of the sequence.
    pub fn fit<O: Observation<N>, const N: usize, const M: usize, const BYTES: usize>(
        &self,
        hmm: &mut Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Report, Error>
    where
        P: Prior<N, M>,
    {
        self.fit_with(hmm, sequences, workspace, |_| ControlFlow::Continue(()))
    }

    /// [`fit`](Self::fit), calling `progress` after each pass over the data. It stops training by
    /// returning `Break`.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_with<O: Observation<N>, const N: usize, const M: usize, const BYTES: usize>(
        &self,
        hmm: &mut Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        mut progress: impl FnMut(&Report) -> ControlFlow<()>,
    ) -> Result<Report, Error>
    where
        P: Prior<N, M>,
    {
        let mut training = Training::new();
        loop {
            if let Some(report) = training.step(self, hmm, sequences, workspace, usize::MAX)? {
                match (progress(&report), report.status) {
                    (ControlFlow::Continue(()), Status::Running) => {}
                    (ControlFlow::Break(()), Status::Running) => {
                        return Ok(Report { status: Status::Stopped, ..report });
                    }
                    _ => return Ok(report),
                }
            }
        }
    }
}
