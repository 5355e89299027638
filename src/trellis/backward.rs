//! The backward recursion, which turns stored rows of α into posteriors and hands them to a [`Sink`].
//!
//! The textbook has β_T(i) = eᵢ and βₜ(i) = Σⱼ aᵢⱼ bⱼ(oₜ₊₁) βₜ₊₁(j), and then γ = α β / P. The
//! [scalings](super::scaling) run that on plain numbers. But β can be as far out of range as α is, so the
//! step here, which serves every row, is the same recursion written for γ itself:
//!
//! ```text
//! ξₜ(i, j) = γₜ₊₁(j) αₜ(i) aᵢⱼ / Σₖ αₜ(k) aₖⱼ        γₜ(i) = Σⱼ ξₜ(i, j)
//! ```

use core::ops::Range;

use super::{
    Gamma, Moves, RowRef, Segment, Sink, StoredRows,
    forward::arrivals,
    posteriors::ANCHOR,
    scaling::{banded::NarrowBand, folded, shared},
    stored_rows::Steps,
};
use crate::{
    kernel::{self, ExtendedF32},
    model::{Emissions, Move, Observation, Transitions},
    number::power_of_two,
};

/// Rounding makes Σ γ drift, so it is scaled back this often. The places depend on t alone, so that the
/// size of the workspace and pauses change no bit.
const ANCHOR_PERIOD: usize = 64;

/// A step on extended numbers passes over a state whose γ is under this. No count can feel it.
const LEAST_GAMMA: f32 = ANCHOR * power_of_two(-64);

/// Where a backward pass stands: what it knows of the step that it took last.
#[derive(Clone, Debug)]
pub struct Posterior<const N: usize> {
    form: Form,
    pub(super) values: [f32; N],
    /// Those of the row of α, while the form is `Weighted`.
    pub(super) levels: [i32; N],
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// No step has been taken.
    Empty,
    /// The values are γ × [`ANCHOR`].
    Gamma,
    /// The values are w = b β, in the inverse of the scale that α had before its step. The way back is plain.
    Weighted,
}

/// Goes back through the `steps` of `segment`, whose rows end just before slot `slots_end`.
///
/// `None` only if the rows or the observations are not all there.
#[inline(never)]
pub fn run<T: Transitions<N>, E: Emissions<N>, S: Sink<E::Reading, N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    rows: &mut StoredRows<'_, N>,
    slots_end: usize,
    posterior: &mut Posterior<N>,
    sink: &mut S,
) -> Option<()> {
    let (model, mut end, mut beta) = (segment.model, steps.end, [0.0; N]);
    while end > steps.start {
        // Go back the way that the forward pass came, for as long as that stays the same.
        let most = (end - steps.start).min((end - 1) % ANCHOR_PERIOD + 1).min(sink.longest_run(end).max(1));
        let (run, spare) =
            rows.steps(segment.observations, end - most..end, slots_end - (steps.end - end))?;
        let was_plain = posterior.form == Form::Weighted;
        let index = match model.transitions().matrix() {
            Some(matrix) if was_plain => {
                shared::backward(model, matrix, run, spare, posterior, &mut beta, sink)
            }
            None if was_plain && E::IS_TABLE => folded::backward(model, run, posterior, &mut beta, sink),
            _ => extended_steps(segment, run, posterior, sink),
        }?;
        end = end_run::<E, _, S, N>(model.emissions(), &run, (index, end), (posterior, &beta), sink)?;
    }
    Some(())
}

/// Hands a run to the sink, and readies the `posterior` for the next. The run went back from just before step `end` of
/// the segment, to the step at `index` in `run`, whose β is `beta`. Returns the number of that step in the segment.
///
/// A function of its own, so that its frame is not on the stack during the run.
#[inline(never)]
fn end_run<E: Emissions<N>, O: Observation<N, E::Reading>, S: Sink<E::Reading, N>, const N: usize>(
    emissions: &E,
    run: &Steps<'_, O, N>,
    (index, end): (usize, usize),
    (posterior, beta): (&mut Posterior<N>, &[f32; N]),
    sink: &mut S,
) -> Option<usize> {
    let was_plain = posterior.form == Form::Weighted;
    // Extended steps and anchoring need γ.
    let (t, alpha, tag) = (run.first + index, run.alphas.get(index)?, run.tags.get(index)?);
    let is_plain = tag.kind.is_plain() && t > 0 && S::MOVES != Moves::EachStep;
    let is_anchor = t.is_multiple_of(ANCHOR_PERIOD) && t > 0;
    if was_plain && (is_anchor || !is_plain) {
        (posterior.values, posterior.form) = (kernel::times(alpha, beta), Form::Gamma);
    }
    if is_anchor {
        posterior.anchor();
    }
    sink.end_run(t..end, posterior.gamma());

    // Plain steps need w.
    if is_plain && posterior.form == Form::Gamma {
        let (evidence, mut scratch) = (run.observations.get(index)?.evidence(), None);
        let weights = run.weights(emissions, index, evidence, &mut scratch)?;
        posterior.weigh(alpha, weights, tag.shift);
        if !was_plain {
            kernel::copy(&mut posterior.levels, run.numbers(index)?.levels);
        }
    }
    Some(t)
}

