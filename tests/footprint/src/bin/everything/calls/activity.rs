//! The entry points of an activity and its trackers, on Gaussians.

use microhmm::activity::{Activity, DelayedTracker, Row, Tracker};

use super::*;
use crate::state::LONGEST;

type Watch = Activity<N, 2, Gaussian<N, D>>;

pub struct Tracking {
    watch: Watch,
    rows: [Row<[f32; D]>; LONGEST],
    beliefs: [[f32; 2]; LONGEST],
    tracker: Tracker<N>,
    delayed: DelayedTracker<N, 8>,
}

impl Tracking {
    pub fn new() -> Result<Self, Error> {
        let watch = Watch::new([N / 2, N - N / 2], Gaussian::new([[0.0; D]; N], [[1.0; D]; N])?)?;
        let (rows, beliefs) = ([watch.row([0.0; D], None)?; LONGEST], [[0.0; 2]; LONGEST]);
        Ok(Self { watch, rows, beliefs, tracker: Tracker::new(), delayed: DelayedTracker::new() })
    }
}

pub const ALL: List<Call> = activities::<[f32; D]>();

calls!(activities<O: Observation<N, [f32; D]>>(s, input) {
    "Activity::new model from_model" + Watch =>
        Watch::from_model(Watch::new(any([1, N - 1]), *s.tracking.watch.model().emissions())?.model().clone()),
    "Activity::set_least_durations least_durations model_mut" =>
        (s.tracking.watch.set_least_durations(any([2, 3])), s.tracking.watch.least_durations(), s.tracking.watch.model_mut()),
    "Activity::row" => for (t, row) in s.tracking.rows.iter_mut().enumerate() {
        *row = s.tracking.watch.row(any([(t % 7) as f32; D]), any((t % 3 == 0).then_some(t / 30 % 2)))?;
    },
    "Activity::fit" + Watch => s.tracking.watch.fit(&s.trainer, any(&[&s.tracking.rows[..]][..]), &mut s.workspace)?,
    "Activity::personalise" + Watch =>
        s.tracking.watch.personalise(&s.trainer, any(10.0), any(&[&s.tracking.rows[..]][..]), &mut s.workspace)?,
    "Activity::smooth" => s.tracking.watch.smooth(input, any(&mut s.tracking.beliefs[..]), &mut s.workspace)?,
    "Activity::decode" => s.tracking.watch.decode(input, any(&mut s.path[..]), &mut s.workspace)?,
    "Activity::save load" => s.tracking.watch.load(s.tracking.watch.save(any(&mut s.image[..]))?)?,
    "Tracker::update" => for &o in input { keep(s.tracking.tracker.update(&s.tracking.watch, o)?) },
    "Tracker::skip" => s.tracking.tracker.skip(&s.tracking.watch, any(1_000), &mut s.workspace)?,
    "Tracker::time_to_change time_to_end filter reset" => {
        let Tracking { watch, tracker, .. } = &mut s.tracking;
        (tracker.time_to_change(watch), tracker.time_to_end(watch), tracker.filter().position(), tracker.reset())
    },
    "DelayedTracker::push" => for &o in input { keep(s.tracking.delayed.push(&s.tracking.watch, o)?) },
    "DelayedTracker::finish reset" => (s.tracking.delayed.finish(&s.tracking.watch, keep)?, s.tracking.delayed.reset()),
});
