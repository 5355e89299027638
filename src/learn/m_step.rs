//! The M step: counts into probabilities. Every way of learning ends here.

use core::ops::Range;

use super::{
    Counts, Learnable,
    floor::{NEGLIGIBLE_MASS, pay_for_floor},
    frozen::FrozenStates,
    pseudo_counts::PseudoCounts,
    snapshot::Parameters,
};

use crate::{
    Categorical, Error, Group, Model, Setting, Transitions,
    kernel::{self, cells_mut},
    model::{Distribution, Entry},
    number::Sum,
};

/// A row with less evidence than this keeps its values.
pub const LEAST_IN_A_ROW: f32 = 1e-30;
/// Even 65,535 of these stay within the limit for a row of counts.
const MOST_PSEUDO_COUNT: f32 = 1e25;

/// The settings of the M step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MStep {
    pub(super) pseudo_count: f32,
    pub(super) prior_strength: f32,
    floor: f32,
    /// One bit for each [`Group`].
    frozen: u8,
    pub(super) frozen_states: FrozenStates,
    /// Whether it is an adapter's, whose counts may be those of only a few readings.
    pub(super) is_online: bool,
}

impl MStep {
    /// The floor keeps a model without zeros on the quick path, where its states share one scale.
    pub const DEFAULT: Self = Self {
        pseudo_count: 0.0,
        prior_strength: 0.0,
        floor: 1e-10,
        frozen: 0,
        frozen_states: FrozenStates::NONE,
        is_online: false,
    };

    pub const fn with_pseudo_count(self, count: f32) -> Result<Self, Error> {
        match Setting::PseudoCount.check(count, MOST_PSEUDO_COUNT) {
            Ok(pseudo_count) => Ok(Self { pseudo_count, ..self }),
            Err(error) => Err(error),
        }
    }

    pub const fn with_prior_strength(self, strength: f32) -> Result<Self, Error> {
        match Setting::PseudoCount.check(strength, MOST_PSEUDO_COUNT) {
            Ok(prior_strength) => Ok(Self { prior_strength, ..self }),
            Err(error) => Err(error),
        }
    }

    pub const fn with_floor(self, floor: f32) -> Result<Self, Error> {
        match Setting::Floor.check(floor, 1.0) {
            // Never zero, so that nothing possible becomes impossible.
            Ok(floor) => Ok(Self { floor: floor.max(f32::MIN_POSITIVE), ..self }),
            Err(error) => Err(error),
        }
    }

    pub const fn with_frozen(self, group: Group) -> Self {
        Self { frozen: self.frozen | 1 << group as u8, ..self }
    }

    pub const fn with_frozen_states(self, states: Range<usize>) -> Result<Self, Error> {
        match self.frozen_states.with(states) {
            Ok(frozen_states) => Ok(Self { frozen_states, ..self }),
            Err(error) => Err(error),
        }
    }

    pub const fn online(self) -> Self {
        Self { is_online: true, ..self }
    }

    /// Every setting of a trainer, for hashing.
    pub fn to_words(self) -> [u32; 5] {
        let Self { pseudo_count, prior_strength, floor, frozen, frozen_states, .. } = self;
        let [early, late] = frozen_states.to_words();
        [
            pseudo_count.to_bits(),
            prior_strength.to_bits(),
            floor.to_bits(),
            early,
            late << 8 | u32::from(frozen),
        ]
    }

    pub const fn is_frozen(&self, group: Group) -> bool {
        self.frozen & 1 << group as u8 != 0
    }

