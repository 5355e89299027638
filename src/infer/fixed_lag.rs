//! Smoothing with a fixed delay.

use heapless::Deque;

use crate::{
    Emissions, Error, Filter, Likelihoods, LogLikelihoods, Model, Observation, Transitions, kernel,
    model::{Evidence, Weights},
    trellis::{
        Accuracy, Alpha, Row, RowRef,
        forward::{self, Backwards, Direction, Forwards},
        step_with_weights, window_beta,
    },
};

/// The probability of each state `LAG` readings ago, given everything up to now.
///
/// That is what [`Model::posteriors`] gives for the stream so far, leaving ends aside until
/// [`finish`](Self::finish). A push costs about `LAG` + 2 filter steps, and `LAG` is at least 1.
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
    /// How many more results are due before every row of the window is scaled as [`Weights`] are.
    until_scaled: u32,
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
            until_scaled: 0,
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
        let has_result = self.window.is_full();
        if has_result {
            self.take_oldest::<E>(hmm.transitions(), 1);
        }
        let mut scratch = None;
        let weights = if E::IN_LOGARITHMS { None } else { evidence.weights(hmm.emissions(), &mut scratch) };
        let numbers = match weights.filter(|weights| !weights.has_dropped) {
            Some(weights) => kernel::copied(weights.values),
            None => {
                self.until_scaled = self.window.len() as u32 + 1;
                unscaled(evidence, hmm.emissions())
            }
        };
        // There is room now.
        let _ = self.window.push_back(numbers);
        self.in_logarithms = E::IN_LOGARITHMS;
        Ok(has_result.then(|| self.gamma::<E>(hmm.transitions(), None)))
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
            self.note_change(hmm.fingerprint());
            while !self.window.is_empty() {
                self.take_oldest::<E>(hmm.transitions(), 0);
                emit(self.gamma::<E>(hmm.transitions(), Some(hmm.transitions().ending())));
            }
        }
        self.reset();
        outcome
    }

    /// Drops the readings that have no result yet, and starts a new sequence.
    pub fn reset(&mut self) {
        (self.newest, self.oldest, self.beta) = (Filter::new(), Alpha::EMPTY, Alpha::EMPTY);
        (self.in_logarithms, self.until_scaled, self.model) = (false, 0, 0);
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

    #[inline(always)]
    fn follow<E: Emissions<N>>(
        &mut self,
        hmm: &Model<N, impl Transitions<N>, E>,
        observation: &impl Observation<N, E::Reading>,
    ) -> Result<(), Error> {
        if hmm.fingerprint() != self.model {
            kernel::rarely();
            self.newest.check(hmm, observation)?;
            self.note_change(hmm.fingerprint());
        }
        self.newest.step(hmm, observation, Accuracy::EveryState)
    }

    /// Keeps a checkpoint at the newest reading, if that came with a model of another `fingerprint`.
    fn note_change(&mut self, fingerprint: u32) {
        if core::mem::replace(&mut self.model, fingerprint) != fingerprint && !self.window.is_empty() {
            if self.checkpoints.is_full() {
                self.checkpoints.pop_back();
            }
            let checkpoint =
                Checkpoint { alpha: *self.newest.alpha(), position: self.newest.position() as u32 };
            // There is room now.
            let _ = self.checkpoints.push_back(checkpoint);
        }
    }

    /// Takes the oldest reading out of the window, and α forward to it. The filter is `ahead` of the window by so many.
    #[inline(always)]
    fn take_oldest<E: Emissions<N>>(&mut self, transitions: &impl Transitions<N>, ahead: u32) {
        let Some(numbers) = self.window.front() else { return };
        let position = (self.newest.position() as u32).wrapping_sub(self.window.len() as u32 - 1 + ahead);
        if let Some(checkpoint) = self.checkpoints.front().filter(|first| first.position == position) {
            self.oldest.row = checkpoint.alpha;
            self.checkpoints.pop_front();
        } else if E::IN_LOGARITHMS
            || self.until_scaled > 0
            || step_with_weights(transitions, &mut self.oldest, numbers).is_none()
        {
            pass::<E, N>(transitions, Forwards, &mut self.oldest, numbers);
        }
        self.until_scaled = self.until_scaled.saturating_sub(1);
        self.window.pop_front();
    }

    /// γ of the reading that has just left the window. At the end of a sequence, the `ending` is β of the newest.
    #[inline(always)]
    fn gamma<E: Emissions<N>>(
        &mut self,
        transitions: &impl Transitions<N>,
        ending: Option<&[f32; N]>,
    ) -> [f32; N] {
        // β is what w would be after a missing reading.
        let missing = const { &[certain::<E, N>(); N] };
        let (older, newer) = self.window.as_slices();
        let numbers = |place: usize| {
            let index = place.wrapping_sub(1);
            older.get(index).or_else(|| newer.get(index - older.len())).unwrap_or(missing)
        };
        let (length, beta) = (self.window.len(), &mut self.beta);
        let is_plain = ending.is_none() && (E::IN_LOGARITHMS || self.until_scaled == 0);
        if !is_plain || window_beta(transitions, length, numbers, weights_of::<E, N>, &mut beta.row).is_none()
        {
            kernel::rarely();
            *beta = Alpha::EMPTY;
            for place in (0..length + 1).rev() {
                pass::<E, N>(
                    transitions,
                    Backwards(ending.unwrap_or(const { &[1.0; N] })),
                    beta,
                    numbers(place),
                );
            }
        }
        // If the model has changed to one that cannot join this reading to the next, α alone counts.
        let alpha = &self.oldest.row;
        (alpha.shares_with(&beta.row))
            .or_else(|| alpha.numbers().shares_with(RowRef::plain(const { &[1.0; N] })))
            .unwrap_or([0.0; N])
    }
}

