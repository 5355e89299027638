//! Over-relaxation along the line through the last two plain updates, with Nesterov's schedule.

use crate::{Hmm, learn::reestimate::Rules, model::Table};

#[derive(Clone, Debug)]
pub struct Momentum<const N: usize, const M: usize> {
    /// The last plain update: one end of the line, and what to fall back on.
    plain: Table<N, M>,
    /// The updates since the momentum was last dropped.
    streak: u32,
}

impl<const N: usize, const M: usize> Momentum<N, M> {
    pub const NEW: Self = Self { plain: Table::ZERO, streak: 0 };

    /// Whether the model in hand lies beyond the plain update, so that it may be worse than the last.
    pub fn has_leapt(&self) -> bool {
        self.streak > 1
    }

    /// Makes the next update a plain one.
    pub fn halt(&mut self) {
        self.streak = 0;
    }

    /// Puts the plain update in place of a leap.
    pub fn fall_back(&mut self, hmm: &mut Hmm<N, M>) {
        if self.has_leapt() {
            hmm.edit(hmm.has_end(), |table| table.copy_from(&self.plain));
            self.streak = 1;
        }
    }

    /// Carries `hmm`, which has just had a plain update, further from the one before.
    #[inline(never)]
    pub fn leap(&mut self, hmm: &mut Hmm<N, M>, rules: &Rules, weights: &mut Table<N, M>) {
        let share = self.streak as f32 / (self.streak as f32 + 3.0);
        self.streak = self.streak.saturating_add(1);
        weights.copy_from(&self.plain);
        self.plain.copy_from(hmm.table());
        if !self.has_leapt() {
            return;
        }
        hmm.edit(hmm.has_end(), |table| {
            for row in rules.free_rows(N) {
                // A row without evidence must keep its bits.
                if !weights.row(row).eq(table.row(row)) {
                    for (weight, now) in weights.row_mut(row).zip(table.row(row)) {
                        *weight = extrapolated(*weight, now, share);
                    }
                    rules.set_row(table, row, weights.row(row));
                }
            }
        });
    }
}

/// `now`, moved on by `share` of the way from `before`. A falling entry moves by its reciprocal,
/// so that it stays positive.
fn extrapolated(before: f32, now: f32, share: f32) -> f32 {
    if now >= before { now + share * (now - before) } else { now * (now / (now + share * (before - now))) }
}
