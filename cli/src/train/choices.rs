//! Says what a search chose, and what else it tried.

use std::cmp::Ordering;

use crate::findings::{Choice, Confusion};

/// The candidates of a search.
pub struct Tried<'a, T> {
    pub all: &'a [T],
    pub best: &'a T,
    /// Puts the better of two first.
    pub order: &'a dyn Fn(&T, &T) -> Ordering,
    pub score: &'a dyn Fn(&T) -> String,
    /// Whether it is within the budget.
    pub fits: &'a dyn Fn(&T) -> bool,
}

impl<T> Tried<'_, T> {
    /// The choice of one `setting`, unless it had only one `value`. The chosen value has the score of the chosen
    /// candidate, and any other that of the best candidate that has it, within the budget if any is.
    pub fn choice(&self, setting: &str, reason: &str, value: impl Fn(&T) -> String) -> Option<Choice> {
        let (chosen, mut leaders) = (value(self.best), Vec::<(String, &T)>::new());
        let is_better = |a, b| (self.fits)(b).cmp(&(self.fits)(a)).then_with(|| (self.order)(a, b)).is_lt();
        for candidate in self.all {
            let name = value(candidate);
            match leaders.iter_mut().find(|(known, _)| *known == name) {
                Some((_, leader)) if is_better(candidate, *leader) => *leader = candidate,
                Some(_) => {}
                None => leaders.push((name, candidate)),
            }
        }
        let scored = |(name, leader): (String, &T)| {
            let shown = if name == chosen { self.best } else { leader };
            (name, (self.score)(shown) + if (self.fits)(shown) { "" } else { ", over the budget" })
        };
        let tried: Vec<_> = leaders.into_iter().map(scored).collect();
        (tried.len() > 1).then(|| Choice { setting: setting.into(), chosen, reason: reason.into(), tried })
    }
}

/// The score of a candidate that was judged on held-out data.
pub fn accuracy_and_size(held_out: &Confusion, bytes: usize) -> String {
    format!("{} right, {bytes} bytes", held_out.accuracy())
}
