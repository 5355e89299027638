//! The backward recursion: β_T(i) = eᵢ, and βₜ(i) = Σⱼ aᵢⱼ wₜ₊₁(j), where wₜ(j) = bⱼ(oₜ) βₜ(j).
//!
//! It runs against stored rows of α, and hands γ = α β and ξ(i, j) = α(i) aᵢⱼ w(j) to a [`Sink`].
//! β needs no scaling of its own. Each β(i) takes the inverse of the scale of α(i), so their product is
//! a plain probability. That bounds β from above, and a β that underflows stands for a γ that is negligible.

use core::ops::Range;

use super::{
    Accuracy, Alpha, Gamma, Moves, Row, RowRef, Scaling, Segment, Sink, StoredRows, forward,
    posteriors::{ANCHOR, unanchored},
    row::{Step, Tag},
    scaling::folded::{FoldedMoves, can_fold},
};
use crate::{
    kernel::{self, ExtendedF32, Matrix, Run, Tallies, cells_mut},
    model::{Emissions, Entry, ExtendedWeights, Observation, Transitions},
    number::{power_of_two, shifted},
};

/// Rounding makes Σ α β drift, so β is scaled against α this often. The places depend on t alone,
/// so that the size of the workspace and pauses change no bit.
pub const ANCHOR_PERIOD: usize = 64;

/// Where a backward pass stands: β and w of the step that it took last.
#[derive(Clone, Debug)]
pub struct Beta<const N: usize> {
    values: [f32; N],
    /// Empty before the last step of a segment. If it is folded, its exponents are those of α.
    weighted: Row<N>,
    /// Whether the forward pass came to that step on plain numbers.
    is_plain: bool,
}

/// w of the step before `weighted`, or `ending` times the weights if that is empty, for a caller that has
/// no α to scale by. That is the forward step against the moves. `None` if the observation is invalid or
/// impossible, and nothing has changed.
#[inline(never)]
pub fn step<E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    ending: &[f32; N],
    weighted: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
) -> Option<()> {
    forward::step::<true, _, E, N>(
        transitions,
        emissions,
        ending,
        weighted,
        observation,
        Accuracy::EveryState,
    )
}

/// Goes back through the `steps` of `segment`, whose rows end just before slot `slots_end`.
///
/// `None` only if the rows or the observations are not all there.
#[inline(always)]
pub fn run<const FOLDS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    rows: &mut StoredRows<'_, N>,
    slots_end: usize,
    beta: &mut Beta<N>,
    sink: &mut impl Sink<T, E::Reading, N>,
) -> Option<()> {
    let transitions = segment.model.transitions();
    if FOLDS && can_fold(transitions) {
        transitions.with_scratch(|scratch| {
            run_with(
                segment,
                steps,
                rows,
                slots_end,
                beta,
                sink,
                Some(&mut FoldedMoves::new(transitions, scratch)),
            )
        })
    } else {
        run_with(segment, steps, rows, slots_end, beta, sink, None)
    }
}

#[inline(never)]
fn run_with<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    rows: &mut StoredRows<'_, N>,
    mut slot: usize,
    beta: &mut Beta<N>,
    sink: &mut S,
    mut moves: Option<&mut FoldedMoves<'_, N>>,
) -> Option<()> {
    let transitions = segment.model.transitions();
    let (mut t, mut is_folded) = (steps.end, false);
    while t > steps.start {
        let most = (t - steps.start).min((t - 1) % ANCHOR_PERIOD + 1).min(sink.begin_run(t).max(1));
        let is_plain = beta.is_plain && S::MOVES != Moves::EachStep;
        if is_plain && beta.weighted.tag.scaling() == Scaling::Extended {
            beta.take_scaling_of(rows.get(slot.wrapping_sub(1))?);
            is_folded = false;
        }
        let mut run = rows.part(slot.wrapping_sub(most)..slot)?;
        let count = match (transitions.matrix(), &mut moves) {
            (Some(matrix), _) if is_plain => shared_run(segment, matrix, t, &mut run, beta, sink)?,
            (_, Some(moves)) if is_plain => {
                if !core::mem::replace(&mut is_folded, true) {
                    moves.fold(transitions, &beta.weighted.exponents);
                }
                folded_run(segment, moves, t, &mut run, beta, sink)?
            }
            _ => {
                is_folded = false;
                extended_step(segment, t - 1, run.get(most - 1)?, beta, sink)?
            }
        };
        (t, slot) = (t - count, slot - count);
        let alpha = rows.get(slot)?;
        sink.end_run(t, count, Gamma { alpha: alpha.values, beta: &beta.values });
        if t == 0 && segment.before.is_empty() {
            break;
        }
        if t.is_multiple_of(ANCHOR_PERIOD) {
            let joint = kernel::sum(&kernel::times(alpha.values, &beta.values));
            kernel::scale(&mut beta.values, ANCHOR / f32::from_bits(joint.to_bits().max(1f32.to_bits())));
        }
        beta.weigh(segment.model.emissions(), segment.observations.get(t)?, alpha)?;
    }
    Some(())
}

