//! The best model so far, and the drawing of the next start.

use super::{Dice, Restarts};
use crate::{
    Group, Model, Report, Status, Transitions,
    learn::{Counts, Learnable, Snapshot, baum_welch::Objective, m_step::MStep},
    model::{Entry, StartKind},
};

#[derive(Clone, Debug)]
pub struct BestRestart<const N: usize, T: Transitions<N>, E: Learnable<N>> {
    /// The index of the start in hand. Once it is past 0, there is a best.
    start: u32,
    best: Snapshot<N, T, E>,
    best_objective: Objective,
    best_report: Report,
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>> BestRestart<N, T, E> {
    pub const NEW: Self =
        Self { start: 0, best: Snapshot::EMPTY, best_objective: Objective::ZERO, best_report: Report::BLANK };

    pub fn reset(&mut self) {
        self.start = 0;
    }

    /// Turns the report of one start into that of the whole run. If the start has ended, with this
    /// `objective` and these `counts`, the next start or the winner takes its place in `hmm`.
    #[inline(never)]
    pub fn follow(
        &mut self,
        restarts: Restarts,
        m_step: &MStep,
        hmm: &mut Model<N, T, E>,
        counts: &Counts<N, T, E>,
        report: Report,
        objective: Objective,
    ) -> Report {
        if report.status == Status::Running {
            return Report { start: self.start, ..report };
        }
        self.keep_if_best(hmm, report, objective);
        if self.start >= restarts.count {
            return self.restore_best(hmm);
        }
        let report = Report { status: Status::Running, start: self.start, ..report };
        self.start += 1;
        let kind = match self.start % 4 {
            // Its zeros already set the order of its states.
            _ if hmm.transitions.shape().is_left_right => StartKind::Sticky,
            1 => StartKind::Flat,
            2 => StartKind::Levels,
            3 => StartKind::Cyclic,
            _ => StartKind::Sticky,
        };
        let mut dice = Dice::new(kind, restarts.seed, self.start);
        m_step.set_transitions(&mut hmm.transitions, |transitions, of| {
            // A distribution that the data says nothing about keeps its values.
            let roll = (counts.total_of(transitions, of).to_bits() != 0).then(|| dice.roll())?;
            let weight = kind.transition_weights(transitions, of);
            Some(move |entry: Entry, _| weight(entry.to, roll.word(entry.to)))
        });
        if !m_step.is_frozen(Group::Emission) {
            hmm.emissions.redraw(m_step, counts.statistics(), &mut dice);
        }
        report
    }

    /// Ends the run early. A start that has had no update is not yet measured, and cannot win.
    pub fn stop(&mut self, hmm: &mut Model<N, T, E>, report: Report, objective: Objective) -> Report {
        if self.start == 0 || report.iterations > 0 {
            self.keep_if_best(hmm, report, objective);
        }
        Report { status: Status::Stopped, ..self.restore_best(hmm) }
    }

    fn keep_if_best(&mut self, hmm: &Model<N, T, E>, report: Report, objective: Objective) {
        if self.start == 0 || objective.gain_over(self.best_objective) > 0.0 {
            self.best.take(hmm);
            (self.best_objective, self.best_report) = (objective, Report { start: self.start, ..report });
        }
    }

    fn restore_best(&self, hmm: &mut Model<N, T, E>) -> Report {
        self.best.restore(hmm);
        self.best_report
    }
}
