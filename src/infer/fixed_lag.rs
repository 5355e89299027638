//! Smoothing with a fixed delay.

use heapless::Deque;

use crate::{
    Emissions, Error, Filter, Likelihoods, LogLikelihoods, Model, Observation, Transitions,
    trellis::{
        Accuracy, Alpha, Row, RowRef,
        forward::{self, Backwards, Direction, Forwards},
    },
};

/// The probability of each state `LAG` readings ago, given everything up to now.
///
/// That is what [`Model::posteriors`] gives for the stream so far, leaving ends aside until
/// [`finish`](Self::finish). A push costs `LAG` + 3 filter steps, and `LAG` is at least 1.
///
/// The model may differ from one call to the next. Readings that are waiting for a result keep their
/// emission probabilities, and are smoothed by the new transitions, except across a move that those
/// rule out. From the `LAG`th reading after a change, results are exact again: the belief of a
/// [`Filter`] that was given the same models, smoothed by the new one.
///
/// ```
/// use microhmm::{FixedLag, hmm};
///
/// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.8, 0.2], [0.2, 0.8]] };
/// let mut smoother = FixedLag::<2, 2>::new();
/// assert_eq!(smoother.push(&hmm, 0)?, None);
/// assert_eq!(smoother.push(&hmm, 1)?, None);
/// let first = smoother.push(&hmm, 1)?.unwrap();
/// assert!(first[1] > 0.5); // the later readings outweigh the first
/// let mut rest = 0;
/// smoother.finish(&hmm, |_gamma| rest += 1)?;
/// assert_eq!(rest, 2);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct FixedLag<const N: usize, const LAG: usize> {
    /// Runs ahead, so that a bad reading is refused when it comes.
    newest: Filter<N>,
    /// α of the reading before the window.
    oldest: Alpha<N>,
    /// The likelihoods of the readings that have no result yet.
    window: Deque<[f32; N], LAG>,
    /// It is of no use between calls, and here only to spare the stack.
    beta: Alpha<N>,
    /// Whether the window holds logarithms.
    in_logarithms: bool,
    /// The fingerprint of the model that came with the newest reading.
    model: u32,
    /// For the first and the latest change of model within the window. The first is kept so that a
    /// model that changes with every reading cannot put off the correction for ever.
    checkpoints: Deque<Checkpoint<N>, 2>,
}

/// α of the last reading before a change of model.
///
/// `oldest` reaches that reading under the new model, and so may lose a state that it would never
/// regain. It takes this α in place of its own.
#[derive(Clone, Debug)]
struct Checkpoint<const N: usize> {
    alpha: Row<N>,
    /// The filter's position then. The low bits are enough to find it in the window.
    position: u32,
}

impl<const N: usize, const LAG: usize> FixedLag<N, LAG> {
    /// A smoother at the start of a sequence.
    pub const fn new() -> Self {
        Self {
            newest: Filter::new(),
            oldest: Alpha::EMPTY,
            window: Deque::new(),
            beta: Alpha::EMPTY,
            in_logarithms: false,
            model: 0,
            checkpoints: Deque::new(),
        }
    }

    /// Takes the next reading, and returns γ for the one `LAG` before it, once there is one.
    ///
    /// # Errors
    /// As [`Filter::update`]. Or [`Error::Disturbed`], and the sequence is dropped, if the model's
    /// likelihoods are logarithms and those of the waiting readings are not, or the reverse.
    pub fn push<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<Option<[f32; N]>, Error> {
        self.check_kind::<E>()?;
        let evidence = observation.evidence();
        self.follow(hmm, &observation)?;
        let (certain, impossible) = if E::IN_LOGARITHMS { (0.0, f32::NEG_INFINITY) } else { (1.0, 0.0) };
        let mut numbers = evidence.as_given(hmm.emissions()).unwrap_or([certain; N]);
        let ruled_out = numbers.iter_mut().zip(0..).filter(|(_, state)| !evidence.allowed().contains(state));
        ruled_out.for_each(|(number, _)| *number = impossible);
        let oldest = if self.window.is_full() { self.window.pop_front() } else { None };
        // There is room now.
        let _ = self.window.push_back(numbers);
        self.in_logarithms = E::IN_LOGARITHMS;
        Ok(oldest.map(|oldest| self.smooth(hmm, &oldest, &[1.0; N])))
    }

