//! The state or the label of each reading, at any size.

use std::ops::Range;

use anyhow::{Result, bail};
use microhmm::{
    Error, Filter,
    activity::{Activity, Tracker},
    generic::Viterbi,
};

use rayon::prelude::*;

use super::{
    Readings,
    emissions::AnyEmissions,
    padding::{filled, pad},
    sized, with_workspace,
};
use crate::{
    log::Sequence,
    model::{Hmm, Job},
};

/// A longer sequence is decoded this many readings at a time, so that memory stays bounded.
const WINDOW: usize = 1 << 17;
/// A window looks this far beyond each of its ends.
const MARGIN: usize = 1 << 15;

/// What is known about one reading.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The state or the label, given the whole sequence, and its probability.
    pub state: usize,
    pub probability: f32,
    /// The state or the label that a device gives at once, and how unlikely it finds the reading, in nats.
    pub live: usize,
    pub surprise: f32,
}

/// A model, ready to decode the sequences of some readings.
pub struct Decoder<'a>(Box<dyn AnyActivity + 'a>, &'a Readings<'a>);

impl<'a> Decoder<'a> {
    /// For a `job` that gives each reading a state or a label.
    pub fn new(job: &Job, readings: &'a Readings<'a>) -> Result<Self> {
        let activity = match job {
            Job::States { hmm, least_duration } => {
                sized!(dense hmm.states(), boxed(hmm, &[], *least_duration, readings))
            }
            Job::Labels { hmm, least_durations } => {
                sized!(labels hmm.states(), hmm.chains().len(), boxed(hmm, least_durations, 1, readings))
            }
            Job::Classes { .. } | Job::Monitor { .. } => {
                bail!("the model gives no state to a single reading")
            }
        };
        Ok(Self(activity?, readings))
    }

    /// The state or the label of each reading of a `sequence`.
    pub fn path(&self, sequence: &Range<usize>) -> Result<Vec<u8>, Error> {
        let mut path = Vec::with_capacity(sequence.len());
        for (window, kept) in windows(self.1.observations(sequence)) {
            path.extend(&self.0.path(window)?[kept]);
        }
        Ok(path)
    }

    /// The same for all the `sequences` of a log, end to end.
    pub fn paths(&self, sequences: &[Sequence]) -> Result<Vec<u8>, Error> {
        Ok(sequences
            .par_iter()
            .map(|sequence| self.path(&sequence.range))
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    /// Gives `visit` each step of a `sequence`, in order.
    pub fn steps(&self, sequence: &Range<usize>, mut visit: impl FnMut(Step) -> Result<()>) -> Result<()> {
        let mut follow = self.0.follower();
        for (window, kept) in windows(self.1.observations(sequence)) {
            let path = self.0.path(window)?;
            let probabilities = self.0.probabilities(window, &path)?;
            for t in kept {
                let (live, surprise) = follow(window[t])?;
                visit(Step { state: path[t].into(), probability: probabilities[t], live, surprise })?;
            }
        }
        Ok(())
    }
}

/// Each window with its margins, and the part of that which is the window itself.
fn windows(observations: &[u32]) -> impl Iterator<Item = (&[u32], Range<usize>)> {
    (0..observations.len()).step_by(WINDOW).map(|start| {
        let (before, window) = (start.min(MARGIN), &observations[start.saturating_sub(MARGIN)..]);
        (&window[..window.len().min(before + WINDOW + MARGIN)], before..window.len().min(before + WINDOW))
    })
}

/// Takes the next reading, and gives the live state and the surprise.
type Follower<'a> = Box<dyn FnMut(u32) -> Result<(usize, f32), Error> + 'a>;

/// An `Activity` without its sizes.
trait AnyActivity: Sync {
    fn path(&self, observations: &[u32]) -> Result<Vec<u8>, Error>;

    /// The probability of each step of a `path`.
    fn probabilities(&self, observations: &[u32], path: &[u8]) -> Result<Vec<f32>, Error>;

    fn follower(&self) -> Follower<'_>;
}

/// The first labels have these `least` durations, and the rest that of the `others`.
fn boxed<'a, const N: usize, const WIDTH: usize, const K: usize>(
    hmm: &Hmm,
    least: &[u16],
    others: u16,
    readings: &'a Readings<'a>,
) -> Result<Box<dyn AnyActivity + 'a>> {
    let mut activity = Box::new(Activity::from_model(*pad::<N, WIDTH, K>(hmm, readings, 0.0)?));
    activity.set_least_durations(filled(least, others));
    Ok(activity)
}

impl<const N: usize, const WIDTH: usize, const K: usize> AnyActivity
    for Activity<N, K, AnyEmissions<'_, N>, WIDTH>
{
    fn path(&self, observations: &[u32]) -> Result<Vec<u8>, Error> {
        let mut path = vec![0; observations.len()];
        if const { WIDTH == 0 } && self.least_durations() == [1; K] {
            let viterbi = Viterbi::new(self.model());
            with_workspace(|workspace| viterbi.decode(observations, &mut path, workspace))?;
        } else {
            with_workspace(|workspace| self.decode(observations, &mut path, workspace))?;
        }
        Ok(path)
    }

    fn probabilities(&self, observations: &[u32], path: &[u8]) -> Result<Vec<f32>, Error> {
        let mut beliefs = vec![[0.0; K]; observations.len()];
        with_workspace(|workspace| self.smooth(observations, &mut beliefs, workspace))?;
        Ok(beliefs.iter().zip(path).map(|(beliefs, &label)| beliefs[usize::from(label)]).collect())
    }

    fn follower(&self) -> Follower<'_> {
        let (mut tracker, mut filter) = (Tracker::new(), Filter::new());
        Box::new(move |observation| {
            let before = filter.likelihood();
            filter.update(self.model(), observation)?;
            Ok((tracker.update(self, observation)?.label, before.ln_ratio(filter.likelihood())))
        })
    }
}
