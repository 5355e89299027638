//! Gathering counts from a stream, a block at a time.
//!
//! The future reaches the past only through the next state. So when the block is full, one backward
//! pass runs for each state that may come next. Mostly they soon agree, and everything before that
//! point is counted for good. If they do not, the block is counted once for each.

use super::{block::Block, conditional::Conditional};
use crate::{
    Error, Filter, Model, Observation, Probability, StreamObservation, Transitions,
    learn::{Counts, Learnable, counts::CARRY_PERIOD, e_step::EStep},
    model::Stored,
    trellis::{Accuracy, Posterior, allows_every_symbol},
};

/// The steps before the first test of whether the backward passes agree, and between later ones.
const PROBE_STEPS: [usize; 2] = [12, 4];

/// Gathers what [`Counts::add`] would, from symbols that it sees once and cannot keep.
///
/// It is exact for any length and any model. `BLOCK`, at least 1, trades memory for time; 64 suits
/// most models. Most calls cost one filter step, and at most one in `BLOCK` / 4 works through the block.
///
/// This trains from slow storage, reading it once for each iteration:
///
/// ```
/// use microhmm::{Accumulator, Counts, Trainer, hmm};
///
/// let read_log = || (0..1000).map(|t| t / 50 % 2);
/// let mut hmm = hmm! { initial: [0.5, 0.5], transition: [[0.6, 0.4], [0.4, 0.6]], emission: [[0.6, 0.4], [0.3, 0.7]] };
/// let (mut accumulator, mut counts) = (Accumulator::<2, 2, 64>::new(), Counts::new());
/// let mut previous = microhmm::Probability::ZERO;
/// loop {
///     counts.clear();
///     for symbol in read_log() {
///         accumulator.push(&hmm, symbol)?;
///     }
///     let likelihood = accumulator.finish(&hmm, &mut counts)?;
///     if likelihood.ln_ratio(previous) < 1e-3 {
///         break;
///     }
///     previous = likelihood;
///     Trainer::new().reestimate(&mut hmm, &counts);
/// }
/// assert!((hmm.transition()[0][0] - 0.98).abs() < 1e-3);
/// # Ok::<(), microhmm::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Accumulator<const N: usize, T: Transitions<N>, E: Learnable<N>, const BLOCK: usize> {
    filter: Filter<N>,
    fingerprint: u32,
    block: Block<E::Reading, N, BLOCK>,
    /// Whether the sequence began before the block.
    has_past: bool,
    /// The counts before the block, up to the move into its first step.
    past: Conditional<N, T, E>,
    /// For each next state, where its backward pass stands; empty if the state is impossible.
    probes: [Posterior<N>; N],
    /// For each next state, γ of the block's first step.
    earlier: [[f32; N]; N],
    pending: T::Moves,
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, const BLOCK: usize> Accumulator<N, T, E, BLOCK> {
    /// An accumulator at the start of a sequence.
    pub const fn new() -> Self {
        const { assert!(BLOCK >= 1, "a block holds at least one symbol") };
        Self {
            filter: Filter::new(),
            fingerprint: 0,
            block: Block::EMPTY,
            has_past: false,
            past: Conditional::new(),
            probes: [Posterior::EMPTY; N],
            earlier: [[0.0; N]; N],
            pending: bytemuck::zeroed(),
        }
    }

    /// Takes the next symbol.
    ///
    /// # Errors
    /// As [`Filter::update`], and nothing changes. Or [`Error::Disturbed`] if the model has changed
    /// within the sequence: that sequence is dropped with this symbol, and the next one starts another.
    pub fn push(
        &mut self,
        hmm: &Model<N, T, E>,
        symbol: impl StreamObservation<E::Reading>,
    ) -> Result<(), Error> {
        self.check_model(hmm)?;
        // Steps through a band are several times quicker together, so those that cannot fail are put off.
        let row = Observation::<N, _>::evidence(&symbol).table_row(hmm.emissions());
        let cannot_fail =
            row.is_some_and(|row| row < hmm.emissions().parameters().len()) && allows_every_symbol(hmm);
        let is_put_off = cannot_fail && self.block.length > 0 && self.block.put_off(Stored::of(&symbol));
        // The call that fills the block catches up, since the next has the block to count.
        if !is_put_off || self.block.length == BLOCK {
            self.block.catch_up(hmm, &mut self.filter);
        }
        if is_put_off {
            return Ok(());
        }
        self.filter.step(hmm, &symbol, Accuracy::SameModel)?;
        if self.block.length == BLOCK {
            self.make_room(hmm);
        }
        self.block.push(hmm, self.filter.alpha(), Stored::of(&symbol));
        self.fingerprint = hmm.fingerprint();
        Ok(())
    }

    /// Ends the sequence, adds its counts to `counts`, returns its likelihood, and starts the next.
    ///
    /// # Errors
    /// [`Error::CannotEnd`], or [`Error::Disturbed`] if the model has changed within the sequence. The
    /// sequence is over all the same, and adds nothing.
    pub fn finish(
        &mut self,
        hmm: &Model<N, T, E>,
        counts: &mut Counts<N, T, E>,
    ) -> Result<Probability, Error> {
        self.check_model(hmm)?;
        self.block.catch_up(hmm, &mut self.filter);
        let likelihood = self.filter.ended(hmm.transitions()).inspect_err(|_| self.reset())?;
        let length = self.block.length;
        if length > 0 {
            self.resolve_past(hmm, length, None);
            if self.has_past {
                counts.absorb(self.past.common());
            }
            let e_step = EStep::new(hmm, counts, &mut self.pending);
            count(&mut self.block, length, &mut { Posterior::EMPTY }, e_step, self.has_past);
        }
        self.reset();
        Ok(likelihood)
    }

    /// Abandons the sequence, in place.
    pub fn reset(&mut self) {
        if self.has_past {
            self.past.clear();
        }
        (self.filter, self.has_past) = (Filter::new(), false);
        self.block.clear();
    }

    /// Drops a sequence that began under another model, since counts under two models mean nothing.
    fn check_model(&mut self, hmm: &Model<N, T, E>) -> Result<(), Error> {
        if self.fingerprint == hmm.fingerprint() || self.block.length == 0 {
            Ok(())
        } else {
            self.reset();
            Err(Error::Disturbed)
        }
    }

    /// Counts as much of the full block as the reading just after it allows.
    #[cold]
    #[inline(never)]
    fn make_room(&mut self, hmm: &Model<N, T, E>) {
        let agreed_steps = self.probe(hmm);
        if agreed_steps > 0 {
            let Some(agreed) = self.probes.iter().position(|probe| !probe.is_empty()) else { return };
            self.resolve_past(hmm, agreed_steps, Some(agreed));
            let e_step = EStep::new(hmm, self.past.common(), &mut self.pending);
            count(&mut self.block, agreed_steps, &mut self.probes[agreed], e_step, self.has_past);
        } else {
            self.count_for_each_state(hmm);
        }
        self.block.drop_front(hmm, if agreed_steps > 0 { agreed_steps } else { BLOCK });
        self.has_past = true;
    }

    /// Counts the whole block once for each possible next state.
    fn count_for_each_state(&mut self, hmm: &Model<N, T, E>) {
        let mut count_given = |next: usize, counts: &mut Counts<N, T, E>| {
            let Some(probe) = self.probes.get_mut(next).filter(|probe| !probe.is_empty()) else {
                return [0.0; N];
            };
            probe.set_state(next);
            count(&mut self.block, BLOCK, probe, EStep::new(hmm, counts, &mut self.pending), self.has_past);
            probe.gamma().values()
        };
        if Self::counts_without_probing(hmm) {
            self.past.count_then_condition(&mut self.earlier, count_given);
        } else {
            for (next, counts) in self.past.condition_on(&self.earlier).iter_mut().enumerate() {
                count_given(next, counts);
            }
        }
    }

    /// In a left-right model the passes never agree, since the earliest state has no way back but itself.
    fn counts_without_probing(hmm: &Model<N, T, E>) -> bool {
        BLOCK < CARRY_PERIOD as usize && hmm.transitions().shape().is_left_right
    }

    /// Runs one backward pass for each possible next state. If they agree in time, returns how many
    /// steps lie before that point. If not, returns 0, and has filled `earlier` unless counting will.
    #[inline(never)]
    fn probe(&mut self, hmm: &Model<N, T, E>) -> usize {
        for (next, (probe, alpha)) in self.probes.iter_mut().zip(&self.filter.alpha().values).enumerate() {
            probe.clear();
            if alpha.to_bits() != 0 {
                probe.set_state(next);
            }
        }
        let mut left = BLOCK;
        while left > 0 {
            let mut live = self.probes.iter().filter(|probe| !probe.is_empty());
            if live.next().is_some_and(|first| live.all(|probe| probe.agrees_with(first))) {
                break;
            }
            if Self::counts_without_probing(hmm) {
                return 0;
            }
            // If fewer than BLOCK / 4 steps would be freed, it is cheaper to count the block once for each state.
            let stop = left
                .checked_sub(PROBE_STEPS[usize::from(left < BLOCK)])
                .filter(|&stop| stop >= BLOCK.div_ceil(4))
                .unwrap_or(0);
            for (probe, gamma) in self.probes.iter_mut().zip(&mut self.earlier) {
                if !probe.is_empty() {
                    self.block.go_back(hmm, stop..left, probe, &mut ());
                }
                if stop == 0 {
                    *gamma = if probe.is_empty() { [0.0; N] } else { probe.gamma().values() };
                }
            }
            left = stop;
        }
        left
    }

    /// Averages the past over the block's first state, given where a `probe` stands after its
    /// first `length` steps, or else that the sequence ends there.
    #[inline(never)]
    fn resolve_past(&mut self, hmm: &Model<N, T, E>, length: usize, probe: Option<usize>) {
        if self.past.is_split() {
            let mut posterior =
                probe.and_then(|probe| self.probes.get(probe)).map_or(Posterior::EMPTY, Posterior::clone);
            self.block.go_back(hmm, 0..length, &mut posterior, &mut ());
            self.past.resolve(&posterior.gamma().values());
        }
    }
}

/// Counts the first `length` steps of `block`, from the `posterior` after them.
#[inline(never)]
fn count<const N: usize, T: Transitions<N>, E: Learnable<N>, const BLOCK: usize>(
    block: &mut Block<E::Reading, N, BLOCK>,
    length: usize,
    posterior: &mut Posterior<N>,
    e_step: EStep<'_, N, T, E>,
    has_past: bool,
) {
    block.go_back(e_step.model, 0..length, posterior, &mut EStep { counts_start: !has_past, ..e_step });
}

impl<const N: usize, T: Transitions<N>, E: Learnable<N>, const BLOCK: usize> Default
    for Accumulator<N, T, E, BLOCK>
{
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, T: Transitions<N>, E: Learnable<N>, const BLOCK: usize> defmt::Format
    for Accumulator<N, T, E, BLOCK>
{
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Accumulator {{ filter: {}, waiting: {=usize} }}", self.filter, self.block.length);
    }
}
