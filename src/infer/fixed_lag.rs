//! Smoothing with a fixed delay.

use heapless::Deque;

use crate::{
    Error, Filter, Hmm, Observation, ScaledRow,
    model::Chain,
    trellis::{Gamma, Vector},
};

/// The probability of each state `LAG` readings ago, given everything up to now.
///
/// That is what [`Hmm::posteriors`] gives for the stream so far, leaving ends aside until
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
#[derive(Clone, Debug, Default)]
pub struct FixedLag<const N: usize, const LAG: usize> {
    /// Runs ahead, so that a bad reading is refused when it comes.
    newest: Filter<N>,
    /// α of the reading before the window.
    settled: ScaledRow<N>,
    /// The likelihoods of the readings that have no result yet.
    window: Deque<[f32; N], LAG>,
    /// It is of no use between calls, and here only to spare the stack.
    beta: ScaledRow<N>,
    /// The fingerprint of the model that came with the newest reading.
    model: u32,
    /// For the first and the latest change of model within the window. The first is kept so that a
    /// model that changes with every reading cannot put off the correction for ever.
    checkpoints: Deque<Checkpoint<N>, 2>,
}

/// α of the last reading before a change of model.
///
/// `settled` reaches that reading under the new model, and so may lose a state that it would never
/// regain. It takes this α in place of its own.
#[derive(Clone, Debug)]
struct Checkpoint<const N: usize> {
    alpha: Vector<N>,
    /// The filter's position then. The low bits are enough to find it in the window.
    position: u32,
}

impl<const N: usize, const LAG: usize> FixedLag<N, LAG> {
    /// A smoother at the start of a sequence.
    pub const fn new() -> Self {
        Self {
            newest: Filter::new(),
            settled: ScaledRow::new(),
            window: Deque::new(),
            beta: ScaledRow::new(),
            model: 0,
            checkpoints: Deque::new(),
        }
    }

    /// Takes the next reading, and returns γ for the one `LAG` before it, once there is one.
    ///
    /// # Errors
    /// As [`Filter::update`].
    pub fn push<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        observation: impl Observation<N>,
    ) -> Result<Option<[f32; N]>, Error> {
        let mut scratch = None;
        let evidence = observation.evidence();
        let emission = evidence.emission(&hmm.table().emission, &mut scratch);
        let likelihoods = *emission.ok_or_else(|| evidence.fault(M, self.newest.position()))?.likelihoods;
        self.follow(hmm, observation)?;
        let oldest = if self.window.is_full() { self.window.pop_front() } else { None };
        // There is room now.
        let _ = self.window.push_back(likelihoods);
        Ok(oldest.map(|oldest| self.settle(hmm, &oldest, &[1.0; N])))
    }

    /// Ends the sequence, hands γ of each reading that is left to `emit`, and starts the next.
    ///
    /// # Errors
    /// [`Error::CannotEnd`]. Nothing is emitted, and the next sequence starts all the same.
    pub fn finish<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        mut emit: impl FnMut([f32; N]),
    ) -> Result<(), Error> {
        let outcome = self.newest.ended(hmm).map(drop);
        if outcome.is_ok() {
            self.note_change(hmm, self.checkpoint(hmm));
            while let Some(oldest) = self.window.pop_front() {
                emit(self.settle(hmm, &oldest, hmm.ending()));
            }
        }
        self.reset();
        outcome
    }

    /// Drops the readings that have no result yet, and starts a new sequence.
    pub fn reset(&mut self) {
        (self.newest, self.settled, self.beta) = (Filter::new(), ScaledRow::new(), ScaledRow::new());
        self.model = 0;
        self.window.clear();
        self.checkpoints.clear();
    }

    #[inline(never)]
    fn follow<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        observation: impl Observation<N>,
    ) -> Result<(), Error> {
        let checkpoint = self.checkpoint(hmm);
        self.newest.update(hmm, observation)?;
        self.note_change(hmm, checkpoint);
        Ok(())
    }

    /// A checkpoint at the newest reading, if that came with another model than `hmm`.
    #[inline(always)]
    fn checkpoint<const M: usize>(&self, hmm: &Hmm<N, M>) -> Option<Checkpoint<N>> {
        let has_changed = hmm.fingerprint() != self.model && !self.window.is_empty();
        has_changed.then(|| Checkpoint {
            alpha: self.newest.alpha().copy(),
            position: self.newest.position() as u32,
        })
    }

    #[inline(always)]
    fn note_change<const M: usize>(&mut self, hmm: &Hmm<N, M>, checkpoint: Option<Checkpoint<N>>) {
        self.model = hmm.fingerprint();
        if let Some(checkpoint) = checkpoint {
            if self.checkpoints.is_full() {
                self.checkpoints.pop_back();
            }
            // There is room now.
            let _ = self.checkpoints.push_back(checkpoint);
        }
    }

    /// γ of `oldest`, which has just left the window, with `finish` for β of the newest reading.
    fn settle<const M: usize>(&mut self, hmm: &Hmm<N, M>, oldest: &[f32; N], finish: &[f32; N]) -> [f32; N] {
        let position = (self.newest.position() as u32).wrapping_sub(self.window.len() as u32);
        if let Some(checkpoint) = self.checkpoints.front().filter(|first| first.position == position) {
            self.settled.vector = checkpoint.alpha.copy();
            self.checkpoints.pop_front();
        } else {
            pass(&mut self.settled, hmm, Hmm::forwards, &hmm.table().initial, oldest);
        }
        let beta = &mut self.beta;
        *beta = ScaledRow::new();
        for likelihoods in self.window.iter().rev().chain([&[1.0; N]]) {
            pass(beta, hmm, Hmm::backwards, finish, likelihoods);
        }
        let (alpha, beta) = (self.settled.vector.view(), &mut beta.vector);
        beta.separate();
        let joint = alpha.dot(beta.view());
        if joint.is_zero() {
            // The model has changed to one that cannot join this reading to the next, so α alone counts.
            beta.set_ending(&[1.0; N], alpha);
        } else {
            beta.anchor(joint);
        }
        Gamma { alpha, beta: beta.view(), is_plain: false }.values()
    }
}

/// One step along `chain`, from `start` if the row is new.
///
/// It fails only if the model has changed to one that rules the reading out. The row then starts again
/// from that reading, with every state allowed.
#[inline(never)]
fn pass<'a, const N: usize, const M: usize>(
    row: &mut ScaledRow<N>,
    hmm: &'a Hmm<N, M>,
    chain: impl Fn(&'a Hmm<N, M>) -> Chain<'a, N>,
    start: &'a [f32; N],
    likelihoods: &[f32; N],
) {
    for start in [start, const { &[1.0; N] }] {
        if row.step(hmm, |hmm| Chain { start, ..chain(hmm) }, likelihoods).is_some() {
            return;
        }
        *row = ScaledRow::new();
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const LAG: usize> defmt::Format for FixedLag<N, LAG> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "FixedLag {{ newest: {}, waiting: {=usize} }}", self.newest, self.window.len());
    }
}
