//! The M step: counts into probabilities. Every way of learning ends here.

use super::{Counts, Learnable, pseudo_counts::PseudoCounts, snapshot::Parameters};
use crate::{
    Error, Group, Model, Setting, Transitions,
    kernel::{self, Floats, LongSum, cells_mut},
    model::{Distribution, Entry},
    number::Sum,
};

/// A row with less evidence than this keeps its values.
const LEAST_IN_A_ROW: f32 = 1e-30;
/// Even 65,535 of these stay within the limit for a row of counts.
const MOST_PSEUDO_COUNT: f32 = 1e25;
/// Raising entries to the floor by less than this, in all, needs no renormalising.
const NEGLIGIBLE_MASS: f32 = 1e-7;

/// The settings of the M step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MStep {
    pub(super) pseudo_count: f32,
    pub(super) prior_strength: f32,
    floor: f32,
    /// One bit for each [`Group`].
    frozen: u8,
}

impl MStep {
    /// The floor keeps a model without zeros on the quick path, where its states share one scale.
    pub const DEFAULT: Self = Self { pseudo_count: 0.0, prior_strength: 0.0, floor: 1e-10, frozen: 0 };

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

    /// Every setting, for hashing.
    pub fn to_words(self) -> [u32; 4] {
        let Self { pseudo_count, prior_strength, floor, frozen } = self;
        [pseudo_count.to_bits(), prior_strength.to_bits(), floor.to_bits(), frozen.into()]
    }

    pub const fn is_frozen(&self, group: Group) -> bool {
        self.frozen & 1 << group as u8 != 0
    }

