//! Gaussian models for training to start from, made from the data.

use core::array::from_fn;

use libm::logf;
use rand_core::Rng;

use super::Estimate;
use crate::{
    Dense, Emissions, Ends, Error, Gaussian, Learnable, Model, Observation, Skips, StreamObservation,
    Trainer, Transitions,
    kernel::cells_mut,
    learn::{
        Counts,
        equal_split::{PSEUDO_COUNT, equal_shares},
    },
    model::{Parts, shape_left_right},
    signal::{Distance, KMeans},
};

/// The deviation of an axis that never changes, as a share of its value.
const SHARE_IF_CONSTANT: f32 = 1e-3;
/// The clusters of one axis must beat those of all by this many nats a reading. Training can mend a rough
/// clustering, but not one that has split a state along its noise, and the two can score about the same.
const CLEARLY_BETTER: f32 = 0.2;

impl<const N: usize, const D: usize> Model<N, Dense<N>, Gaussian<N, D>> {
    /// A model whose states are the clusters that k-means finds in `sequences`, in the order of their first axis.
    /// Every state can follow every state. The axes may be in any units.
    ///
    /// It clusters all the axes together, and then each alone, and keeps the clusters that best describe the
    /// whole readings. So a sensor with clear levels is not drowned by others that only drift.
    ///
    /// A labelled reading is in the state of its label, and takes its cluster there if it can. This keeps one
    /// [`Counts`] on the stack.
    ///
    /// ```
    /// use microhmm::gaussian;
    /// use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};
    ///
    /// let watts = [[1.0], [3.0], [2.0], [480.0], [520.0], [500.0]];
    /// let hmm = gaussian::Hmm::<2, 1>::k_means(&[watts], Xoshiro128PlusPlus::seed_from_u64(7))?;
    /// assert_eq!(hmm.means(), [[2.0], [500.0]]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Reading`], [`Error::Label`] or [`Error::NoData`].
    pub fn k_means<O: StreamObservation<[f32; D]>>(
        sequences: &[impl AsRef<[O]>],
        mut rng: impl Rng,
    ) -> Result<Self, Error> {
        let mut best = Self::clustered(sequences, |reading| reading, &mut rng)?;
        best.entropy -= CLEARLY_BETTER;
        for axis in (0..D).filter(|_| D > 1) {
            let other = Self::clustered(sequences, |reading| [reading[axis % D]], &mut rng)?;
            if other.clusters >= best.clusters && other.entropy < best.entropy {
                best = other;
            }
        }
        Ok(best.hmm)
    }

    /// The model for the clusters of the axes that `select` picks from each reading.
    fn clustered<O: StreamObservation<[f32; D]>, const AXES: usize>(
        sequences: &[impl AsRef<[O]>],
        select: impl Fn([f32; D]) -> [f32; AXES] + Copy,
        rng: &mut impl Rng,
    ) -> Result<Clustered<N, D>, Error> {
        let mut hmm = Self::spanning(sequences)?;
        hmm.transitions.rebuild(false, |table| {
            cells_mut(&mut table.0).fill(1.0 / N as f32);
            table.1[1].fill(1.0 / N as f32);
        });
        let steps = sequences.iter().flat_map(AsRef::as_ref).map(O::parts);
        let readings = steps.clone().filter_map(|step| step.reading.map(select));
        let clusters = KMeans::<f32, N, AXES>::fit(readings, Distance::Standardised, rng);
        let cluster_of = |step: Parts<[f32; D]>| clusters.cluster_of(&select(step.reading?));
        let states: [usize; N] = states_of(steps.filter_map(|step| Some((cluster_of(step)?, step))));
        let counts = hmm.fit_paths(sequences, |sequence, visit| {
            let mut state = 0;
            for step in sequence.iter().map(O::parts) {
                let clustered = || Some(states[cluster_of(step)? % N]);
                state = step.label.map(|label| label.first).or_else(clustered).unwrap_or(state);
                visit(state, step.reading);
            }
        })?;
        Ok(Clustered { clusters: clusters.found(), entropy: entropy(&hmm.emissions, &counts), hmm })
    }
}

