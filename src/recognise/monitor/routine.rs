//! Which state follows which, and how long each lasts.

use super::{
    Alarm, Feature, MEMORY, Reason,
    states::{Sighting, StateSet},
};

/// A change that was never made is out of order once chance would have made it this often. Chance then
/// explains its absence less than one time in a hundred.
const LEAST_EXPECTED: f32 = 5.0;
/// The stays that a state must have finished before one can be too long.
const LEAST_STAYS: f32 = 5.0;
/// A stay may exceed the longest by `STAY_SHARE` × longest + `STAY_READINGS` + `STAY_LEADS` × (longest - mean).
/// So a regular machine is held to a tight limit, and a random one to a loose one.
const STAY_SHARE: f32 = 0.25;
const STAY_READINGS: f32 = 8.0;
const STAY_LEADS: f32 = 5.0;
/// After each run of this many stays, the longest is forgotten if none of them came to half of it.
pub const STAYS_IN_EPOCH: u32 = 128;
/// By this many readings beyond the longest, a stay has done all that it can to the mean and the jitter.
const WAKE: u32 = 256;
/// A gap of this many readings may hide a whole visit to another state.
pub const LONG_GAP: u32 = 8;

/// The history of the states, and the stay that is going on.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Routine<const N: usize> {
    /// The counts of moves in finished stays, as `[from][to]`. A state moves to itself at each reading of a stay.
    pub moves: [[f32; N]; N],
    /// Whether those have changed since the transitions were taken from them.
    pub has_changed: bool,
    pub longest: [u32; N],
    /// How many stays each state has finished in its epoch, and the longest of those.
    pub lately: [[u32; 2]; N],
    pub state: usize,
    /// The readings of this stay. With none, there is no state.
    pub stay: u32,
    /// The readings since the last one that had a state, up to a long gap.
    pub gap: u32,
    /// Whether this stay has had its alarm, and whether the user then said that it was normal.
    pub is_overdue: bool,
    pub is_excused: bool,
    /// The changes that were out of order in the last event, from each state.
    pub noted_moves: [StateSet; N],
    /// The state that was too long in it, and for how many readings.
    pub noted_stay: (usize, u32),
}

impl<const N: usize> Routine<N> {
    pub const BLANK: Self = Self {
        moves: [[0.0; N]; N],
        has_changed: false,
        longest: [0; N],
        lately: [[0; 2]; N],
        state: 0,
        stay: 0,
        gap: 0,
        is_overdue: false,
        is_excused: false,
        noted_moves: [StateSet::EMPTY; N],
        noted_stay: (0, 0),
    };

    pub fn current(&self) -> Option<usize> {
        (self.stay > 0).then_some(self.state % N)
    }

    /// Follows one reading. A state lasts while readings are typical of it, so that states which overlap do not flicker.
    pub fn follow(&mut self, sighting: &Sighting, is_learning: bool) -> Option<Alarm> {
        let Some(next) = sighting.state else {
            self.gap = (self.gap + 1).min(LONG_GAP);
            if self.gap == LONG_GAP {
                self.cut_short(is_learning);
                self.begin(0, 0);
            }
            return None;
        };
        let is_after_gap = core::mem::take(&mut self.gap) > 0;
        match self.current() {
            Some(state) if sighting.typical.has(state) => {
                // A rare state that overlaps a common one must not keep the stream for itself.
                if self.stay >= self.longest[state] && self.longest[next % N] > self.stay {
                    self.state = next;
                }
                self.remain(self.state)
            }
            Some(state) if !is_after_gap => {
                let alarm = self.judge_change(state, next, sighting.possible);
                if is_learning {
                    self.count_change(state, next);
                }
                self.begin(next, 1);
                alarm
            }
            _ => {
                self.cut_short(is_learning);
                self.begin(next, 1);
                None
            }
        }
    }

    /// A stay whose end is not learnt, through a gap or a freeze, was at least this long. Those are most often the long ones.
    pub const fn cut_short(&mut self, is_learning: bool) {
        if is_learning && self.stay > self.longest[self.state % N] {
            self.longest[self.state % N] = self.stay;
        }
        if is_learning && self.stay > self.lately[self.state % N][1] {
            self.lately[self.state % N][1] = self.stay;
        }
    }

    fn begin(&mut self, state: usize, stay: u32) {
        (self.state, self.stay, self.is_overdue, self.is_excused) = (state, stay, false, false);
    }

    fn remain(&mut self, state: usize) -> Option<Alarm> {
        let state = state % N;
        self.stay = self.stay.saturating_add(1);
        if self.is_excused {
            self.longest[state] = self.longest[state].max(self.stay);
        }
        if self.is_overdue {
            self.noted_stay = (state, self.stay);
        }
        if self.is_overdue || self.stay <= self.longest[state] {
            return None;
        }
        let (stays, longest) = (self.departures(state), self.longest[state] as f32);
        let lead = longest - self.moves[state][state] / stays;
        let limit = longest + STAY_SHARE * longest + STAY_READINGS + STAY_LEADS * lead;
        self.is_overdue = stays >= LEAST_STAYS && self.stay as f32 > limit;
        self.is_overdue.then(|| Alarm::new(Reason::Stay { state }, self.stay as f32 / longest))
    }

