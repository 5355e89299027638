//! The best model so far, and the drawing of the next start.

use core::array;

use super::Restarts;
use crate::{
    Model, Report, Status, Transitions,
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
        let mut key = hash(hash(restarts.seed).wrapping_add(self.start));
        // A distribution that the data says nothing about keeps its values.
        let mut key_for = |count: f32| {
            (count.to_bits() != 0).then(|| {
                key = hash(key.wrapping_add(1));
                key
            })
        };
        let word = |key: u32, index: usize| hash(key.wrapping_add(index as u32));
        m_step.set_transitions(&mut hmm.transitions, |transitions, of| {
            let (key, weight) =
                (key_for(counts.total_of(transitions, of))?, kind.transition_weights(transitions, of));
            Some(move |entry: Entry, _| weight(entry.to, word(key, entry.to)))
        });
        let draws: [_; N] = array::from_fn(|state| {
            let key = key_for(counts.size_of(Counts::<N, T, E>::emission_cells(state)))?;
            let possible =
                hmm.emissions.parameters().iter().filter(|row| row[state % N].to_bits() != 0).count();
            Some((key, kind.emission_weights::<N>(state, possible)))
        });
        hmm.emissions.set_rows(m_step, |state| {
            let (key, weight) = draws.get(state)?.as_ref()?;
            Some(move |entry: Entry, _| weight(entry.to, word(*key, entry.to)))
        });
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

/// Scrambles a counter into a random word. Unlike a generator, it can be read twice and needs no state.
fn hash(word: u32) -> u32 {
    (0..3).fold(word, |word, _| (word ^ word >> 16).wrapping_mul(0x9e37_79b9))
}