/// The number that stands for a likelihood of one.
const fn certain<E: Emissions<N>, const N: usize>() -> f32 {
    if E::IN_LOGARITHMS { 0.0 } else { 1.0 }
}

/// The likelihoods of a valid observation as they are given, with its label applied.
fn unscaled<E: Emissions<N>, const N: usize>(
    evidence: Evidence<'_, E::Reading, N>,
    emissions: &E,
) -> [f32; N] {
    let mut numbers = evidence.as_given(emissions).unwrap_or([certain::<E, N>(); N]);
    let ruled_out = numbers.iter_mut().zip(0..).filter(|(_, state)| !evidence.allowed().contains(state));
    ruled_out.for_each(|(number, _)| *number = if E::IN_LOGARITHMS { f32::NEG_INFINITY } else { 0.0 });
    numbers
}

/// The weights of a waiting reading, whose `numbers` are logarithms or else scaled already.
#[inline(always)]
fn weights_of<'a, E: Emissions<N>, const N: usize>(
    numbers: &'a [f32; N],
    scratch: &'a mut Option<[f32; N]>,
) -> Option<Weights<'a, N>> {
    if E::IN_LOGARITHMS {
        return Observation::<N, [f32; N]>::evidence(numbers).weights(&LogLikelihoods, scratch);
    }
    Some(Weights { values: numbers, exponent: 0, has_dropped: false })
}

/// One step with any `numbers` of a waiting reading.
#[inline(always)]
fn pass<E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    direction: impl Direction<N>,
    row: &mut Alpha<N>,
    numbers: &[f32; N],
) {
    if E::IN_LOGARITHMS {
        pass_given(transitions, &LogLikelihoods, direction, row, numbers);
    } else {
        pass_given(transitions, &Likelihoods, direction, row, numbers);
    }
}

/// [`pass`], for the `given` kind of numbers.
///
/// A step fails only if the model has changed to one that rules the reading out. The row then starts again
/// from that reading, with every state allowed.
#[inline(never)]
fn pass_given<const N: usize>(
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
