//! An exponent for each state at every step, which is right for every model and observation.

use crate::{
    kernel::ExtendedF32,
    model::{ExtendedWeights, Transitions},
    trellis::row::{Row, Scaling, Tag},
};

/// next(j) = weights(j) Σᵢ row(i) aᵢⱼ, or weights(j) start(j) if `row` is empty. If it is `REVERSED`, the
/// sum is Σᵢ aⱼᵢ row(i).
///
/// The highest level of `next` is zero, and its tag has the shift that took. `None` if it is all zero.
#[inline(never)]
pub fn step<const REVERSED: bool, const N: usize>(
    transitions: &impl Transitions<N>,
    row: &Row<N>,
    start: &[f32; N],
    weights: ExtendedWeights<'_, N>,
    next: &mut Row<N>,
) -> Option<i32> {
    if row.is_empty() {
        start.iter().enumerate().for_each(|(state, &start)| next.put(state, ExtendedF32::new(start)));
    } else {
        sum_moves::<REVERSED, N>(transitions, row, next);
    }
    let mut top = ExtendedF32::ZERO.level;
    for state in 0..N {
        let sum = next.as_ref().get(state);
        let weighted = if sum.is_zero() { ExtendedF32::ZERO } else { weights.weigh(state, sum) };
        top = top.max(weighted.level);
        next.put(state, weighted);
    }
    if top == ExtendedF32::ZERO.level {
        return None;
    }
    if top != 0 {
        (0..N).for_each(|state| next.put(state, next.as_ref().get(state).raised(-top)));
    }
    next.tag = Tag::extended(-top);
    Some(-top)
}

#[inline(always)]
fn sum_moves<const REVERSED: bool, const N: usize>(
    transitions: &impl Transitions<N>,
    row: &Row<N>,
    sums: &mut Row<N>,
) {
    let mut copy = None;
    let source = if row.tag.scaling() == Scaling::Extended {
        row.as_ref()
    } else {
        let copy = copy.insert(Row { values: row.values, exponents: row.exponents, tag: row.tag });
        copy.extend();
        copy.as_ref()
    };
    for state in 0..N {
        let mut sum = ExtendedF32::ZERO;
        let mut add = core::convert::identity(
            #[inline(always)]
            |other: usize, probability: f32| {
                let number = source.get(other);
                // A term two levels down would be lost in rounding, so it is not worth a multiplication.
                if number.level >= sum.level - 1 && !number.is_zero() {
                    sum = sum.plus(number.times(probability));
                }
            },
        );
        if REVERSED {
            transitions.for_each_target(state, |entry, probability| add(entry.to, probability));
        } else {
            transitions.for_each_source(state, add);
        }
        sums.put(state, sum);
    }
}
