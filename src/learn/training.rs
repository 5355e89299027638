//! Baum-Welch in steps: passes, updates, and when to stop.

mod checksum;

use checksum::{Checksum, hash_of};

use super::{Pace, Prior, Starts, Trainer, pass::Pass, trainer::Settings};
use crate::{
    Error, Hmm, Observation, Probability, Setting, Workspace,
    model::{Row, Table},
    number::to_f32,
};

/// States whose emissions differ by less than this, summed over the symbols, are the same.
const ALIKE: f32 = 1e-3;
/// States nearer than this may be on a plateau, and about to draw apart.
const NEARLY_ALIKE: f32 = 0.1;
/// The start and the end of the data alone part alike states by up to this many readings' worth.
const EDGE_READINGS: f32 = 20.0;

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
    /// The likelihood of all sequences, as last measured. Unless training converged or chose among
    /// restarts, the model has been updated once more since, and [`Hmm::likelihood`] gives its own.
    /// It is zero if [`Training::stop`] comes before any measurement.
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
    /// All states emitted alike from the start, and training has not separated them. Start from a
    /// seeded model instead, or use [restarts](Trainer::restarts).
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
    run: Run<N, M, A, R>,
    /// Of what the pass in hand has read.
    checksum: Checksum,
    /// The fingerprint of the model that the pass in hand began with.
    pass_model: u32,
    /// What the last pass left, if the run goes on from it.
    last: Option<Inputs>,
}

/// Hashes of what a pass is given.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Inputs {
    model: u32,
    data: u32,
    settings: u32,
}

/// Baum-Welch on inputs that are known not to change. [`Training`] adds the checks that they do not.
#[derive(Clone, Debug)]
pub(super) struct Run<const N: usize, const M: usize, A: Pace<N, M>, R: Starts<N, M>> {
    pub pass: Pass<N, M>,
    iterations: u32,
    /// Whether `reached` is on the same data and settings, and for the model before this one.
    can_compare: bool,
    /// The objective of the last model that was measured and kept.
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
        Self { run: Run::new(), checksum: Checksum::NEW, pass_model: 0, last: None }
    }

    /// Takes up to `budget` forward or backward steps. If that completes a pass over the data, it
    /// hashes the data to check it, updates `hmm`, and reports. After a final report, the next call
    /// begins a new run.
    ///
    /// Until a report, each call needs the same model and sequences, and the workspace as the last
    /// one left it. After a report, plain training may go on with another model, other data or other
    /// settings: the iterations count on, and convergence is judged afresh. With acceleration or
    /// restarts, the whole run needs the same ones: [`stop`](Self::stop) it first to keep its best model.
    ///
    /// # Errors
    /// [`Error::Disturbed`] if any of that changed, at the latest when the pass is complete. The next
    /// call then begins a new run from what it is given.
    ///
    /// Otherwise as [`Trainer::fit`], or [`Error::Setting`] for a budget of 0. The run is kept, and
    /// after an error in the data the next call begins the pass again. No error changes `hmm`.
    pub fn step<O: Observation<N>, const BYTES: usize>(
        &mut self,
        trainer: &Trainer<impl Prior<N, M>, A, R>,
        hmm: &mut Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        budget: usize,
    ) -> Result<Option<Report>, Error> {
        trainer.settings.check()?;
        if budget == 0 {
            return Err(Error::Setting { setting: Setting::Budget, value: 0.0 });
        }
        let outcome = match self.advance(hmm, sequences, workspace, budget) {
            Ok(None) => return Ok(None),
            Ok(Some(data)) => self.conclude(trainer, hmm, data).map(Some),
            Err(error) => Err(error),
        };
        match outcome {
            Ok(_) => {}
            Err(Error::Disturbed) => self.reset(),
            Err(_) => self.run.pass.clear(),
        }
        outcome
    }

    /// Ends the run early, leaves the best model so far in `hmm`, and reports on it. In the middle
    /// of a run, acceleration or a restart may have left a worse one there.
    ///
    /// If `hmm` is not the model that the last pass left, it stays as it is. The report then has no
    /// iterations and a likelihood of zero, as it does when there is no run to end.
    pub fn stop(&mut self, hmm: &mut Hmm<N, M>) -> Report {
        if self.last.take().is_some_and(|last| last.model == hmm.fingerprint()) {
            return self.run.stop(hmm);
        }
        self.reset();
        Report { status: Status::Stopped, likelihood: Probability::ZERO, ..Report::BLANK }
    }

    /// Abandons the run, in place.
    pub fn reset(&mut self) {
        self.run.reset();
        self.last = None;
    }

    /// Goes on with the pass. If that completes it, this returns the hash of the data.
    fn advance<O: Observation<N>, const BYTES: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        budget: usize,
    ) -> Result<Option<u32>, Error> {
        let Self { run: Run { pass, .. }, checksum, pass_model, .. } = self;
        if !pass.has_begun() {
            (*checksum, *pass_model) = (Checksum::NEW, hmm.fingerprint());
        } else if *pass_model != hmm.fingerprint() || pass.sequence >= sequences.len() {
            return Err(Error::Disturbed);
        }
        // The rows follow from these, so a workspace with this stamp has the right rows. It is never zero.
        let stamp_for = |pass: &Pass<N, M>, checksum: &Checksum| {
            hash_of([*pass_model, checksum.so_far(), pass.form as u32, BYTES as u32]) | 1
        };
        if pass.is_within_sequence() {
            // The stamp comes off, since the rows are about to change.
            let stamp = workspace.stamped().map(|(stamp, _)| core::mem::take(stamp));
            if stamp != Some(stamp_for(pass, checksum)) {
                return Err(Error::Disturbed);
            }
        }
        if pass.advance(hmm, sequences, workspace, budget, checksum)? {
            return checksum.verify(sequences).map(Some).ok_or(Error::Disturbed);
        }
        if let Some((stamp, _)) = workspace.stamped() {
            *stamp = stamp_for(pass, checksum);
        }
        Ok(None)
    }

    /// Acts on a complete pass over the `data` that has this hash.
    fn conclude(
        &mut self,
        trainer: &Trainer<impl Prior<N, M>, A, R>,
        hmm: &mut Hmm<N, M>,
        data: u32,
    ) -> Result<Report, Error> {
        let given = Inputs { model: hmm.fingerprint(), data, settings: hash_of_settings(trainer) };
        if self.last.is_some_and(|last| last != given) {
            // These keep models from earlier passes, which no longer apply.
            if A::relaxation(&mut self.run.pace).is_some() || R::contest(&mut self.run.starts).is_some() {
                return Err(Error::Disturbed);
            }
            self.run.can_compare = false;
        }
        let report = self.run.conclude(trainer, hmm);
        self.last =
            (report.status == Status::Running).then_some(Inputs { model: hmm.fingerprint(), ..given });
        Ok(report)
    }
}