/// Goes back through the last of `rows`, which end at step `end`, for as long as the forward pass
/// kept a shared scale. Returns how many steps that was.
#[inline(never)]
fn shared_run<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    matrix: Matrix<'_, N>,
    end: usize,
    rows: &mut StoredRows<'_, N>,
    beta: &mut Beta<N>,
    sink: &mut S,
) -> Option<usize> {
    let mut one_row = [beta.weighted.values];
    let aheads = if rows.spare.is_empty() { &mut one_row[..] } else { &mut *rows.spare };
    let count =
        if S::MOVES == Moves::Summed { rows.values.len().min(aheads.len()) } else { rows.values.len() };
    let (first, skipped) = (end - count, rows.values.len() - count);
    let (alphas, tags) = (rows.values.get(skipped..)?.get(..count)?, rows.tags.get(skipped..)?.get(..count)?);
    let observations = segment.observations.get(first..)?.get(..count)?;
    let aheads = aheads.get_mut(..if S::MOVES == Moves::Summed { count } else { 0 })?;
    let emissions = segment.model.emissions();
    let stop =
        shared_steps(emissions, matrix.transposed(), first, observations, alphas, tags, aheads, beta, sink);
    if let Some((pending, ..)) = sink.tallies() {
        let sums = cells_mut(pending).as_chunks_mut().0.first_chunk_mut()?;
        kernel::add_outer(sums, alphas.get(stop..)?, aheads.get(stop..)?);
    }
    Some(count - stop)
}

/// The loop of [`shared_run`], which keeps each w in `aheads`. Returns the index of the last step taken.
#[inline(always)]
#[expect(clippy::too_many_arguments, reason = "as arguments, the slices are known not to overlap")]
fn shared_steps<T: Transitions<N>, E: Emissions<N>, const N: usize>(
    emissions: &E,
    reversed: Matrix<'_, N>,
    first: usize,
    observations: &[impl Observation<N, E::Reading>],
    alphas: &[[f32; N]],
    tags: &[Tag],
    aheads: &mut [[f32; N]],
    beta: &mut Beta<N>,
    sink: &mut impl Sink<T, E::Reading, N>,
) -> usize {
    let (mut weighted, mut values) = (beta.weighted.values, beta.values);
    let mut index = alphas.len().min(tags.len()).min(observations.len());
    while index > 0 {
        index -= 1;
        if let Some(ahead) = aheads.get_mut(index) {
            *ahead = weighted;
        }
        let (evidence, mut scratch) = (observations[index].evidence(), None);
        // Without plain weights this step was an extended one, and its w is worked out afterwards.
        let weights =
            evidence.weights(emissions, &mut scratch).map_or(const { &[1.0; N] }, |weights| weights.values);
        kernel::backward_step(&mut weighted, &mut values, reversed, weights);
        sink.state(first + index, evidence, Gamma { alpha: &alphas[index], beta: &values });
        if tags[index] != Tag::SHARED_PLAIN {
            kernel::rarely();
            let Step::Plain { shift } = tags[index].step() else { break };
            kernel::scale(&mut weighted, power_of_two(shift));
        }
    }
    beta.values = values;
    index
}

