//! One kind of emissions that stands for any [`Emission`], whatever its axes, symbols and weight.
//!
//! Its reading is only an index into some [`Readings`], so a long log takes no memory for axes that it lacks.

use std::{array::from_fn, fmt};

use microhmm::{Emissions, Error, Gaussian, Learnable};

use super::{MOST_AXES, MOST_SYMBOLS, Readings};
use crate::model::hmm::{self, Emission};

/// In steps of an axis's resolution. A narrower state would give one rounded value a probability of over one, and
/// training would then spend a state on each value.
const LEAST_DEVIATION: f32 = 0.4;

/// The [`Emission`] of the first few of `N` states. The others can show nothing.
#[derive(Clone, Copy)]
pub struct AnyEmissions<'a, const N: usize> {
    readings: &'a Readings<'a>,
    states: usize,
    weight: f32,
    /// Axes are independent given the state, so each is a Gaussian of its own.
    axes: [Gaussian<N, 1>; MOST_AXES],
    /// Natural logarithms, as `[symbol][state]`.
    table: [[f32; N]; MOST_SYMBOLS],
    /// The trainer's own does not reach a table that is not the library's.
    pseudo_count: f32,
}

/// What the library's `Channels` of a Gaussian and a table sum, with room for every axis and symbol.
type Statistics<const N: usize> = [[f32; N]; MOST_SYMBOLS + MOST_AXES * MOMENTS];
/// The sums of one axis in one state.
const MOMENTS: usize = size_of::<Moments<1>>() / size_of::<f32>();
type Moments<const N: usize> = <Gaussian<N, 1> as Learnable<N>>::Statistics;

impl<'a, const N: usize> AnyEmissions<'a, N> {
    /// `emission` must have the axes and symbols of the `readings`.
    pub fn new(emission: &Emission, readings: &'a Readings<'a>, pseudo_count: f32) -> Result<Self, Error> {
        let (states, weight) = (emission.states(), emission.weight);
        // The padding repeats the last state, and so never has the highest density.
        let column = |rows: &hmm::Matrix, column: usize| from_fn(|state| rows[state.min(states - 1)][column]);
        let mut axes = [Gaussian::new([[0.0]; N], [[1.0]; N])?; MOST_AXES];
        if let Some(hmm::Gaussian { means, deviations }) = &emission.gaussian {
            for (axis, gaussian) in axes.iter_mut().enumerate().take(readings.axes()) {
                let [means, deviations]: [[f32; N]; 2] = [column(means, axis), column(deviations, axis)];
                *gaussian = Gaussian::new(means.map(|mean| [mean]), deviations.map(|deviation| [deviation]))?;
            }
        }
        let mut table = [[0.0; N]; MOST_SYMBOLS];
        if let Some(rows) = &emission.table {
            for (symbol, logarithms) in table.iter_mut().enumerate().take(readings.symbols()) {
                *logarithms = column(rows, symbol).map(f32::ln);
            }
        }
        Ok(Self { readings, states, weight, axes, table, pseudo_count })
    }

    pub fn unpadded(&self) -> Emission {
        let rows = |columns: Vec<[f32; N]>| -> hmm::Matrix {
            (0..self.states).map(|state| columns.iter().map(|column| column[state]).collect()).collect()
        };
        let (axes, table) = (&self.axes[..self.readings.axes()], &self.table[..self.readings.symbols()]);
        let gaussian = (!axes.is_empty()).then(|| hmm::Gaussian {
            means: rows(axes.iter().map(|axis| axis.means().map(|[mean]| mean)).collect()),
            deviations: rows(axes.iter().map(|axis| axis.deviations().map(|[width]| width)).collect()),
        });
        let table = (!table.is_empty()).then(|| rows(table.iter().map(|row| row.map(f32::exp)).collect()));
        Emission { weight: self.weight, gaussian, table }
    }

    /// Where the sums of an axis are in the statistics.
    fn moments(axis: usize) -> std::ops::Range<usize> {
        MOST_SYMBOLS + axis * MOMENTS..MOST_SYMBOLS + (axis + 1) * MOMENTS
    }

    fn moments_mut(statistics: &mut Statistics<N>, axis: usize) -> &mut Moments<N> {
        &mut bytemuck::cast_slice_mut(statistics[Self::moments(axis)].as_flattened_mut())[0]
    }
}

impl<const N: usize> Emissions<N> for AnyEmissions<'_, N> {
    type Reading = u32;
    const IN_LOGARITHMS: bool = true;
    // Or else the library would work out each likelihood once more, only to check it.
    const CAN_GIVE_INVALID: bool = false;

    #[inline(never)]
    fn likelihoods(&self, &index: &u32) -> [f32; N] {
        let mut sums = self.readings.symbol(index).map_or([0.0; N], |symbol| self.table[symbol]);
        for (axis, level) in self.axes.iter().zip(self.readings.levels(index)) {
            sums.iter_mut().zip(axis.likelihoods(&[level])).for_each(|(sum, density)| *sum += density);
        }
        from_fn(|state| if state < self.states { self.weight * sums[state] } else { f32::NEG_INFINITY })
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
    fn count(&self, &index: &u32, gamma: &[f32; N], statistics: &mut Statistics<N>) {
        let gamma = from_fn(|state| if state < self.states { gamma[state] } else { 0.0 });
        if let Some(symbol) = self.readings.symbol(index) {
            statistics[symbol].iter_mut().zip(gamma).for_each(|(count, gamma)| *count += gamma);
        }
        for (axis, (gaussian, level)) in self.axes.iter().zip(self.readings.levels(index)).enumerate() {
            gaussian.count(&[level], &gamma, Self::moments_mut(statistics, axis));
        }
    }

    fn expected(&self) -> Statistics<N> {
        let mut statistics = from_fn(|row| self.table.get(row).map_or([0.0; N], |row| row.map(f32::exp)));
        for (axis, gaussian) in self.axes.iter().enumerate() {
            *Self::moments_mut(&mut statistics, axis) = gaussian.expected();
        }
        statistics
    }

    #[inline(never)]
    fn reestimate(&mut self, statistics: &Statistics<N>) {
        for (axis, (gaussian, resolution)) in
            self.axes.iter_mut().zip(self.readings.resolutions()).enumerate()
        {
            gaussian.reestimate(&bytemuck::cast_slice(statistics[Self::moments(axis)].as_flattened())[0]);
            let deviations =
                gaussian.deviations().map(|[deviation]| [deviation.max(LEAST_DEVIATION * resolution)]);
            *gaussian = Gaussian::new(gaussian.means(), deviations).unwrap_or(*gaussian);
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