/// Goes back from the last of `steps` on extended numbers, up to a row that has a plain way back. Returns the
/// index of the step that it took last.
#[inline(never)]
fn extended_steps<T: Transitions<N>, E: Emissions<N>, O: Observation<N, E::Reading>, const N: usize>(
    segment: &Segment<'_, T, E, O, N>,
    steps: Steps<'_, O, N>,
    posterior: &mut Posterior<N>,
    sink: &mut impl Sink<E::Reading, N>,
) -> Option<usize> {
    let transitions = segment.model.transitions();
    for index in (0..steps.len()).rev() {
        let (t, alpha, kind) = (steps.first + index, steps.numbers(index)?, steps.tags.get(index)?.kind);
        if posterior.is_empty() {
            posterior.set_last(alpha, segment.ending);
            sink.last(posterior.gamma());
        } else {
            // A dense model on symbols seldom comes here, and does without the flash that a narrow band takes.
            let narrow =
                NarrowBand::new(transitions, alpha, kind).filter(|_| E::IN_LOGARITHMS || T::WIDTH > 0);
            posterior.step_back(transitions, alpha, narrow, |into, to, xi| sink.one_move(t, into, to, xi));
        }
        sink.state(t, steps.observations.get(index)?.evidence(), posterior.gamma());
        if kind.is_plain() {
            return Some(index);
        }
    }
    Some(0)
}

impl<const N: usize> Posterior<N> {
    /// Before the last step of a segment. It is all zero bytes.
    pub const EMPTY: Self = Self { form: Form::Empty, values: [0.0; N], levels: [0; N] };

    pub fn clear(&mut self) {
        self.form = Form::Empty;
    }

    pub fn is_empty(&self) -> bool {
        self.form == Form::Empty
    }

    /// γ of the step taken last. That is known once the pass has reached step 0 of its segment.
    pub fn gamma(&self) -> Gamma<'_, N> {
        Gamma { alpha: &self.values, beta: const { &[1.0; N] } }
    }

    /// Starts from knowing the state of the step after the segment.
    pub fn set_state(&mut self, state: usize) {
        self.values
            .iter_mut()
            .zip(0..)
            .for_each(|(value, own)| *value = if own == state { ANCHOR } else { 0.0 });
        self.form = Form::Gamma;
    }

    /// γ(i) = α(i) eᵢ / Σₖ α(k) eₖ, for the last step.
    pub fn set_last(&mut self, alpha: RowRef<'_, N>, ending: &[f32; N]) {
        let share = Share::new(ANCHOR, alpha.dot(ending));
        for (state, (value, &end)) in self.values.iter_mut().zip(ending).enumerate() {
            *value = share.of(alpha.get(state), end);
        }
        self.form = Form::Gamma;
    }

    /// From γ of one step to that of the step before, whose row is `alpha`. `each_move` is given each
    /// move, the state that it leads to, and its ξ × [`ANCHOR`]. A `narrow` band is a quicker way to the same.
    pub fn step_back<T: Transitions<N>>(
        &mut self,
        transitions: &T,
        alpha: RowRef<'_, N>,
        narrow: Option<NarrowBand<'_, N>>,
        mut each_move: impl FnMut(Move, usize, f32),
    ) {
        let later = core::mem::replace(&mut self.values, [0.0; N]);
        for (to, &gamma) in
            later.iter().enumerate().filter(|(_, gamma)| gamma.to_bits() >= LEAST_GAMMA.to_bits())
        {
            let mut add = |into: Move, xi: f32| {
                self.values.get_mut(into.from).into_iter().for_each(|gamma| *gamma = kernel::add(*gamma, xi));
                each_move(into, to, xi);
            };
            if let Some(band) = narrow.filter(|_| !transitions.has_links_into(to)) {
                band.share::<T>(to, gamma, add);
                continue;
            }
            let share = Share::new(gamma, arrivals(transitions, alpha, to));
            transitions
                .for_each_move_into(to, |into| add(into, share.of(alpha.get(into.from), into.probability)));
        }
    }

    /// Scales γ so that it sums to [`ANCHOR`] again.
    fn anchor(&mut self) {
        let total = f32::from_bits(kernel::sum(&self.values).to_bits().max(1f32.to_bits()));
        self.values.iter_mut().for_each(|value| *value = kernel::mul(*value, ANCHOR / total));
    }

    /// From γ to w = b β, where β = γ / α. The step that made `alpha` had these `weights` and this `shift`.
    fn weigh(&mut self, alpha: &[f32; N], weights: &[f32; N], shift: i8) {
        for ((value, &alpha), &weight) in self.values.iter_mut().zip(alpha).zip(weights) {
            let is_live = alpha.to_bits() >= f32::MIN_POSITIVE.to_bits() && value.to_bits() != 0;
            *value = if is_live {
                kernel::mul(kernel::mul(*value / alpha, weight), power_of_two(shift.into()))
            } else {
                0.0
            };
        }
        self.form = Form::Weighted;
    }

    /// Whether this is within 2e-5 of the other in every state, relative to itself. Both are at the same step.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.values.iter().zip(&other.values).all(|(&own, &other)| kernel::are_close(own, other))
    }
}

/// Divides an amount among the terms of a sum.
struct Share {
    amount: f32,
    /// One over the value of the sum, and its level.
    reciprocal: f32,
    level: i32,
}

impl Share {
    fn new(amount: f32, sum: ExtendedF32) -> Self {
        Self { amount, reciprocal: if sum.is_zero() { 0.0 } else { 1.0 / sum.value }, level: sum.level }
    }

    /// The part for the term `number` × `probability`.
    fn of(&self, number: ExtendedF32, probability: f32) -> f32 {
        let term = number.times(probability).value_at(self.level);
        kernel::mul(kernel::mul(term, self.reciprocal), self.amount)
    }
}
