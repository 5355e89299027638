//! The step of a left-right model: one pass over the states, with the last two kept at hand.

use super::Vector;
use crate::kernel::{self, Wide};

impl<const N: usize> Vector<N> {
    #[inline(never)]
    pub(super) fn advance_in_band<const RISING: bool>(
        &mut self,
        columns: &[[f32; N]; N],
        weights: &[f32; N],
    ) -> i32 {
        self.step_in_band::<RISING>(columns, weights, |_, _| ())
    }

    #[inline(never)]
    pub(super) fn retreat_in_band(&mut self, beta: &mut Self, columns: &[[f32; N]; N], weights: &[f32; N]) {
        self.step_in_band::<false>(
            columns,
            weights,
            #[inline(always)]
            |state, sum| beta.put(state, sum),
        );
    }

    /// self(j) = weights(j) Σᵢ self(i) columns(j)(i), where i is j or one of the two states before
    /// it; after it, if not `RISING`. Hands each sum to `keep`, and returns the highest level.
    ///
    /// The diagonal has no zeros, and no other entry or weight is tiny.
    #[inline(always)]
    fn step_in_band<const RISING: bool>(
        &mut self,
        columns: &[[f32; N]; N],
        weights: &[f32; N],
        mut keep: impl FnMut(usize, Wide),
    ) -> i32 {
        let (mut near, mut far, mut top) = (Wide::ZERO, Wide::ZERO, Wide::ZERO.level);
        for index in 0..N {
            let state = if RISING { index } else { N - 1 - index };
            let link = |back: usize| {
                columns[state].get(if RISING { state.wrapping_sub(back) } else { state + back })
            };
            let own = Wide { value: self.values[state], level: self.levels[state] };
            let stayed = Wide { value: kernel::mul(own.value, columns[state][state]), ..own };
            let sum = stayed.plus_if_felt(near, || link(1)).plus_if_felt(far, || link(2));
            keep(state, sum);
            let weighted = Wide { value: kernel::mul(sum.value, weights[state]), ..sum }.tidy_nearby();
            (self.values[state], self.levels[state]) = (weighted.value, weighted.level);
            (near, far, top) = (own, near, top.max(weighted.level));
        }
        top
    }
}
