//! The best model so far, and the drawing of the next start.

use super::Restarts;
use crate::{
    Counts, Hmm, Report, Status,
    learn::{reestimate::Rules, training::Objective},
    model::{StartKind, Table},
};

#[derive(Clone, Debug)]
pub struct Contest<const N: usize, const M: usize> {
    /// The index of the start in hand. Once it is past 0, there is a best.
    start: u32,
    best: Table<N, M>,
    best_objective: Objective,
    best_report: Report,
}

impl<const N: usize, const M: usize> Contest<N, M> {
    pub const NEW: Self =
        Self { start: 0, best: Table::ZERO, best_objective: Objective::ZERO, best_report: Report::BLANK };

    pub fn reset(&mut self) {
        self.start = 0;
    }

    /// Turns the report of one start into that of the contest. If the start has ended, with this
    /// `objective` and these `counts`, the next start or the winner takes its place in `hmm`.
    #[inline(never)]
    pub fn follow(
        &mut self,
        restarts: Restarts,
        rules: &Rules,
        hmm: &mut Hmm<N, M>,
        counts: &Counts<N, M>,
        report: Report,
        objective: Objective,
    ) -> Report {
        if report.status == Status::Running {
            return Report { start: self.start, ..report };
        }
        self.enter(hmm, report, objective);
        if self.start >= restarts.count {
            return self.award(hmm);
        }
        let report = Report { status: Status::Running, start: self.start, ..report };
        self.start += 1;
        let kind = match self.start % 4 {
            // Its zeros already set the order of its states.
            _ if hmm.is_left_right() => StartKind::Sticky,
            1 => StartKind::Flat,
            2 => StartKind::Levels,
            3 => StartKind::Cyclic,
            _ => StartKind::Sticky,
        };
        let mut key = hash(hash(restarts.seed).wrapping_add(self.start));
        hmm.edit(hmm.has_end(), |table| {
            // A row that the data says nothing about keeps its values.
            for row in rules.free_rows(N).filter(|&row| counts.row_total(row).to_bits() != 0) {
                key = hash(key.wrapping_add(1));
                let weight = table.random_weights(row, kind);
                rules.set_row(table, row, |column, _| weight(column, hash(key.wrapping_add(column as u32))));
            }
        });
        report
    }

    /// Ends the contest early. A start that has had no update is not yet measured, and cannot win.
    pub fn stop(&mut self, hmm: &mut Hmm<N, M>, report: Report, objective: Objective) -> Report {
        if self.start == 0 || report.iterations > 0 {
            self.enter(hmm, report, objective);
        }
        Report { status: Status::Stopped, ..self.award(hmm) }
    }

    fn enter(&mut self, hmm: &Hmm<N, M>, report: Report, objective: Objective) {
        if self.start == 0 || objective.gain_over(self.best_objective) > 0.0 {
            self.best.copy_from(hmm.table());
            (self.best_objective, self.best_report) = (objective, Report { start: self.start, ..report });
        }
    }

    fn award(&self, hmm: &mut Hmm<N, M>) -> Report {
        hmm.restore(&self.best);
        self.best_report
    }
}

/// Scrambles a counter into a random word. Unlike a generator, it can be read twice and needs no state.
fn hash(word: u32) -> u32 {
    (0..3).fold(word, |word, _| (word ^ word >> 16).wrapping_mul(0x9e37_79b9))
}
