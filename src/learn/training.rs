//! Baum-Welch in steps: passes, updates, and when to stop.

use super::{Prior, Trainer, pass::Pass};
use crate::{Error, Hmm, Observation, Probability, Setting, Workspace};

/// Where training stands after a pass over the data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Report {
    /// Whether it has stopped, and why.
    pub status: Status,
    /// How many times the model has been updated.
    pub iterations: u32,
    /// The likelihood of all sequences in this pass. Unless the gain was under the tolerance, the
    /// model has been updated once more since.
    pub likelihood: Probability,
}

/// Whether training has stopped, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Status {
    /// There is more to do.
    Running,
    /// The last iteration gained less than the tolerance.
    Converged,
    /// The iterations ran out first.
    OutOfIterations,
    /// The progress hook asked to stop.
    Stopped,
    /// All states emitted alike from the start, and training cannot separate them. Start from a
    /// seeded model instead.
    StatesAlike,
}

/// The state of a training run, for training a little at a time or from a `static`.
///
/// The result is that of [`Trainer::fit`], bit for bit, whatever the budgets.
///
/// ```
/// use microhmm::{Status, Trainer, Training, Workspace, hmm};
///
/// let mut hmm = hmm! { initial: [0.5, 0.5], transition: [[0.6, 0.4], [0.4, 0.6]], emission: [[0.6, 0.4], [0.3, 0.7]] };
/// let (trainer, sequences) = (Trainer::new(), [[0, 0, 0, 0, 1, 1, 1, 1]]);
/// let (mut training, mut workspace) = (Training::new(), Workspace::<512>::new());
/// let report = loop {
///     match training.step(&trainer, &mut hmm, &sequences, &mut workspace, 5)? {
///         Some(report) if report.status != Status::Running => break report,
///         _ => { /* feed the watchdog */ }
///     }
/// };
/// assert_eq!(report.status, Status::Converged);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Training<const N: usize, const M: usize> {
    pass: Pass<N, M>,
    iterations: u32,
    previous: Objective,
    started_alike: bool,
}

/// What EM raises: the log-likelihood plus the log prior.
#[derive(Clone, Copy, Debug)]
struct Objective {
    likelihood: Probability,
    log_prior: f32,
}

impl Objective {
    fn gain_over(self, earlier: Self) -> f32 {
        self.likelihood.ln_ratio(earlier.likelihood) + (self.log_prior - earlier.log_prior)
    }
}

impl<const N: usize, const M: usize> Training<N, M> {
    /// A run that has not begun.
    pub const fn new() -> Self {
        let previous = Objective { likelihood: Probability::ONE, log_prior: 0.0 };
        Self { pass: Pass::new(), iterations: 0, previous, started_alike: false }
    }

    /// Takes up to `budget` forward or backward steps. If that completes a pass over the data, it
    /// updates `hmm` as well, and reports. After a final report, the next call begins a new run.
    ///
    /// Until a report, each call needs the same model and sequences, and the workspace as the
    /// last one left it.
    ///
    /// # Errors
    /// As [`Trainer::fit`], [`Error::Setting`] for a budget of 0, and [`Error::Disturbed`]. After
    /// an error in the data or a disturbance, the next call begins the pass again.
    pub fn step<O: Observation<N>, const BYTES: usize>(
        &mut self,
        trainer: &Trainer<impl Prior<N, M>>,
        hmm: &mut Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        budget: usize,
    ) -> Result<Option<Report>, Error> {
        Setting::Tolerance.check(trainer.tolerance, f32::MAX)?;
        if budget == 0 {
            return Err(Error::Setting { setting: Setting::Budget, value: 0.0 });
        }
        let outcome = match self.pass.advance(hmm, sequences, workspace, budget) {
            Ok(false) => return Ok(None),
            Ok(true) => Ok(Some(self.conclude(trainer, hmm))),
            Err(error) => Err(error),
        };
        self.pass.clear();
        outcome
    }

    /// Abandons the run, in place.
    pub fn reset(&mut self) {
        self.pass.clear();
        self.iterations = 0;
    }

    #[inline(never)]
    fn conclude(&mut self, trainer: &Trainer<impl Prior<N, M>>, hmm: &mut Hmm<N, M>) -> Report {
        if self.iterations == 0 {
            self.started_alike = self.emits_alike(hmm);
        }
        let converged = trainer.tolerance > 0.0 && self.has_converged(trainer, hmm);
        if !converged && self.iterations < trainer.max_iterations {
            trainer.rules.reestimate(hmm, &self.pass.counts, trainer.prior.table());
            self.iterations += 1;
        }
        let status = if !converged && self.iterations < trainer.max_iterations {
            Status::Running
        } else if self.started_alike && self.emits_alike(hmm) {
            Status::StatesAlike
        } else if converged {
            Status::Converged
        } else {
            Status::OutOfIterations
        };
        let report = Report { status, iterations: self.iterations, likelihood: self.pass.likelihood };
        if status != Status::Running {
            self.iterations = 0;
        }
        report
    }

    fn has_converged(&mut self, trainer: &Trainer<impl Prior<N, M>>, hmm: &Hmm<N, M>) -> bool {
        let log_prior = trainer.rules.log_prior(hmm, trainer.prior.table());
        let objective = Objective { likelihood: self.pass.likelihood, log_prior };
        let gain = objective.gain_over(core::mem::replace(&mut self.previous, objective));
        let enough = trainer.tolerance * self.pass.observations as f32;
        match self.iterations {
            0 => false,
            // The first update may really fall, as it raises entries to the floor. Later falls are rounding.
            1 => gain.abs() < enough,
            _ => gain < enough,
        }
    }

    /// Whether the data has symbols, and every state gives each the same probability to within 0.1%.
    fn emits_alike(&self, hmm: &Hmm<N, M>) -> bool {
        const NEARLY: u32 = 1 << 13;
        let alike = |row: &[f32; N]| row.iter().all(|p| p.to_bits().abs_diff(row[0].to_bits()) < NEARLY);
        let counts = &self.pass.counts;
        let mut counted =
            counts.total.emission.as_flattened().iter().chain(counts.recent.emission.as_flattened());
        N > 1 && M > 1 && hmm.table().emission.iter().all(alike) && counted.any(|count| count.to_bits() != 0)
    }
}

impl<const N: usize, const M: usize> Default for Training<N, M> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize> defmt::Format for Training<N, M> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Training {{ iterations: {=u32} }}", self.iterations);
    }
}