    /// Sets each free distribution in proportion to its counts and pseudo-counts. Zeros stay zero.
    #[inline(never)]
    pub fn reestimate<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        &self,
        model: &mut Model<N, T, E>,
        counts: &Counts<N, T, E>,
        prior: Option<Parameters<'_, N, T, E>>,
    ) {
        let added = PseudoCounts::new(self, &model.transitions, counts, prior);
        let added = &added;
        self.set_transitions(&mut model.transitions, |_, of| {
            Some(move |entry: Entry, _| match added.are_any {
                true => kernel::add(counts.cell(entry.cell), added.of_move(of, entry)),
                false => counts.cell(entry.cell),
            })
        });
        self.set_symbols(&mut model.emissions, |_, _| {
            Some(|entry: Entry, _| match added.are_any {
                true => kernel::add(
                    counts.cell(Counts::<N, T, E>::EMISSIONS + entry.cell),
                    added.of_symbol(entry),
                ),
                false => counts.cell(Counts::<N, T, E>::EMISSIONS + entry.cell),
            })
        });
        if !E::IS_TABLE && !self.is_frozen(Group::Emission) {
            let mut statistics = prior.map_or(bytemuck::zeroed(), |prior| prior.emissions.expected());
            for (statistic, cell) in cells_mut(&mut statistics).iter_mut().zip(Counts::<N, T, E>::EMISSIONS..)
            {
                *statistic = counts.cell(cell) + self.prior_strength * *statistic;
            }
            model.emissions.reestimate(&statistics);
        }
    }

    /// The distributions of the transitions that are learnt. A frozen end is left out of its state's moves.
    fn free_distributions(&self, states: usize) -> impl Iterator<Item = Distribution> {
        Distribution::all(states).filter_map(|of| match of {
            Distribution::Initial => (!self.is_frozen(Group::Initial)).then_some(of),
            Distribution::Moves { from, .. } => (!self.is_frozen(Group::Transition))
                .then_some(Distribution::Moves { from, with_end: !self.is_frozen(Group::End) }),
        })
    }

    /// Sets each free distribution for which there are `weights`. They are given an entry and its old value.
    #[inline(always)]
    pub fn set_transitions<T: Transitions<N>, W: Fn(Entry, f32) -> f32, const N: usize>(
        &self,
        transitions: &mut T,
        mut weights: impl FnMut(&T, Distribution) -> Option<W>,
    ) {
        for of in self.free_distributions(N) {
            let mass = match of {
                Distribution::Moves { from, with_end: false } => 1.0 - transitions.cell(T::END + from),
                _ => 1.0,
            };
            if let (entries, Some(weight)) = (transitions.entries(of), weights(transitions, of)) {
                self.set_row(cells_mut(transitions.table_mut()), entries, mass, weight);
            }
        }
        transitions.refresh();
    }

    /// The same for each state's symbols, if the emissions are a table.
    #[inline(always)]
    pub fn set_symbols<E: Learnable<N>, W: Fn(Entry, f32) -> f32, const N: usize>(
        &self,
        emissions: &mut E,
        mut weights: impl FnMut(&E, usize) -> Option<W>,
    ) {
        if !E::IS_TABLE || self.is_frozen(Group::Emission) {
            return;
        }
        for state in 0..N {
            if let Some(weight) = weights(emissions, state) {
                self.set_row(
                    emissions.table_mut().as_flattened_mut(),
                    symbols_of::<E, N>(state),
                    1.0,
                    weight,
                );
            }
        }
        emissions.refresh();
    }

    /// Shares `mass` among the `entries` that are not zero, in proportion to their weights, with none below the floor.
    #[inline(always)]
    fn set_row(
        &self,
        cells: &mut [f32],
        entries: impl Iterator<Item = Entry> + Clone,
        mass: f32,
        weight: impl Fn(Entry, f32) -> f32,
    ) {
        let (mut total, mut live) = (LongSum::ZERO, 0u32);
        for entry in entries.clone() {
            if let Some(&old) = cells.get(entry.cell).filter(|old| old.to_bits() != 0) {
                total.add(weight(entry, old));
                live += 1;
            }
        }
        let total = total.value();
        if total.to_bits().wrapping_sub(LEAST_IN_A_ROW.to_bits())
            > f32::MAX.to_bits() - LEAST_IN_A_ROW.to_bits()
            || (mass.to_bits() as i32) < NEGLIGIBLE_MASS.to_bits() as i32
        {
            return;
        }
        let floor = if kernel::mul(self.floor, live as f32).to_bits() > mass.to_bits() {
            mass / live as f32
        } else {
            self.floor
        };
        let (scale, mut raised) = (mass / total, 0u32);
        for entry in entries.clone() {
            if let Some(cell) = cells.get_mut(entry.cell).filter(|old| old.to_bits() != 0) {
                let share = kernel::mul(weight(entry, *cell), scale).to_bits();
                raised += u32::from(share <= floor.to_bits());
                *cell = f32::from_bits(share.max(floor.to_bits()));
            }
        }
        if raised > 0 && kernel::mul(floor, raised as f32).to_bits() > NEGLIGIBLE_MASS.to_bits() {
            pay_for_floor(cells, &mut { entries }, mass, floor, raised);
        }
    }

    /// Σ pseudo-count × ln p over the free entries that are not zero. EM raises this plus the log-likelihood.
    pub fn log_prior<const N: usize, T: Transitions<N>, E: Learnable<N>>(
        &self,
        model: &Model<N, T, E>,
        counts: &Counts<N, T, E>,
        prior: Option<Parameters<'_, N, T, E>>,
    ) -> f32 {
        let (added, mut sum) = (PseudoCounts::new(self, &model.transitions, counts, prior), Sum::ZERO);
        if !added.are_any {
            return 0.0;
        }
        for of in self.free_distributions(N) {
            for entry in model.transitions.entries(of) {
                add_log(&mut sum, added.of_move(of, entry), model.transitions.cell(entry.cell));
            }
        }
        if E::IS_TABLE && !self.is_frozen(Group::Emission) {
            for (cell, &probability) in model.emissions.parameters().as_flattened().iter().enumerate() {
                add_log(&mut sum, added.of_symbol(Entry { to: 0, cell }), probability);
            }
        }
        sum.value()
    }
}

/// The entries of one state's symbols, in a table of emissions.
#[inline(always)]
pub fn symbols_of<E: Learnable<N>, const N: usize>(state: usize) -> impl Iterator<Item = Entry> + Clone {
    (0..E::Statistics::CELLS / N).map(move |symbol| Entry { to: symbol, cell: symbol * N + state.min(N - 1) })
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

/// Takes what the floor added to `raised` entries from those above it, which may bring more of them down
/// to it. That gives the best row that keeps the floor, so the objective still rises.
#[cold]
#[inline(never)]
fn pay_for_floor(
    cells: &mut [f32],
    entries: &mut (impl Iterator<Item = Entry> + Clone),
    mass: f32,
    floor: f32,
    mut raised: u32,
) {
    let is_above = |value: &f32| value.to_bits() > floor.to_bits();
    loop {
        let above = kernel::long_sum(
            entries.clone().filter_map(|entry| cells.get(entry.cell).copied().filter(is_above)),
        );
        let (scale, paid_for) = ((mass - kernel::mul(floor, raised as f32)).abs() / above, raised);
        for entry in entries.clone() {
            if let Some(cell) = cells.get_mut(entry.cell).filter(|value| is_above(value)) {
                *cell = f32::from_bits(kernel::mul(*cell, scale).to_bits().max(floor.to_bits()));
                raised += u32::from(!is_above(cell));
            }
        }
        if raised == paid_for {
            return;
        }
    }
}