    /// Ends the sequence, hands γ of each reading that is left to `emit`, and starts the next.
    ///
    /// # Errors
    /// [`Error::CannotEnd`]. Nothing is emitted, and the next sequence starts all the same.
    pub fn finish<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        mut emit: impl FnMut([f32; N]),
    ) -> Result<(), Error> {
        self.check_kind::<E>()?;
        let outcome = self.newest.ended(hmm.transitions()).map(drop);
        if outcome.is_ok() {
            self.note_change(hmm.fingerprint(), self.checkpoint(hmm.fingerprint()));
            while let Some(oldest) = self.window.pop_front() {
                emit(self.smooth(hmm, &oldest, hmm.transitions().ending()));
            }
        }
        self.reset();
        outcome
    }

    /// Drops the readings that have no result yet, and starts a new sequence.
    pub fn reset(&mut self) {
        (self.newest, self.oldest, self.beta) = (Filter::new(), Alpha::EMPTY, Alpha::EMPTY);
        (self.in_logarithms, self.model) = (false, 0);
        self.window.clear();
        self.checkpoints.clear();
    }

    /// Drops a sequence whose waiting readings are logarithms if the model's are not, or the reverse.
    fn check_kind<E: Emissions<N>>(&mut self) -> Result<(), Error> {
        if self.in_logarithms != E::IN_LOGARITHMS && !self.window.is_empty() {
            self.reset();
            return Err(Error::Disturbed);
        }
        Ok(())
    }

    #[inline(never)]
    fn follow<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: &impl Observation<N, E::Reading>,
    ) -> Result<(), Error> {
        let checkpoint = self.checkpoint(hmm.fingerprint());
        self.newest.step(hmm, observation, Accuracy::EveryState)?;
        self.note_change(hmm.fingerprint(), checkpoint);
        Ok(())
    }

    /// A checkpoint at the newest reading, if that came with a model of another `fingerprint`.
    fn checkpoint(&self, fingerprint: u32) -> Option<Checkpoint<N>> {
        let has_changed = fingerprint != self.model && !self.window.is_empty();
        has_changed
            .then(|| Checkpoint { alpha: *self.newest.alpha(), position: self.newest.position() as u32 })
    }

    fn note_change(&mut self, fingerprint: u32, checkpoint: Option<Checkpoint<N>>) {
        self.model = fingerprint;
        if let Some(checkpoint) = checkpoint {
            if self.checkpoints.is_full() {
                self.checkpoints.pop_back();
            }
            // There is room now.
            let _ = self.checkpoints.push_back(checkpoint);
        }
    }

    /// γ of `oldest`, which has just left the window, with `ending` for β of the newest reading.
    fn smooth<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        oldest: &[f32; N],
        ending: &[f32; N],
    ) -> [f32; N] {
        if E::IN_LOGARITHMS {
            self.step_to_oldest(hmm.transitions(), &LogLikelihoods, [0.0; N], oldest, ending);
        } else {
            self.step_to_oldest(hmm.transitions(), &Likelihoods, [1.0; N], oldest, ending);
        }
        // If the model has changed to one that cannot join this reading to the next, α alone counts.
        let alpha = self.oldest.row.numbers();
        alpha
            .shares_with(self.beta.row.numbers())
            .or_else(|| alpha.shares_with(RowRef::plain(&[1.0; N])))
            .unwrap_or([0.0; N])
    }

    /// Takes α forward to `oldest`, and β back to it. `missing` is a missing reading in the `given` kind of numbers.
    fn step_to_oldest(
        &mut self,
        transitions: &impl Transitions<N>,
        given: &impl Emissions<N, Reading = [f32; N]>,
        missing: [f32; N],
        oldest: &[f32; N],
        ending: &[f32; N],
    ) {
        let position = (self.newest.position() as u32).wrapping_sub(self.window.len() as u32);
        if let Some(checkpoint) = self.checkpoints.front().filter(|first| first.position == position) {
            self.oldest.row = checkpoint.alpha;
            self.checkpoints.pop_front();
        } else {
            pass(transitions, given, Forwards, &mut self.oldest, oldest);
        }
        // β is what w would be after a missing reading.
        self.beta = Alpha::EMPTY;
        for numbers in self.window.iter().rev().chain([&missing]) {
            pass(transitions, given, Backwards(ending), &mut self.beta, numbers);
        }
    }
}

/// One step with the `numbers` of a waiting reading.
///
/// It fails only if the model has changed to one that rules the reading out. The row then starts again
/// from that reading, with every state allowed.
#[inline(never)]
fn pass<const N: usize>(
    transitions: &impl Transitions<N>,
    given: &impl Emissions<N, Reading = [f32; N]>,
    direction: impl Direction<N>,
    row: &mut Alpha<N>,
    numbers: &[f32; N],
) {
    if forward::step(transitions, given, direction, row, numbers, Accuracy::EveryState).is_none() {
        *row = Alpha::EMPTY;
        forward::step(transitions, given, Backwards(const { &[1.0; N] }), row, numbers, Accuracy::EveryState);
    }
}

impl<const N: usize, const LAG: usize> Default for FixedLag<N, LAG> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const LAG: usize> defmt::Format for FixedLag<N, LAG> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "FixedLag {{ newest: {}, waiting: {=usize} }}", self.newest, self.window.len());
    }
}
