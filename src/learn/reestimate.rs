//! The M step: counts into probabilities. Every way of learning ends here.

use super::Counts;
use crate::{
    Error, Group, Hmm, Setting,
    kernel::{self, LongSum},
    model::{Row, Table},
    number::Sum,
};

/// A row with less evidence than this keeps its values.
const LEAST_IN_A_ROW: f32 = 1e-30;
/// Even 65,535 of these stay within the limit for a row of counts.
const MOST_PSEUDO_COUNT: f32 = 1e25;
/// Raising entries to the floor by less than this, in all, needs no renormalising.
const NEGLIGIBLE_MASS: f32 = 1e-7;
/// The pseudo-counts of all [`Shortcuts`] may add up to this share of the sequences, or else to one pseudo-count.
const SHORTCUT_SHARE: f32 = 0.01;

/// The settings of the M step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rules {
    pseudo_count: f32,
    prior_strength: f32,
    floor: f32,
    /// One bit for each [`Group`].
    frozen: u8,
}

/// The ways to cut a sequence short in a model with ends: the ends, and a left-right model's skips.
///
/// Their pseudo-counts are limited in total. Otherwise the chance of a sequence taking some shortcut
/// that the data never showed would grow with the number of states.
#[derive(Clone, Copy)]
struct Shortcuts {
    has_skips: bool,
    /// What each one gets.
    pseudo_count: f32,
}

impl Shortcuts {
    /// Where they begin in the transition row of `state`. Its end is column `N`, so the end of a
    /// left-right model's last state is an ordinary move to the next column, and no shortcut.
    #[inline(always)]
    fn first_column<const N: usize>(self, state: usize) -> usize {
        if self.has_skips { state + 2 } else { N }
    }
}

impl Rules {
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

    const fn is_frozen(&self, group: Group) -> bool {
        self.frozen & 1 << group as u8 != 0
    }

    /// The rows that are learnt. A frozen end is left out of its transition row.
    pub fn free_rows(&self, states: usize) -> impl Iterator<Item = Row> {
        Row::all(states).filter(|row| !self.is_frozen(row.group())).map(|row| match row {
            Row::Transition { state, .. } => Row::Transition { state, with_end: !self.is_frozen(Group::End) },
            _ => row,
        })
    }

    /// Sets each free row in proportion to its counts and pseudo-counts. Zeros stay zero.
    #[inline(never)]
    pub fn reestimate<const N: usize, const M: usize>(
        &self,
        hmm: &mut Hmm<N, M>,
        counts: &Counts<N, M>,
        prior: Option<&Table<N, M>>,
    ) {
        // Without a prior its strength is zero, and any table will do.
        let prior = prior.unwrap_or(&counts.total);
        let shortcuts = self.shortcuts(hmm, counts);
        hmm.edit(hmm.has_end(), |table| {
            for row in self.free_rows(N) {
                let pseudo_count = self.pseudo_counts::<N>(shortcuts, row);
                self.set_row(
                    table,
                    row,
                    #[inline(always)]
                    |column, cell| {
                        self.with_pseudo(counts.cell(cell), pseudo_count(column), prior.cell(cell))
                    },
                );
            }
        });
    }

    /// Sets the entries of a row that are not zero in proportion to `weight` of each one's column and
    /// cell, none below the floor.
    #[inline(always)]
    pub fn set_row<const N: usize, const M: usize>(
        &self,
        table: &mut Table<N, M>,
        row: Row,
        weight: impl Fn(usize, usize) -> f32,
    ) {
        let mass = match row {
            Row::Transition { state, with_end: false } => 1.0 - table.end.get(state).unwrap_or(&0.0),
            _ => 1.0,
        };
        // What the floor adds is taken from the entries above it, which may bring more of them down to it.
        // That gives the best row that keeps the floor, so the objective still rises.
        let (cells, indices) = (table.cells_mut(), row.cells::<N, M>().enumerate());
        let (mut floor, mut scale, mut raised) = (self.floor, f32::INFINITY, 0u32);
        loop {
            let (mut total, mut live) = (LongSum::ZERO, 0u32);
            indices.clone().for_each(
                #[inline(always)]
                |(column, cell)| {
                    if cells.get(cell).is_some_and(|entry| entry.to_bits() != 0) {
                        let weight = weight(column, cell);
                        live += 1;
                        if raised == 0 || kernel::mul(weight, scale).to_bits() >= floor.to_bits() {
                            total.add(weight);
                        }
                    }
                },
            );
            let (total, least) =
                (total.value(), if raised == 0 { LEAST_IN_A_ROW } else { f32::MIN_POSITIVE });
            if !(least.to_bits()..=f32::MAX.to_bits()).contains(&total.to_bits()) || mass < NEGLIGIBLE_MASS {
                return;
            }
            if kernel::mul(floor, live as f32) > mass {
                floor = mass / live as f32;
            }
            // The scale only falls. If rounding raised it, entries counted at the floor would rise with it.
            let wanted = (mass - kernel::mul(floor, raised as f32)).abs() / total;
            scale = f32::from_bits(wanted.to_bits().min(scale.to_bits()));
            let paid_for = core::mem::take(&mut raised);
            indices.clone().for_each(
                #[inline(always)]
                |(column, cell)| {
                    if let Some(entry) = cells.get_mut(cell).filter(|entry| entry.to_bits() != 0) {
                        let share = kernel::mul(weight(column, cell), scale).to_bits();
                        raised += u32::from(share < floor.to_bits());
                        *entry = f32::from_bits(share.max(floor.to_bits()));
                    }
                },
            );
            if raised <= paid_for || kernel::mul(floor, (raised - paid_for) as f32) <= NEGLIGIBLE_MASS {
                return;
            }
        }
    }

