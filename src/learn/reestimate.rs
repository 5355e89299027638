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
/// Raising entries to the floor by less than this, in all, needs no amends.
const NEGLIGIBLE_MASS: f32 = 1e-7;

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
        hmm.edit(hmm.has_end(), |table| {
            for row in self.free_rows(N) {
                let evidence =
                    row.cells::<N, M>().map(|cell| self.with_pseudo(counts.cell(cell), prior.cell(cell)));
                self.set_row(table, row, evidence);
            }
        });
    }

    /// Sets the entries of a row that are not zero in proportion to `weights`, none below the floor.
    #[inline(always)]
    pub fn set_row<const N: usize, const M: usize>(
        &self,
        table: &mut Table<N, M>,
        row: Row,
        weights: impl Iterator<Item = f32> + Clone,
    ) {
        let mass = match row {
            Row::Transition { state, with_end: false } => 1.0 - table.end.get(state).unwrap_or(&0.0),
            _ => 1.0,
        };
        // What the floor adds is taken from the entries above it, which may bring more of them down to it.
        // That gives the best row that keeps the floor, so the objective still rises.
        let (mut floor, mut scale, mut raised) = (self.floor, 0.0, 0u32);
        loop {
            let (mut total, mut live) = (LongSum::ZERO, 0u32);
            for (cell, weight) in row.cells::<N, M>().zip(weights.clone()) {
                if table.cell(cell).to_bits() != 0 {
                    live += 1;
                    if raised == 0 || kernel::mul(weight, scale).to_bits() >= floor.to_bits() {
                        total.add(weight);
                    }
                }
            }
            let (total, least) =
                (total.value(), if raised == 0 { LEAST_IN_A_ROW } else { f32::MIN_POSITIVE });
            if !(least.to_bits()..=f32::MAX.to_bits()).contains(&total.to_bits()) || mass < NEGLIGIBLE_MASS {
                return;
            }
            if kernel::mul(floor, live as f32) > mass {
                floor = mass / live as f32;
            }
            scale = (mass - kernel::mul(floor, raised as f32)).abs() / total;
            let paid_for = core::mem::take(&mut raised);
            for (cell, weight) in row.cells::<N, M>().zip(weights.clone()) {
                if let Some(entry) = table.cells_mut().get_mut(cell).filter(|entry| entry.to_bits() != 0) {
                    *entry = kernel::mul(weight, scale);
                    if entry.to_bits() < floor.to_bits() {
                        (*entry, raised) = (floor, raised + 1);
                    }
                }
            }
            if raised <= paid_for || kernel::mul(floor, (raised - paid_for) as f32) <= NEGLIGIBLE_MASS {
                return;
            }
        }
    }

    /// Σ pseudo-count × ln p over the free entries that are not zero. EM raises this plus the log-likelihood.
    pub fn log_prior<const N: usize, const M: usize>(
        &self,
        hmm: &Hmm<N, M>,
        prior: Option<&Table<N, M>>,
    ) -> f32 {
        let (table, mut sum) = (hmm.table(), Sum::ZERO);
        if self.has_pseudo_counts() {
            for row in self.free_rows(N) {
                for cell in row.cells::<N, M>().filter(|&cell| table.cell(cell).to_bits() != 0) {
                    sum.add(
                        self.with_pseudo(0.0, prior.unwrap_or(table).cell(cell))
                            * libm::logf(table.cell(cell)),
                    );
                }
            }
        }
        sum.value()
    }

    #[inline(always)]
    fn has_pseudo_counts(&self) -> bool {
        self.pseudo_count.to_bits() | self.prior_strength.to_bits() != 0
    }

    #[inline(always)]
    fn with_pseudo(&self, count: f32, prior: f32) -> f32 {
        if !self.has_pseudo_counts() {
            return count;
        }
        kernel::add(count, kernel::add(self.pseudo_count, kernel::mul(self.prior_strength, prior)))
    }
}
