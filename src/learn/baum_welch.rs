//! Baum-Welch: an E step over all the data, an M step, and again until the objective stops rising.

use super::{
    Acceleration, Learnable, Prior, Report, Starts, Status, Trainer,
    alike::{ALIKE, NEARLY_ALIKE, emits_within, limit_after},
    data_pass::DataPass,
    snapshot::Parameters,
    trainer::Settings,
};
use crate::{Model, Probability, Transitions, kernel::cells, number::to_f32};

/// Baum-Welch on inputs that are known not to change. [`Training`](super::Training) adds the checks that they do not.
#[derive(Clone, Debug)]
pub(super) struct BaumWelch<
    const N: usize,
    T: Transitions<N>,
    E: Learnable<N>,
    A: Acceleration<N, T, E>,
    R: Starts<N, T, E>,
> {
    pub pass: DataPass<N, T, E>,
    iterations: u32,
    /// Whether `reached` is on the same data and settings, and for the model before this one.
    can_compare: bool,
    /// The objective of the last model that was measured and kept.
    reached: Objective,
    started_alike: bool,
    acceleration: A::State,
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

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, A: Acceleration<N, T, E>, R: Starts<N, T, E>>
    BaumWelch<N, T, E, A, R>
{
    pub const fn new() -> Self {
        Self {
            pass: DataPass::new(),
            iterations: 0,
            can_compare: false,
            reached: Objective::ZERO,
            started_alike: false,
            acceleration: A::NEW,
            starts: R::NEW,
        }
    }

    /// Ends the run, and leaves its best model in `hmm`.
    pub fn stop(&mut self, hmm: &mut Model<N, T, E>) -> Report {
        if let Some(relaxation) = A::relaxation(&mut self.acceleration) {
            relaxation.fall_back(hmm);
        }
        let mut report = self.report(Status::Stopped);
        if let Some(best_restart) = R::best_restart(&mut self.starts) {
            report = best_restart.stop(hmm, report, self.reached);
        }
        self.reset();
        report
    }

    pub fn reset(&mut self) {
        self.pass.clear();
        (self.iterations, self.can_compare, self.reached) = (0, false, Objective::ZERO);
        if let Some(relaxation) = A::relaxation(&mut self.acceleration) {
            relaxation.accept();
        }
        if let Some(best_restart) = R::best_restart(&mut self.starts) {
            best_restart.reset();
        }
    }

    fn report(&self, status: Status) -> Report {
        Report { status, start: 0, iterations: self.iterations, likelihood: self.reached.likelihood }
    }

    #[cfg(feature = "defmt")]
    pub const fn iterations(&self) -> u32 {
        self.iterations
    }

    /// Whether it holds models from earlier passes, which would not apply to other data or settings.
    pub fn keeps_models(&mut self) -> bool {
        A::relaxation(&mut self.acceleration).is_some() || R::best_restart(&mut self.starts).is_some()
    }

    /// Judges convergence afresh, since the next objective cannot be compared with the last.
    pub fn forget_objective(&mut self) {
        self.can_compare = false;
    }

    /// Completes an iteration, once `pass` holds the E step over all the data.
    ///
    /// It is inlined down to the M step, so that a firmware links nothing for the settings that it leaves alone.
    #[inline]
    pub fn conclude(
        &mut self,
        trainer: &Trainer<impl Prior<N, T, E>, A, R>,
        hmm: &mut Model<N, T, E>,
    ) -> Report {
        let (settings, prior) = (&trainer.settings, trainer.prior.parameters());
        let log_prior = settings.m_step.log_prior(hmm, &self.pass.counts, prior);
        let objective = Objective { likelihood: self.pass.likelihood, log_prior };
        if !self.can_compare {
            self.started_alike = self.emits_within(ALIKE, hmm);
        }
        let stalled = self.has_stalled(settings, hmm, objective);
        let converged = stalled && !self.has_leapt();
        let finished = converged || self.iterations >= settings.max_iterations;
        if finished {
            self.reached = objective;
        } else {
            self.update(settings, prior, hmm, objective, stalled);
        }

        let mut report = self.report(Status::Running);
        report.status = self.status(settings, hmm, finished, converged);
        if let Some(best_restart) = R::best_restart(&mut self.starts) {
            report = best_restart.follow(
                trainer.starts.restarts(),
                &settings.m_step,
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
        report
    }

    /// Makes ready for the pass after one that gave this `report`.
    pub fn prepare(&mut self, report: &Report) {
        if report.status == Status::Running {
            self.pass.clear();
        } else {
            self.reset();
        }
    }

    /// Whether the run from this start goes on, and if not, why.
    fn status(
        &mut self,
        settings: &Settings,
        hmm: &Model<N, T, E>,
        finished: bool,
        converged: bool,
    ) -> Status {
        // Restarts are compared by their final models, which only one more pass can measure.
        let measures_last = R::best_restart(&mut self.starts).is_some();
        if !finished && (measures_last || self.iterations < settings.max_iterations) {
            Status::Running
        } else if self.started_alike && self.emits_within(limit_after(self.readings()), hmm) {
            Status::StatesAlike
        } else if converged {
            Status::Converged
        } else {
            Status::OutOfIterations
        }
    }

    /// Whether the last update gained less than the tolerance.
    fn has_stalled(&self, settings: &Settings, hmm: &Model<N, T, E>, objective: Objective) -> bool {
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

    fn readings(&self) -> f32 {
        to_f32(self.pass.readings as i64)
    }

    /// A leap may gain little by going too far, so only a plain update can show convergence.
    fn has_leapt(&mut self) -> bool {
        A::relaxation(&mut self.acceleration).is_some_and(|relaxation| relaxation.has_leapt())
    }

    /// Takes one iteration from `hmm`, whose `objective` the pass has measured.
    fn update(
        &mut self,
        settings: &Settings,
        prior: Option<Parameters<'_, N, T, E>>,
        hmm: &mut Model<N, T, E>,
        objective: Objective,
        stalled: bool,
    ) {
        let previous = core::mem::replace(&mut self.reached, objective);
        self.iterations += 1;
        if let Some(relaxation) = A::relaxation(&mut self.acceleration) {
            if relaxation.has_leapt() && objective.gain_over(previous) < 0.0 {
                self.reached = previous;
                return relaxation.fall_back(hmm);
            }
            // The first update shows no trend, and no pass would check a leap in the last.
            if !stalled && (2..settings.max_iterations).contains(&self.iterations) {
                return relaxation.leap(&settings.m_step, hmm, &mut self.pass.counts, prior);
            }
            relaxation.accept();
        }
        settings.m_step.reestimate(hmm, &self.pass.counts, prior);
    }

    /// Whether the data says anything about the emissions, and those of every state are within `limit` of the first's.
    fn emits_within(&self, limit: f32, hmm: &Model<N, T, E>) -> bool {
        let halves = [&self.pass.counts.total.1, &self.pass.counts.recent.1];
        emits_within(limit, hmm.emissions())
            && halves.into_iter().flat_map(cells).any(|sum| sum.to_bits() != 0)
    }
}
