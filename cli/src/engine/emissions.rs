//! One kind of emissions that stands for any [`Emission`], whatever its axes, symbols and weight.
//!
//! Its reading is only an index into some [`Readings`], so a long log takes no memory for axes that it lacks.

use std::{array::from_fn, fmt, ops::Range};

use microhmm::{Emissions, Error, Gaussian, Learnable};

use super::{MOST_AXES, MOST_SYMBOLS, Readings};
use crate::model::hmm::{self, Emission, Matrix};

/// Axes are independent given the state, so each group of this many is a Gaussian of its own.
const GROUP: usize = 4;
/// An axis that fills up the last group has a mean of 0 and always reads 0. With this deviation its density is 1.
const NEUTRAL_DEVIATION: f32 = 0.398_942_3;
/// In steps of an axis's resolution. A narrower state would give one rounded value a probability of over one, and
/// training would then spend a state on each value.
const LEAST_DEVIATION: f32 = 0.4;

/// The [`Emission`] of the first few of `N` states. The others can show nothing.
#[derive(Clone, Copy)]
pub struct AnyEmissions<'a, const N: usize> {
    readings: &'a Readings<'a>,
    states: usize,
    weight: f32,
    groups: [Gaussian<N, GROUP>; MOST_AXES / GROUP],
    /// Natural logarithms, as `[symbol][state]`.
    table: [[f32; N]; MOST_SYMBOLS],
    /// The trainer's own does not reach a table that is not the library's.
    pseudo_count: f32,
}

/// The counts of each symbol, and then the [`Moments`] of each group.
type Statistics<const N: usize> = [[f32; N]; MOST_SYMBOLS + MOST_AXES / GROUP * ROWS_OF_MOMENTS];
type Moments<const N: usize> = <Gaussian<N, GROUP> as Learnable<N>>::Statistics;
const ROWS_OF_MOMENTS: usize = size_of::<Moments<1>>() / size_of::<f32>();

impl<'a, const N: usize> AnyEmissions<'a, N> {
    /// `emission` must have the axes and symbols of the `readings`.
    pub fn new(emission: &Emission, readings: &'a Readings<'a>, pseudo_count: f32) -> Result<Self, Error> {
        let (states, weight) = (emission.states(), emission.weight);
        let groups = [Gaussian::new([[0.0; GROUP]; N], [[1.0; GROUP]; N])?; MOST_AXES / GROUP];
        let mut padded =
            Self { readings, states, weight, groups, table: [[0.0; N]; MOST_SYMBOLS], pseudo_count };
        emission.gaussian.iter().try_for_each(|gaussian| padded.set_gaussian(gaussian))?;
        for (state, row) in emission.table.iter().flatten().enumerate() {
            padded.table.iter_mut().zip(row).for_each(|(logarithms, chance)| logarithms[state] = chance.ln());
        }
        Ok(padded)
    }

    pub fn unpadded(&self) -> Emission {
        let table = &self.table[..self.readings.symbols()];
        let row = |state: usize| table.iter().map(|logarithms| logarithms[state].exp()).collect();
        let table = (!table.is_empty()).then(|| (0..self.states).map(row).collect());
        Emission { weight: self.weight, gaussian: self.gaussian(), table }
    }

    fn set_gaussian(&mut self, hmm::Gaussian { means, deviations }: &hmm::Gaussian) -> Result<(), Error> {
        for group in self.groups_in_use() {
            // The states that are added repeat the last, and so never have the highest density.
            let part = |rows: &Matrix, neutral: f32| {
                let row = |state: usize| &rows[state.min(self.states - 1)][group * GROUP..];
                from_fn(|state| from_fn(|axis| row(state).get(axis).copied().unwrap_or(neutral)))
            };
            self.groups[group] = Gaussian::new(part(means, 0.0), part(deviations, NEUTRAL_DEVIATION))?;
        }
        Ok(())
    }

    fn gaussian(&self) -> Option<hmm::Gaussian> {
        let rows = |part: fn(&Gaussian<N, GROUP>) -> [[f32; GROUP]; N]| {
            let groups: Vec<_> = self.groups[self.groups_in_use()].iter().map(part).collect();
            let row = |state: usize| {
                (0..self.readings.axes()).map(|axis| groups[axis / GROUP][state][axis % GROUP]).collect()
            };
            (0..self.states).map(row).collect()
        };
        (self.readings.axes() > 0)
            .then(|| hmm::Gaussian { means: rows(Gaussian::means), deviations: rows(Gaussian::deviations) })
    }

