//! The forward recursion: α₁(j) = πⱼ bⱼ(o₁), and αₜ(j) = bⱼ(oₜ) Σᵢ αₜ₋₁(i) aᵢⱼ.
//!
//! The step here is on extended numbers, and so is right for every model and observation. It is taken
//! wherever no [scaling](super::scaling) has a quicker way.

use core::ops::Range;

use super::{
    Accuracy, Row, RowRef, Segment, StoredRows, Underflow,
    row::{Kind, LOWEST_LEVEL, Tag, lowered_level},
    scaling::{
        banded::{self, NarrowBand},
        folded, shared,
    },
};
use crate::{
    Probability,
    kernel::{self, ExtendedF32},
    model::{Emissions, Given, Likelihood, Model, Observation, Scratch, Transitions},
    number::Unnormalised,
};

/// α of one step: the numbers of `row`, times 2^`exponent`.
#[derive(Clone, Copy, Debug)]
pub struct Alpha<const N: usize> {
    pub row: Row<N>,
    pub exponent: i64,
    pub underflow: Underflow,
}

impl<const N: usize> Alpha<N> {
    /// Before the first step.
    pub const EMPTY: Self = Self { row: Row::EMPTY, exponent: 0, underflow: Underflow::Prevented };

    /// Σᵢ α(i) weights(i), or one before the first step.
    pub fn total(&self, weights: &[f32; N]) -> Probability {
        if self.row.is_empty() {
            return Probability::ONE;
        }
        self.row.numbers().dot(weights).to_probability(self.exponent)
    }

    /// Σᵢ α(i) of a row that is not all zeros. It is quicker than [`total`](Self::total).
    #[inline(always)]
    pub fn sum(&self) -> Unnormalised {
        if self.row.tag.kind.is_shared() {
            return Unnormalised { value: kernel::sum(&self.row.values), exponent: self.exponent };
        }
        kernel::rarely();
        self.total(const { &[1.0; N] }).into()
    }

    /// Takes note that every level of the row has been lowered by this many.
    pub(super) fn raise_by_levels(&mut self, levels: i32) {
        self.exponent = self.exponent.wrapping_add(i64::from(levels) * i64::from(ExtendedF32::LEVEL_BITS));
    }

    /// Makes the highest level of a normalised row zero, and the level of each zero the lowest.
    #[inline(never)]
    pub(super) fn lower_levels(&mut self) {
        let top = self.row.levels.iter().fold(i32::MIN, |top, &level| top.max(level));
        for (level, value) in self.row.levels.iter_mut().zip(&self.row.values) {
            *level = if value.to_bits() == 0 { LOWEST_LEVEL } else { lowered_level(*level, top) };
        }
        self.raise_by_levels(top);
    }

    /// Takes note that every number of the row has been divided by 2^`bits`.
    pub(super) fn raise_by_bits(&mut self, bits: i32) {
        if bits != 0 {
            self.exponent = self.exponent.wrapping_add(bits.into());
        }
    }
}

/// The way through the moves that a recursion takes, and what its first row is made from.
pub trait Direction<const N: usize>: Copy {
    const IS_REVERSED: bool;

    fn start<'a>(&'a self, transitions: &'a impl Transitions<N>) -> &'a [f32; N];
}

/// Along the moves, from π.
#[derive(Clone, Copy)]
pub struct Forwards;

/// Against the moves, from these end probabilities. The rows are then bⱼ(oₜ) βₜ(j).
#[derive(Clone, Copy)]
pub struct Backwards<'a, const N: usize>(pub &'a [f32; N]);

impl<const N: usize> Direction<N> for Forwards {
    const IS_REVERSED: bool = false;

    fn start<'a>(&'a self, transitions: &'a impl Transitions<N>) -> &'a [f32; N] {
        transitions.starts()
    }
}

impl<const N: usize> Direction<N> for Backwards<'_, N> {
    const IS_REVERSED: bool = true;

    fn start<'a>(&'a self, _: &'a impl Transitions<N>) -> &'a [f32; N] {
        self.0
    }
}

/// Takes `alpha` through the `steps` of `segment`. If it `KEEPS` rows, the last ones are left in `kept`.
/// Unless it `FOLDS`, every kept row has its levels.
///
/// Returns the position of the observation that is invalid or impossible, if one is. Unless underflow is
/// prevented, that is any after the first which cannot be folded.
pub fn run<const KEEPS: bool, const FOLDS: bool, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    segment: &Segment<'_, T, E, impl Observation<N, E::Reading>, N>,
    steps: Range<usize>,
    alpha: &mut Alpha<N>,
    kept: &mut StoredRows<'_, N>,
) -> Result<(), usize> {
    let model @ Model { transitions, emissions } = segment.model;
    let mut rest = segment.observations.get(steps.clone()).ok_or(steps.start)?;
    loop {
        if let Some(matrix) = transitions.matrix().filter(|_| alpha.row.tag.kind.is_shared()) {
            shared::forward::<KEEPS, _, E, N>(model, matrix, &mut rest, alpha, kept);
        } else if FOLDS && !alpha.row.is_empty() && folded::can_fold(model) {
            folded::forward::<KEEPS, T, E, N>(model, &mut rest, alpha, kept);
        } else if const { E::IN_LOGARITHMS } {
            banded::forward::<KEEPS, E, N>(transitions, emissions, &mut rest, alpha, kept);
        }
        let [observation, later @ ..] = rest else { return Ok(()) };
        if E::IS_TABLE && alpha.underflow != Underflow::Prevented && !alpha.row.is_empty() {
            return Err(steps.end - rest.len());
        }
        extended_step(transitions, emissions, Forwards, alpha, observation, Accuracy::SameModel)
            .ok_or(steps.end - rest.len())?;
        rest = later;
        if KEEPS {
            kept.store(kept.slot_before(rest), &alpha.row);
        }
    }
}

