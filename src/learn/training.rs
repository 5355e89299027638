//! Baum-Welch in steps: passes, updates, and when to stop.

use super::{Pace, Prior, Starts, Trainer, pass::Pass, restarts::Contest, trainer::Settings};
use crate::{Error, Hmm, Observation, Probability, Setting, Workspace, model::Table};

/// Where training stands after a pass over the data.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Report {
    /// Whether it has stopped, and why.
    pub status: Status,
    /// The start that this is about: 0 for the model as it was given, then each of the
    /// [restarts](Trainer::restarts).
    pub start: u32,
    /// How many times the model has been updated since that start.
    pub iterations: u32,
    /// The likelihood of all sequences in this pass. Unless training converged or chose among
    /// restarts, the model has been updated once more since.
    pub likelihood: Probability,
}

impl Report {
    pub(super) const BLANK: Self =
        Self { status: Status::Running, start: 0, iterations: 0, likelihood: Probability::ONE };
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
/// The result is that of [`Trainer::fit`], bit for bit, whatever the budgets. The last two type
/// parameters follow the trainer: `Training<4, 8, Accelerated, Restarts>` serves one with both options.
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
pub struct Training<const N: usize, const M: usize, A: Pace<N, M> = (), R: Starts<N, M> = ()> {
    pass: Pass<N, M>,
    iterations: u32,
    /// The objective of the last model that was kept.
    reached: Objective,
    started_alike: bool,
    pace: A::State,
    starts: R::State,
}

/// What EM raises: the log-likelihood plus the log prior.
#[derive(Clone, Copy, Debug)]
pub struct Objective {
    likelihood: Probability,
    log_prior: f32,
}

impl Objective {
    pub const ZERO: Self = Self { likelihood: Probability::ONE, log_prior: 0.0 };

    pub fn gain_over(self, earlier: Self) -> f32 {
        self.likelihood.ln_ratio(earlier.likelihood) + (self.log_prior - earlier.log_prior)
    }
}

impl<const N: usize, const M: usize, A: Pace<N, M>, R: Starts<N, M>> Training<N, M, A, R> {
    /// A run that has not begun.
    pub const fn new() -> Self {
        Self {
            pass: Pass::new(),
            iterations: 0,
            reached: Objective::ZERO,
            started_alike: false,
            pace: A::NEW,
            starts: R::NEW,
        }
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
        trainer: &Trainer<impl Prior<N, M>, A, R>,
        hmm: &mut Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        budget: usize,
    ) -> Result<Option<Report>, Error> {
        Setting::Tolerance.check(trainer.settings.tolerance, f32::MAX)?;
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

    /// Ends the run early, and leaves the best model so far in `hmm`. In the middle of a run,
    /// acceleration or a restart may have left a worse one there.
    pub fn stop(&mut self, hmm: &mut Hmm<N, M>) {
        if let Some(momentum) = A::momentum(&mut self.pace) {
            momentum.fall_back(hmm);
        }
        if let Some(contest) = R::contest(&mut self.starts)
            && !contest.is_beaten_by(self.reached)
        {
            contest.award(hmm);
        }
        self.reset();
    }

    /// Abandons the run, in place.
    pub fn reset(&mut self) {
        self.pass.clear();
        self.iterations = 0;
        if let Some(momentum) = A::momentum(&mut self.pace) {
            momentum.halt();
        }
        if let Some(contest) = R::contest(&mut self.starts) {
            contest.reset();
        }
    }

    /// Acts on a complete pass.
    #[inline(never)]
    fn conclude(&mut self, trainer: &Trainer<impl Prior<N, M>, A, R>, hmm: &mut Hmm<N, M>) -> Report {
        let (Settings { rules, .. }, before) = (&trainer.settings, self.iterations);
        let likelihood = self.pass.likelihood;
        let objective = Objective { likelihood, log_prior: rules.log_prior(hmm, trainer.prior.table()) };
        let status = match R::contest(&mut self.starts).and_then(Contest::take_ending) {
            Some(status) => status,
            None => self.iterate(&trainer.settings, trainer.prior.table(), hmm, objective),
        };
        let mut report = Report { status, start: 0, iterations: self.iterations, likelihood };
        if let Some(contest) = R::contest(&mut self.starts) {
            let measured = (self.iterations == before).then_some(objective);
            let scratch = &mut self.pass.counts.total;
            report = contest.follow(trainer.starts.restarts(), rules, hmm, report, measured, scratch);
            if measured.is_some() {
                (self.iterations, self.reached.likelihood) = (0, Probability::ZERO);
            }
        }
        if report.status != Status::Running {
            self.reset();
        }
        report
    }

    /// Updates `hmm`, whose `objective` the pass has measured, unless it is time to stop.
    fn iterate(
        &mut self,
        settings: &Settings,
        prior: Option<&Table<N, M>>,
        hmm: &mut Hmm<N, M>,
        objective: Objective,
    ) -> Status {
        if self.iterations == 0 {
            self.started_alike = self.emits_alike(hmm);
        }
        let gain = objective.gain_over(self.reached);
        let enough = settings.tolerance * self.pass.observations as f32;
        let stalled = match self.iterations {
            0 => false,
            // The first update may really fall, as it raises entries to the floor. Later falls are rounding.
            1 => gain.abs() < enough,
            _ => gain < enough,
        } && enough > 0.0;
        let momentum = A::momentum(&mut self.pace);
        // A leap may gain little by going too far, so only a plain update can show convergence.
        let leapt = momentum.as_ref().is_some_and(|momentum| momentum.has_leapt());
        let converged = stalled && !leapt;

        if !converged && self.iterations < settings.max_iterations {
            self.iterations += 1;
            match momentum {
                Some(momentum) if leapt && gain < 0.0 => momentum.fall_back(hmm),
                _ => {
                    self.reached = objective;
                    settings.rules.reestimate(hmm, &self.pass.counts, prior);
                    if let Some(momentum) = momentum {
                        if stalled || self.iterations == 1 || self.iterations == settings.max_iterations {
                            momentum.halt();
                        }
                        momentum.leap(hmm, &settings.rules, &mut self.pass.counts.total);
                    }
                }
            }
        }
        if !converged && self.iterations < settings.max_iterations {
            Status::Running
        } else if self.started_alike && self.emits_alike(hmm) {
            Status::StatesAlike
        } else if converged {
            Status::Converged
        } else {
            Status::OutOfIterations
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

impl<const N: usize, const M: usize, A: Pace<N, M>, R: Starts<N, M>> Default for Training<N, M, A, R> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize, A: Pace<N, M>, R: Starts<N, M>> defmt::Format for Training<N, M, A, R> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Training {{ iterations: {=u32} }}", self.iterations);
    }
}
