//! Adaptive over-relaxation (Salakhutdinov and Roweis): go η times as far as the M step, and raise
//! η for as long as the objective rises.

use crate::{Counts, Hmm, learn::reestimate::Rules, model::Table};

/// η for the first leap. It doubles with each one that succeeds.
const FIRST_STRETCH: f32 = 1.4;
/// Beyond this, a leap would mostly magnify rounding.
const MOST_STRETCH: f32 = 1000.0;

#[derive(Clone, Debug)]
pub struct Relaxation<const N: usize, const M: usize> {
    /// The plain update, to fall back on.
    plain: Table<N, M>,
    /// η of the model in hand, or 0 if that is a plain update.
    stretch: f32,
}

impl<const N: usize, const M: usize> Relaxation<N, M> {
    pub const NEW: Self = Self { plain: Table::ZERO, stretch: 0.0 };

    /// Whether the model in hand lies beyond the plain update, so that it may be worse than the last.
    pub fn has_leapt(&self) -> bool {
        self.stretch.to_bits() != 0
    }

    /// Accepts the model in hand, and forgets η.
    pub fn settle(&mut self) {
        self.stretch = 0.0;
    }

    /// Puts the plain update in place of a leap.
    pub fn fall_back(&mut self, hmm: &mut Hmm<N, M>) {
        if self.has_leapt() {
            hmm.restore(&self.plain);
            self.settle();
        }
    }

    /// The M step, stretched. It uses up `counts`.
    #[inline(never)]
    pub fn leap(
        &mut self,
        rules: &Rules,
        hmm: &mut Hmm<N, M>,
        counts: &mut Counts<N, M>,
        prior: Option<&Table<N, M>>,
    ) {
        self.stretch = if self.has_leapt() { MOST_STRETCH.min(2.0 * self.stretch) } else { FIRST_STRETCH };
        self.plain.copy_from(hmm.table());
        rules.reestimate(hmm, counts, prior);
        // The spent counts hold the old model and then the weights, which saves a second table.
        let weights = &mut counts.total;
        weights.copy_from(&self.plain);
        self.plain.copy_from(hmm.table());
        hmm.edit(hmm.has_end(), |table| {
            for row in rules.free_rows(N) {
                // A row without evidence must keep its bits.
                if !weights.row(row).eq(table.row(row)) {
                    for (weight, plain) in weights.row_mut(row).zip(table.row(row)) {
                        *weight = extrapolated(*weight, plain, self.stretch - 1.0);
                    }
                    rules.set_row(table, row, |_, cell| weights.cell(cell));
                }
            }
        });
    }
}

/// `now`, moved on by `times` the way from `before`. A falling entry moves by its reciprocal, so
/// that it stays positive.
fn extrapolated(before: f32, now: f32, times: f32) -> f32 {
    if now >= before { now + times * (now - before) } else { now * (now / (now + times * (before - now))) }
}
