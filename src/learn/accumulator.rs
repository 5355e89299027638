//! The exact E step in one pass over a stream.
//!
//! The future reaches the past only through the next state. So when the block is full, one backward
//! pass runs for each state that may come next. Mostly they soon agree, and everything before that
//! point is counted for good. If they do not, the block is counted once for each.

use super::{
    Counts,
    conditional::Conditional,
    tally::{Pending, Tally},
};
use crate::{
    Error, Filter, Hmm, Observation, Probability, Symbol,
    model::{Evidence, Reading},
    trellis::{
        Held, PerState, Vector,
        backward::{self, Sink, Stretch},
        with_vector,
    },
};

/// The steps between two tests of whether the backward passes agree.
const PROBE_STEPS: usize = 4;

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
    /// The counts before the block, up to the move into its first step.
    past: Conditional<N, M>,
    /// For each next state, w as far as its backward pass has come, and γ of the block's first step.
    probes: [PerState<N>; N],
    earlier: [[f32; N]; N],
    pending: Pending<N>,
}

/// The steps that are not counted yet. Rows of either scaling lie in the room for the wider.
#[derive(Clone, Debug)]
struct Block<const N: usize, const BLOCK: usize> {
    alphas: [PerState<N>; BLOCK],
    shifts: [i16; BLOCK],
    readings: [Reading; BLOCK],
    length: usize,
    /// Whether the sequence began before the block.
    has_past: bool,
}

impl<const N: usize, const M: usize, const BLOCK: usize> Accumulator<N, M, BLOCK> {
    /// An accumulator at the start of a sequence.
    pub const fn new() -> Self {
        const { assert!(BLOCK >= 1, "a block holds at least one symbol") };
        Self {
            filter: Filter::new(),
            fingerprint: 0,
            block: Block {
                alphas: bytemuck::zeroed(),
                shifts: [0; BLOCK],
                readings: [Reading::MISSING; BLOCK],
                length: 0,
                has_past: false,
            },
            past: Conditional::new(),
            probes: bytemuck::zeroed(),
            earlier: [[0.0; N]; N],
            pending: [[0.0; N]; N],
        }
    }

    /// Takes the next symbol.
    ///
    /// # Errors
    /// As [`Filter::update`], or [`Error::Disturbed`] if the model has changed within the sequence.
    pub fn push(&mut self, hmm: &Hmm<N, M>, symbol: impl Symbol) -> Result<(), Error> {
        self.check_model(hmm)?;
        let shift = self.filter.step(hmm, symbol.evidence())?;
        self.fingerprint = hmm.fingerprint();
        with_vector!(hmm.shares_scale(), V => {
            if self.block.length == BLOCK {
                self.make_room::<V<N>>(hmm);
            }
            self.block.push::<V<N>>(self.filter.alpha().held(), shift, Reading::of(&symbol));
        });
        Ok(())
    }

    /// Ends the sequence, adds its counts to `counts`, returns its likelihood, and starts the next.
    ///
    /// # Errors
    /// [`Error::CannotEnd`] or [`Error::Disturbed`].
    pub fn finish(&mut self, hmm: &Hmm<N, M>, counts: &mut Counts<N, M>) -> Result<Probability, Error> {
        self.check_model(hmm)?;
        let likelihood = self.filter.ended(hmm)?;
        if self.block.length > 0 {
            with_vector!(hmm.shares_scale(), V => self.count_last_block::<V<N>>(hmm, counts));
        }
        self.reset();
        Ok(likelihood)
    }

    /// Abandons the sequence, in place.
    pub fn reset(&mut self) {
        if self.block.has_past {
            self.past.clear();
        }
        (self.filter, self.block.length, self.block.has_past) = (Filter::new(), 0, false);
    }

    #[inline(always)]
    fn check_model(&self, hmm: &Hmm<N, M>) -> Result<(), Error> {
        if self.fingerprint == hmm.fingerprint() || self.block.length == 0 {
            Ok(())
        } else {
            Err(Error::Disturbed)
        }
    }

    /// Counts as much of the full block as the reading just after it allows.
    #[inline(never)]
    fn make_room<V: Vector<N>>(&mut self, hmm: &Hmm<N, M>) {
        let possible = self.filter.alpha().support();
        let (settled, common) = self.probe::<V>(hmm, &possible);
        let (block, pending) = (&self.block, &mut self.pending);
        if let Some(mut ahead) = common {
            if self.past.is_split() {
                let mut gamma = [0.0; N];
                trace(hmm, block.stretch(settled), &mut ahead.clone(), &mut gamma);
                self.past.resolve(&gamma);
            }
            block.count(
                hmm,
                block.stretch(settled),
                &mut ahead,
                Tally::new(hmm, self.past.common(), pending, 1.0),
            );
        } else {
            let given = self.past.condition_on(&self.earlier).iter_mut().enumerate();
            for ((next, counts), _) in given.zip(possible).filter(|&(_, possible)| possible) {
                block.count(
                    hmm,
                    block.stretch(BLOCK),
                    &mut certain::<V, N>(next),
                    Tally::new(hmm, counts, pending, 1.0),
                );
            }
        }
        self.block.drop_front::<V>(settled);
    }

