//! How a table of symbols is learnt: as the transitions are, in place, with floors and pseudo-counts.

use core::array;

use super::{Dice, Learnable, acceleration::extrapolated, alike, m_step::MStep};
use crate::{Categorical, Emissions, SymbolIndex, model::Entry};

impl<const N: usize, const M: usize> Learnable<N> for Categorical<N, M> {
    type Statistics = [[f32; N]; M];

    fn count(&self, symbol: &SymbolIndex, gamma: &[f32; N], counts: &mut [[f32; N]; M]) {
        let counts = self.row_index(symbol).and_then(|row| counts.get_mut(row));
        counts.into_iter().flatten().zip(gamma).for_each(|(count, gamma)| *count += gamma);
    }

    fn expected(&self) -> [[f32; N]; M] {
        self.by_symbol
    }

    fn reestimate(&mut self, counts: &[[f32; N]; M]) {
        MStep::DEFAULT.set_symbols(self, |state| {
            Some(move |entry: Entry, _| {
                Some(counts[entry.to % M][state % N]).filter(|&count| count > 0.0).unwrap_or(0.0)
            })
        });
    }

    fn m_step(&mut self, settings: &MStep, counts: [&Self::Statistics; 2], prior: Option<&Self>) {
        settings.reestimate_symbols(self, counts, prior);
    }

    fn log_prior(&self, settings: &MStep, prior: Option<&Self>) -> f32 {
        settings.log_prior_of_symbols(self, prior)
    }

    fn emits_within(&self, limit: f32) -> Option<bool> {
        (M > 1).then(|| alike::rows_are_within(limit, &self.by_symbol, |a, b| (a - b).abs()))
    }

    fn stretch(&mut self, settings: &MStep, update: &Self, times: f32) {
        let has_moved: [bool; N] = array::from_fn(|state| self.row(state).ne(update.row(state)));
        let now = |entry: Entry| update.by_symbol.as_flattened().get(entry.cell).map_or(0.0, |&now| now);
        settings.set_symbols(self, |state| {
            has_moved[state % N].then_some(move |entry, before| extrapolated(before, now(entry), times))
        });
    }

    fn redraw(&mut self, settings: &MStep, counts: [&Self::Statistics; 2], dice: &mut Dice) {
        let draws: [_; N] = array::from_fn(|state| {
            let is_counted = counts.into_iter().flatten().any(|row| row[state % N].to_bits() != 0);
            let possible = self.row(state).filter(|entry| entry.to_bits() != 0).count();
            is_counted.then(|| (dice.roll(), dice.kind.emission_weights::<N>(state, possible)))
        });
        settings.set_symbols(self, |state| {
            let (roll, weight) = draws.get(state)?.as_ref()?;
            Some(move |entry: Entry, _| weight(entry.to, roll.word(entry.to)))
        });
    }
}
