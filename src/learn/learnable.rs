//! What emissions must do to be learnt.

use core::fmt::Debug;

use super::m_step::MStep;
use crate::{
    Categorical, Emissions, Group, Likelihoods, LogLikelihoods, SymbolIndex,
    kernel::{Floats, cells, cells_mut},
    model::Entry,
};

/// Emissions that can be learnt: in batch, in one pass, and online.
///
/// The library keeps sums of their statistics, which it adds, scales and merges. So each statistic must be
/// a sum over readings, weighted by γ, the probability of the state at that reading.
///
/// ```
/// use microhmm::{Dense, Emissions, Learnable, Model, Trainer, Workspace};
///
/// /// Events in each interval, with a rate for each state.
/// #[derive(Clone, Copy, Debug)]
/// struct Poisson<const N: usize>([[f32; N]; 1]);
///
/// impl<const N: usize> Emissions<N> for Poisson<N> {
///     type Reading = u16;
///     const IN_LOGARITHMS: bool = true;
///
///     fn likelihoods(&self, &events: &u16) -> [f32; N] {
///         let events = f32::from(events);
///         self.0[0].map(|rate| events * libm::logf(rate) - rate - libm::lgammaf(events + 1.0))
///     }
///
///     fn parameters(&self) -> &[[f32; N]] {
///         &self.0
///     }
/// }
///
/// impl<const N: usize> Learnable<N> for Poisson<N> {
///     type Statistics = [[f32; N]; 2]; // intervals and events
///
///     fn count(&self, &reading: &u16, gamma: &[f32; N], [intervals, events]: &mut Self::Statistics) {
///         for state in 0..N {
///             intervals[state] += gamma[state];
///             events[state] += gamma[state] * f32::from(reading);
///         }
///     }
///
///     fn expected(&self) -> Self::Statistics {
///         [[1.0; N], self.0[0]]
///     }
///
///     fn reestimate(&mut self, [intervals, events]: &Self::Statistics) {
///         for state in (0..N).filter(|&state| intervals[state] > 0.0) {
///             self.0[0][state] = (events[state] / intervals[state]).max(1e-6);
///         }
///     }
/// }
///
/// let sticky = Dense::from_matrix([0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]], None)?;
/// let mut model = Model::from_parts(sticky, Poisson([[1.0, 5.0]]));
/// let events: [u16; 12] = [0, 1, 0, 1, 0, 1, 20, 22, 18, 19, 21, 20];
/// Trainer::new().fit(&mut model, &[events], &mut Workspace::<512>::new())?;
/// assert!((model.emissions().0[0][1] - 20.0).abs() < 0.01);
/// # Ok::<(), microhmm::Error>(())
/// ```
pub trait Learnable<const N: usize>: Emissions<N> + Debug {
    /// `[[f32; N]; K]`, for K sums in each state. They may be negative.
    type Statistics: Floats;

    /// Adds one reading to the `statistics` of each state, times its `gamma`.
    fn count(&self, reading: &Self::Reading, gamma: &[f32; N], statistics: &mut Self::Statistics);

    /// What one reading adds, on average, to the statistics of a state that is sure to have shown it.
    /// A prior, and the pull of an adapter, add a multiple of this.
    fn expected(&self) -> Self::Statistics;

    /// The M step: becomes the emissions that fit the `statistics` best. A state with none must keep its values.
    fn reestimate(&mut self, statistics: &Self::Statistics);

    /// The M step, from the two halves of the counts and with the trainer's settings.
    #[doc(hidden)]
    fn m_step(&mut self, settings: &MStep, [total, recent]: [&Self::Statistics; 2], prior: Option<&Self>) {
        let mut statistics = prior.map_or(bytemuck::zeroed(), Self::expected);
        for ((statistic, total), recent) in
            cells_mut(&mut statistics).iter_mut().zip(cells(total)).zip(cells(recent))
        {
            *statistic = total + recent + settings.prior_strength * *statistic;
        }
        self.reestimate(&statistics);
    }

    /// The logarithm of the prior that [`m_step`](Self::m_step) adds, to within a constant.
    #[doc(hidden)]
    fn log_prior(&self, _settings: &MStep, _prior: Option<&Self>) -> f32 {
        0.0
    }

    /// Replaces each row of a table whose state has `weights`.
    #[doc(hidden)]
    fn set_rows<W: Fn(Entry, f32) -> f32>(&mut self, _: &MStep, _weights: impl FnMut(usize) -> Option<W>) {}
}

impl<const N: usize, const M: usize> Learnable<N> for Categorical<N, M> {
    type Statistics = [[f32; N]; M];

    fn count(&self, symbol: &SymbolIndex, gamma: &[f32; N], counts: &mut [[f32; N]; M]) {
        let counts = self.row_index(symbol).and_then(|row| counts.get_mut(row));
        counts.into_iter().flatten().zip(gamma).for_each(|(count, gamma)| *count += gamma);
    }

    fn expected(&self) -> [[f32; N]; M] {
        self.by_symbol
    }

    fn reestimate(&mut self, counts: &[[f32; N]; M]) {
        MStep::DEFAULT.set_symbols(self, |state| {
            Some(move |entry: Entry, _| {
                Some(counts[entry.to % M][state % N]).filter(|&count| count > 0.0).unwrap_or(0.0)
            })
        });
    }

    fn m_step(&mut self, settings: &MStep, counts: [&Self::Statistics; 2], prior: Option<&Self>) {
        settings.reestimate_symbols(self, counts, prior);
    }

    fn log_prior(&self, settings: &MStep, prior: Option<&Self>) -> f32 {
        settings.log_prior_of_symbols(self, prior)
    }

    fn set_rows<W: Fn(Entry, f32) -> f32>(
        &mut self,
        settings: &MStep,
        weights: impl FnMut(usize) -> Option<W>,
    ) {
        if !settings.is_frozen(Group::Emission) {
            settings.set_symbols(self, weights);
        }
    }
}

macro_rules! nothing_to_learn {
    ($($kind:ty)*) => {$(
        impl<const N: usize> Learnable<N> for $kind {
            type Statistics = [[f32; N]; 0];

            #[inline(always)]
            fn count(&self, _: &[f32; N], _: &[f32; N], _: &mut Self::Statistics) {}

            fn expected(&self) -> Self::Statistics {
                []
            }

            fn reestimate(&mut self, _: &Self::Statistics) {}
        }
    )*};
}
nothing_to_learn!(Likelihoods LogLikelihoods);