fn hash_of_settings<const N: usize, const M: usize>(
    trainer: &Trainer<impl Prior<N, M>, impl Pace<N, M>, impl Starts<N, M>>,
) -> u32 {
    let Settings { rules, max_iterations, tolerance } = trainer.settings;
    let prior =
        trainer.prior.table().map_or(0, |table| hash_of(table.cells().iter().map(|cell| cell.to_bits())));
    let restarts = hash_of(trainer.starts.restarts().to_words());
    hash_of([hash_of(rules.to_words()), max_iterations, tolerance.to_bits(), prior, restarts])
}

impl<const N: usize, const M: usize, A: Pace<N, M>, R: Starts<N, M>> Run<N, M, A, R> {
    pub const fn new() -> Self {
        Self {
            pass: Pass::new(),
            iterations: 0,
            can_compare: false,
            reached: Objective::ZERO,
            started_alike: false,
            pace: A::NEW,
            starts: R::NEW,
        }
    }

    /// Ends the run, and leaves its best model in `hmm`.
    pub fn stop(&mut self, hmm: &mut Hmm<N, M>) -> Report {
        if let Some(relaxation) = A::relaxation(&mut self.pace) {
            relaxation.fall_back(hmm);
        }
        let mut report = self.report(Status::Stopped);
        if let Some(contest) = R::contest(&mut self.starts) {
            report = contest.stop(hmm, report, self.reached);
        }
        self.reset();
        report
    }

    fn reset(&mut self) {
        self.pass.clear();
        (self.iterations, self.can_compare, self.reached) = (0, false, Objective::ZERO);
        if let Some(relaxation) = A::relaxation(&mut self.pace) {
            relaxation.settle();
        }
        if let Some(contest) = R::contest(&mut self.starts) {
            contest.reset();
        }
    }

    fn report(&self, status: Status) -> Report {
        Report { status, start: 0, iterations: self.iterations, likelihood: self.reached.likelihood }
    }