/// One step, for a caller that has one observation at a time. `None` if it is invalid or impossible, and
/// nothing has changed.
#[inline(always)]
pub fn step<D: Direction<N>, T: Transitions<N>, E: Emissions<N>, const N: usize>(
    transitions: &T,
    emissions: &E,
    direction: D,
    alpha: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
    accuracy: Accuracy,
) -> Option<()> {
    shared::step::<D, _, E, N>(transitions, emissions, alpha, observation, accuracy).or_else(|| {
        kernel::rarely();
        if const { banded::serves::<T, E, N>() && !D::IS_REVERSED }
            && banded::step(transitions, emissions, alpha, observation).is_some()
        {
            return Some(());
        }
        extended_step(transitions, emissions, direction, alpha, observation, accuracy)
    })
}

/// [`step`], on extended numbers. The new row takes a shared scale if it can.
#[inline(never)]
pub fn extended_step<E: Emissions<N>, const N: usize>(
    transitions: &impl Transitions<N>,
    emissions: &E,
    direction: impl Direction<N>,
    alpha: &mut Alpha<N>,
    observation: &impl Observation<N, E::Reading>,
    accuracy: Accuracy,
) -> Option<()> {
    let (evidence, allowed) = (observation.evidence(), observation.evidence().allowed());
    match evidence.given(emissions, &mut Scratch::new())? {
        Given::Plain(likelihoods) => recur(transitions, direction, alpha, likelihoods, allowed)?,
        Given::Logarithms(likelihoods) => recur(transitions, direction, alpha, likelihoods, allowed)?,
    }
    shared::share(transitions, &mut alpha.row, accuracy);
    Some(())
}

/// α(j) = likelihoods(j) Σᵢ α(i) aᵢⱼ for the `allowed` states, and zero for the others.
fn recur<T: Transitions<N>, D: Direction<N>, L: Likelihood, const N: usize>(
    transitions: &T,
    direction: D,
    alpha: &mut Alpha<N>,
    likelihoods: &[L; N],
    allowed: Range<usize>,
) -> Option<()> {
    let (mut next, mut top) = ([ExtendedF32::ZERO; N], ExtendedF32::ZERO.level);
    let (row, allowed) = (alpha.row.numbers(), allowed.start..allowed.end.min(N));
    // A dense model seldom comes here with a band, and does without the flash that this way takes.
    if let Some(band) =
        NarrowBand::new(transitions, row, alpha.row.tag.kind).filter(|_| T::WIDTH > 0 && !D::IS_REVERSED)
    {
        for (state, next) in next.iter_mut().enumerate().filter(|(state, _)| allowed.contains(state)) {
            *next = if transitions.has_links_into(state) {
                arrivals(transitions, row, state)
            } else {
                band.arrivals(state)
            };
        }
    } else if D::IS_REVERSED && !alpha.row.is_empty() {
        add_departures(transitions, row, allowed, &mut next);
    } else {
        for state in allowed {
            next[state] = match alpha.row.is_empty() {
                true => RowRef::plain(direction.start(transitions)).get(state),
                false => arrivals(transitions, row, state),
            };
        }
    }
    for (next, likelihood) in next.iter_mut().zip(likelihoods) {
        *next = if next.is_zero() { ExtendedF32::ZERO } else { likelihood.weigh(*next) };
        top = top.max(next.level);
    }
    if top == ExtendedF32::ZERO.level {
        return None;
    }
    for ((value, level), next) in alpha.row.values.iter_mut().zip(&mut alpha.row.levels).zip(&next) {
        (*value, *level) = (next.value, lowered_level(next.level, top));
    }
    alpha.row.tag = Tag::of(Kind::EXTENDED);
    alpha.raise_by_levels(top);
    Some(())
}

/// Σᵢ row(i) aᵢⱼ, for j = `to`.
pub(super) fn arrivals<const N: usize>(
    transitions: &impl Transitions<N>,
    row: RowRef<'_, N>,
    to: usize,
) -> ExtendedF32 {
    // Most terms have the level of the state itself.
    let mut sum = ExtendedF32 { value: 0.0, ..row.get(to) };
    transitions.for_each_move_into(to, |into| sum = sum.plus(row.get(into.from).times(into.probability)));
    sum
}

/// Adds Σⱼ aᵢⱼ row(j) to `sums`, for each i that is `allowed`.
fn add_departures<const N: usize>(
    transitions: &impl Transitions<N>,
    row: RowRef<'_, N>,
    allowed: Range<usize>,
    sums: &mut [ExtendedF32; N],
) {
    for to in 0..N {
        transitions.for_each_move_into(to, |into| {
            if let Some(sum) = sums.get_mut(into.from).filter(|_| allowed.contains(&into.from)) {
                *sum = sum.plus(row.get(to).times(into.probability));
            }
        });
    }
}
