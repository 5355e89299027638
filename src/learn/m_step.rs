//! The M step: counts into probabilities. Every way of learning ends here.

use super::{Counts, Learnable, pseudo_counts::PseudoCounts, snapshot::Parameters};
use crate::{
    Categorical, Error, Group, Model, Setting, Transitions,
    kernel::{self, Floats, LongSum, cells_mut, lanes},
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
        let halves = [&counts.total.1, &counts.recent.1];
        if added.are_any || !model.emissions.set_plainly(self, halves) {
            self.set_symbols(&mut model.emissions, |_, _| {
                Some(|entry: Entry, _| {
                    kernel::add(counts.cell(Counts::<N, T, E>::EMISSIONS + entry.cell), added.of_symbol(entry))
                })
            });
        }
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
    #[inline(always)]
    fn free_distributions(&self, states: usize, has_end: bool) -> impl Iterator<Item = Distribution> + use<> {
        let first = usize::from(self.is_frozen(Group::Initial));
        let last = if self.is_frozen(Group::Transition) { 0 } else { states };
        let with_end = has_end && !self.is_frozen(Group::End);
        (first..last + 1).map(move |index| Distribution::numbered(index, with_end))
    }

    /// Sets each free distribution for which there are `weights`. They are given an entry and its old value.
    #[inline(always)]
    pub fn set_transitions<T: Transitions<N>, W: Fn(Entry, f32) -> f32, const N: usize>(
        &self,
        transitions: &mut T,
        mut weights: impl FnMut(&T, Distribution) -> Option<W>,
    ) {
        let has_end = transitions.shape().has_end;
        for of in self.free_distributions(N, has_end) {
            let mass = match of {
                Distribution::Moves { from, with_end: false } if has_end => 1.0 - transitions.cell(T::END + from),
                _ => 1.0,
            };
            if let (entries, Some(weight)) = (transitions.entries(of), weights(transitions, of)) {
                self.set_row(cells_mut(transitions.table_mut()), entries, N + T::WIDTH + 1, mass, weight);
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
                    E::Statistics::CELLS / N,
                    1.0,
                    weight,
                );
            }
        }
        emissions.refresh();
    }

    /// What [`set_symbols`](Self::set_symbols) makes of counts in two halves, for all states at once and so
    /// several times as fast. It serves where rows need only scaling, and otherwise does nothing and says so.
    #[inline(never)]
    pub fn scale_symbols<const N: usize, const M: usize>(
        &self,
        table: &mut Categorical<N, M>,
        [total, recent]: [&[[f32; N]; M]; 2],
    ) -> bool {
        if self.is_frozen(Group::Emission) || table.least.has_zero() || !self.is_floor_negligible(M) {
            return false;
        }
        let count = |symbol: usize, state: usize| kernel::add(total[symbol][state], recent[symbol][state]);
        let mut scales = column_sums::<N, M>(count);
        for sum in &mut scales {
            let Some(scale) = scale_for(*sum, 1.0) else { return false };
            *sum = scale;
        }
        let rule = *self;
        table.set_above_zero(
            #[inline(always)]
            |symbol, state| rule.share(count(symbol, state), scales[state]),
        );
        true
    }

    /// Shares `mass` among the `entries` that are not zero, in proportion to their weights, with none below the floor.
    /// There are at most `longest` of them.
    #[inline(always)]
    fn set_row(
        self,
        cells: &mut [f32],
        entries: impl Iterator<Item = Entry> + Clone,
        longest: usize,
        mass: f32,
        weight: impl Fn(Entry, f32) -> f32,
    ) {
        let mut total = LongSum::ZERO;
        for entry in entries.clone() {
            if let Some(&old) = cells.get(entry.cell).filter(|old| old.to_bits() != 0) {
                total.add(weight(entry, old));
            }
        }
        let Some(scale) = scale_for(total.value(), mass) else { return };
        for entry in entries.clone() {
            if let Some(cell) = cells.get_mut(entry.cell).filter(|old| old.to_bits() != 0) {
                *cell = self.share(weight(entry, *cell), scale);
            }
        }
        if !self.is_floor_negligible(longest) {
            let entries = entries.clone();
            pay_for_floor(mass, self.floor, &mut |visit| {
                entries.clone().for_each(|entry| cells.get_mut(entry.cell).into_iter().for_each(&mut *visit));
            });
        }
    }

    /// The probability for a weight: its share of the row, or the floor.
    #[inline(always)]
    fn share(self, weight: f32, scale: f32) -> f32 {
        f32::from_bits(kernel::mul(weight, scale).to_bits().max(self.floor.to_bits()))
    }

    /// Whether even this many entries at the floor leave the sum of a row as it is.
    #[inline(always)]
    fn is_floor_negligible(self, entries: usize) -> bool {
        self.floor.to_bits() <= (NEGLIGIBLE_MASS / entries as f32).to_bits()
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
        for of in self.free_distributions(N, model.transitions.shape().has_end) {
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

/// What weights that sum to `total` are multiplied by, to sum to `mass`. `None` if the row keeps its values.
#[inline(always)]
fn scale_for(total: f32, mass: f32) -> Option<f32> {
    let has_evidence = (LEAST_IN_A_ROW.to_bits()..=f32::MAX.to_bits()).contains(&total.to_bits());
    (has_evidence && mass.to_bits() as i32 >= NEGLIGIBLE_MASS.to_bits() as i32).then(|| mass / total)
}

/// The sum of each column of a table of `M` rows, as accurate as a [`LongSum`].
#[inline(always)]
fn column_sums<const N: usize, const M: usize>(cell: impl Fn(usize, usize) -> f32) -> [f32; N] {
    const BLOCK: usize = 8;
    let (mut sums, mut errors) = ([0.0; N], [0.0; N]);
    for block in 0..M.div_ceil(BLOCK) {
        let mut partial = [0.0; N];
        for row in block * BLOCK..M.min((block + 1) * BLOCK) {
            lanes!(i in N => partial[i] = kernel::add(partial[i], cell(row, i)));
        }
        if M <= 2 * BLOCK {
            lanes!(i in N => sums[i] = kernel::add(sums[i], partial[i]));
            continue;
        }
        for i in 0..N {
            let step = Sum::of(sums[i], partial[i]);
            (sums[i], errors[i]) = (step.high, errors[i] + step.low);
        }
    }
    if M > 2 * BLOCK {
        sums.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error);
    }
    sums
}

/// Visits each probability of one row. Being dynamic, it gives every kind of row one copy of the code.
type ForEach<'a> = &'a mut dyn FnMut(&mut dyn FnMut(&mut f32));

/// Takes what the floor added to a row from the entries above it, which may bring more of them down
/// to it. That gives the best row that keeps the floor, so the objective still rises.
#[cold]
#[inline(never)]
fn pay_for_floor(mass: f32, floor: f32, for_each: ForEach<'_>) {
    let (mut scale, mut paid_for) = (1.0, 0);
    loop {
        let (mut above, mut live, mut raised) = (LongSum::ZERO, 0u32, 0u32);
        for_each(&mut |cell| {
            if cell.to_bits() > floor.to_bits() {
                *cell = f32::from_bits(kernel::mul(*cell, scale).to_bits().max(floor.to_bits()));
            }
            if cell.to_bits() > floor.to_bits() {
                above.add(*cell);
            }
            live += u32::from(cell.to_bits() != 0);
            raised += u32::from(cell.to_bits() == floor.to_bits());
        });
        if kernel::mul(floor, live as f32).to_bits() > mass.to_bits() {
            let even = mass / live as f32;
            return for_each(&mut |cell| *cell = if cell.to_bits() == 0 { 0.0 } else { even });
        }
        let added = kernel::mul(floor, raised as f32);
        if raised == paid_for || added.to_bits() <= NEGLIGIBLE_MASS.to_bits() {
            return;
        }
        (scale, paid_for) = ((mass - added).abs() / above.value(), raised);
    }
}