    /// Sets each free distribution in proportion to its counts and pseudo-counts. Zeros stay zero.
    #[inline]
    pub fn reestimate<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        &self,
        model: &mut Model<N, T, E>,
        counts: &Counts<N, T, E>,
        prior: Option<Parameters<'_, N, T, E>>,
    ) {
        let added = &self.adds_counts().then(|| PseudoCounts::new(*self, &model.transitions, counts, prior));
        self.set_transitions(&mut model.transitions, |_, of| {
            Some(move |entry: Entry, _| {
                let count = counts.cell(entry.cell);
                added.as_ref().map_or(count, |added| kernel::add(count, added.of_move(of, entry)))
            })
        });
        if !self.is_frozen(Group::Emission) {
            model.emissions.m_step(
                self,
                [&counts.total.1, &counts.recent.1],
                prior.map(|prior| prior.emissions),
            );
        }
    }

    /// The M step for a table of symbols, whose counts are in two halves.
    pub fn reestimate_symbols<const N: usize, const M: usize>(
        &self,
        table: &mut Categorical<N, M>,
        halves: [&[[f32; N]; M]; 2],
        prior: Option<&Categorical<N, M>>,
    ) {
        let prior = prior.map_or(&[][..], |prior| prior.by_symbol.as_flattened());
        let settings = self.adds_counts().then_some(*self);
        self.set_symbols(table, |state| {
            Some(move |Entry { to: symbol, cell }, _| {
                let [total, recent] = halves.map(|half| half[symbol.min(M - 1)][state.min(N - 1)]);
                let count = kernel::add(total, recent);
                settings.map_or(count, |settings| {
                    kernel::add(count, settings.added(settings.pseudo_count, prior, cell))
                })
            })
        });
    }

    /// Whether there are pseudo-counts or a prior.
    pub fn adds_counts(&self) -> bool {
        self.pseudo_count.to_bits() | self.prior_strength.to_bits() != 0
    }

    /// What is added to the count in one `cell`: a pseudo-count, and its share of the `prior`, if that has cells.
    pub fn added(&self, pseudo_count: f32, prior: &[f32], cell: usize) -> f32 {
        let with_prior = |&prior| kernel::add(pseudo_count, kernel::mul(self.prior_strength, prior));
        prior.get(cell).map_or(pseudo_count, with_prior)
    }

    /// The distributions of the transitions that are learnt. A frozen end is left out of its state's moves.
    fn free_distributions(&self, states: usize, has_end: bool) -> impl Iterator<Item = Distribution> + use<> {
        let first = usize::from(self.is_frozen(Group::Initial));
        let last = if self.is_frozen(Group::Transition) { 0 } else { states };
        let with_end = has_end && !self.is_frozen(Group::End);
        (first..last + 1).map(move |index| Distribution::numbered(index, with_end))
    }

    /// Sets each free distribution for which there are `weights`. They are given an entry and its old value.
    pub fn set_transitions<T: Transitions<N>, W: Fn(Entry, f32) -> f32, const N: usize>(
        &self,
        transitions: &mut T,
        mut weights: impl FnMut(&T, Distribution) -> Option<W>,
    ) {
        let has_end = transitions.shape().has_end;
        for of in self.free_distributions(N, has_end) {
            let mass = match of {
                Distribution::Moves { from, .. } if self.frozen_states.contains(from) => continue,
                Distribution::Moves { from, with_end: false } if has_end => {
                    1.0 - transitions.cell(T::END + from)
                }
                _ => 1.0,
            };
            if let (entries, Some(weight)) = (transitions.entries(of), weights(transitions, of)) {
                self.set_row(cells_mut(transitions.table_mut()), entries, N + T::WIDTH + 1, mass, weight);
            }
        }
        transitions.refresh();
    }

    /// The same for the symbols of each state.
    pub fn set_symbols<W: Fn(Entry, f32) -> f32, const N: usize, const M: usize>(
        &self,
        table: &mut Categorical<N, M>,
        mut weights: impl FnMut(usize) -> Option<W>,
    ) {
        table.edit(|table| {
            for state in 0..N {
                if let Some(weight) = weights(state).filter(|_| !self.frozen_states.contains(state)) {
                    self.set_row(
                        table.as_flattened_mut(),
                        Categorical::<N, M>::entries(state),
                        M,
                        1.0,
                        weight,
                    );
                }
            }
        });
    }

    /// Shares `mass` among the `entries` that are not zero, in proportion to their weights. There are at most
    /// `longest` of them. Without evidence they keep their values.
    fn set_row(
        &self,
        cells: &mut [f32],
        entries: impl Iterator<Item = Entry> + Clone,
        longest: usize,
        mass: f32,
        weight: impl Fn(Entry, f32) -> f32,
    ) {
        let weight_if_free = |entry: Entry| {
            cells.get(entry.cell).filter(|old| old.to_bits() != 0).map_or(0.0, |&old| weight(entry, old))
        };
        let total = kernel::sum_of_at_most(longest, entries.clone().map(weight_if_free));
        let has_evidence = (LEAST_IN_A_ROW.to_bits()..=f32::MAX.to_bits()).contains(&total.to_bits());
        if !has_evidence || (mass.to_bits() as i32) < NEGLIGIBLE_MASS.to_bits() as i32 {
            return;
        }
        let (scale, floor) = (mass / total, self.floor.to_bits());
        for entry in entries.clone() {
            if let Some(cell) = cells.get_mut(entry.cell).filter(|old| old.to_bits() != 0) {
                *cell = f32::from_bits(kernel::mul(weight(entry, *cell), scale).to_bits().max(floor));
            }
        }
        if floor > (NEGLIGIBLE_MASS / longest as f32).to_bits() {
            pay_for_floor(mass, self.floor, &mut |pass| {
                entries
                    .clone()
                    .for_each(|entry| cells.get_mut(entry.cell).into_iter().for_each(|cell| pass.take(cell)));
            });
        }
    }

    /// Σ pseudo-count × ln p over the free entries that are not zero. EM raises this plus the log-likelihood.
    pub fn log_prior<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        &self,
        model: &Model<N, T, E>,
        counts: &Counts<N, T, E>,
        prior: Option<Parameters<'_, N, T, E>>,
    ) -> f32 {
        if !self.adds_counts() {
            return 0.0;
        }
        let (added, mut sum) = (PseudoCounts::new(*self, &model.transitions, counts, prior), Sum::ZERO);
        for of in self.free_distributions(N, model.transitions.shape().has_end) {
            for entry in model.transitions.entries(of) {
                add_log(&mut sum, added.of_move(of, entry), model.transitions.cell(entry.cell));
            }
        }
        if !self.is_frozen(Group::Emission) {
            sum.add(model.emissions.log_prior(self, prior.map(|prior| prior.emissions)));
        }
        sum.value()
    }

    /// The part of that for a table of symbols.
    pub fn log_prior_of_symbols<const N: usize, const M: usize>(
        &self,
        table: &Categorical<N, M>,
        prior: Option<&Categorical<N, M>>,
    ) -> f32 {
        let (prior, mut sum) = (prior.map_or(&[][..], |prior| prior.by_symbol.as_flattened()), Sum::ZERO);
        for (cell, &probability) in table.by_symbol.as_flattened().iter().enumerate() {
            add_log(&mut sum, self.added(self.pseudo_count, prior, cell), probability);
        }
        sum.value()
    }
}

#[inline(never)]
fn add_log(sum: &mut Sum, pseudo_count: f32, probability: f32) {
    if probability.to_bits() != 0 {
        // `logf` misreads a subnormal on a processor that flushes them to zero.
        sum.add(
            pseudo_count * libm::logf(f32::from_bits(probability.to_bits().max(f32::MIN_POSITIVE.to_bits()))),
        );
    }
}
