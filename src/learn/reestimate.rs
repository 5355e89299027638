//! The M step: counts into probabilities. Every way of learning ends here.

use super::Counts;
use crate::{
    Error, Group, Hmm, Setting, kernel,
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
                    counts.row(row).zip(prior.row(row)).map(|(count, prior)| self.with_pseudo(count, prior));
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
        let live = table.row(row).zip(weights.clone()).filter(|(entry, _)| entry.to_bits() != 0);
        let total = kernel::long_sum(live.map(|(_, weight)| weight));
        if !(LEAST_IN_A_ROW..=f32::MAX).contains(&total) || mass < NEGLIGIBLE_MASS {
            return;
        }
        let (scale, mut raised) = (mass / total, 0u32);
        for (entry, weight) in table.row_mut(row).zip(weights).filter(|(entry, _)| entry.to_bits() != 0) {
            *entry = kernel::mul(weight, scale);
            if entry.to_bits() < self.floor.to_bits() {
                (*entry, raised) = (self.floor, raised + 1);
            }
        }
        if raised > 0 && raised as f32 * self.floor > NEGLIGIBLE_MASS {
            self.pay_for_floor(table, row, mass);
        }
    }

    /// Takes what the floor added from the entries above it, which may bring more of them down to
    /// it. That is the best row that keeps the floor, so the objective still rises.
    #[cold]
    fn pay_for_floor<const N: usize, const M: usize>(&self, table: &mut Table<N, M>, row: Row, mass: f32) {
        let live = table.row(row).filter(|&entry| entry > 0.0).count() as f32;
        let floor = self.floor.min(mass / live);
        let mut sinking = true;
        while core::mem::take(&mut sinking) {
            let (mut above, mut at_floor) = (Sum::ZERO, 0.0);
            for entry in table.row(row).filter(|&entry| entry > 0.0) {
                if entry > floor { above.add(entry) } else { at_floor += 1.0 }
            }
            let scale = (mass - at_floor * floor) / above.value();
            for entry in table.row_mut(row).filter(|entry| **entry > floor) {
                *entry = floor.max(*entry * scale);
                sinking |= *entry == floor;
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
                for (entry, prior) in table.row(row).zip(prior.unwrap_or(table).row(row)) {
                    if entry > 0.0 {
                        sum.add(self.with_pseudo(0.0, prior) * libm::logf(entry));
                    }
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