/// One candidate for a start.
struct Clustered<const N: usize, const D: usize> {
    hmm: Model<N, Dense<N>, Gaussian<N, D>>,
    /// It is under N for axes with too few different values, such as a switch. Some states are then unused.
    clusters: usize,
    entropy: f32,
}

/// The nats that it takes to give a reading's state, and then its place within that state, less a constant.
///
/// Unlike a sum of squared distances, it ranks clusterings alike in any units. An axis is taken to have one
/// deviation in all states, so that a cluster of equal readings cannot decide alone.
fn entropy<const N: usize, const D: usize>(
    gaussian: &Gaussian<N, D>,
    counts: &Counts<N, Dense<N>, Gaussian<N, D>>,
) -> f32 {
    let count = |state: usize, axis: usize| -> f32 {
        counts.statistics().iter().map(|half| half[state % N][axis % D][0]).sum()
    };
    let within_states = |axis: usize| {
        let centred = |state| Estimate::new(count(state, axis), 0.0, gaussian.deviation(state, axis));
        (0..N).map(centred).filter(|state| state.count > 0.0).reduce(Estimate::with)
    };
    let sizes = (0..N).map(|state| (0..D).map(|axis| count(state, axis)).sum::<f32>());
    let total: f32 = sizes.clone().sum();
    let shares = sizes.map(|size| size / total).filter(|&share| share > 0.0);
    let of_state: f32 = shares.map(|share| -share * logf(share)).sum();
    let of_place: f32 = (0..D).filter_map(within_states).map(|within| logf(within.deviation)).sum();
    of_state + of_place
}

/// The state that each cluster becomes, given each step with its cluster.
fn states_of<const N: usize, const D: usize>(
    steps: impl Iterator<Item = (usize, Parts<[f32; D]>)>,
) -> [usize; N] {
    let (mut votes, mut levels) = ([[0u32; N]; N], [None; N]);
    for (cluster, step) in steps {
        if let Some(label) = step.label {
            votes[cluster % N][label.first % N] = votes[cluster % N][label.first % N].saturating_add(1);
        }
        let first_axis = step.reading.map(|reading| reading[0]).filter(|value| !value.is_nan());
        let level = &mut levels[cluster % N];
        *level = Estimate::pooled(&[*level, first_axis.map(|value| Estimate::new(1.0, value, 0.0))]);
    }
    let level = |cluster: usize| levels[cluster % N].map_or(f32::INFINITY, |level| level.mean);
    let (mut states, mut is_taken) = ([None; N], [false; N]);
    // The pair with most votes goes first. Without votes, that is the lowest cluster and the lowest state.
    for _ in 0..N {
        let free = (0..N * N)
            .map(|pair| (pair / N % N, pair % N))
            .filter(|&(cluster, state)| states[cluster].is_none() && !is_taken[state]);
        let first = free.min_by(|&(a, to_a), &(b, to_b)| {
            votes[b % N][to_b % N].cmp(&votes[a % N][to_a % N]).then(level(a).total_cmp(&level(b)))
        });
        if let Some((cluster, state)) = first {
            (states[cluster % N], is_taken[state % N]) = (Some(state), true);
        }
    }
    states.map(Option::unwrap_or_default)
}

