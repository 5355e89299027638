//! Knowing the activity, and what it stands on: labels for chains, frozen states, gaps and expected times.

#[path = "../support/mod.rs"]
mod support;

mod durations;
mod freezing;
mod gaps;
mod labels;
mod recordings;
mod times;
mod training;

use microhmm::{Categorical, Chains, Model, Workspace, activity::Activity, chains};
use rand_core::Rng;
use support::families::uniform;

/// The one shape that most tests use: three chains, of three, two and one states, over four symbols.
type Hmm = chains::Hmm<6, 4, 2, 3>;
type Symbols = Activity<6, 3, Categorical<6, 4>>;
type Room = Workspace<16_384>;

const LENGTHS: [usize; 3] = [3, 2, 1];
const LABEL_OF: [usize; 6] = [0, 0, 0, 1, 1, 2];

/// A model that takes each way out of a state with up to this chance of `leaving`. The last chain cannot lead to
/// the second, and no sequence starts in it.
fn random_model(leaving: f32, has_end: bool, rng: &mut impl Rng) -> Hmm {
    let mut chance = || leaving * (0.05 + 0.95 * uniform(rng));
    let links = [[0.0, chance(), chance()], [chance(), 0.0, chance()], [chance(), 0.0, 0.0]];
    let end = [(); 6].map(|()| if has_end { 0.1 * chance() } else { 0.0 });
    let moves = std::array::from_fn(|state| {
        let is_last = [2, 4, 5].contains(&state);
        let (next, linked) =
            if is_last { (0.0, links[LABEL_OF[state]].iter().sum()) } else { (chance(), 0.0) };
        [1.0 - (next + linked + end[state]), next]
    });
    let emission = [(); 6].map(|()| {
        let row = [(); 4].map(|()| 0.01 + uniform(rng).powi(3));
        row.map(|entry| entry / row.iter().sum::<f32>())
    });
    let chains =
        Chains::joined([0.5, 0.0, 0.1, 0.3, 0.1, 0.0], LENGTHS, moves, links, has_end.then_some(end));
    Model::from_parts(chains.unwrap(), Categorical::new(emission).unwrap())
}

/// Each stay of a path, as its label and its length.
fn stays(labels: &[u8]) -> Vec<(usize, usize)> {
    labels.chunk_by(|a, b| a == b).map(|stay| (stay[0].into(), stay.len())).collect()
}

/// The labels that come with no delay.
fn tracked<const N: usize, const K: usize, E: microhmm::Emissions<N>, const WIDTH: usize>(
    activity: &Activity<N, K, E, WIDTH>,
    readings: &[impl microhmm::Observation<N, E::Reading> + Copy],
) -> Vec<u8> {
    let mut tracker = microhmm::activity::Tracker::new();
    readings.iter().map(|&reading| tracker.update(activity, reading).unwrap().label as u8).collect()
}

/// Those that come after `LAG` readings.
fn delayed<
    const LAG: usize,
    const N: usize,
    const K: usize,
    E: microhmm::Emissions<N>,
    const WIDTH: usize,
>(
    activity: &Activity<N, K, E, WIDTH>,
    readings: &[impl microhmm::Observation<N, E::Reading> + Copy],
) -> Vec<u8> {
    let (mut tracker, mut estimates) = (microhmm::activity::DelayedTracker::<N, LAG>::new(), Vec::new());
    readings.iter().for_each(|&reading| estimates.extend(tracker.push(activity, reading).unwrap()));
    tracker.finish(activity, |estimate| estimates.push(estimate)).unwrap();
    estimates.iter().map(|estimate| estimate.label as u8).collect()
}

/// Those of the whole sequence.
fn decoded<const N: usize, const K: usize, E: microhmm::Emissions<N>, const WIDTH: usize>(
    activity: &Activity<N, K, E, WIDTH>,
    readings: &[impl microhmm::Observation<N, E::Reading>],
) -> Vec<u8> {
    let mut labels = vec![0; readings.len()];
    activity.decode(readings, &mut labels, &mut Room::new()).unwrap();
    labels
}
