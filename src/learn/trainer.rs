//! The settings of Baum-Welch, and the loop that runs it to the end.

use core::ops::{ControlFlow, Range};

use super::{
    Acceleration, Counts, Learnable, Report, Starts, Status,
    baum_welch::BaumWelch,
    data_pass::{DataPass, Unguarded},
    m_step::MStep,
    snapshot::Parameters,
};
use crate::{Error, Group, Model, Observation, Setting, Transitions, Workspace};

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
pub struct Trainer<P = (), A = (), R = ()> {
    pub(super) settings: Settings,
    // Each of these is `()` unless asked for, and then costs neither flash nor RAM.
    pub(super) prior: P,
    pub(super) acceleration: A,
    pub(super) starts: R,
}

/// The settings that every kind of trainer has.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub(super) struct Settings {
    pub m_step: MStep,
    pub max_iterations: u32,
    pub tolerance: f32,
}

impl Settings {
    pub const fn check(&self) -> Result<(), Error> {
        match Setting::Tolerance.check(self.tolerance, f32::MAX) {
            Ok(_) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// What a [`Trainer`] pulls towards: `()` for nothing, or a reference to a model.
pub trait Prior<const N: usize, T: Transitions<N>, E> {
    // Other crates cannot name `Parameters`, which seals the trait.
    #[doc(hidden)]
    fn parameters(&self) -> Option<Parameters<'_, N, T, E>>;
}

impl<const N: usize, T: Transitions<N>, E> Prior<N, T, E> for () {
    fn parameters(&self) -> Option<Parameters<'_, N, T, E>> {
        None
    }
}

impl<const N: usize, T: Transitions<N>, E> Prior<N, T, E> for &Model<N, T, E> {
    fn parameters(&self) -> Option<Parameters<'_, N, T, E>> {
        Some(Parameters::of(self))
    }
}

impl Trainer {
    /// At most 200 iterations, a tolerance of 1e-6, a floor of 1e-10, no pseudo-counts, nothing frozen.
    pub const fn new() -> Self {
        let settings = Settings { m_step: MStep::DEFAULT, max_iterations: 200, tolerance: 1e-6 };
        Self { settings, prior: (), acceleration: (), starts: () }
    }
}

impl Default for Trainer {
    fn default() -> Self {
        Self::new()
    }
}

impl<P: Copy, A: Copy, R: Copy> Trainer<P, A, R> {
    /// Stops after this many updates of the model.
    pub const fn max_iterations(mut self, max_iterations: u32) -> Self {
        self.settings.max_iterations = max_iterations;
        self
    }

    /// Stops once an iteration gains less than this, in nats per reading that is not missing; 0 never does.
    ///
    /// The gain is that of the log-likelihood plus the log prior. While all states emit nearly alike,
    /// any gain is enough to go on. A tolerance that is negative, NaN or infinite is refused by
    /// [`check`](Self::check), and by training.
    pub const fn tolerance(mut self, tolerance: f32) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// Checks the settings now, as training does when it starts. In a `const`, this finds a bad tolerance at
    /// compile time.
    ///
    /// ```
    /// use microhmm::Trainer;
    ///
    /// const TRAINER: Trainer = Trainer::new().tolerance(1e-4);
    /// const _: () = assert!(TRAINER.check().is_ok());
    /// assert!(TRAINER.tolerance(-1.0).check().is_err());
    /// ```
    ///
    /// # Errors
    /// [`Error::Setting`] for the tolerance. Every other setting is checked when it is set.
    pub const fn check(&self) -> Result<(), Error> {
        self.settings.check()
    }

    /// Leaves a group as it is. Freezing the transitions freezes the ends, which complete their rows.
    pub const fn freeze(mut self, group: Group) -> Self {
        self.settings.m_step = self.settings.m_step.with_frozen(group);
        self
    }

    /// Leaves some states as they are: what they emit, and their moves and ends. The others still learn, and so
    /// do the moves into these and the chance of starting in them. Each call adds to the frozen states, and any
    /// that the model does not have are passed over. Tied states keep an emission that a frozen one shares.
    ///
    /// ```
    /// use microhmm::{Trainer, Workspace, hmm};
    ///
    /// let mut hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.6, 0.4], [0.3, 0.7]] };
    /// Trainer::new().freeze_states(1..2)?.fit(&mut hmm, &[[0; 20]], &mut Workspace::<512>::new())?;
    /// assert!(hmm.emission()[0][0] > 0.99 && hmm.emission()[1] == [0.3, 0.7]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Setting`] for a state past 255, or if the frozen states from 32 on would not be one range.
    pub fn freeze_states(mut self, states: Range<usize>) -> Result<Self, Error> {
        self.settings.m_step = self.settings.m_step.with_frozen_states(states)?;
        Ok(self)
    }