impl<const N: usize, const D: usize, T: Transitions<N>> Model<N, T, Gaussian<N, D>> {
    /// A left-right model, learnt as if each sequence spent equal time in each state. It starts in state 0,
    /// and from each state stays, moves to the next, or jumps over up to `skips` states. With `Ends(true)`, a sequence
    /// may end in any state, and most likely does in the last.
    ///
    /// Labels count as in [`Counts::add_equal_split`]. This keeps one [`Counts`] on the stack.
    ///
    /// ```
    /// use microhmm::{Ends, Skips, gaussian::chains};
    ///
    /// let strokes = [[[0.5], [1.5], [9.0], [11.0]]];
    /// let hmm = chains::Hmm::<2, 1, 2>::equal_split(Skips(0), Ends(true), &strokes)?;
    /// assert_eq!(hmm.means(), [[1.0], [10.0]]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Reading`], [`Error::Label`] or [`Error::NoData`].
    pub fn equal_split<O: StreamObservation<[f32; D]>>(
        skips: impl Into<Skips>,
        ends: impl Into<Ends>,
        sequences: &[impl AsRef<[O]>],
    ) -> Result<Self, Error> {
        let mut hmm = Self::spanning(sequences)?;
        shape_left_right(&mut hmm.transitions, skips.into().0, ends.into().0);
        hmm.fit_paths(sequences, |sequence, visit| {
            let states = equal_shares::<N>(sequence.iter().map(|step| Some(step.parts().label?.first)));
            states.zip(sequence).for_each(|(state, step)| visit(state, step.parts().reading));
        })?;
        Ok(hmm)
    }

    /// Checks the data, and gives blank transitions with states that are spread over its range. A state that
    /// gets no readings stays like that.
    fn spanning<O: StreamObservation<[f32; D]>>(sequences: &[impl AsRef<[O]>]) -> Result<Self, Error> {
        let mut hmm = Self { transitions: T::BLANK, emissions: Gaussian::BLANK };
        let mut ranges = [[f32::NAN; 2]; D];
        for (index, sequence) in sequences.iter().enumerate() {
            for (step, position) in sequence.as_ref().iter().zip(0..) {
                let evidence = Observation::<N, _>::evidence(step);
                evidence.check(&hmm.emissions, position).map_err(|error| error.in_sequence(index))?;
                for ([least, most], value) in
                    ranges.iter_mut().zip(step.parts().reading.into_iter().flatten())
                {
                    (*least, *most) = (least.min(value), most.max(value));
                }
            }
        }
        if Gaussian::<N, D>::is_missing(&ranges.map(|[least, _]| least)) {
            return Err(Error::NoData);
        }
        for (state, axis) in Gaussian::<N, D>::cells() {
            let [least, most] = ranges[axis % D].map(|end| if end.is_nan() { 0.0 } else { end });
            let (half, place) = (most / 2.0 - least / 2.0, (2 * state + 1) as f32 / N as f32);
            let deviation =
                [half, least.abs() * SHARE_IF_CONSTANT].into_iter().find(|width| width.is_normal());
            hmm.emissions.set(state, axis, least + place * half, deviation.unwrap_or(1.0));
        }
        hmm.emissions.refresh();
        Ok(hmm)
    }

    /// Fits the model to known states: `walk` visits each step of a sequence, with its state and its reading.
    /// Returns the counts.
    fn fit_paths<O>(
        &mut self,
        sequences: &[impl AsRef<[O]>],
        walk: impl Fn(&[O], &mut dyn FnMut(usize, Option<[f32; D]>)),
    ) -> Result<Counts<N, T, Gaussian<N, D>>, Error> {
        // Moments are precise only about a mean that is near, so each state begins at one of its own readings.
        for sequence in sequences {
            walk(sequence.as_ref(), &mut |state, reading| {
                for (axis, value) in
                    reading.into_iter().flatten().enumerate().filter(|(_, value)| !value.is_nan())
                {
                    self.emissions.axes[axis % D][0][state % N] = value;
                }
            });
        }
        let mut counts = Counts::new();
        self.emissions.align(counts.statistics_mut());
        for sequence in sequences {
            let mut previous = None;
            walk(sequence.as_ref(), &mut |state, reading| {
                let gamma = from_fn(|each| if each == state { 1.0 } else { 0.0 });
                reading.inspect(|reading| self.emissions.count(reading, &gamma, &mut counts.recent.1));
                counts.add_move(previous.replace(state), state);
            });
            counts.add_end(previous);
        }
        Trainer::new().pseudo_count(PSEUDO_COUNT)?.reestimate(self, &counts);
        Ok(counts)
    }
}
