//! A monitor of symbols, where each symbol is a state.

use super::{
    Alarm, Feature, Monitor, Reason,
    alarm::MOST_SEVERITY,
    routine::Routine,
    states::{Memory, Sighting, StateSet, States},
};
use crate::{Error, Location, Symbol};

/// The [`States`] of a [`Monitor`](crate::Monitor) of symbols: one for each symbol.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Symbols {
    pub(crate) seen: StateSet,
    /// Those of the last event.
    pub(crate) noted: StateSet,
}

impl<const M: usize> States<M> for Symbols {}

impl<const M: usize> Memory<M> for Symbols {
    const BLANK: Self = Self { seen: StateSet::EMPTY, noted: StateSet::EMPTY };

    fn clear_notes(&mut self) {
        self.noted = StateSet::EMPTY;
    }

    fn accept(&mut self, _: &mut Routine<M>) {
        self.seen.0 |= self.noted.0;
    }
}

impl<const M: usize> Monitor<M, Symbols> {
    /// Takes the next symbol, or `None` for a gap. Gives an alarm if an event begins with it.
    ///
    /// # Errors
    /// [`Error::Symbol`], which changes nothing.
    pub fn update(&mut self, symbol: impl Symbol) -> Result<Option<Alarm>, Error> {
        let Some(index) = symbol.index() else { return Ok(self.pass_gap()) };
        let invalid = Error::Symbol { value: index, symbols: M, at: Location::at(self.position) };
        let symbol = usize::try_from(index).ok().filter(|&symbol| symbol < M).ok_or(invalid)?;

        let is_new = !self.states.seen.has(symbol);
        if self.is_learning() {
            self.states.seen.insert(symbol);
        }
        let reason = Reason::Level { axis: 0, of: Feature::Reading };
        let alarm = self.conclude(Sighting {
            state: self.states.seen.has(symbol).then_some(symbol),
            typical: StateSet::only(symbol),
            possible: StateSet::only(symbol),
            alarm: is_new.then(|| Alarm::new(reason, MOST_SEVERITY)),
            fresh: None,
        });
        if is_new {
            self.states.noted.insert(symbol);
        }
        Ok(alarm)
    }
}