    /// Acts on a complete pass, and clears it for the next.
    #[inline(never)]
    pub fn conclude(&mut self, trainer: &Trainer<impl Prior<N, M>, A, R>, hmm: &mut Hmm<N, M>) -> Report {
        let (settings, prior) = (&trainer.settings, trainer.prior.table());
        let objective = Objective {
            likelihood: self.pass.likelihood,
            log_prior: settings.rules.log_prior(hmm, &self.pass.counts, prior),
        };
        let stalled = self.has_stalled(settings, hmm, objective);
        let converged = stalled && !self.has_leapt();
        let finished = converged || self.iterations >= settings.max_iterations;
        if !self.can_compare {
            self.started_alike = self.emits_within(ALIKE, hmm);
        }
        if finished {
            self.reached = objective;
        } else {
            self.update(settings, prior, hmm, objective, stalled);
        }

        // Restarts are compared by their final models, which only one more pass can measure.
        let measures_last = R::contest(&mut self.starts).is_some();
        let status = if !finished && (measures_last || self.iterations < settings.max_iterations) {
            Status::Running
        } else if self.started_alike && self.is_still_alike(hmm) {
            Status::StatesAlike
        } else if converged {
            Status::Converged
        } else {
            Status::OutOfIterations
        };
        let mut report = self.report(status);
        if let Some(contest) = R::contest(&mut self.starts) {
            report = contest.follow(
                trainer.starts.restarts(),
                &settings.rules,
                hmm,
                &self.pass.counts,
                report,
                objective,
            );
        }
        self.can_compare = !finished;
        if finished {
            self.iterations = 0;
        }
        if report.status == Status::Running {
            self.pass.clear();
        } else {
            self.reset();
        }
        report
    }

    /// Whether the last update gained less than the tolerance.
    fn has_stalled(&self, settings: &Settings, hmm: &Hmm<N, M>, objective: Objective) -> bool {
        if !self.can_compare || settings.tolerance == 0.0 {
            return false;
        }
        let gain = objective.gain_over(self.reached);
        // A real fall, as when the floor raises entries, is no sign of an optimum.
        let rounding = 2e-4 + 1e-6 * to_f32(self.pass.observations as i64);
        // The way off a plateau starts with gains below any useful tolerance.
        let enough =
            if self.emits_within(NEARLY_ALIKE, hmm) { 0.0 } else { settings.tolerance * self.readings() };
        (-rounding..=enough).contains(&gain)
    }

    fn is_still_alike(&self, hmm: &Hmm<N, M>) -> bool {
        self.emits_within(NEARLY_ALIKE, hmm)
            && self.emits_within(ALIKE + EDGE_READINGS / self.readings(), hmm)
    }

    fn readings(&self) -> f32 {
        to_f32(self.pass.readings as i64)
    }

    /// A leap may gain little by going too far, so only a plain update can show convergence.
    fn has_leapt(&mut self) -> bool {
        A::relaxation(&mut self.pace).is_some_and(|relaxation| relaxation.has_leapt())
    }

    /// Takes one iteration from `hmm`, whose `objective` the pass has measured.
    fn update(
        &mut self,
        settings: &Settings,
        prior: Option<&Table<N, M>>,
        hmm: &mut Hmm<N, M>,
        objective: Objective,
        stalled: bool,
    ) {
        let previous = core::mem::replace(&mut self.reached, objective);
        self.iterations += 1;
        if let Some(relaxation) = A::relaxation(&mut self.pace) {
            if relaxation.has_leapt() && objective.gain_over(previous) < 0.0 {
                self.reached = previous;
                return relaxation.fall_back(hmm);
            }
            // The first update shows no trend, and no pass would check a leap in the last.
            if !stalled && (2..settings.max_iterations).contains(&self.iterations) {
                return relaxation.leap(&settings.rules, hmm, &mut self.pass.counts, prior);
            }
            relaxation.settle();
        }
        settings.rules.reestimate(hmm, &self.pass.counts, prior);
    }

    /// Whether the data has symbols, and the emissions of every state are within `limit` of the first's.
    #[inline(never)]
    fn emits_within(&self, limit: f32, hmm: &Hmm<N, M>) -> bool {
        let emissions = |state| hmm.table().row(Row::Emission { state });
        let distance = |state| emissions(state).zip(emissions(0)).map(|(a, b)| (a - b).abs()).sum::<f32>();
        let counts = &self.pass.counts;
        let mut counted =
            counts.total.emission.as_flattened().iter().chain(counts.recent.emission.as_flattened());
        N > 1
            && M > 1
            && (1..N).all(|state| distance(state) < limit)
            && counted.any(|count| count.to_bits() != 0)
    }
}

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// Becomes the model whose table training has kept.
    pub(super) fn restore(&mut self, kept: &Table<N, M>) {
        self.edit(kept.end.iter().any(|end| end.to_bits() != 0), |table| table.copy_from(kept));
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
        defmt::write!(f, "Training {{ iterations: {=u32} }}", self.run.iterations);
    }
}
