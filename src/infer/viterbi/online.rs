//! Viterbi on a stream, in a fixed buffer.

use core::cell::Cell;

use bytemuck::Zeroable;
use heapless::Vec;

use super::{
    Decoder,
    cost::{FORBIDDEN, PLACES, probability},
    decode::Scores,
    emission_costs::EmissionCosts,
    routes::{RULED_OUT, UNREACHABLE, origin},
    scores64::Scores64,
    transition_costs::TransitionCosts,
};
use crate::{Chains, Error, Location, Observation, Probability, kernel::lanes};

/// The state of one reading, as [`OnlineViterbi`] emits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Decision {
    /// The state.
    pub state: u8,
    /// Whether the state may differ from that of [`Decoder::decode`]: the buffer filled while the
    /// surviving paths still disagreed, or this is the way back from such a choice. The way back may
    /// have to pass through a state that the reading rules out.
    pub forced: bool,
}

/// Decodes a stream with a delay of at most `DELAY` readings, which is at least 1.
///
/// A state is emitted as soon as all surviving paths agree on it, and is then that of
/// [`Decoder::decode`]. If the buffer fills first, a state is [`forced`](Decision::forced): as a rule
/// the one on the best path so far. The other paths stay alive, so later readings can overrule it.
///
/// No forbidden transition is emitted, but across an [`Error::DeadEnd`]. So in a model with zeros, a wrong state takes several
/// moves to put right, or in a left-right model cannot be taken back at all. The decoder waits for more
/// evidence before such a move, and afterwards heads for the best path that it can still reach. Give
/// such a model a delay in which its states can be told apart; with less, a [`Filter`](crate::Filter)
/// is right more often.
///
/// The model may differ from one call to the next. Each reading is scored by the model that came with it.
///
/// ```
/// use microhmm::{OnlineViterbi, Viterbi, hmm};
///
/// let hmm = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.8, 0.2], [0.2, 0.8]] };
/// let viterbi = Viterbi::new(&hmm);
/// let mut decoder = OnlineViterbi::<2, 16>::new();
/// let mut path = Vec::new();
/// for symbol in [0, 0, 1, 0, 0, 1, 1, 1, 1] {
///     decoder.push(&viterbi, symbol, |decision| path.push(decision.state))?;
/// }
/// decoder.finish(&viterbi, |decision| path.push(decision.state))?;
/// assert_eq!(path, [0, 0, 0, 0, 0, 1, 1, 1, 1]);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct OnlineViterbi<const N: usize, const DELAY: usize> {
    scores: Scores64<N>,
    /// Whether the scores are those of a reading, and [narrow](Scores64::is_narrow).
    is_narrow: bool,
    base: i64,
    position: u64,
    /// For each reading that is not emitted yet, the state before each state. Those that stay after a decision have
    /// just been traced through, so moving them up costs less than a ring's indices would.
    origins: Vec<[u8; N], DELAY>,
    /// The state that was emitted last, unless the path broke there.
    last: Option<u8>,
    /// Whether that was forced. If not, every surviving path goes on from it.
    has_forced: bool,
}

impl<const N: usize, const DELAY: usize> OnlineViterbi<N, DELAY> {
    /// A decoder at the start of a sequence.
    pub const fn new() -> Self {
        const { assert!(DELAY > 0, "the delay is at least 1") };
        Self {
            scores: bytemuck::zeroed(),
            is_narrow: false,
            base: 0,
            position: 0,
            origins: Vec::new(),
            last: None,
            has_forced: false,
        }
    }