    /// A long stay moves the mean and the jitter too, and may do so first. Either way the two are one event.
    pub fn explain(&mut self, alarm: Alarm) -> Alarm {
        let (Reason::Level { of: Feature::Mean | Feature::Jitter, .. }, Some(state)) =
            (alarm.reason, self.current())
        else {
            return alarm;
        };
        self.is_overdue = true;
        let longest = self.longest[state % N];
        if self.stay > longest && self.stay - longest <= WAKE && self.departures(state) >= LEAST_STAYS {
            Alarm::new(Reason::Stay { state }, self.stay as f32 / longest as f32)
        } else {
            alarm
        }
    }

    fn judge_change(&self, from: usize, to: usize, possible: StateSet) -> Option<Alarm> {
        if possible.iter::<N>().any(|state| state == from || self.moves[from % N][state % N] > 0.0) {
            return None;
        }
        // Chance picks a state as often as it is visited. Between two that never last, it picks a reading instead.
        let readings = |state: usize| self.moves[state % N][state % N];
        let are_fleeting = [from, to].iter().all(|&state| readings(state) < 2.0 * self.departures(state));
        let chance = |state| if are_fleeting { readings(state) } else { self.departures(state) };
        let others: f32 = (0..N).filter(|&state| state != from).map(chance).sum();
        let expected = self.departures(from) * chance(to) / others.max(1.0);
        (expected >= LEAST_EXPECTED)
            .then(|| Alarm::new(Reason::Order { from, to }, expected / LEAST_EXPECTED))
    }

    fn count_change(&mut self, from: usize, to: usize) {
        let from = from % N;
        self.has_changed = true;
        self.moves[from][to % N] += 1.0;
        self.moves[from][from] += self.stay as f32;
        self.longest[from] = self.longest[from].max(self.stay);
        if self.departures(from) > MEMORY {
            self.moves[from].iter_mut().for_each(|count| *count *= 0.5);
        }
        self.count_in_epoch(from);
    }

    /// Keeps one stay that was far too long from excusing all later ones.
    fn count_in_epoch(&mut self, state: usize) {
        let state = state % N;
        let [stays, longest] = self.lately[state];
        let (stays, longest) = (stays + 1, longest.max(self.stay));
        self.lately[state] = if stays < STAYS_IN_EPOCH { [stays, longest] } else { [0; 2] };
        if stays >= STAYS_IN_EPOCH && longest < self.longest[state] / 2 {
            self.longest[state] = longest;
            self.moves[state][state] = self.moves[state][state].min(self.departures(state) * longest as f32);
        }
    }

    fn departures(&self, from: usize) -> f32 {
        self.moves[from % N].iter().enumerate().filter(|&(to, _)| to != from).map(|(_, count)| count).sum()
    }

    /// Gives the history of state `gone` to state `kept`.
    pub fn merge(&mut self, kept: usize, gone: usize) {
        let (kept, gone) = (kept % N, gone % N);
        // Stays that the two shared were counted in pieces, and so say nothing of the whole.
        let were_joined = self.moves[kept][gone] + self.moves[gone][kept] > 0.0;
        for other in 0..N {
            if other != kept && other != gone {
                self.moves[kept][other] += self.moves[gone][other];
                self.moves[other][kept] += self.moves[other][gone];
            }
        }
        self.moves[kept][kept] += self.moves[gone][gone];
        let mean = if were_joined { self.moves[kept][kept] / self.departures(kept).max(1.0) } else { 0.0 };
        self.longest[kept] = self.longest[kept].max(self.longest[gone]).max((2.0 * mean) as u32);
        self.lately[kept] = [0; 2];
        if self.state == gone {
            self.state = kept;
        }
        self.forget(gone);
    }

    pub fn forget(&mut self, state: usize) {
        let state = state % N;
        self.has_changed = true;
        (self.moves[state], self.longest[state], self.noted_moves[state]) = ([0.0; N], 0, StateSet::EMPTY);
        self.lately[state] = [0; 2];
        for (moves, noted) in self.moves.iter_mut().zip(&mut self.noted_moves) {
            moves[state] = 0.0;
            noted.remove(state);
        }
        if self.noted_stay.0 == state {
            self.noted_stay = (0, 0);
        }
        if self.state == state {
            self.begin(0, 0);
        }
    }

    pub fn clear_notes(&mut self) {
        (self.noted_moves, self.noted_stay) = ([StateSet::EMPTY; N], (0, 0));
    }

    pub fn note(&mut self, reason: Reason) {
        if let Reason::Order { from, to } = reason {
            self.noted_moves[from % N].insert(to);
        }
    }

    /// Learns what was noted, and the rest of a stay that is too long.
    pub fn accept(&mut self) {
        for (moves, noted) in self.moves.iter_mut().zip(self.noted_moves) {
            noted.iter::<N>().for_each(|to| moves[to % N] = moves[to % N].max(1.0));
        }
        let (state, stay) = self.noted_stay;
        self.longest[state % N] = self.longest[state % N].max(stay);
        (self.is_excused, self.has_changed) = (self.is_overdue, true);
    }
}
