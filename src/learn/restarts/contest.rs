//! The best model so far, and the drawing of the next start.

use super::Restarts;
use crate::{
    Hmm, Report, Status,
    learn::{reestimate::Rules, training::Objective},
    model::Table,
};

#[derive(Clone, Debug)]
pub struct Contest<const N: usize, const M: usize> {
    /// The index of the start in hand. Once it is past 0, there is a best.
    start: u32,
    /// How that start ended, while a last pass measures its model.
    ended: Status,
    best: Table<N, M>,
    best_objective: Objective,
    best_report: Report,
}

impl<const N: usize, const M: usize> Contest<N, M> {
    pub const NEW: Self = Self {
        start: 0,
        ended: Status::Running,
        best: Table::ZERO,
        best_objective: Objective::ZERO,
        best_report: Report::BLANK,
    };

    pub fn reset(&mut self) {
        (self.start, self.ended) = (0, Status::Running);
    }

    /// How the start in hand ended, if this pass was only to measure it.
    pub fn take_ending(&mut self) -> Option<Status> {
        Some(core::mem::replace(&mut self.ended, Status::Running)).filter(|&ended| ended != Status::Running)
    }

    /// Turns the report of one start into that of the contest. If the start has ended and
    /// `objective` is that of its model, the next start or the winner takes its place.
    #[inline(never)]
    pub fn follow(
        &mut self,
        restarts: Restarts,
        rules: &Rules,
        hmm: &mut Hmm<N, M>,
        report: Report,
        objective: Option<Objective>,
        weights: &mut Table<N, M>,
    ) -> Report {
        let report = Report { start: self.start, ..report };
        match objective {
            _ if report.status == Status::Running => {}
            None => self.ended = report.status,
            Some(objective) => {
                if self.is_beaten_by(objective) {
                    self.best.copy_from(hmm.table());
                    (self.best_objective, self.best_report) = (objective, report);
                }
                if self.start >= restarts.count {
                    return self.award(hmm);
                }
                self.start += 1;
                weights.draw_weights(random_words(restarts.seed, self.start));
                hmm.edit(hmm.has_end(), |table| {
                    rules.free_rows(N).for_each(|row| rules.set_row(table, row, weights.row(row)));
                });
            }
        }
        Report { status: Status::Running, ..report }
    }

    pub fn is_beaten_by(&self, objective: Objective) -> bool {
        self.start == 0 || objective.gain_over(self.best_objective) > 0.0
    }

    /// Puts the best model in `hmm`, and returns its report.
    pub fn award(&self, hmm: &mut Hmm<N, M>) -> Report {
        hmm.edit(hmm.has_end(), |table| table.copy_from(&self.best));
        self.best_report
    }
}

/// A counter through a hash, so that each start follows from the seed and its index alone.
fn random_words(seed: u32, start: u32) -> impl FnMut() -> u32 {
    const GOLDEN: u32 = 0x9e37_79b9;
    let hash = |word: u32| (0..3).fold(word, |word, _| (word ^ word >> 16).wrapping_mul(GOLDEN));
    let mut counter = hash(hash(seed).wrapping_add(start));
    move || {
        counter = counter.wrapping_add(GOLDEN);
        hash(counter)
    }
}
