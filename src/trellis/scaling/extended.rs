//! An exponent for each state at every step, which is right for every model and observation.

use crate::{
    kernel::{ExtendedF32, lanes},
    model::{ExtendedWeights, Transitions},
    trellis::row::{Row, Scaling, Tag},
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
    let mut sums = row.copied();
    if row.is_empty() {
        start.iter().enumerate().for_each(|(state, &start)| sums.put(state, ExtendedF32::new(start)));
    } else if row.tag.scaling() == Scaling::Extended {
        sum_moves::<REVERSED, N>(transitions, row, &mut sums);
    } else {
        sums.extend();
        sum_moves::<REVERSED, N>(transitions, &sums.copied(), &mut sums);
    }
    let mut top = ExtendedF32::ZERO.level;
    for state in 0..N {
        let weighted = weights.weigh(state, sums.as_ref().get(state));
        top = top.max(weighted.level);
        sums.put(state, weighted);
    }
    if top == ExtendedF32::ZERO.level {
        return None;
    }
    if top != 0 {
        (0..N).for_each(|state| sums.put(state, sums.as_ref().get(state).raised(-top)));
    }
    sums.tag = Tag::extended(-top);
    row.set(sums.as_ref());
    Some(-top)
}

/// sums(j) = Σᵢ row(i) aᵢⱼ. Each sum starts on the level that it has, which is best that of its state in `row`.
#[inline(never)]
fn sum_moves<const REVERSED: bool, const N: usize>(
    transitions: &impl Transitions<N>,
    row: &Row<N>,
    sums: &mut Row<N>,
) {
    lanes!(state in N => sums.values[state] = 0.0);
    for (distance, moves) in transitions.band().iter().enumerate().take(N) {
        let (from, to) = if REVERSED { (distance, 0) } else { (0, distance) };
        let (Some(values), Some(levels)) = (row.values.get(from..), row.exponents.get(from..)) else { break };
        let (Some(totals), Some(tops)) = (sums.values.get_mut(to..), sums.exponents.get_mut(to..)) else {
            break;
        };
        for ((total, top), ((&value, &level), &probability)) in
            totals.iter_mut().zip(tops).zip(values.iter().zip(levels).zip(moves))
        {
            ExtendedF32 { value, level }.add_product_to(total, top, probability);
        }
    }
    transitions.for_each_link(|from, to, probability| {
        let (from, to) = if REVERSED { (to, from) } else { (from, to) };
        if let (Some(total), Some(top)) = (sums.values.get_mut(to), sums.exponents.get_mut(to)) {
            row.as_ref().get(from).add_product_to(total, top, probability);
        }
    });
}
