//! The label of each reading, a fixed number of readings later.

use super::{Activity, Estimate, hold::Hold};
use crate::{Emissions, Error, FixedLag, Observation};

/// Follows the [`Activity`] of one stream, `LAG` readings behind, which gets more of them right. It is a
/// [`FixedLag`] whose results are by label.
///
/// ```
/// use microhmm::{activity::{Activity, DelayedTracker}, hmm};
///
/// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.95, 0.05], [0.05, 0.95]] };
/// let activity = Activity::from_model(hmm);
/// let (mut tracker, mut labels) = (DelayedTracker::<2, 2>::new(), Vec::new());
/// for symbol in [0, 0, 1, 0, 0, 1, 1, 1] {
///     labels.extend(tracker.push(&activity, symbol)?.map(|estimate| estimate.label));
/// }
/// tracker.finish(&activity, |estimate| labels.push(estimate.label))?;
/// assert_eq!(labels, [0, 0, 0, 0, 0, 1, 1, 1]);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct DelayedTracker<const N: usize, const LAG: usize> {
    smoother: FixedLag<N, LAG>,
    hold: Hold,
    /// The readings that have no label yet.
    waiting: usize,
}

impl<const N: usize, const LAG: usize> DelayedTracker<N, LAG> {
    /// A tracker at the start of a sequence.
    pub const fn new() -> Self {
        Self { smoother: FixedLag::new(), hold: Hold::NEW, waiting: 0 }
    }

    /// Takes the next reading, and gives the label of the one `LAG` before it, once there is one.
    ///
    /// # Errors
    /// As [`FixedLag::push`].
    pub fn push<const K: usize, E: Emissions<N>, const WIDTH: usize>(
        &mut self,
        activity: &Activity<N, K, E, WIDTH>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<Option<Estimate<K>>, Error> {
        let outcome = self.smoother.push(&activity.model, observation);
        if matches!(outcome, Err(Error::Disturbed)) {
            self.reset();
        }
        let gamma = outcome?;
        self.waiting += usize::from(gamma.is_none());
        Ok(gamma.map(|gamma| self.hold.next(activity.by_label(&gamma), &activity.least, usize::MAX)))
    }

    /// Ends the sequence, hands the labels that are left to `emit`, and starts the next.
    ///
    /// No label begins that has too few readings left. So the last stay has its least duration too, if that is
    /// at most `LAG` + 1 and the sequence is as long.
    ///
    /// # Errors
    /// As [`FixedLag::finish`].
    pub fn finish<const K: usize, const WIDTH: usize>(
        &mut self,
        activity: &Activity<N, K, impl Emissions<N>, WIDTH>,
        mut emit: impl FnMut(Estimate<K>),
    ) -> Result<(), Error> {
        let outcome = self.smoother.finish(&activity.model, |gamma| {
            emit(self.hold.next(activity.by_label(&gamma), &activity.least, self.waiting));
            self.waiting = self.waiting.saturating_sub(1);
        });
        self.reset();
        outcome
    }

    /// Drops the readings that have no label yet, and starts a new sequence.
    pub fn reset(&mut self) {
        self.smoother.reset();
        (self.hold, self.waiting) = (Hold::NEW, 0);
    }
}
