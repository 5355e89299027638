//! Where a backward pass puts what it finds.

use super::{Gamma, Vector, View, Xi};
use crate::model::Evidence;

/// What is done with the posteriors, from the last step to the first.
pub trait Sink<const N: usize> {
    /// Whether ξ is wanted.
    const TAKES_MOVES: bool = false;

    /// γ of step `t`.
    #[inline(always)]
    fn state(&mut self, _t: usize, _evidence: Evidence<'_, N>, _gamma: Gamma<'_, N>) {}

    /// The move from step `t` to the next.
    #[inline(always)]
    fn one_move(&mut self, _t: usize, _xi: &Xi<'_, N>) {}

    /// The moves out of the steps from `first` on, under a shared scale.
    #[inline(always)]
    fn moves(&mut self, first: usize, alphas: &[[f32; N]], aheads: &mut [[f32; N]]) {
        for (index, (alpha, ahead)) in alphas.iter().zip(aheads).enumerate() {
            self.one_move(first + index, &Xi { alpha: View::plain(alpha), ahead: View::plain(ahead) });
        }
    }

    /// γ of the sequence's last step, once more.
    #[inline(always)]
    fn last(&mut self, _gamma: Gamma<'_, N>) {}

    /// The `count` steps from `first` on are done.
    #[inline(always)]
    fn passed(&mut self, _first: usize, _count: usize) {}

    /// The pass is complete, and `ahead` is w of the first step.
    #[inline(always)]
    fn close(&mut self, _ahead: &Vector<N>) {}
}
