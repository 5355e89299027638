//! Learning tied states and weighted emissions, which both pass the work to the emissions inside them.

use super::{Dice, Learnable, m_step::MStep};
use crate::{Emissions, Tied, Weighted, kernel};

/// The methods that neither changes.
macro_rules! forward_to_inner {
    () => {
        type Statistics = E::Statistics;

        fn expected(&self) -> E::Statistics {
            self.inner.expected()
        }

        fn reestimate(&mut self, statistics: &E::Statistics) {
            self.inner.reestimate(statistics);
        }

        fn m_step(&mut self, settings: &MStep, counts: [&E::Statistics; 2], prior: Option<&Self>) {
            self.inner.m_step(&self.inner_settings(settings), counts, prior.map(Self::inner));
        }

        fn is_sum(cell: usize) -> bool {
            E::is_sum(cell)
        }

        fn is_signed(cell: usize) -> bool {
            E::is_signed(cell)
        }

        fn align(&self, counts: [&mut E::Statistics; 2]) {
            self.inner.align(counts);
        }

        fn align_with(counts: [&mut E::Statistics; 2], others: [&E::Statistics; 2]) {
            E::align_with(counts, others);
        }

        fn emits_within(&self, limit: f32) -> Option<bool> {
            self.inner.emits_within(limit)
        }

        fn stretch(&mut self, settings: &MStep, update: &Self, times: f32) {
            self.inner.stretch(&self.inner_settings(settings), &update.inner, times);
        }

        fn redraw(&mut self, settings: &MStep, counts: [&E::Statistics; 2], dice: &mut Dice) {
            self.inner.redraw(&self.inner_settings(settings), counts, dice);
        }
    };
}

impl<const N: usize, const G: usize, E: Emissions<G>> Tied<N, G, E> {
    /// The `settings` for the shared emissions. Each is frozen if any of its states is.
    fn inner_settings(&self, settings: &MStep) -> MStep {
        let mut shared = *settings;
        shared.frozen_states = settings.frozen_states.tied_by(&self.ties);
        shared
    }

    /// The sum of some amounts over the states of each shared emission.
    fn pooled(&self, amounts: &[f32; N]) -> [f32; G] {
        let mut sums = [0.0; G];
        for (state, &amount) in amounts.iter().enumerate() {
            sums[self.tie(state)] = kernel::add(sums[self.tie(state)], amount);
        }
        sums
    }
}

impl<const N: usize, const G: usize, E: Learnable<G>> Learnable<N> for Tied<N, G, E> {
    forward_to_inner!();

    fn count(&self, reading: &E::Reading, gamma: &[f32; N], statistics: &mut E::Statistics) {
        self.inner.count(reading, &self.pooled(gamma), statistics);
    }

    fn count_online(
        &self,
        reading: &E::Reading,
        window: impl Iterator<Item = E::Reading> + Clone,
        gamma: &[f32; N],
        statistics: &mut E::Statistics,
    ) {
        self.inner.count_online(reading, window, &self.pooled(gamma), statistics);
    }

    fn log_prior(&self, settings: &MStep, prior: Option<&Self>) -> f32 {
        self.inner.log_prior(settings, prior.map(Self::inner))
    }

    fn decay(&self, statistics: &mut E::Statistics, state: usize, share: f32, usage: &[f32; N]) {
        // An emission ages with its busiest state alone, or else it would age once for each of them.
        let sharing = usage.iter().enumerate().filter(|&(other, _)| self.tie(other) == self.tie(state));
        if sharing.max_by_key(|(_, usage)| usage.to_bits()).is_some_and(|(busiest, _)| busiest == state) {
            self.inner.decay(statistics, self.tie(state), share, &self.pooled(usage));
        }
    }
}

impl<E> Weighted<E> {
    fn inner_settings(&self, settings: &MStep) -> MStep {
        *settings
    }
}

impl<const N: usize, E: Learnable<N>> Learnable<N> for Weighted<E> {
    forward_to_inner!();

    fn count(&self, reading: &E::Reading, gamma: &[f32; N], statistics: &mut E::Statistics) {
        self.inner.count(reading, gamma, statistics);
    }

    fn count_online(
        &self,
        reading: &E::Reading,
        window: impl Iterator<Item = E::Reading> + Clone,
        gamma: &[f32; N],
        statistics: &mut E::Statistics,
    ) {
        self.inner.count_online(reading, window, gamma, statistics);
    }

    fn log_prior(&self, settings: &MStep, prior: Option<&Self>) -> f32 {
        // The M step counts a pseudo-count as a reading, so it has the weight of one in what EM raises.
        self.weight * self.inner.log_prior(settings, prior.map(Self::inner))
    }

    fn decay(&self, statistics: &mut E::Statistics, state: usize, share: f32, usage: &[f32; N]) {
        self.inner.decay(statistics, state, share, usage);
    }
}
