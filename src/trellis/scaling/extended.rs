//! An exponent for each state at every step, which is right for every model and observation.

use crate::{
    kernel::ExtendedF32,
    model::{ExtendedWeights, Transitions},
    trellis::row::{Row, RowRef, Scaling, Tag},
};

/// row(j) = weights(j) Σᵢ row(i) aᵢⱼ, or weights(j) start(j) if `row` is empty. If it is `REVERSED`, the
/// sum is Σᵢ aⱼᵢ row(i).
///
/// Returns the shift that took the highest level to zero. `None` if the result is all zero, and the row is as it was.
#[inline(never)]
pub fn step<const REVERSED: bool, const N: usize>(
    transitions: &impl Transitions<N>,
    row: &mut Row<N>,
    start: &[f32; N],
    weights: ExtendedWeights<'_, N>,
) -> Option<i32> {
    let (old, mut extended) = (row.copied(), None);
    let mut source = &old;
    if old.tag.scaling() != Scaling::Extended {
        let extended = extended.insert(old.copied());
        extended.extend();
        source = extended;
    }
    let mut top = ExtendedF32::ZERO.level;
    for (state, &start) in start.iter().enumerate() {
        let sum = match old.is_empty() {
            true => ExtendedF32::new(start),
            false => sum_moves::<REVERSED, N>(transitions, source.as_ref(), state),
        };
        let weighted = if sum.is_zero() { ExtendedF32::ZERO } else { weights.weigh(state, sum) };
        top = top.max(weighted.level);
        row.put(state, weighted);
    }
    if top == ExtendedF32::ZERO.level {
        row.set(old.as_ref());
        return None;
    }
    if top != 0 {
        (0..N).for_each(|state| row.put(state, row.as_ref().get(state).raised(-top)));
    }
    row.tag = Tag::extended(-top);
    Some(-top)
}

#[inline(always)]
fn sum_moves<const REVERSED: bool, const N: usize>(
    transitions: &impl Transitions<N>,
    row: RowRef<'_, N>,
    state: usize,
) -> ExtendedF32 {
    // Most terms are on the state's own level.
    let mut sum = ExtendedF32 { value: 0.0, ..row.get(state) };
    if REVERSED {
        transitions
            .for_each_target(state, |entry, probability| sum.add_product(row.get(entry.to), probability));
    } else {
        transitions.for_each_source(state, |from, probability| sum.add_product(row.get(from), probability));
    }
    sum
}
