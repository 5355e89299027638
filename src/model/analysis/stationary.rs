//! The stationary distribution, by the state reduction of Grassmann, Taksar and Heyman.
//!
//! It never subtracts and never reads a self-transition, so each result is accurate relative to
//! itself however sticky the chain is. Extended numbers keep a route through several tiny moves open.

use crate::{Emissions, Model, Transitions, kernel::ExtendedF32, model::Distribution};

impl<const N: usize, T: Transitions<N>, E: Emissions<N>> Model<N, T, E> {
    /// The share of its time that the model spends in each state, in the long run.
    ///
    /// A periodic chain gives the mean over its cycle. Where the chain can be caught in one of
    /// several groups of states, each group counts by the chance of reaching it from the initial
    /// distribution. With end probabilities, a new sequence starts whenever one ends, so this is
    /// each state's share of the readings in many sequences.
    ///
    /// It takes about N³/3 multiplications, and 8N² bytes of stack.
    ///
    /// ```
    /// use microhmm::hmm;
    ///
    /// let hmm = hmm! { initial: [1, 0], transition: [[1, 1e-20], [3e-20, 1]], emission: [[1], [1]] };
    /// assert!((hmm.stationary()[0] - 0.75).abs() < 1e-6);
    /// ```
    pub fn stationary(&self) -> [f32; N] {
        // Apart, since a struct of arrays is built on the stack and then copied.
        let (moves, start) = (&mut [[ExtendedF32::ZERO; N]; N], &mut [ExtendedF32::ZERO; N]);
        for (start, &initial) in start.iter_mut().zip(self.transitions.starts()) {
            *start = ExtendedF32::new(initial);
        }
        for (from, row) in moves.iter_mut().enumerate() {
            for entry in self.transitions.entries(Distribution::Moves { from, with_end: false }) {
                if let Some(direct) = row.get_mut(entry.to).filter(|direct| direct.is_zero()) {
                    *direct = ExtendedF32::new(self.transitions.cell(entry.cell));
                }
            }
            let end = ExtendedF32::new(self.transitions.cell(T::END + from));
            row.iter_mut().zip(&*start).for_each(|(entry, &start)| *entry = plus_product(*entry, end, start));
        }
        let mut chain = Reduction { moves, start, kept: [true; N] };
        (0..N).for_each(|state| chain.bypass(state));

        let mut shares = [0.0; N];
        (0..N).for_each(|state| chain.add_group(state, &mut shares));
        crate::kernel::normalised(&shares)
    }
}

/// The chain as seen only in the states that are kept.
struct Reduction<'a, const N: usize> {
    /// `[from][to]`. The column of a bypassed state holds the time spent there for each visit to `from`.
    moves: &'a mut [[ExtendedF32; N]; N],
    start: &'a mut [ExtendedF32; N],
    kept: [bool; N],
}

impl<const N: usize> Reduction<'_, N> {
    /// Leads every move into `state` on to where it would go next. A state with nowhere to go is
    /// kept: it is the last of a group that the chain never leaves.
    fn bypass(&mut self, state: usize) {
        let Some((onward, later)) = self.moves.get_mut(state..).and_then(<[_]>::split_first_mut) else {
            return;
        };
        let mut leaving = ExtendedF32::ZERO;
        for (to, (entry, &kept)) in onward.iter().zip(&self.kept).enumerate() {
            if kept && to != state {
                leaving = leaving.plus(*entry).normalised();
            }
        }
        let Some(kept) = self.kept.get_mut(state).filter(|_| !leaving.is_zero()) else { return };
        *kept = false;
        let dwell = leaving.reciprocal();
        for row in later.iter_mut().chain([&mut *self.start]) {
            let Some(entry) = row.get_mut(state) else { continue };
            let time = plus_product(ExtendedF32::ZERO, *entry, dwell);
            *entry = time;
            for ((entry, &next), _) in row.iter_mut().zip(&*onward).zip(&self.kept).filter(|(_, kept)| **kept)
            {
                *entry = plus_product(*entry, time, next);
            }
        }
    }

    /// Adds the shares of the group that `last` was kept for, if it was.
    fn add_group(&self, last: usize, shares: &mut [f32; N]) {
        let (Some(true), Some(&chance)) = (self.kept.get(last), self.start.get(last)) else { return };
        let (mut times, mut total) = ([ExtendedF32::ZERO; N], ExtendedF32::ZERO);
        for (state, &kept) in self.kept.iter().enumerate().rev() {
            let mut time = if state == last { ExtendedF32::new(1.0) } else { ExtendedF32::ZERO };
            for (&visits, row) in times.iter().zip(&*self.moves).filter(|_| !kept) {
                time = plus_product(time, visits, *row.get(state).unwrap_or(&ExtendedF32::ZERO));
            }
            if let Some(slot) = times.get_mut(state) {
                (*slot, total) = (time, total.plus(time).normalised());
            }
        }
        let scale = plus_product(ExtendedF32::ZERO, chance, total.reciprocal());
        for (share, &time) in shares.iter_mut().zip(&times) {
            *share += plus_product(ExtendedF32::ZERO, time, scale).value_at(0);
        }
    }
}

/// sum + a b
#[inline(never)]
fn plus_product(sum: ExtendedF32, a: ExtendedF32, b: ExtendedF32) -> ExtendedF32 {
    sum.plus(a.times_extended(b)).normalised()
}
