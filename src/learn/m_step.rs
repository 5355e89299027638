//! The M step: counts into probabilities. Every way of learning ends here.

use super::{Counts, Learnable, pseudo_counts::PseudoCounts, snapshot::Parameters};
use crate::{
    Error, Group, Model, Setting, Transitions,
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
/// This many terms can be summed with no compensation.
const BLOCK: usize = 8;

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
        let is_band_set = !added.are_any && self.set_band(&mut model.transitions, |cell| counts.cell(cell));
        let rest = if is_band_set { self.with_frozen(Group::Transition) } else { *self };
        rest.set_transitions(&mut model.transitions, |_, of| {
            Some(move |entry: Entry, _| added.to_move(counts.cell(entry.cell), of, entry))
        });
        let counts_of = counts.by_symbol();
        self.set_symbols(
            &mut model.emissions,
            #[inline(always)]
            move |symbol, _| {
                let mut weights = counts_of(symbol);
                if added.are_any {
                    aside(&mut weights, |weights| added.add_to_symbol(weights, symbol));
                }
                weights
            },
        );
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
                Distribution::Moves { from, with_end: false } if has_end => {
                    1.0 - transitions.cell(T::END + from)
                }
                _ => 1.0,
            };
            if let (entries, Some(weight)) = (transitions.entries(of), weights(transitions, of)) {
                let cells = cells_mut(transitions.table_mut());
                if self.set_row(cells, entries.clone(), mass, weight)
                    && !self.is_floor_negligible(N + T::WIDTH + 1)
                {
                    pay_for_floor(cells, &entries.map(|entry| entry.cell), mass, self.floor);
                }
            }
        }
        transitions.refresh();
    }

    /// Shares `mass` among the `entries` that are not zero, in proportion to their weights. Says whether
    /// there was the evidence to do so.
    #[inline(always)]
    fn set_row(
        self,
        cells: &mut [f32],
        entries: impl Iterator<Item = Entry> + Clone,
        mass: f32,
        weight: impl Fn(Entry, f32) -> f32,
    ) -> bool {
        let mut total = LongSum::ZERO;
        for entry in entries.clone() {
            if let Some(&old) = cells.get(entry.cell).filter(|old| old.to_bits() != 0) {
                total.add(weight(entry, old));
            }
        }
        let Some(scale) = scale_for(total.value(), mass) else { return false };
        for entry in entries {
            if let Some(cell) = cells.get_mut(entry.cell).filter(|old| old.to_bits() != 0) {
                *cell = self.share(weight(entry, *cell), scale);
            }
        }
        true
    }

    /// Sets the moves and ends of a narrow band from the `count` of each cell, a diagonal at a time, since
    /// its rows are too short to pay for their loops. Says whether the model and the settings allowed that.
    #[inline(always)]
    fn set_band<T: Transitions<N>, const N: usize>(
        self,
        transitions: &mut T,
        count: impl Fn(usize) -> f32,
    ) -> bool {
        let (width, has_end) = (usize::from(transitions.shape().width), transitions.shape().has_end);
        let is_narrow = (1..BLOCK).contains(&width) && transitions.band_links().is_empty();
        let is_free = !(self.is_frozen(Group::Transition) || has_end && self.is_frozen(Group::End));
        if !(is_narrow && is_free && self.is_floor_negligible(BLOCK)) {
            return false;
        }
        let cells = cells_mut(transitions.table_mut());
        // The ends follow the last diagonal.
        let diagonals = 0..width + usize::from(has_end);
        let live_cell = |cells: &[f32], diagonal: usize, from: usize| {
            let cell =
                if diagonal < width { T::cell_in_one_chain(from, from + diagonal)? } else { T::END + from };
            (cells.get(cell)?.to_bits() != 0).then_some(cell)
        };
        let mut totals = [0.0; N];
        for diagonal in diagonals.clone() {
            for (from, total) in totals.iter_mut().enumerate() {
                if let Some(cell) = live_cell(cells, diagonal, from) {
                    *total = kernel::add(*total, count(cell));
                }
            }
        }
        let scales = scales_for(totals);
        for diagonal in diagonals {
            for (from, &scale) in scales.iter().enumerate().filter(|(_, scale)| scale.to_bits() != 0) {
                if let Some(cell) = live_cell(cells, diagonal, from) {
                    cells[cell] = self.share(count(cell), scale);
                }
            }
        }
        true
    }

    /// Sets the symbols of every state at once, if the emissions are a table. `weights` is given a symbol
    /// and its old probability in each state. A state whose weights are all zero keeps its values.
    #[inline(never)]
    pub fn set_symbols<E: Learnable<N>, const N: usize>(
        self,
        emissions: &mut E,
        weights: impl Fn(usize, &[f32; N]) -> [f32; N],
    ) {
        if !E::IS_TABLE || self.is_frozen(Group::Emission) {
            return;
        }
        let (table, least) = (emissions.parameters(), emissions.least_in_table());
        let scales = scales_for(column_sums(table, |symbol, old| {
            let mut row = weights(symbol, old);
            if least.has_zero() {
                aside(&mut row, |row| keep_old(row, old, const { &[1.0; N] }));
            }
            row
        }));
        let keeps_some = least.has_zero() || kernel::least(&scales).to_bits() == 0;
        emissions.set_rows(|symbol, old| {
            let mut row = weights(symbol, old);
            lanes!(state in N => row[state] = self.share(row[state], scales[state]));
            if keeps_some {
                aside(&mut row, |row| keep_old(row, old, &{ scales }));
            }
            row
        });
        let symbols = E::Statistics::CELLS / N;
        if !self.is_floor_negligible(symbols) {
            for state in (0..N).filter(|&state| scales[state].to_bits() != 0) {
                let cells = (0..symbols).map(|symbol| symbol * N + state);
                pay_for_floor(emissions.table_mut().as_flattened_mut(), &cells, 1.0, self.floor);
            }
            emissions.refresh();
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
                add_log(&mut sum, added.of_symbol(cell), probability);
            }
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

/// What weights that sum to `total` are multiplied by, to sum to `mass`. `None` if the row keeps its values.
#[inline(always)]
fn scale_for(total: f32, mass: f32) -> Option<f32> {
    let has_evidence = (LEAST_IN_A_ROW.to_bits()..=f32::MAX.to_bits()).contains(&total.to_bits());
    (has_evidence && mass.to_bits() as i32 >= NEGLIGIBLE_MASS.to_bits() as i32).then(|| mass / total)
}

/// The scale for the total of each state, or zero if it keeps its values.
#[inline(always)]
fn scales_for<const N: usize>(mut totals: [f32; N]) -> [f32; N] {
    totals.iter_mut().for_each(|total| *total = scale_for(*total, 1.0).unwrap_or(0.0));
    totals
}

/// Lets `change` work on a copy, so that a `row` which seldom needs it can stay in registers.
#[inline(always)]
fn aside<const N: usize>(row: &mut [f32; N], change: impl FnOnce(&mut [f32; N])) {
    kernel::rarely();
    let mut copy = kernel::copied(row);
    change(&mut copy);
    kernel::copy(row, &copy);
}

/// Puts `old` back where either that or the scale is zero.
#[inline(never)]
fn keep_old<const N: usize>(new: &mut [f32; N], old: &[f32; N], scales: &[f32; N]) {
    for state in 0..N {
        if old[state].to_bits() == 0 || scales[state].to_bits() == 0 {
            new[state] = old[state];
        }
    }
}

/// The sum of the `terms` for each row of `table`, state by state, as accurate as a [`LongSum`].
#[inline(always)]
fn column_sums<const N: usize>(table: &[[f32; N]], terms: impl Fn(usize, &[f32; N]) -> [f32; N]) -> [f32; N] {
    // One addition of two blocks has nothing to compensate.
    let is_long = table.len() > 2 * BLOCK;
    let (mut sums, mut errors, mut block) = ([0.0; N], [0.0; N], [0.0; N]);
    for (index, row) in table.iter().enumerate() {
        let terms = terms(index, row);
        lanes!(i in N => block[i] = kernel::add(block[i], terms[i]));
        if table.len() > BLOCK && index % BLOCK == BLOCK - 1 {
            lanes!(i in N => {
                let term = core::mem::take(&mut block[i]);
                if is_long {
                    let step = Sum::of(sums[i], term);
                    (sums[i], errors[i]) = (step.high, errors[i] + step.low);
                } else {
                    sums[i] = kernel::add(sums[i], term);
                }
            });
        }
    }
    if table.len() > BLOCK {
        lanes!(i in N => block[i] = if is_long { sums[i] + (errors[i] + block[i]) } else { kernel::add(sums[i], block[i]) });
    }
    block
}

/// Takes what the floor added to a `row` of `cells` from the entries above it, which may bring more of them
/// down to it. That gives the best row that keeps the floor, so the objective still rises.
#[cold]
#[inline(never)]
fn pay_for_floor(cells: &mut [f32], row: &(impl Iterator<Item = usize> + Clone), mass: f32, mut floor: f32) {
    let (mut scale, mut paid_for) = (1.0, 0);
    loop {
        let (mut above, mut live, mut raised) = (Sum::ZERO, 0u32, 0u32);
        for index in row.clone() {
            let Some(cell) = cells.get_mut(index).filter(|cell| cell.to_bits() != 0) else { continue };
            live += 1;
            if cell.to_bits() != floor.to_bits() {
                *cell = kernel::mul(*cell, scale);
            }
            if cell.to_bits() > floor.to_bits() {
                above.add(*cell);
            } else {
                (*cell, raised) = (floor, raised + 1);
            }
        }
        let added = kernel::mul(floor, raised as f32);
        if raised == paid_for || added.to_bits() <= NEGLIGIBLE_MASS.to_bits() {
            return;
        }
        (scale, paid_for) = if kernel::mul(floor, live as f32).to_bits() > mass.to_bits() {
            // The row is too long for the floor, and becomes uniform.
            floor = mass / live as f32;
            (0.0, live)
        } else {
            ((mass - added).abs() / above.value(), raised)
        };
    }
}
