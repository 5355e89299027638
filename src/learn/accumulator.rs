//! The exact E step in one pass over a stream.
//!
//! The future reaches the past only through the next state. So when the block is full, one backward
//! pass runs for each state that may come next. Mostly they soon agree, and everything before that
//! point is counted for good. If they do not, the block is counted once for each.

use super::{Counts, block::Block, conditional::Conditional, tally::Tally};
use crate::{
    Error, Filter, Hmm, Probability, Symbol,
    model::Reading,
    trellis::{Form, Pending, Sink, Vector},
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
pub struct Accumulator<const N: usize, const M: usize, const BLOCK: usize> {
    filter: Filter<N>,
    fingerprint: u32,
    block: Block<N, BLOCK>,
    /// Whether the sequence began before the block.
    has_past: bool,
    /// The counts before the block, up to the move into its first step.
    past: Conditional<N, M>,
    /// For each next state, w as far as its backward pass has come; empty if the state is impossible.
    probes: [Vector<N>; N],
    /// For each next state, γ of the block's first step.
    earlier: [[f32; N]; N],
    pending: Pending<N>,
}

impl<const N: usize, const M: usize, const BLOCK: usize> Accumulator<N, M, BLOCK> {
    /// An accumulator at the start of a sequence.
    pub const fn new() -> Self {
        const { assert!(BLOCK >= 1, "a block holds at least one symbol") };
        Self {
            filter: Filter::new(),
            fingerprint: 0,
            block: Block::EMPTY,
            has_past: false,
            past: Conditional::new(),
            probes: [Vector::EMPTY; N],
            earlier: [[0.0; N]; N],
            pending: Pending::ZERO,
        }
    }

    /// Takes the next symbol.
    ///
    /// # Errors
    /// As [`Filter::update`], and nothing changes. Or [`Error::Disturbed`] if the model has changed
    /// within the sequence: that sequence is dropped with this symbol, and the next one starts another.
    pub fn push(&mut self, hmm: &Hmm<N, M>, symbol: impl Symbol) -> Result<(), Error> {
        self.check_model(hmm)?;
        let shift = self.filter.step(hmm, &symbol)?;
        if self.block.length == BLOCK {
            self.make_room(hmm);
        }
        self.block.push(self.filter.alpha(), shift, Reading::of(&symbol));
        self.fingerprint = hmm.fingerprint();
        Ok(())
    }

    /// Ends the sequence, adds its counts to `counts`, returns its likelihood, and starts the next.
    ///
    /// # Errors
    /// [`Error::CannotEnd`], or [`Error::Disturbed`] if the model has changed within the sequence. The
    /// sequence is over all the same, and adds nothing.
    pub fn finish(&mut self, hmm: &Hmm<N, M>, counts: &mut Counts<N, M>) -> Result<Probability, Error> {
        self.check_model(hmm)?;
        let likelihood = self.filter.ended(hmm).inspect_err(|_| self.reset())?;
        let length = self.block.length;
        if length > 0 {
            self.resolve_past(hmm, length, None);
            if self.has_past {
                counts.absorb(self.past.common());
            }
            let tally = Tally { hmm, counts, pending: &mut self.pending, weight: 1.0 };
            count(&mut self.block, length, &mut { Vector::EMPTY }, tally, self.has_past);
        }
        self.reset();
        Ok(likelihood)
    }

    /// Abandons the sequence, in place.
    pub fn reset(&mut self) {
        if self.has_past {
            self.past.clear();
        }
        (self.filter, self.block.length, self.has_past) = (Filter::new(), 0, false);
    }

    /// Drops a sequence that began under another model, since counts under two models mean nothing.
    #[inline(always)]
    fn check_model(&mut self, hmm: &Hmm<N, M>) -> Result<(), Error> {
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
    fn make_room(&mut self, hmm: &Hmm<N, M>) {
        let settled = self.probe(hmm);
        if settled > 0 {
            let Some(agreed) = self.probes.iter().position(|probe| probe.form != Form::Empty) else { return };
            self.resolve_past(hmm, settled, Some(agreed));
            let tally = Tally { hmm, counts: self.past.common(), pending: &mut self.pending, weight: 1.0 };
            count(&mut self.block, settled, &mut self.probes[agreed], tally, self.has_past);
        } else {
            let given = self.past.condition_on(&self.earlier).iter_mut().zip(&mut self.probes).enumerate();
            for (next, (counts, ahead)) in given.filter(|(_, (_, probe))| probe.form != Form::Empty) {
                self.block.condition(hmm, next, ahead);
                let tally = Tally { hmm, counts, pending: &mut self.pending, weight: 1.0 };
                count(&mut self.block, BLOCK, ahead, tally, self.has_past);
            }
        }
        self.block.drop_front(if settled > 0 { settled } else { BLOCK });
        self.has_past = true;
    }

    /// Runs one backward pass for each possible next state. If they agree in time, returns how many
    /// steps lie before that point. If not, fills `earlier` and returns 0.
    #[inline(never)]
    fn probe(&mut self, hmm: &Hmm<N, M>) -> usize {
        for (next, (probe, alpha)) in self.probes.iter_mut().zip(&self.filter.alpha().values).enumerate() {
            probe.form = Form::Empty;
            if alpha.to_bits() != 0 {
                self.block.condition(hmm, next, probe);
            }
        }
        self.earlier.as_flattened_mut().fill(0.0);
        let mut left = BLOCK;
        while left > 0 {
            let mut live = self.probes.iter().filter(|probe| probe.form != Form::Empty);
            if live.next().is_some_and(|first| live.all(|probe| probe.agrees_with(first))) {
                break;
            }
            // With less than a quarter of the block to show for it, counting it once for each is cheaper.
            let stop = left
                .checked_sub(PROBE_STEPS[usize::from(left < BLOCK)])
                .filter(|&stop| stop >= BLOCK.div_ceil(4))
                .unwrap_or(0);
            for (probe, gamma) in self.probes.iter_mut().zip(&mut self.earlier) {
                if probe.form != Form::Empty {
                    self.block.probe(hmm, stop..left, probe, gamma);
                }
            }
            left = stop;
        }
        left
    }

    /// Averages the past over the block's first state, given the w after its first `length` steps in
    /// a `probe`, or else that the sequence ends there.
    #[inline(never)]
    fn resolve_past(&mut self, hmm: &Hmm<N, M>, length: usize, probe: Option<usize>) {
        if self.past.is_split() {
            let mut ahead =
                probe.and_then(|probe| self.probes.get(probe)).map_or(Vector::EMPTY, Vector::copy);
            self.block.probe(hmm, 0..length, &mut ahead, &mut self.earlier[0]);
            self.past.resolve(&self.earlier[0]);
        }
    }
}

/// Counts the first `length` steps of `block`, from the w after them.
#[inline(never)]
fn count<const N: usize, const M: usize, const BLOCK: usize>(
    block: &mut Block<N, BLOCK>,
    length: usize,
    ahead: &mut Vector<N>,
    mut tally: Tally<'_, N, M>,
    has_past: bool,
) {
    block.retreat(tally.hmm, 0..length, ahead, &mut tally);
    if !has_past {
        tally.close(ahead);
    }
}

impl<const N: usize, const M: usize, const BLOCK: usize> Default for Accumulator<N, M, BLOCK> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const M: usize, const BLOCK: usize> defmt::Format for Accumulator<N, M, BLOCK> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "Accumulator {{ filter: {}, waiting: {=usize} }}", self.filter, self.block.length);
    }
}
