//! Learning several channels: each from its own part of every reading, into its own part of the statistics.

use super::{Dice, Learnable, m_step::MStep};
use crate::{
    Channels,
    kernel::{Floats, Pair},
    model::present,
};

impl<const N: usize, A: Learnable<N>, B: Learnable<N>> Learnable<N> for Channels<A, B> {
    type Statistics = Pair<A::Statistics, B::Statistics>;

    fn count(&self, (a, b): &Self::Reading, gamma: &[f32; N], statistics: &mut Self::Statistics) {
        if let Some(a) = present::<A, N>(a) {
            self.0.count(a, gamma, &mut statistics.0);
        }
        if let Some(b) = present::<B, N>(b) {
            self.1.count(b, gamma, &mut statistics.1);
        }
    }

    fn expected(&self) -> Self::Statistics {
        Pair(self.0.expected(), self.1.expected())
    }

    fn reestimate(&mut self, statistics: &Self::Statistics) {
        self.0.reestimate(&statistics.0);
        self.1.reestimate(&statistics.1);
    }

    fn m_step(&mut self, settings: &MStep, [total, recent]: [&Self::Statistics; 2], prior: Option<&Self>) {
        self.0.m_step(settings, [&total.0, &recent.0], prior.map(|prior| &prior.0));
        self.1.m_step(settings, [&total.1, &recent.1], prior.map(|prior| &prior.1));
    }

    fn log_prior(&self, settings: &MStep, prior: Option<&Self>) -> f32 {
        self.0.log_prior(settings, prior.map(|prior| &prior.0))
            + self.1.log_prior(settings, prior.map(|prior| &prior.1))
    }

    fn count_online(
        &self,
        (a, b): &Self::Reading,
        window: impl Iterator<Item = Self::Reading> + Clone,
        gamma: &[f32; N],
        statistics: &mut Self::Statistics,
    ) {
        if let Some(a) = present::<A, N>(a) {
            self.0.count_online(a, window.clone().filter_map(|(a, _)| a), gamma, &mut statistics.0);
        }
        if let Some(b) = present::<B, N>(b) {
            self.1.count_online(b, window.filter_map(|(_, b)| b), gamma, &mut statistics.1);
        }
    }

    fn is_sum(cell: usize) -> bool {
        cell.checked_sub(A::Statistics::CELLS).map_or_else(|| A::is_sum(cell), B::is_sum)
    }

    fn is_signed(cell: usize) -> bool {
        cell.checked_sub(A::Statistics::CELLS).map_or_else(|| A::is_signed(cell), B::is_signed)
    }

    fn align(&self, [total, recent]: [&mut Self::Statistics; 2]) {
        self.0.align([&mut total.0, &mut recent.0]);
        self.1.align([&mut total.1, &mut recent.1]);
    }

    fn align_with([total, recent]: [&mut Self::Statistics; 2], others: [&Self::Statistics; 2]) {
        A::align_with([&mut total.0, &mut recent.0], others.map(|half| &half.0));
        B::align_with([&mut total.1, &mut recent.1], others.map(|half| &half.1));
    }

    fn decay(&self, statistics: &mut Self::Statistics, state: usize, share: f32, usage: &[f32; N]) {
        self.0.decay(&mut statistics.0, state, share, usage);
        self.1.decay(&mut statistics.1, state, share, usage);
    }

    fn emits_within(&self, limit: f32) -> Option<bool> {
        match (self.0.emits_within(limit), self.1.emits_within(limit)) {
            (Some(a), Some(b)) => Some(a && b),
            // A channel that is not learnt may still tell the states apart.
            (a, b) => a.or(b).map(|_| false),
        }
    }

    fn stretch(&mut self, settings: &MStep, update: &Self, times: f32) {
        self.0.stretch(settings, &update.0, times);
        self.1.stretch(settings, &update.1, times);
    }

    fn redraw(&mut self, settings: &MStep, [total, recent]: [&Self::Statistics; 2], dice: &mut Dice) {
        self.0.redraw(settings, [&total.0, &recent.0], dice);
        self.1.redraw(settings, [&total.1, &recent.1], dice);
    }
}
