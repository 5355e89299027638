//! γ and ξ, as the backward pass hands them out.

use core::ops::Range;

use crate::{
    kernel::{self, cells_mut},
    model::{Evidence, Move, Transitions},
    number::{power_of_two, shifted},
};

/// The backward pass scales γ so that it sums to 2 to this power, which keeps small products normal numbers.
const ANCHOR_BITS: i32 = 20;
pub const ANCHOR: f32 = power_of_two(ANCHOR_BITS);

/// `number` / [`ANCHOR`], without a multiplication.
pub fn unanchored(number: f32) -> f32 {
    shifted(number, -ANCHOR_BITS)
}

/// γ(i) = α(i) β(i), the probability of each state at one step.
#[derive(Clone, Copy)]
pub struct Gamma<'a, const N: usize> {
    pub alpha: &'a [f32; N],
    pub beta: &'a [f32; N],
}

impl<const N: usize> Gamma<'_, N> {
    #[inline(always)]
    pub fn add_to(self, sums: &mut [f32; N], weight: f32) {
        kernel::add_products(sums, self.alpha, self.beta, unanchored(weight));
    }

    /// [`add_to`](Self::add_to) as a call, for where it is rare.
    #[inline(never)]
    pub fn add_once(self, sums: &mut [f32; N], weight: f32) {
        self.add_to(sums, weight);
    }

    #[inline(always)]
    pub fn times(self, weight: f32) -> [f32; N] {
        kernel::products(self.alpha, self.beta, unanchored(weight))
    }

    pub fn values(self) -> [f32; N] {
        kernel::capped(self.times(1.0))
    }
}

/// What a [`Sink`] wants of ξ, the probability of each move between two steps.
#[derive(Clone, Copy, PartialEq)]
pub enum Moves {
    Ignored,
    /// Only its sum over time, which plain steps add to [`Sink::pending`].
    Summed,
    /// Each step's, through [`Sink::one_move`].
    EachStep,
}

/// The sums that the kernel adds to.
pub struct Pending<'a, const N: usize> {
    /// ξ, in the form that is quickest to add to. [`flush_moves`] reads it.
    ///
    /// For a dense model that is Σₜ αₜ(i) wₜ₊₁(j), which is multiplied by aᵢⱼ once for all those steps.
    /// For a band it is ξ itself, laid out as the links and the band are.
    pub moves: &'a mut [f32],
    /// γ × `weight` for each symbol, if the emissions are a table.
    pub symbols: &'a mut [[f32; N]],
    pub weight: f32,
}

/// What is done with the posteriors, from the last step to the first. `R` is the type of reading.
pub trait Sink<R, const N: usize> {
    const MOVES: Moves = Moves::Ignored;
    /// Whether γ is wanted only as a sum for each symbol, which the kernel may then add to [`pending`](Self::pending).
    const SUMS_BY_SYMBOL: bool = false;

    /// How many of the steps before `end` may be taken as one run.
    fn longest_run(&mut self, end: usize) -> usize {
        end
    }

    /// γ of step `t`.
    fn state(&mut self, _t: usize, _evidence: Evidence<'_, R, N>, _gamma: Gamma<'_, N>) {}

    /// ξ × [`ANCHOR`] for one move out of step `t`.
    fn one_move(&mut self, _t: usize, _move: Move, _to: usize, _xi: f32) {}

    /// A step whose γ the kernel adds here is not given to [`state`](Self::state).
    fn pending(&mut self) -> Option<Pending<'_, N>> {
        None
    }

    /// γ of the segment's last step, which [`state`](Self::state) is given too.
    fn last(&mut self, _gamma: Gamma<'_, N>) {}

    /// A run of `steps` is done. If it began at step 0, `gamma` is that step's.
    fn end_run(&mut self, _steps: Range<usize>, _gamma: Gamma<'_, N>) {}
}

/// For a pass that is run only for where it ends.
impl<R, const N: usize> Sink<R, N> for () {
    const SUMS_BY_SYMBOL: bool = true;
}

/// Moves the ξ that `pending` stands for into `sums`, times `weight`.
#[inline(never)]
pub fn flush_moves<T: Transitions<N>, const N: usize>(
    transitions: &T,
    pending: &mut T::Moves,
    sums: &mut T::Moves,
    weight: f32,
) {
    let (pending, sums, weight) = (cells_mut(pending), cells_mut(sums), unanchored(weight));
    let mut flush = |from: &mut f32, cell: usize| {
        if let Some(sum) = sums.get_mut(cell).filter(|_| from.to_bits() != 0) {
            *sum = kernel::add(*sum, kernel::mul(core::mem::take(from), weight));
        }
    };
    if T::WIDTH > 0 {
        pending.iter_mut().zip(0..).for_each(|(pending, cell)| flush(pending, cell));
    } else if let Some(matrix) = transitions.matrix() {
        let rows = sums.as_chunks_mut().0.iter_mut().zip(pending.as_chunks_mut().0);
        for ((sums, pending), moves) in rows.zip(matrix.rows) {
            kernel::add_products(sums, &core::mem::replace(pending, [0.0; N]), moves, weight);
        }
    } else {
        let diagonals = pending.as_chunks_mut::<N>().0.iter_mut().take(transitions.band().len());
        for (distance, diagonal) in diagonals.enumerate() {
            diagonal
                .iter_mut()
                .zip(0..)
                .for_each(|(pending, from)| flush(pending, from * (N + 1) + distance));
        }
    }
}
