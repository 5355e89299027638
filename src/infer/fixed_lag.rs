//! Smoothing with a fixed delay.

use heapless::Deque;

use crate::{Error, Filter, Hmm, Observation, ScaledRow, model::Chain, trellis::Gamma};

/// The probability of each state `LAG` readings ago, given everything up to now.
///
/// That is what [`Hmm::posteriors`] gives for the stream so far, leaving ends aside until
/// [`finish`](Self::finish). A push costs `LAG` + 3 filter steps, and `LAG` is at least 1.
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
}

impl<const N: usize, const LAG: usize> FixedLag<N, LAG> {
    /// A smoother at the start of a sequence.
    pub const fn new() -> Self {
        Self {
            newest: Filter::new(),
            settled: ScaledRow::new(),
            window: Deque::new(),
            beta: ScaledRow::new(),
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
    /// [`Error::CannotEnd`]
    pub fn finish<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        mut emit: impl FnMut([f32; N]),
    ) -> Result<(), Error> {
        self.newest.ended(hmm)?;
        while let Some(oldest) = self.window.pop_front() {
            emit(self.settle(hmm, &oldest, hmm.ending()));
        }
        self.reset();
        Ok(())
    }

    /// Drops the readings that have no result yet, and starts a new sequence.
    pub fn reset(&mut self) {
        (self.newest, self.settled, self.beta) = (Filter::new(), ScaledRow::new(), ScaledRow::new());
        self.window.clear();
    }

    #[inline(never)]
    fn follow<const M: usize>(
        &mut self,
        hmm: &Hmm<N, M>,
        observation: impl Observation<N>,
    ) -> Result<(), Error> {
        self.newest.update(hmm, observation)
    }

    /// γ of `oldest`, which has just left the window, with `finish` for β of the newest reading.
    fn settle<const M: usize>(&mut self, hmm: &Hmm<N, M>, oldest: &[f32; N], finish: &[f32; N]) -> [f32; N] {
        let backwards = |hmm| Chain { start: finish, ..Hmm::backwards(hmm) };
        pass(&mut self.settled, hmm, Hmm::forwards, oldest);
        let beta = &mut self.beta;
        *beta = ScaledRow::new();
        for likelihoods in self.window.iter().rev().chain([&[1.0; N]]) {
            pass(beta, hmm, backwards, likelihoods);
        }
        let (alpha, beta) = (self.settled.vector.view(), &mut beta.vector);
        beta.separate();
        beta.anchor(alpha.dot(beta.view()));
        Gamma { alpha, beta: beta.view(), is_plain: false }.values()
    }
}

/// One step. It fails only if the model has changed to one that rules the reading out, which is then passed over.
#[inline(never)]
fn pass<'a, const N: usize, const M: usize>(
    row: &mut ScaledRow<N>,
    hmm: &'a Hmm<N, M>,
    chain: impl Fn(&'a Hmm<N, M>) -> Chain<'a, N>,
    likelihoods: &[f32; N],
) {
    row.step(hmm, chain, likelihoods);
}

#[cfg(feature = "defmt")]
impl<const N: usize, const LAG: usize> defmt::Format for FixedLag<N, LAG> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "FixedLag {{ newest: {}, waiting: {=usize} }}", self.newest, self.window.len());
    }
}
