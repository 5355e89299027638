//! Baum-Welch a few steps at a time, with checks that nothing changes between the calls.

mod checksum;

use checksum::{Checksum, hash_of};

use super::{
    Acceleration, Learnable, Prior, Report, Starts, Status, Trainer, baum_welch::BaumWelch, trainer::Settings,
};
use crate::{Error, Model, Observation, Probability, Setting, Transitions, Workspace, kernel::cells};

/// The state of a training run, for training a little at a time or from a `static`.
///
/// The result is that of [`Trainer::fit`], bit for bit, whatever the budgets. The last two type
/// parameters must match the trainer's options:
///
/// | the trainer | for an `Hmm<4, 8>` |
/// | --- | --- |
/// | `Trainer::new()` | `Training<4, 8>` |
/// | With [`accelerated`](Trainer::accelerated) | `Training<4, 8, Accelerated>` |
/// | With [`restarts`](Trainer::restarts) | `Training<4, 8, Unaccelerated, Restarts>` |
/// | With both | `Training<4, 8, Accelerated, Restarts>` |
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
pub struct Training<
    const N: usize,
    T: Transitions<N>,
    E: Learnable<N>,
    A: Acceleration<N, T, E> = (),
    R: Starts<N, T, E> = (),
> {
    run: BaumWelch<N, T, E, A, R>,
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

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, A: Acceleration<N, T, E>, R: Starts<N, T, E>>
    Training<N, T, E, A, R>
{
    /// A run that has not begun.
    pub const fn new() -> Self {
        Self { run: BaumWelch::new(), checksum: Checksum::NEW, pass_model: 0, last: None }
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
    pub fn step<O: Observation<N, E::Reading>, const BYTES: usize>(
        &mut self,
        trainer: &Trainer<impl Prior<N, T, E>, A, R>,
        hmm: &mut Model<N, T, E>,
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
    pub fn stop(&mut self, hmm: &mut Model<N, T, E>) -> Report {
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
    fn advance<O: Observation<N, E::Reading>, const BYTES: usize>(
        &mut self,
        hmm: &Model<N, T, E>,
        sequences: &[impl AsRef<[O]>],
        workspace: &mut Workspace<BYTES>,
        budget: usize,
    ) -> Result<Option<u32>, Error> {
        let Self { run: BaumWelch { pass, .. }, checksum, pass_model, .. } = self;
        if !pass.has_begun() {
            (*checksum, *pass_model) = (Checksum::NEW, hmm.fingerprint());
        } else if *pass_model != hmm.fingerprint() || pass.sequence >= sequences.len() {
            return Err(Error::Disturbed);
        }
        // The rows follow from these, so a workspace with this stamp has the right rows. It is never zero.
        let stamp_for = |checksum: &Checksum| hash_of([*pass_model, checksum.so_far(), BYTES as u32]) | 1;
        if pass.is_within_sequence() {
            // The stamp comes off, since the rows are about to change.
            let stamp = workspace.stamped().map(|(stamp, _)| core::mem::take(stamp));
            if stamp != Some(stamp_for(checksum)) {
                return Err(Error::Disturbed);
            }
        }
        if pass.advance(hmm, sequences, workspace, budget, checksum)? {
            return checksum.verify(sequences).map(Some).ok_or(Error::Disturbed);
        }
        if let Some((stamp, _)) = workspace.stamped() {
            *stamp = stamp_for(checksum);
        }
        Ok(None)
    }

    /// Acts on a complete pass over the `data` that has this hash.
    #[inline(never)]
    fn conclude(
        &mut self,
        trainer: &Trainer<impl Prior<N, T, E>, A, R>,
        hmm: &mut Model<N, T, E>,
        data: u32,
    ) -> Result<Report, Error> {
        let given = Inputs { model: hmm.fingerprint(), data, settings: hash_of_settings(trainer) };
        if self.last.is_some_and(|last| last != given) {
            // These keep models from earlier passes, which no longer apply.
            if self.run.keeps_models() {
                return Err(Error::Disturbed);
            }
            self.run.forget_objective();
        }
        let report = self.run.conclude(trainer, hmm);
        self.run.prepare(&report);
        self.last =
            (report.status == Status::Running).then_some(Inputs { model: hmm.fingerprint(), ..given });
        Ok(report)
    }
}

fn hash_of_settings<const N: usize, T: Transitions<N>, E: Learnable<N>>(
    trainer: &Trainer<impl Prior<N, T, E>, impl Acceleration<N, T, E>, impl Starts<N, T, E>>,
) -> u32 {
    let Settings { m_step, max_iterations, tolerance } = trainer.settings;
    let prior = trainer.prior.parameters().map_or(0, |prior| {
        hash_of(cells(prior.table).iter().map(|cell| cell.to_bits()).chain([prior.emissions.fingerprint()]))
    });
    let restarts = hash_of(trainer.starts.restarts().to_words());
    hash_of([hash_of(m_step.to_words()), max_iterations, tolerance.to_bits(), prior, restarts])
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, A: Acceleration<N, T, E>, R: Starts<N, T, E>> Default
    for Training<N, T, E, A, R>
{
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, T: Transitions<N>, E: Learnable<N>, A: Acceleration<N, T, E>, R: Starts<N, T, E>>
    defmt::Format for Training<N, T, E, A, R>
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Training {{ iterations: {=u32} }}", self.run.iterations());
    }
}