/// Goes back through the last of `rows`, which end at step `end`, for as long as the forward pass
/// kept the same exponents. Returns how many steps that was.
#[inline(never)]
fn folded_run<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    moves: &FoldedMoves<'_, N>,
    end: usize,
    rows: &mut StoredRows<'_, N>,
    beta: &mut Beta<N>,
    sink: &mut S,
) -> Option<usize> {
    let (transitions, emissions) = (segment.model.transitions(), segment.model.emissions());
    let count = rows.values.len();
    let (first, mut index) = (end - count, count);
    let (tags, observations) = (rows.tags.get(..count)?, segment.observations.get(first..)?.get(..count)?);
    while let Some(observation) = observations.get(index.wrapping_sub(1)) {
        let (mut scratch, mut run, mut unused) = (None, Run::new(emissions.parameters()), None);
        // Where γ is simply summed for each symbol, the kernel can do that too, and so take many steps at once.
        if S::SUMS_BY_SYMBOL && moves.longest_run::<T>() > 1 {
            let mut later = Tag::FOLDED_PLAIN;
            run.gather(
                observations.get(..index)?.iter().zip(tags.get(..index)?).rev(),
                |(observation, &tag)| {
                    let goes_on = core::mem::replace(&mut later, tag).continues_stretch();
                    observation.evidence().table_row(emissions).filter(|_| goes_on)
                },
            );
        }
        let (evidence, is_alone) = (observation.evidence(), run.len() == 0);
        if is_alone {
            // Without plain weights this step was an extended one, and its w is worked out afterwards.
            let weights = evidence.weights(emissions, &mut scratch);
            run.set_one(weights.map_or(const { &[1.0; N] }, |weights| weights.values));
        }
        let alphas = rows.values.get(..index)?;
        let tallies = sink.tallies().and_then(|(pending, symbols, weight)| {
            let (links, band) = cells_mut(pending).split_at_mut_checked(if T::WIDTH > 0 {
                T::CHAINS * T::CHAINS
            } else {
                0
            })?;
            let states = if is_alone { unused.insert([[0.0; N]]) } else { symbols };
            Some((links, Tallies { moves: band.as_chunks_mut().0, states, factor: unanchored(weight) }))
        });
        moves.backward(transitions, [&mut beta.weighted.values, &mut beta.values], &run, alphas, tallies);
        index = index.wrapping_sub(run.len());
        let alpha = rows.values.get(index)?;
        if is_alone {
            sink.state(first + index, evidence, beta.gamma(alpha));
        }
        match tags.get(index)?.step() {
            Step::Plain { shift: 0 } => {}
            Step::Plain { shift } => beta.weigh_shifted(alpha, run.last(), shift),
            _ => break,
        }
    }
    rows.store_exponents(index, &beta.weighted.exponents);
    Some(count - index)
}

/// Goes back to step `t` on extended numbers, or begins there if it is the last. Returns 1.
#[inline(never)]
fn extended_step<T: Transitions<N>, E: Emissions<N>, S: Sink<T, E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    t: usize,
    alpha: RowRef<'_, N>,
    beta: &mut Beta<N>,
    sink: &mut S,
) -> Option<usize> {
    let is_last = beta.weighted.is_empty();
    if is_last {
        beta.set_ending(alpha, segment.ending);
    } else {
        beta.step_back(segment.model.transitions(), alpha, |from, entry, xi| {
            sink.one_move(t, from, entry, xi)
        });
    }
    let gamma = Gamma { alpha: alpha.values, beta: &beta.values };
    sink.state(t, segment.observations.get(t)?.evidence(), gamma);
    if is_last {
        sink.last(gamma);
    }
    Some(1)
}

impl<const N: usize> Beta<N> {
    /// Before the last step of a segment. It is all zero bytes.
    pub const EMPTY: Self = Self { values: [0.0; N], weighted: Row::EMPTY, is_plain: false };

    #[inline(always)]
    pub fn clear(&mut self) {
        (self.weighted.tag, self.is_plain) = (Tag::EMPTY, false);
    }

    pub fn is_empty(&self) -> bool {
        self.weighted.is_empty()
    }

    /// γ of the step whose `alpha` this has reached.
    #[inline(always)]
    pub fn gamma<'a>(&'a self, alpha: &'a [f32; N]) -> Gamma<'a, N> {
        Gamma { alpha, beta: &self.values }
    }

    /// β(i) = `ending`(i), for the last step.
    #[inline(never)]
    pub fn set_ending(&mut self, alpha: RowRef<'_, N>, ending: &[f32; N]) {
        let factor = anchoring(alpha.dot(ending));
        for (state, (value, &end)) in self.values.iter_mut().zip(ending).enumerate() {
            *value = if alpha.values[state].to_bits() == 0 {
                0.0
            } else {
                alpha.times_unit(state, factor.times(end))
            };
        }
    }

    /// Starts from knowing that the step after `alpha` is in `state`. `arrivals` are the moves into it.
    pub fn set_next_state(&mut self, state: usize, alpha: RowRef<'_, N>, arrivals: &[f32; N], next: Tag) {
        self.weighted.set_impossible();
        self.weighted.put(state, anchoring(alpha.dot(arrivals)));
        self.is_plain = matches!(next.step(), Step::Plain { .. });
    }

    /// β(i) = Σⱼ aᵢⱼ w(j) for the step of `alpha`, on extended numbers. `each_move` is given α(i) times each term.
    #[inline(always)]
    pub fn step_back(
        &mut self,
        transitions: &impl Transitions<N>,
        alpha: RowRef<'_, N>,
        mut each_move: impl FnMut(usize, Entry, f32),
    ) {
        if self.weighted.tag.scaling() == Scaling::Shared {
            self.weighted.extend();
        }
        for (from, value) in self.values.iter_mut().enumerate() {
            *value = 0.0;
            if alpha.values[from].to_bits() == 0 {
                continue;
            }
            transitions.for_each_target(from, |entry, probability| {
                let ahead = self.weighted.as_ref().get(entry.to);
                if !alpha.vanishes_with(from, ahead) {
                    let onward = alpha.times_unit(from, ahead.times(probability));
                    *value = kernel::add(*value, onward);
                    each_move(from, entry, kernel::mul(alpha.values[from], onward));
                }
            });
        }
    }