    fn groups_in_use(&self) -> Range<usize> {
        0..self.readings.axes().div_ceil(GROUP)
    }

    /// Each group that is in use, with its part of a reading.
    fn groups_of(&self, index: u32) -> impl Iterator<Item = (usize, [f32; GROUP])> {
        let mut levels = self.readings.levels(index);
        self.groups_in_use().map(move |group| (group, from_fn(|_| levels.next().unwrap_or(0.0))))
    }
}

fn rows_of(group: usize) -> Range<usize> {
    MOST_SYMBOLS + group * ROWS_OF_MOMENTS..MOST_SYMBOLS + (group + 1) * ROWS_OF_MOMENTS
}

fn moments_mut<const N: usize>(statistics: &mut Statistics<N>, group: usize) -> &mut Moments<N> {
    &mut bytemuck::cast_slice_mut(statistics[rows_of(group)].as_flattened_mut())[0]
}

impl<const N: usize> Emissions<N> for AnyEmissions<'_, N> {
    type Reading = u32;
    const IN_LOGARITHMS: bool = true;
    // Or else the library would work out each likelihood once more, only to check it.
    const CAN_GIVE_INVALID: bool = false;

    #[inline(never)]
    fn likelihoods(&self, &index: &u32) -> [f32; N] {
        let mut sums = self.readings.symbol(index).map_or([0.0; N], |symbol| self.table[symbol]);
        for (group, levels) in self.groups_of(index) {
            let densities = self.groups[group].likelihoods(&levels);
            sums.iter_mut().zip(&densities).for_each(|(sum, density)| *sum += density);
        }
        sums.iter_mut().for_each(|sum| *sum *= self.weight);
        sums[self.states..].fill(f32::NEG_INFINITY);
        sums
    }

    /// None: the tool never changes a model that a stream is following.
    fn parameters(&self) -> &[[f32; N]] {
        &[]
    }

    fn is_missing(&index: &u32) -> bool {
        index == Readings::MISSING
    }
}

impl<const N: usize> Learnable<N> for AnyEmissions<'_, N> {
    type Statistics = Statistics<N>;

    #[inline(never)]
    fn count(&self, &index: &u32, &(mut gamma): &[f32; N], statistics: &mut Statistics<N>) {
        gamma[self.states..].fill(0.0);
        if let Some(symbol) = self.readings.symbol(index) {
            statistics[symbol].iter_mut().zip(&gamma).for_each(|(count, gamma)| *count += gamma);
        }
        for (group, levels) in self.groups_of(index) {
            self.groups[group].count(&levels, &gamma, moments_mut(statistics, group));
        }
    }

    fn expected(&self) -> Statistics<N> {
        let mut statistics = from_fn(|row| self.table.get(row).map_or([0.0; N], |row| row.map(f32::exp)));
        for (group, gaussian) in self.groups.iter().enumerate() {
            *moments_mut(&mut statistics, group) = gaussian.expected();
        }
        statistics
    }

    #[inline(never)]
    fn reestimate(&mut self, statistics: &Statistics<N>) {
        for group in self.groups_in_use() {
            self.groups[group]
                .reestimate(&bytemuck::cast_slice(statistics[rows_of(group)].as_flattened())[0]);
        }
        if let Some(mut gaussian) = self.gaussian() {
            for (deviation, step) in
                gaussian.deviations.iter_mut().flatten().zip(self.readings.resolutions().iter().cycle())
            {
                *deviation = deviation.max(LEAST_DEVIATION * step);
            }
            self.set_gaussian(&gaussian).expect("a resolution is a valid deviation");
        }
        let counts = &statistics[..self.readings.symbols()];
        for state in 0..self.states {
            let counts = counts.iter().map(|row| row[state] + self.pseudo_count);
            let total: f32 = counts.clone().sum();
            self.table.iter_mut().zip(counts).for_each(|(row, count)| row[state] = (count / total).ln());
        }
    }
}

impl<const N: usize> fmt::Debug for AnyEmissions<'_, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.unpadded().fmt(f)
    }
}