    /// Σ pseudo-count × ln p over the free entries that are not zero. EM raises this plus the log-likelihood.
    pub fn log_prior<const N: usize, const M: usize>(
        &self,
        hmm: &Hmm<N, M>,
        counts: &Counts<N, M>,
        prior: Option<&Table<N, M>>,
    ) -> f32 {
        let (table, mut sum) = (hmm.table(), Sum::ZERO);
        if self.has_pseudo_counts() {
            let shortcuts = self.shortcuts(hmm, counts);
            for row in self.free_rows(N) {
                let pseudo_count = self.pseudo_counts::<N>(shortcuts, row);
                for (column, cell) in row.cells::<N, M>().enumerate() {
                    let bits = table.cell(cell).to_bits();
                    if bits != 0 {
                        // `logf` misreads a subnormal on a processor that flushes them to zero.
                        let entry = f32::from_bits(bits.max(f32::MIN_POSITIVE.to_bits()));
                        let prior = prior.unwrap_or(table).cell(cell);
                        sum.add(self.with_pseudo(0.0, pseudo_count(column), prior) * libm::logf(entry));
                    }
                }
            }
        }
        sum.value()
    }

    /// The shortcuts of `hmm`, if it has ends and there is a pseudo-count to share among them.
    #[inline(never)]
    fn shortcuts<const N: usize, const M: usize>(
        &self,
        hmm: &Hmm<N, M>,
        counts: &Counts<N, M>,
    ) -> Option<Shortcuts> {
        if self.pseudo_count.to_bits() == 0 || !hmm.has_end() {
            return None;
        }
        let shortcuts = Shortcuts { has_skips: hmm.is_left_right(), pseudo_count: self.pseudo_count };
        let in_row = |state| {
            let row = hmm.table().row(Row::Transition { state, with_end: true });
            row.skip(shortcuts.first_column::<N>(state)).filter(|entry| entry.to_bits() != 0).count()
        };
        let count = (0..N).map(in_row).sum::<usize>().max(1);
        let in_all = self.pseudo_count.max(SHORTCUT_SHARE * counts.row_total(Row::Initial));
        Some(Shortcuts { pseudo_count: self.pseudo_count.min(in_all / count as f32), ..shortcuts })
    }

    /// The pseudo-count of each column of `row`.
    #[inline(always)]
    fn pseudo_counts<const N: usize>(&self, shortcuts: Option<Shortcuts>, row: Row) -> impl Fn(usize) -> f32 {
        let (first, shared) = match (shortcuts, row) {
            (Some(shortcuts), Row::Transition { state, .. }) => {
                (shortcuts.first_column::<N>(state), shortcuts.pseudo_count)
            }
            _ => (usize::MAX, 0.0),
        };
        move |column| if column < first { self.pseudo_count } else { shared }
    }

    #[inline(always)]
    fn has_pseudo_counts(&self) -> bool {
        self.pseudo_count.to_bits() | self.prior_strength.to_bits() != 0
    }

    #[inline(always)]
    fn with_pseudo(&self, count: f32, pseudo_count: f32, prior: f32) -> f32 {
        if !kernel::HAS_FPU && !self.has_pseudo_counts() {
            return count;
        }
        kernel::add(count, kernel::add(pseudo_count, kernel::mul(self.prior_strength, prior)))
    }
}