    /// Adds `count` to the count of every parameter that is not zero.
    ///
    /// In a model with ends, the ways to cut a sequence short may get less, so that many states do
    /// not add up to shorter sequences. Together they get at most `count`, or 1% of the number of
    /// sequences if that is more. In a left-right model they are the skips and the ends before the
    /// last state; in any other, the ends.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1e25.
    pub fn pseudo_count(mut self, count: f32) -> Result<Self, Error> {
        self.settings.m_step = self.settings.m_step.with_pseudo_count(count)?;
        Ok(self)
    }

    /// Adds `strength` times each probability of `model` to its count, as if each state had been
    /// seen behaving like `model` that many times.
    ///
    /// # Errors
    /// [`Error::Setting`] unless `strength` is from 0 to 1e25.
    pub fn prior<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        mut self,
        model: &Model<N, T, E>,
        strength: f32,
    ) -> Result<Trainer<&Model<N, T, E>, A, R>, Error> {
        self.settings.m_step = self.settings.m_step.with_prior_strength(strength)?;
        Ok(Trainer {
            settings: self.settings,
            prior: model,
            acceleration: self.acceleration,
            starts: self.starts,
        })
    }

    /// The least value of a learnt probability. A row too long to give each entry that much becomes uniform.
    ///
    /// Below the default, states may need a scale each, which is slower. A floor of 0 means the
    /// least normal f32.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1.
    pub fn floor(mut self, floor: f32) -> Result<Self, Error> {
        self.settings.m_step = self.settings.m_step.with_floor(floor)?;
        Ok(self)
    }

    /// The M step: sets each row of `hmm` in proportion to its counts. A row with none keeps its values.
    pub fn reestimate<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        &self,
        hmm: &mut Model<N, T, E>,
        counts: &Counts<N, T, E>,
    ) where
        P: Prior<N, T, E>,
    {
        self.settings.m_step.reestimate(hmm, counts, self.prior.parameters());
    }

    /// Trains `hmm` on all `sequences`, which may have any lengths.
    ///
    /// This keeps its state on the stack. Use a [`Training`](crate::Training) to keep that in a
    /// `static`, or to train a little at a time.
    ///
    /// # Errors
    /// [`Error::NoData`], [`Error::Setting`] for the tolerance, or what [`Counts::add`] gives, with
    /// the index of the sequence.
    pub fn fit<
        O: Observation<N, E::Reading>,
        const N: usize,
        T: Transitions<N>,
        E: Learnable<N>,
        const BYTES: usize,
    >(
        &self,
        hmm: &mut Model<N, T, E>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Report, Error>
    where
        P: Prior<N, T, E>,
        A: Acceleration<N, T, E>,
        R: Starts<N, T, E>,
    {
        self.fit_with(hmm, sequences, workspace, |_| ControlFlow::Continue(()))
    }

    /// [`fit`](Self::fit), calling `progress` after each pass over the data. It stops training by
    /// returning `Break`, which leaves the best model so far.
    ///
    /// # Errors
    /// As [`fit`](Self::fit).
    pub fn fit_with<
        O: Observation<N, E::Reading>,
        const N: usize,
        T: Transitions<N>,
        E: Learnable<N>,
        const BYTES: usize,
    >(
        &self,
        hmm: &mut Model<N, T, E>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        progress: impl FnMut(&Report) -> ControlFlow<()>,
    ) -> Result<Report, Error>
    where
        P: Prior<N, T, E>,
        A: Acceleration<N, T, E>,
        R: Starts<N, T, E>,
    {
        self.iterate(hmm, progress, |pass, hmm| {
            pass.advance(hmm, sequences, workspace, usize::MAX, &mut Unguarded)
        })
    }

    /// Baum-Welch, where `e_step` adds the data to a pass, and says whether that is complete.
    #[inline]
    pub(super) fn iterate<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        &self,
        hmm: &mut Model<N, T, E>,
        mut progress: impl FnMut(&Report) -> ControlFlow<()>,
        mut e_step: impl FnMut(&mut DataPass<N, T, E>, &Model<N, T, E>) -> Result<bool, Error>,
    ) -> Result<Report, Error>
    where
        P: Prior<N, T, E>,
        A: Acceleration<N, T, E>,
        R: Starts<N, T, E>,
    {
        self.settings.check()?;
        // As a constant it is zeroed where it stands, and not built and then copied.
        let mut run = const { BaumWelch::new() };
        loop {
            if e_step(&mut run.pass, hmm)? {
                let report = run.conclude(self, hmm);
                match (progress(&report), report.status) {
                    (ControlFlow::Continue(()), Status::Running) => run.prepare(&report),
                    (ControlFlow::Break(()), Status::Running) => return Ok(run.stop(hmm)),
                    _ => return Ok(report),
                }
            }
        }
    }
}
