//! Viterbi on a stream, in a fixed buffer.

use bytemuck::Zeroable;
use heapless::Deque;

use super::{
    broad::Broad,
    costs::{Viterbi, probability},
    scores::Scores,
};
use crate::{Error, Location, Observation, Probability};

/// The state of one reading, as [`OnlineViterbi`] emits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Decision {
    /// The state.
    pub state: u8,
    /// Whether a full buffer forced the choice while the surviving paths still disagreed.
    pub forced: bool,
}

/// Decodes a stream with a delay of at most `DELAY` readings, which is at least 1.
///
/// A state is emitted as soon as all surviving paths agree on it, so until one is
/// [`forced`](Decision::forced) the path is that of [`Viterbi::decode`]. A forced state is the one
/// on the best path so far. Paths that disagree with it are dropped, so that no forbidden
/// transition is ever emitted; a reading that only they could explain is then impossible.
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
    scores: Broad<N>,
    base: i64,
    position: u64,
    /// For each reading that is not emitted yet, the state before each state.
    origins: Deque<[u8; N], DELAY>,
}

impl<const N: usize, const DELAY: usize> OnlineViterbi<N, DELAY> {
    /// A decoder at the start of a sequence.
    pub const fn new() -> Self {
        Self { scores: bytemuck::zeroed(), base: 0, position: 0, origins: Deque::new() }
    }

    /// Takes the next reading, and hands the states that are now decided to `emit`, oldest first.
    ///
    /// # Errors
    /// An invalid observation, or [`Error::Impossible`]. The decoder goes on as if it had not come.
    pub fn push<const M: usize>(
        &mut self,
        viterbi: &Viterbi<N, M>,
        observation: impl Observation<N>,
        mut emit: impl FnMut(Decision),
    ) -> Result<(), Error> {
        let evidence = observation.evidence();
        let (mut scores, mut scratch) = (self.scores, [0; N]);
        let stepped = viterbi.emission(evidence, &mut scratch).and_then(|costs| match self.position {
            0 => Broad::first(&viterbi.initial, costs, &mut self.base),
            _ => scores.advance(viterbi, costs, &mut self.base).map(|()| scores),
        });
        self.scores = stepped.ok_or_else(|| evidence.fault(M, self.position))?;
        self.position = self.position.saturating_add(1);
        let origins = core::array::from_fn(|state| self.scores.origin(state as u8));
        if self.origins.is_full() {
            emit(self.decide_oldest(&origins));
        }
        // There is room now.
        let _ = self.origins.push_back(origins);
        if let Some((count, state)) = self.agreed() {
            self.emit_path(count, state, emit);
        }
        Ok(())
    }

    /// Ends the sequence, hands the states that are left to `emit`, and starts the next. Returns the
    /// probability of the whole emitted path and the readings together.
    ///
    /// # Errors
    /// [`Error::CannotEnd`]
    pub fn finish<const M: usize>(
        &mut self,
        viterbi: &Viterbi<N, M>,
        emit: impl FnMut(Decision),
    ) -> Result<Probability, Error> {
        let Some(last) = self.position.checked_sub(1) else { return Ok(Probability::ONE) };
        let (state, cost) =
            self.scores.best(&viterbi.end).ok_or(Error::CannotEnd { at: Location::at(last) })?;
        self.emit_path(self.origins.len(), state, emit);
        let path = probability(self.base.saturating_add(cost));
        self.reset();
        Ok(path)
    }

    /// Drops the readings that are not emitted yet, and starts a new sequence.
    pub fn reset(&mut self) {
        (self.scores, self.base, self.position) = (Broad::zeroed(), 0, 0);
        self.origins.clear();
    }

    /// How many of the oldest readings all surviving paths agree on, and the state of the last of those.
    fn agreed(&self) -> Option<(usize, u8)> {
        // Dead states follow a live one, so that they never disagree.
        let (live, _) = self.scores.best(&[0; N])?;
        let mut states: [u8; N] =
            core::array::from_fn(|state| self.scores.cost(state).map_or(live, |_| state as u8));
        for (index, origins) in self.origins.iter().enumerate().rev() {
            let &first = states.first()?;
            if states.iter().all(|&state| state == first) {
                return Some((index + 1, first));
            }
            step_back(&mut states, origins);
        }
        None
    }

    /// Takes the oldest reading off a full buffer, as the newest one's `origins` have it.
    fn decide_oldest(&mut self, origins: &[u8; N]) -> Decision {
        self.origins.pop_front();
        let mut oldest = *origins;
        for origins in self.origins.iter().rev() {
            step_back(&mut oldest, origins);
        }
        let best = self.scores.best(&[0; N]).and_then(|(best, _)| oldest.get(usize::from(best)));
        let mut decision = Decision { state: best.map_or(0, |&state| state), forced: false };
        for (state, &ancestor) in oldest.iter().enumerate() {
            if ancestor != decision.state && self.scores.cost(state).is_some() {
                self.scores.forbid(state);
                decision.forced = true;
            }
        }
        decision
    }

    /// Emits the `count` oldest readings, of which the last is in `state`.
    fn emit_path(&mut self, count: usize, mut state: u8, mut emit: impl FnMut(Decision)) {
        // The path is found last first, so each row keeps its own state until its turn comes.
        let undecided = self.origins.len().saturating_sub(count);
        for origins in self.origins.iter_mut().rev().skip(undecided) {
            let before = origin(origins, state);
            (*origins, state) = ([state; N], before);
        }
        for _ in 0..count {
            let state = self.origins.pop_front().map_or(0, |row| origin(&row, 0));
            emit(Decision { state, forced: false });
        }
    }
}

#[inline(always)]
fn origin(origins: &[u8], state: u8) -> u8 {
    origins.get(usize::from(state)).map_or(0, |&origin| origin)
}

fn step_back<const N: usize>(states: &mut [u8; N], origins: &[u8; N]) {
    for state in states {
        *state = origin(origins, *state);
    }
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