    /// Runs one backward pass for each `possible` next state. If they agree in time, returns how
    /// many steps lie before that point, and their w. If not, fills `earlier` and returns `BLOCK`.
    #[inline(never)]
    fn probe<V: Vector<N>>(&mut self, hmm: &Hmm<N, M>, possible: &[bool; N]) -> (usize, Option<V>) {
        let probes: &mut [V] = bytemuck::try_cast_slice_mut(&mut self.probes).unwrap_or_default();
        let mut count = 0;
        for (probe, (next, _)) in
            probes.iter_mut().zip(possible.iter().enumerate().filter(|(_, possible)| **possible))
        {
            (*probe, count) = (certain(next), count + 1);
        }
        let probes = probes.get_mut(..count).unwrap_or_default();

        // With less than a quarter of the block to show for it, counting it once for each is cheaper.
        let mut rest = self.block.stretch::<V>(BLOCK);
        while rest.alphas.len() >= BLOCK.div_ceil(4) {
            if let [first, others @ ..] = probes
                && others.iter().all(|probe| probe.agrees_with(first))
            {
                return (rest.alphas.len(), Some(*first));
            }
            if rest.alphas.len() <= PROBE_STEPS {
                break;
            }
            let steps = rest.split_off(rest.end() - PROBE_STEPS);
            probes.iter_mut().for_each(|probe| backward::run(hmm, steps, probe, &mut ()));
        }
        let mut probes = probes.iter_mut();
        for (gamma, &possible) in self.earlier.iter_mut().zip(possible) {
            *gamma = [0.0; N];
            if possible && let Some(probe) = probes.next() {
                trace(hmm, rest, probe, gamma);
            }
        }
        (BLOCK, None)
    }

    #[inline(never)]
    fn count_last_block<V: Vector<N>>(&mut self, hmm: &Hmm<N, M>, counts: &mut Counts<N, M>) {
        let mut stretch = self.block.stretch::<V>(self.block.length);
        if self.past.is_split() {
            let (mut rest, mut gamma) = (stretch, [0.0; N]);
            let mut ahead = backward::begin(
                hmm,
                &mut rest,
                hmm.ending(),
                &mut First { t: stretch.first, gamma: &mut gamma },
            );
            trace(hmm, rest, &mut ahead, &mut gamma);
            self.past.resolve(&gamma);
        }
        if self.block.has_past {
            counts.absorb(self.past.common());
        }
        let mut tally = Tally::new(hmm, counts, &mut self.pending, 1.0);
        let mut ahead = backward::begin(hmm, &mut stretch, hmm.ending(), &mut tally);
        self.block.count(hmm, stretch, &mut ahead, tally);
    }
}

impl<const N: usize, const BLOCK: usize> Block<N, BLOCK> {
    #[inline(always)]
    fn push<V: Vector<N>>(&mut self, alpha: &Held<N>, shift: i16, reading: Reading) {
        let alphas: &mut [V] = bytemuck::try_cast_slice_mut(&mut self.alphas).unwrap_or_default();
        let t = self.length;
        if let (Some((alpha, _)), Some(row), true) = (V::from_held(alpha), alphas.get_mut(t), t < BLOCK) {
            (*row, self.shifts[t], self.readings[t], self.length) = (alpha, shift, reading, t + 1);
        }
    }

    fn stretch<V: Vector<N>>(&self, length: usize) -> Stretch<'_, V, Reading> {
        let alphas = bytemuck::try_cast_slice(&self.alphas).unwrap_or_default();
        Stretch::anchored(alphas, &self.shifts, &self.readings, length)
    }

    /// Counts the front of the block, from the w after it.
    fn count<V: Vector<N>, const M: usize>(
        &self,
        hmm: &Hmm<N, M>,
        front: Stretch<'_, V, Reading>,
        ahead: &mut V,
        mut tally: Tally<'_, N, M>,
    ) {
        backward::run(hmm, front, ahead, &mut tally);
        if self.has_past { tally.flush::<V>() } else { tally.close(ahead) }
    }

    fn drop_front<V: Vector<N>>(&mut self, count: usize) {
        let alphas: &mut [V] = bytemuck::try_cast_slice_mut(&mut self.alphas).unwrap_or_default();
        for (to, from) in (count..BLOCK).enumerate() {
            if let (Some(&alpha), Some(row), true) =
                (alphas.get(from).copied().as_ref(), alphas.get_mut(to), to < BLOCK)
            {
                (*row, self.shifts[to], self.readings[to]) = (alpha, self.shifts[from], self.readings[from]);
            }
        }
        (self.length, self.has_past) = (BLOCK.saturating_sub(count), true);
    }
}

/// The w of a step that is known to be in `state`.
fn certain<V: Vector<N>, const N: usize>(state: usize) -> V {
    let mut values = [0.0; N];
    if let Some(value) = values.get_mut(state) {
        *value = 1.0;
    }
    V::from_plain(&values)
}

/// Goes back through `stretch` for the γ of its first step, if it has one.
fn trace<V: Vector<N>, const N: usize, const M: usize>(
    hmm: &Hmm<N, M>,
    mut stretch: Stretch<'_, V, Reading>,
    ahead: &mut V,
    gamma: &mut [f32; N],
) {
    backward::run(hmm, stretch.split_off(stretch.first + 1), ahead, &mut ());
    backward::run(hmm, stretch, ahead, &mut First { t: stretch.first, gamma });
}

/// Keeps γ of step `t`.
struct First<'a, const N: usize> {
    t: usize,
    gamma: &'a mut [f32; N],
}

impl<const N: usize> Sink<N> for First<'_, N> {
    #[inline(always)]
    fn state<V: Vector<N>>(&mut self, t: usize, _: Evidence<'_, N>, alpha: &V, beta: &V) {
        if t == self.t {
            *self.gamma = V::posterior(alpha, beta);
        }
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
