//! A start for a class that is made in several ways: one left-right chain for each, found by clustering its samples.

use core::{array::from_fn, iter::once};

use super::{Counts, Learnable, Trainer, equal_split::PSEUDO_COUNT, stays::LEAST_SHARE};
use crate::{
    Error, Model, Observation, StreamObservation, Transitions,
    kernel::{Log2, cells_mut},
    model::{Given, Scratch, check_from},
};

/// The rounds of k-means. Few samples change their style after this many, and Baum-Welch goes on from there.
const ROUNDS: usize = 8;
/// A style takes at least this many samples, on average.
const LEAST_SAMPLES: usize = 10;
/// A state stays, goes to the next, or skips one.
const MOVES: usize = 3;

/// `count` chains of `states` each, side by side from state 0.
#[derive(Clone, Copy)]
struct Styles {
    count: usize,
    states: usize,
}

impl Styles {
    /// The state at step `t` of a sample that spends equal time in each state of a `style`.
    fn state_at(self, style: usize, t: usize, steps: usize) -> usize {
        let passed = (t as u64 * self.states as u64).checked_div(steps as u64);
        style * self.states + passed.unwrap_or(0) as usize
    }
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> Model<N, T, E> {
    /// Replaces this model with a starting model for a class that is made in up to `styles` ways, such as a
    /// digit that some people draw clockwise. One chain would have to blur them, and would then fit much else too.
    ///
    /// The `samples` are clustered by k-means, as if each spent equal time in each state of its style. Each style
    /// is a left-right chain of `states` states, which starts in one of its first two, skips at most one, and may
    /// end in any. For `states`, take about three quarters of a sample's length, up to 16.
    ///
    /// There is at most one style for every ten samples. Any states that are left over are never reached. Labels
    /// are passed over. This keeps one [`Counts`] on the stack.
    ///
    /// ```
    /// use microhmm::{Ends, Skips, chains};
    ///
    /// let samples = [[[0, 0, 1, 1]; 11], [[1, 1, 0, 0]; 11]].concat();
    /// let mut model = chains::Hmm::<4, 2, 3>::equal_split(Skips(1), Ends(true), &samples)?;
    /// model.split_into_styles(2, 2, &samples)?;
    /// assert!(model.likelihood(&[1, 1, 0, 0])?.ln() > model.likelihood(&[1, 0, 0, 1])?.ln() + 3.0);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// An invalid observation, [`Error::NoData`], or [`Error::Lengths`] unless `styles` × `states` is 1 to `N`.
    /// The model has not changed.
    pub fn split_into_styles<O: StreamObservation<E::Reading>>(
        &mut self,
        styles: usize,
        states: usize,
        samples: &[impl AsRef<[O]>],
    ) -> Result<(), Error> {
        let sum = styles.saturating_mul(states);
        if !(1..=N).contains(&sum) {
            return Err(Error::Lengths { sum, states: N });
        }
        for (index, sample) in samples.iter().enumerate() {
            check_from(&self.emissions, sample.as_ref(), 0).map_err(|error| error.in_sequence(index))?;
        }
        let samples = samples.iter().map(AsRef::as_ref);
        let samples = samples.filter(|sample| sample.iter().any(|step| Self::reading_of(step).is_some()));
        let styles = match samples.clone().count() {
            0 => return Err(Error::NoData),
            samples => Styles { count: styles.min(samples / LEAST_SAMPLES).max(1), states },
        };

        let (trainer, mut counts) = (Trainer::new().pseudo_count(PSEUDO_COUNT)?, const { Counts::new() });
        let mut sizes = [0usize; N];
        self.shape_styles(styles);
        for round in 0..=ROUNDS {
            counts.clear();
            self.emissions.align(counts.statistics_mut());
            let size = |style: &usize| sizes[style % N];
            let empty = (0..styles.count).find(|style| size(style) == 0);
            let largest = (0..styles.count).max_by_key(size);
            sizes = [0; N];
            for (index, sample) in samples.clone().enumerate() {
                // The samples are dealt out at first. Chance makes the styles differ, and each round parts them
                // more. A style that has lost all its samples takes half of the largest's.
                let style = match round {
                    0 => index.checked_rem(styles.count),
                    _ => self.nearest_style(styles, sample),
                };
                let style = empty.filter(|_| round > 0 && style == largest && index % 2 == 0).or(style);
                let style = style.unwrap_or(0) % N;
                sizes[style] += 1;
                self.add_to_style(&mut counts, styles, style, sample);
            }
            trainer.reestimate(self, &counts);
        }
        Ok(())
    }

    fn reading_of(step: &impl StreamObservation<E::Reading>) -> Option<E::Reading> {
        Observation::<N, _>::evidence(step).reading::<E>()
    }

    /// Opens the starts, moves and ends that the styles have, each as likely as the others.
    fn shape_styles(&mut self, Styles { count, states }: Styles) {
        self.transitions.set_lengths((0..T::CHAINS).map(|chain| if chain == 0 { N } else { 0 }));
        self.transitions.rebuild(true, |table| {
            let table = cells_mut(table);
            table.fill(0.0);
            let place = |state: usize| state.checked_rem(states).unwrap_or(0);
            let starts = (0..count * states).filter(|&state| place(state) < 2);
            share_equally(table, starts.map(|state| T::INITIAL + state));
            for from in 0..N {
                let targets = from..from + MOVES.min(states - place(from));
                let moves = targets.filter_map(|to| T::cell_in_one_chain(from, to));
                share_equally(table, moves.chain(once(T::END + from)));
            }
        });
    }

    /// The style whose states fit an equal split of a valid `sample` best.
    fn nearest_style(&self, styles: Styles, sample: &[impl StreamObservation<E::Reading>]) -> Option<usize> {
        let (mut fits, mut scratch) = ([Log2::OF_ONE; N], Scratch::new());
        for (t, step) in sample.iter().enumerate() {
            let Some(given) = step.evidence().given(&self.emissions, &mut scratch) else { continue };
            for (style, fit) in fits.iter_mut().enumerate().take(styles.count) {
                let state = styles.state_at(style, t, sample.len()) % N;
                *fit = fit.plus(match given {
                    Given::Plain(likelihoods) => Log2::of(likelihoods[state]),
                    Given::Logarithms(logarithms) => logarithms[state],
                });
            }
        }
        (0..styles.count).max_by_key(|&style| fits[style % N].0)
    }

    fn add_to_style(
        &self,
        counts: &mut Counts<N, T, E>,
        styles: Styles,
        style: usize,
        sample: &[impl StreamObservation<E::Reading>],
    ) {
        let mut previous = None;
        for (t, step) in sample.iter().enumerate() {
            let state = styles.state_at(style, t, sample.len());
            if let Some(reading) = Self::reading_of(step) {
                let gamma = from_fn(|each| if each == state { 1.0 } else { LEAST_SHARE });
                self.emissions.count(&reading, &gamma, &mut counts.recent.1);
            }
            counts.add_move(previous.replace(state), state);
        }
        counts.add_end(previous);
    }
}

fn share_equally(table: &mut [f32], cells: impl Iterator<Item = usize> + Clone) {
    let share = 1.0 / cells.clone().count() as f32;
    cells.for_each(|cell| table.get_mut(cell).into_iter().for_each(|cell| *cell = share));
}
