//! Which rows to keep and which to compute again, when a sequence has more rows than there are slots.
//!
//! This is Griewank's binomial schedule: s slots and r forward sweeps cover C(s + r, r) - 1 steps.
//! It is a state machine, so that the stack stays flat and the work can pause after any step.

use core::{num::NonZeroUsize, ops::Range};

/// The next piece of work.
pub enum Move {
    Forward(Advance),
    /// Use the rows of `steps`, last first. They are in `slots`.
    Backward {
        steps: Range<usize>,
        slots: Range<usize>,
    },
}

/// Compute the rows of `steps`, from the row in slot `from` or else from the start, and leave the
/// last `kept` of them in the slots from `to` on.
pub struct Advance {
    pub steps: Range<usize>,
    pub from: Option<usize>,
    pub to: usize,
    pub kept: usize,
}

/// The slots are a stack of rows, in order of time.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Steps before this have yet to be used.
    unused: usize,
    /// The top slot holds the row of the step before this.
    reached: usize,
    /// The top slot is on its way to the step before this.
    goal: usize,
    held: usize,
    /// How many of the top slots each follow the one below by one step, with no gap recorded.
    consecutive: usize,
}

impl Schedule {
    pub const fn new(length: usize) -> Self {
        Self { unused: length, reached: 0, goal: 0, held: 0, consecutive: 0 }
    }

    /// How many steps have yet to be used.
    pub const fn unused(&self) -> usize {
        self.unused
    }

    /// The next move, of at most `budget` steps, among `slots` slots. `gaps` remembers how far each
    /// checkpoint is from the one below.
    #[inline]
    pub fn next(&mut self, slots: usize, gaps: &mut [u32], budget: usize) -> Option<Move> {
        if self.unused == 0 || budget == 0 {
            return None;
        }
        if self.reached >= self.unused {
            return Some(self.backward(gaps, budget));
        }
        let from = self.held.checked_sub(1);
        let (needed, free) = (self.unused - self.reached, slots.saturating_sub(self.held));
        let start = self.reached;
        if self.goal <= start && needed <= free {
            let (to, count) = (self.held, needed.min(budget));
            self.held += count;
            self.consecutive += count;
            self.reached += count;
            return Some(Move::Forward(Advance { steps: start..self.reached, from, to, kept: count }));
        }
        if self.goal <= start {
            self.goal = start + distance_to_checkpoint(needed, free);
            *gaps.get_mut(self.held)? = (self.goal - start) as u32;
            self.held += 1;
        }
        self.reached = self.goal.min(start.saturating_add(budget));
        if self.reached == self.goal {
            self.goal = 0;
        }
        Some(Move::Forward(Advance { steps: start..self.reached, from, to: self.held - 1, kept: 1 }))
    }

    #[inline]
    fn backward(&mut self, gaps: &[u32], budget: usize) -> Move {
        let count = self.consecutive.max(1).min(budget);
        let (steps, slots) = (self.unused - count..self.unused, self.held.saturating_sub(count)..self.held);
        (self.unused, self.held) = (steps.start, slots.start);
        if self.consecutive > 0 {
            self.consecutive -= count;
            self.reached = self.unused;
        } else {
            self.reached = self.reached.saturating_sub(gaps.get(self.held).map_or(1, |&gap| gap as usize));
        }
        Move::Backward { steps, slots }
    }
}

/// How far to go before the next checkpoint, so that the fewest steps are computed in all.
#[inline(never)]
fn distance_to_checkpoint(needed: usize, free: usize) -> usize {
    if free <= 1 {
        return needed;
    }
    // C(free + r, r) for r = sweeps and r = sweeps - 1; the loop ends as one more sweep would suffice.
    let (mut covered, mut fewer, mut sweeps) = (free + 1, 1, NonZeroUsize::MIN);
    loop {
        sweeps = sweeps.saturating_add(1);
        let gained = (covered / sweeps).saturating_mul(free).saturating_add(covered % sweeps * free / sweeps);
        if gained > needed - covered {
            // What follows the checkpoint has one slot less, and must use up `sweeps - 1` sweeps.
            return covered.min(needed + 1 - (covered - fewer));
        }
        (fewer, covered) = (covered, covered + gained);
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec;

    use super::*;

    /// Runs a schedule with step numbers for rows, and returns how many forward steps it took.
    fn forward_steps(length: usize, slots: usize, budget: usize) -> usize {
        let (mut rows, mut gaps) = (vec![usize::MAX; slots], vec![0; slots]);
        let (mut schedule, mut expected, mut cost) = (Schedule::new(length), length, 0);
        while let Some(work) = schedule.next(slots, &mut gaps, budget) {
            match work {
                Move::Forward(Advance { steps, from, to, kept }) => {
                    assert_eq!(from.map_or(0, |slot| rows[slot] + 1), steps.start);
                    assert!((1..=budget).contains(&steps.len()));
                    cost += steps.len();
                    (steps.end - kept..steps.end).zip(&mut rows[to..]).for_each(|(t, row)| *row = t);
                }
                Move::Backward { steps, slots } => {
                    assert_eq!(steps.end, expected);
                    assert!(rows[slots].iter().copied().eq(steps.clone()));
                    expected = steps.start;
                }
            }
        }
        assert_eq!(expected, 0);
        cost
    }

    #[test]
    fn takes_the_fewest_steps_whatever_the_budget() {
        const LONGEST: usize = 120;
        // The optimum by dynamic programming, starting from one slot.
        let mut best: std::vec::Vec<usize> = (0..=LONGEST).map(|n| n * (n + 1) / 2).collect();
        for slots in 2..8 {
            let with_one_less = best.clone();
            for n in 1..=LONGEST {
                best[n] = (1..=n).map(|d| d + with_one_less[n - d] + best[d - 1]).min().unwrap();
                for budget in [1, 3, usize::MAX] {
                    assert_eq!(forward_steps(n, slots, budget), best[n], "{n} steps, {slots} slots");
                }
            }
        }
    }
}
