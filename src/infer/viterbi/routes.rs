//! Routes through the allowed transitions, for a stream whose forced decisions may leave the best path.

use super::{cost::is_forbidden, transition_costs::TransitionCosts};

/// Stands for the origin of a state that the readings rule out. With 256 states it is also a real
/// origin, so it may only ever decide between allowed moves.
pub const RULED_OUT: u8 = u8::MAX;
/// The number of moves to a state that no moves lead to.
pub const UNREACHABLE: u16 = u16::MAX;

/// The misses of a state from which the model allows no route.
const NO_ROUTE: u32 = u32::MAX;
/// A state that the readings rule out counts as this many misses, so that it is the last resort.
const RULED_OUT_MISSES: u32 = 1 << 8;

/// The state before `state`, in the row of origins of one reading. For [`RULED_OUT`], any will do.
#[inline(always)]
pub fn origin<const N: usize>(origins: &[u8; N], state: u8) -> u8 {
    origins[(usize::from(state) % N.next_power_of_two()).min(N - 1)]
}

impl<const N: usize, const WIDTH: usize, const K: usize> TransitionCosts<N, WIDTH, K> {
    /// The fewest moves from `start` to each state.
    pub(super) fn moves_from(&self, start: u8) -> [u16; N] {
        let mut moves: [u16; N] =
            core::array::from_fn(|state| if state == usize::from(start) { 0 } else { UNREACHABLE });
        let mut has_shrunk = true;
        while core::mem::take(&mut has_shrunk) {
            for to in 0..N {
                let mut through = UNREACHABLE;
                self.for_each_predecessor(to, |from| through = through.min(moves[from].saturating_add(1)));
                if let Some(moves) = moves.get_mut(to).filter(|moves| through < **moves) {
                    (*moves, has_shrunk) = (through, true);
                }
            }
        }
        moves
    }

    /// The state after `last`, on the route that ends at the newest reading and misses the best path to
    /// `goal` at the fewest readings. The `rows` of origins come newest first. `None` if no route ends there.
    pub(super) fn towards_an_end<'a>(
        &self,
        last: u8,
        goal: u8,
        rows: impl Iterator<Item = &'a [u8; N]>,
    ) -> Option<u8> {
        let mut misses = self.end.map(|end| if is_forbidden(end) { NO_ROUTE } else { 0 });
        let (mut best, mut rows) = (goal, rows.peekable());
        while let Some(origins) = rows.next() {
            for (state, (misses, &origin)) in misses.iter_mut().zip(origins).enumerate() {
                if state != usize::from(best) {
                    *misses = misses.saturating_add(if origin == RULED_OUT { RULED_OUT_MISSES } else { 1 });
                }
            }
            if rows.peek().is_some() {
                (misses, best) = (self.least_after_a_move(&misses), origin(origins, best));
            }
        }
        let choices =
            (0..=u8::MAX).zip(misses).filter(|&(to, misses)| misses != NO_ROUTE && self.may_move(last, to));
        choices.min_by_key(|&(to, misses)| (misses, to != last)).map(|(to, _)| to)
    }

    /// For each state, the least of `misses` among the states that it may move to.
    fn least_after_a_move(&self, misses: &[u32; N]) -> [u32; N] {
        let mut least = [NO_ROUTE; N];
        for (to, &misses) in misses.iter().enumerate() {
            self.for_each_predecessor(to, |from| least[from] = misses.min(least[from]));
        }
        least
    }
}
