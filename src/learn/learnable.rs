//! What emissions must do to be learnt.

use core::fmt::Debug;

use super::{Dice, alike, counts::faded, m_step::MStep};
use crate::{
    Compact, Emissions, Likelihoods, LogLikelihoods,
    kernel::{Floats, cells, cells_mut},
};

/// Emissions that can be learnt: in batch, in one pass, and online.
///
/// The library keeps sums of their statistics, which it adds, scales and merges. So each statistic must be
/// a sum over readings, weighted by γ, the probability of the state at that reading.
///
/// The manual's page on emissions, `docs/emissions.md`, adds Poisson counts in this way.
pub trait Learnable<const N: usize>: Emissions<N> + Debug {
    /// `[[f32; N]; K]`, for K sums in each state. They may be negative.
    type Statistics: Floats;

    /// Adds one reading to the `statistics` of each state, times its `gamma`.
    fn count(&self, reading: &Self::Reading, gamma: &[f32; N], statistics: &mut Self::Statistics);

    /// What one reading adds, on average, to the statistics of a state that is sure to have shown it.
    /// A prior, and the pull of an adapter, add a multiple of this.
    fn expected(&self) -> Self::Statistics;

    /// The M step: sets the parameters that fit the `statistics` best. A state with none must keep its values.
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
        self.reestimate(without_frozen::<N, _>(settings, &mut statistics));
    }

    /// The logarithm of the prior that [`m_step`](Self::m_step) adds, to within a constant.
    #[doc(hidden)]
    fn log_prior(&self, _settings: &MStep, _prior: Option<&Self>) -> f32 {
        0.0
    }

    /// [`count`](Self::count), for an adapter, which must outlast wild readings and stuck sensors. The
    /// `window` has the readings around this one, and this one.
    #[doc(hidden)]
    fn count_online(
        &self,
        reading: &Self::Reading,
        _window: impl Iterator<Item = Self::Reading> + Clone,
        gamma: &[f32; N],
        statistics: &mut Self::Statistics,
    ) {
        self.count(reading, gamma, statistics);
    }

    /// Whether a cell of the statistics is a sum. Any other is part of their *origin*: what the sums are
    /// measured from, such as a mean. It has a number in each half of the counts, and neither is added or scaled.
    #[doc(hidden)]
    fn is_sum(_cell: usize) -> bool {
        true
    }

    /// Whether a cell of the statistics may be negative.
    #[doc(hidden)]
    fn is_signed(_cell: usize) -> bool {
        !Self::IS_TABLE
    }

    /// Moves both halves of the counts to the origin that [`count`](Self::count) measures from.
    #[doc(hidden)]
    fn align(&self, _counts: [&mut Self::Statistics; 2]) {}

    /// Moves them to the origin of `others`, which are about to be added.
    #[doc(hidden)]
    fn align_with(_counts: [&mut Self::Statistics; 2], _others: [&Self::Statistics; 2]) {}

    /// Keeps only `share` of the sums of one `state`. `usage` is the recent visits to every state.
    #[doc(hidden)]
    fn decay(&self, statistics: &mut Self::Statistics, state: usize, share: f32, _usage: &[f32; N]) {
        for (cell, sum) in cells_mut(statistics).iter_mut().enumerate() {
            if cell % N == state && Self::is_sum(cell) {
                *sum = faded(sum.abs(), share).copysign(*sum);
            }
        }
    }

    /// Whether every state differs from the first by less than `limit`, where 1 is plainly different.
    /// `None` if there is nothing to learn, and so nothing for states to differ in.
    #[doc(hidden)]
    fn emits_within(&self, limit: f32) -> Option<bool> {
        // The parameters may be in any unit, so their differences are relative.
        let difference = |a: f32, b: f32| (a - b).abs() / (a.abs() + b.abs() + f32::MIN_POSITIVE);
        let rows = self.parameters();
        (!rows.is_empty()).then(|| alike::rows_are_within(limit, rows, difference))
    }

    /// Acceleration: goes to `update`, which an M step made of this, and `times` as far again. By default
    /// it stops at `update`, since the parameters beyond may not be valid.
    #[doc(hidden)]
    fn stretch(&mut self, _settings: &MStep, update: &Self, _times: f32) {
        *self = *update;
    }

    /// Restarts: becomes a random start for the data that gave `counts`. By default each state is fitted
    /// to a random blend of the counts of all, which is valid for any statistics.
    #[doc(hidden)]
    fn redraw(&mut self, settings: &MStep, [total, recent]: [&Self::Statistics; 2], dice: &mut Dice) {
        let (mut blends, roll): (Self::Statistics, _) = (bytemuck::zeroed(), dice.roll());
        let rows = cells(total).as_chunks::<N>().0.iter().zip(cells(recent).as_chunks::<N>().0);
        for (blends, (total, recent)) in cells_mut(&mut blends).as_chunks_mut::<N>().0.iter_mut().zip(rows) {
            for (state, blend) in blends.iter_mut().enumerate() {
                for (source, (total, recent)) in total.iter().zip(recent).enumerate() {
                    // The fourth power lets one or two sources stand out.
                    let uniform = roll.uniform(state * N + source);
                    *blend += (uniform * uniform) * (uniform * uniform) * (total + recent);
                }
            }
        }
        self.reestimate(without_frozen::<N, _>(settings, &mut blends));
    }
}

/// Clears the statistics of the frozen states, which then keep their values.
fn without_frozen<'a, const N: usize, S: Floats>(settings: &MStep, statistics: &'a mut S) -> &'a S {
    let each = cells_mut(statistics).iter_mut().enumerate();
    each.filter(|(cell, _)| settings.frozen_states.contains(cell % N)).for_each(|(_, sum)| *sum = 0.0);
    statistics
}

macro_rules! nothing_to_learn {
    ($($kind:ty $(where $size:ident)?),*) => {$(
        impl<const N: usize $(, const $size: usize)?> Learnable<N> for $kind {
            type Statistics = [[f32; N]; 0];

            #[inline(always)]
            fn count(&self, _: &Self::Reading, _: &[f32; N], _: &mut Self::Statistics) {}

            fn expected(&self) -> Self::Statistics {
                []
            }

            fn reestimate(&mut self, _: &Self::Statistics) {}
        }
    )*};
}
nothing_to_learn!(Likelihoods, LogLikelihoods, Compact<N, M> where M);
