//! The label of each reading as it comes.

use super::{Activity, Estimate, hold::Hold};
use crate::{Emissions, Error, Filter, Observation, Workspace};

/// Follows the [`Activity`] of one stream, with no delay. It is a [`Filter`] whose results are by label.
///
/// ```
/// use microhmm::{activity::{Activity, Tracker}, hmm};
///
/// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.99, 0.01], [0.01, 0.99]] };
/// let mut activity = Activity::from_model(hmm);
/// activity.set_least_durations([1, 3]);
/// let mut tracker = Tracker::new();
/// let labels = [0, 1, 0, 0, 0].map(|symbol| tracker.update(&activity, symbol).unwrap().label);
/// assert_eq!(labels, [0, 1, 1, 1, 0]);
/// ```
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Tracker<const N: usize> {
    filter: Filter<N>,
    hold: Hold,
}

impl<const N: usize> Tracker<N> {
    /// A tracker at the start of a sequence.
    pub const fn new() -> Self {
        Self { filter: Filter::new(), hold: Hold::NEW }
    }

    /// Takes the next reading, and gives its label. A label is kept until it has lasted its least duration, so only
    /// the end of the stream can cut a stay short.
    ///
    /// # Errors
    /// As [`Filter::update`].
    pub fn update<const K: usize, E: Emissions<N>, const WIDTH: usize>(
        &mut self,
        activity: &Activity<N, K, E, WIDTH>,
        observation: impl Observation<N, E::Reading>,
    ) -> Result<Estimate<K>, Error> {
        self.filter.update(&activity.model, observation)?;
        Ok(self.hold.next(activity.by_label(&self.filter.belief()), &activity.least, usize::MAX))
    }

    /// Passes over a gap, as [`Filter::skip`] does. The last label counts as having lasted through it.
    ///
    /// # Errors
    /// As [`Filter::skip`].
    pub fn skip<const K: usize, const WIDTH: usize, const BYTES: usize>(
        &mut self,
        activity: &Activity<N, K, impl Emissions<N>, WIDTH>,
        readings: u32,
        workspace: &mut Workspace<BYTES>,
    ) -> Result<(), Error> {
        self.filter.skip(&activity.model, readings, workspace)?;
        if self.hold.has_label() {
            self.hold.pass(readings);
        }
        Ok(())
    }

    /// How many more readings are expected before the label changes or the sequence ends; ∞ if that may never be.
    /// It is at least what is left of the label's least duration.
    pub fn time_to_change<const K: usize, const WIDTH: usize>(
        &self,
        activity: &Activity<N, K, impl Emissions<N>, WIDTH>,
    ) -> f32 {
        let transitions = &activity.model.transitions;
        let times = activity
            .model
            .times_while(|from, to| transitions.layout.chain(from) == transitions.layout.chain(to));
        self.filter.expected_time(transitions, &times).max(self.hold.owed(&activity.least).into())
    }

    /// How many more readings the sequence is expected to have, as [`Filter::time_to_end`] gives.
    pub fn time_to_end<const K: usize, const WIDTH: usize>(
        &self,
        activity: &Activity<N, K, impl Emissions<N>, WIDTH>,
    ) -> f32 {
        self.filter.time_to_end(&activity.model)
    }

    /// The filter of the activity's [`model`](Activity::model), for its likelihood and surprise.
    pub const fn filter(&self) -> &Filter<N> {
        &self.filter
    }

    /// Starts a new sequence.
    pub fn reset(&mut self) {
        *self = Self::new();
    }
}