    /// w = b β, in the scale that the step into `alpha` began with.
    #[inline(never)]
    fn weigh<E: Emissions<N>>(
        &mut self,
        emissions: &E,
        observation: &impl Observation<N, E::Reading>,
        alpha: RowRef<'_, N>,
    ) -> Option<()> {
        let (evidence, step, mut scratch) = (observation.evidence(), alpha.tag.step(), (None, None));
        self.is_plain = !matches!(step, Step::Extended { .. });
        let weights = if self.is_plain {
            ExtendedWeights::plain(evidence.weights(emissions, &mut scratch.0)?.values)
        } else {
            evidence.extended_weights(emissions, &mut scratch)?
        };
        match (step, alpha.tag.scaling()) {
            (Step::Plain { shift }, Scaling::Shared) => {
                (self.weighted.values, self.weighted.tag) =
                    (kernel::times(&self.values, weights.values), Tag::SHARED_PLAIN);
                if shift != 0 {
                    kernel::scale(&mut self.weighted.values, power_of_two(shift));
                }
            }
            (Step::Plain { shift }, _) => {
                self.weigh_shifted(alpha.values, weights.values, shift);
                kernel::copy(&mut self.weighted.exponents, alpha.exponents);
                self.weighted.tag = Tag::FOLDED_PLAIN;
            }
            (Step::Refolded, _) => self.weigh_extended(alpha, weights, 0),
            (Step::Extended { shift }, _) => self.weigh_extended(alpha, weights, shift),
        }
        Some(())
    }

    /// w = b β 2^`shift`, for a folded row of `alpha` that was shifted after its step.
    #[inline(never)]
    fn weigh_shifted(&mut self, alpha: &[f32; N], weights: &[f32; N], shift: i32) {
        for state in 0..N {
            // The shift comes first, or the product might underflow. Where α is zero it might overflow.
            let is_void = shift != 0 && alpha[state].to_bits() == 0;
            let value = if is_void { 0.0 } else { shifted(self.values[state], shift) };
            self.weighted.values[state] = kernel::mul(value, weights[state]);
        }
    }

    #[inline(never)]
    fn weigh_extended(&mut self, alpha: RowRef<'_, N>, weights: ExtendedWeights<'_, N>, shift: i32) {
        for (state, &value) in self.values.iter().enumerate() {
            let (levels, bits) = alpha.unit(state);
            let mut weighted = ExtendedF32::ZERO;
            if alpha.values[state].to_bits() != 0 && value.to_bits() != 0 {
                let beta = if bits == 0 {
                    ExtendedF32::new(value)
                } else {
                    ExtendedF32::with_exponent(value, -bits)
                };
                weighted = weights.weigh(state, beta).raised(shift.saturating_sub(levels));
            }
            self.weighted.put(state, weighted);
        }
        self.weighted.tag = Tag::extended(0);
    }

    /// Turns an extended w into plain numbers, for a plain step back to `alpha`.
    #[inline(never)]
    fn take_scaling_of(&mut self, alpha: RowRef<'_, N>) {
        for state in 0..N {
            self.weighted.values[state] = alpha.times_unit(state, self.weighted.as_ref().get(state));
        }
        let is_folded = alpha.tag.scaling() == Scaling::Folded;
        kernel::copy(&mut self.weighted.exponents, alpha.exponents);
        self.weighted.tag = if is_folded { Tag::FOLDED_PLAIN } else { Tag::SHARED_PLAIN };
    }

    /// Whether w is within 2e-5 of the other's in every state, relative to itself.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let (own, other) = (&self.weighted, &other.weighted);
        let is_close = own.values.iter().zip(&other.values).all(|(&a, &b)| kernel::are_close(a, b));
        let mut levels = own.exponents.iter().zip(&other.exponents);
        is_close && (own.tag.scaling() == Scaling::Shared || levels.all(|(a, b)| a == b))
    }
}

/// The normalised factor that takes `joint` to [`ANCHOR`].
#[inline(always)]
fn anchoring(joint: ExtendedF32) -> ExtendedF32 {
    let factor = joint.reciprocal();
    ExtendedF32 { value: kernel::mul(factor.value, ANCHOR), ..factor }.normalised()
}