    /// Takes the next reading, and hands the states that are now decided to `emit`, oldest first.
    ///
    /// # Errors
    /// An invalid observation, [`Error::Impossible`] or [`Error::NoModel`]. The decoder goes on as if the
    /// reading had not come.
    ///
    /// [`Error::DeadEnd`], once, if a forced state has no move out. The emitted path breaks there, and takes up
    /// the best path again. Nothing is lost if the reading is pushed once more.
    pub fn push<const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
        &mut self,
        viterbi: &Decoder<N, Chains<N, WIDTH, K>, C>,
        observation: impl Observation<N, C::Reading>,
        mut emit: impl FnMut(Decision),
    ) -> Result<(), Error> {
        let (transitions, evidence) = (&viterbi.transitions, observation.evidence());
        let before =
            if self.origins.is_full() { Some((self.scores, self.is_narrow, self.base)) } else { None };
        let narrow =
            if self.is_narrow { self.scores.narrow_step(viterbi, evidence, &mut self.base) } else { None };
        let origins = match narrow {
            Some(origins) => origins,
            None => self.any_step(viterbi, &observation)?,
        };
        if let Some(before) = before {
            let Some(decision) = self.decide_oldest(transitions, &{ origins }) else {
                ((self.scores, self.is_narrow, self.base), self.last) = (before, None);
                return Err(Error::DeadEnd { at: Location::at(self.position) });
            };
            emit(self.take_oldest(1, decision));
        }
        self.position = self.position.wrapping_add(1);
        // There is room now.
        let _ = self.origins.push(origins);
        if let Some((count, state)) = self.agreed(origins)
            && (!self.has_forced || self.joins(transitions, self.oldest_on_path(count, state)))
        {
            self.emit_path(count, state, false, emit);
        }
        Ok(())
    }

    /// Takes the step of any observation in any model, and returns its origins.
    #[inline(never)]
    fn any_step<const WIDTH: usize, const K: usize, C: EmissionCosts<N>>(
        &mut self,
        viterbi: &Decoder<N, Chains<N, WIDTH, K>, C>,
        observation: &impl Observation<N, C::Reading>,
    ) -> Result<[u8; N], Error> {
        viterbi.transitions.check_model()?;
        let (scores, evidence) = (&mut self.scores, observation.evidence());
        scores
            .stream_step(viterbi, evidence, self.position == 0, &mut self.base)
            .ok_or_else(|| viterbi.emissions.fault(evidence, self.position))?;
        self.is_narrow = scores.is_narrow();
        Ok(core::array::from_fn(|state| scores.cost(state).map_or(RULED_OUT, |_| scores.origin(state as u8))))
    }

    /// Ends the sequence, hands the states that are left to `emit`, and starts the next.
    ///
    /// Returns what [`Decoder::decode`] does: the probability of the best path and the readings together.
    /// The emitted path is that path wherever it is not [`forced`](Decision::forced).
    ///
    /// # Errors
    /// [`Error::CannotEnd`] if no path can end here, or none that goes on from the states already emitted;
    /// or [`Error::NoModel`]. Nothing more is emitted, and the next sequence starts all the same.
    pub fn finish<const WIDTH: usize, const K: usize, C>(
        &mut self,
        viterbi: &Decoder<N, Chains<N, WIDTH, K>, C>,
        emit: impl FnMut(Decision),
    ) -> Result<Probability, Error> {
        let transitions = &viterbi.transitions;
        let outcome = transitions.check_model().and_then(|()| match self.position.checked_sub(1) {
            Some(newest) => {
                self.emit_rest(transitions, emit).ok_or(Error::CannotEnd { at: Location::at(newest) })
            }
            None => Ok(Probability::ONE),
        });
        self.reset();
        outcome
    }

    /// Drops the readings that are not emitted yet, and starts a new sequence.
    pub fn reset(&mut self) {
        (self.scores, self.base, self.position, self.last) = (Scores64::zeroed(), 0, 0, None);
        (self.is_narrow, self.has_forced) = (false, false);
        self.origins.clear();
    }

    /// How many of the oldest readings all surviving paths agree on, and the state of the last of those.
    /// The newest reading has these `origins`.
    #[inline(always)]
    fn agreed(&self, origins: [u8; N]) -> Option<(usize, u8)> {
        let (mut states, mut rows) = ([0; N], self.origins.split_last()?.1);
        lanes!(state in N => states[state] = usize::from(origins[state]));
        if !self.is_narrow || N == 1 {
            let is_live = |state: &usize| self.scores.cost(*state).is_some();
            let mut live = (0..N).filter(is_live);
            let first = live.next()?;
            if live.next().is_none() {
                return Some((self.origins.len(), first as u8));
            }
            // Dead states follow a live one, so that they never disagree.
            let followed = usize::from(self.scores.origin(first as u8));
            lanes!(state in N => if !is_live(&state) { states[state] = followed });
        }
        // The `states` are those at the last of the `rows`.
        let mut row = rows.last()?;
        loop {
            let mut are_alike = true;
            lanes!(state in N => are_alike = are_alike && states[state] == states[0]);
            if are_alike {
                return Some((rows.len(), states[0] as u8));
            }
            rows = rows.split_last()?.1;
            let later = core::mem::replace(&mut row, rows.last()?);
            lanes!(state in N => states[state] = origin(later, states[state] as u8).into());
        }
    }

    /// The state of the oldest reading, on the path that has the last of the `count` oldest in `state`.
    fn oldest_on_path(&self, count: usize, state: u8) -> u8 {
        self.origins
            .get(1..count)
            .unwrap_or_default()
            .iter()
            .rfold(state, |state, origins| origin(origins, state))
    }

    /// Whether `state` may be emitted for the oldest reading.
    fn joins<const WIDTH: usize, const K: usize>(
        &self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        state: u8,
    ) -> bool {
        // A move on a surviving path was allowed when its reading came, even if the model has changed since.
        let before = self.origins.first().map(|origins| origin(origins, state));
        self.last
            .is_none_or(|last| before == Some(last) && last != RULED_OUT || transitions.may_move(last, state))
    }

    /// The state for the oldest reading of a full buffer, given the `origins` of the reading that needs its
    /// place, whose step has been taken. `None` if no move is allowed.
    #[inline(never)]
    fn decide_oldest<const WIDTH: usize, const K: usize>(
        &self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        origins: &[u8; N],
    ) -> Option<Decision> {
        let (scores, mut ancestors) = (&self.scores, *origins);
        for origins in self.origins.get(1..).unwrap_or_default().iter().rev() {
            lanes!(state in N => ancestors[state] = origin(origins, ancestors[state]));
        }
        let (best, least) = scores.best(&[0; N])?;
        let favourite = origin(&ancestors, best);
        let survivors = || {
            ancestors.iter().enumerate().filter_map(|(newest, &state)| Some((state, scores.cost(newest)?)))
        };
        // A quick test that no state has less risk than the favourite, which always holds in a dense model.
        let too_unlikely = least + log2(N as u16)?;
        let is_safe = survivors().all(|(state, cost)| {
            cost >= too_unlikely || state == favourite || transitions.may_move(favourite, state)
        });
        let state = match self.last {
            Some(last) if !(is_safe && self.joins(transitions, favourite)) => {
                self.least_risky(transitions, &ancestors, last, favourite)?
            }
            _ => favourite,
        };
        Some(Decision { state, forced: survivors().any(|(other, _)| other != state) })
    }

    /// The allowed state after `last` that has the least risk, given each newest state's `ancestors` at the
    /// oldest reading, of which `favourite` is on the best path.
    ///
    /// A state's risk is the largest, over the surviving paths, of a path's probability times the moves from
    /// that state to the path. A move that cuts a path off for good counts as N moves.
    fn least_risky<const WIDTH: usize, const K: usize>(
        &self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        ancestors: &[u8; N],
        last: u8,
        favourite: u8,
    ) -> Option<u8> {
        let moves_to =
            |moves: &[u16; N], state: u8| moves.get(usize::from(state)).map_or(UNREACHABLE, |&moves| moves);
        let from_last = transitions.moves_from(last);
        // A path that is out of reach at the oldest reading may come into reach by the newest.
        let meeting_point = |newest: u8| {
            [origin(ancestors, newest), newest]
                .into_iter()
                .find(|&state| moves_to(&from_last, state) != UNREACHABLE)
        };
        let log_risk = |state: u8| {
            let (moves, mut risk) = (transitions.moves_from(state), i64::MIN);
            for newest in 0..N {
                if let (Some(point), Some(cost)) = (meeting_point(newest as u8), self.scores.cost(newest))
                    && let Some(log_moves) = log2(moves_to(&moves, point).min(N as u16))
                {
                    risk = risk.max(log_moves - cost);
                }
            }
            risk
        };

        let states = || (0..N).map(|state| state as u8);
        let is_ruled_out =
            |state| self.origins.first().is_some_and(|origins| origin(origins, state) == RULED_OUT);
        let is_dead_end = |state| !states().any(|to| transitions.may_move(state, to));
        // A state that the readings rule out is emitted only on the way to a favourite that is not a move away.
        let is_on_track = self.joins(transitions, favourite);
        let is_choice = |&state: &u8| {
            self.joins(transitions, state) && (state == favourite || !(is_on_track && is_ruled_out(state)))
        };
        let mut best = None;
        for state in states().filter(is_choice) {
            let rank = (is_dead_end(state), log_risk(state), state != last);
            if best.is_none_or(|(least, _)| rank < least) {
                best = Some((rank, state));
            }
        }
        best.map(|(_, state)| state)
    }

    /// Emits every reading that is left, and returns the best path's probability. `None`, before anything
    /// is emitted, if the path cannot end.
    fn emit_rest<const WIDTH: usize, const K: usize>(
        &mut self,
        transitions: &TransitionCosts<N, WIDTH, K>,
        mut emit: impl FnMut(Decision),
    ) -> Option<Probability> {
        let (best, cost) = self.scores.best(&transitions.end)?;
        let is_joined = |decoder: &Self, goal| match decoder.origins.len() {
            0 => true,
            left => decoder.joins(transitions, decoder.oldest_on_path(left, goal)),
        };
        let mut goal = best;
        if !is_joined(self, best) {
            let (mut end, moves) = (transitions.end, transitions.moves_from(self.last?));
            end.iter_mut()
                .zip(moves)
                .filter(|&(_, moves)| moves == UNREACHABLE)
                .for_each(|(end, _)| *end = FORBIDDEN);
            goal = self.scores.best(&end).map_or(best, |(in_reach, _)| in_reach);
        }
        while !is_joined(self, goal) {
            // Only the first of these can fail, since each leaves a way to an end.
            let state = transitions.towards_an_end(self.last?, goal, self.origins.iter().rev())?;
            emit(self.take_oldest(1, Decision { state, forced: true }));
        }
        self.emit_path(self.origins.len(), goal, goal != best, emit);
        Some(probability(self.base.saturating_add(cost)))
    }

    /// Emits the `count` oldest readings, of which the last is in `state`.
    #[inline(always)]
    fn emit_path(&mut self, count: usize, last: u8, forced: bool, mut emit: impl FnMut(Decision)) {
        let Some(rows @ [_, ..]) = self.origins.get_mut(..count) else { return };
        // The path is found last first, so each row keeps its own state until its turn comes.
        rows.iter_mut().rfold(last, |state, row| {
            let before = origin(row, state);
            row[0] = state;
            before
        });
        rows.iter().for_each(|row| emit(Decision { state: row[0], forced }));
        self.take_oldest(count, Decision { state: last, forced });
    }

    /// Takes the `count` oldest readings off the buffer. The last of them has this `decision`.
    #[inline(always)]
    fn take_oldest(&mut self, count: usize, decision: Decision) -> Decision {
        let rows = Cell::from_mut(&mut self.origins[..]).as_slice_of_cells();
        let later = rows.get(count..).unwrap_or_default();
        // They are swapped, since copying them would link `memmove`.
        rows.iter().zip(later).for_each(|(row, later)| later.set(row.replace(later.get())));
        let left = later.len();
        self.origins.truncate(left);
        (self.last, self.has_forced) = (Some(decision.state), decision.forced);
        decision
    }
}

/// log₂ `count` in the units of a cost, on straight lines between the powers of two. `None` for zero.
fn log2(count: u16) -> Option<i64> {
    let whole = count.checked_ilog2()?;
    Some(i64::from((whole << PLACES) + (u32::from(count) << PLACES >> whole) - (1 << PLACES)))
}

impl<const N: usize, const DELAY: usize> Default for OnlineViterbi<N, DELAY> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const DELAY: usize> defmt::Format for OnlineViterbi<N, DELAY> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "OnlineViterbi {{ position: {=u64}, waiting: {=usize} }}",
            self.position,
            self.origins.len()
        );
    }
}
