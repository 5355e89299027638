//! Which rows to keep and which to compute again, when a sequence has more rows than there are slots.
//!
//! This is Griewank's binomial schedule: s slots and r forward sweeps cover C(s + r, r) - 1 steps.
//! It is a state machine, so that the stack stays flat and the work can pause after any step.

use core::{num::NonZeroUsize, ops::Range};

/// The next piece of work.
pub enum Task {
    Forward(Leg),
    /// Use the rows of `steps`, last first. They are in `slots`.
    Backward {
        steps: Range<usize>,
        slots: Range<usize>,
    },
}

/// Compute the rows of `steps`, from the row in slot `from`, and leave the last of them in the slots `kept`.
pub struct Leg {
    pub steps: Range<usize>,
    /// At the start of the sequence, a slot that does not exist.
    pub from: usize,
    pub kept: Range<usize>,
}

/// The slots are a stack of rows, in order of time.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Steps before this have yet to be used.
    unused: usize,
    /// The top slot holds the row of the step before this.
    reached: usize,
    /// How much further the top slot is to go before it is a checkpoint.
    to_goal: usize,
    held: usize,
    /// How many of the top slots each follow the one below by one step, with no gap recorded.
    consecutive: usize,
}

impl Schedule {
    pub const fn new(length: usize) -> Self {
        Self { unused: length, reached: 0, to_goal: 0, held: 0, consecutive: 0 }
    }

    /// For a sequence whose every row is in its slot already.
    pub const fn filled(length: usize) -> Self {
        Self { unused: length, reached: length, to_goal: 0, held: length, consecutive: length }
    }

    /// How many steps have yet to be used.
    pub const fn unused(&self) -> usize {
        self.unused
    }

    /// Whether no task has been given for a sequence of this `length`.
    pub const fn is_at_start(&self, length: usize) -> bool {
        self.held == 0 && self.unused == length
    }

    /// The next task, whose steps are taken off `budget`. `gaps` remembers how far the checkpoint in
    /// each of the `slots` is from the one below.
    pub fn next(&mut self, slots: usize, gaps: &mut [u32], budget: &mut usize) -> Option<Task> {
        if self.unused == 0 || *budget == 0 {
            return None;
        }
        let (start, held, needed) = (self.reached, self.held, self.unused.wrapping_sub(self.reached));
        let mut spend = |steps: usize| {
            let steps = steps.min(*budget);
            *budget -= steps;
            steps
        };
        if needed == 0 {
            let count = spend(self.consecutive.max(1));
            (self.unused, self.held) = (start.checked_sub(count)?, held.checked_sub(count)?);
            self.reached = if self.consecutive > 0 {
                self.unused
            } else {
                start.wrapping_sub(*gaps.get(self.held)? as usize)
            };
            self.consecutive = self.consecutive.saturating_sub(count);
            return Some(Task::Backward { steps: self.unused..start, slots: self.held..held });
        }
        let free = slots.wrapping_sub(held);
        let kept = if self.to_goal == 0 && needed <= free {
            let count = spend(needed);
            (self.held, self.reached, self.consecutive) =
                (held + count, start + count, self.consecutive + count);
            held..self.held
        } else {
            if self.to_goal == 0 {
                self.to_goal = distance_to_checkpoint(needed, free);
                *gaps.get_mut(held)? = self.to_goal as u32;
                self.held += 1;
            }
            let count = spend(self.to_goal);
            (self.to_goal, self.reached) = (self.to_goal - count, start + count);
            self.held - 1..self.held
        };
        Some(Task::Forward(Leg { steps: start..self.reached, from: held.wrapping_sub(1), kept }))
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
        while let Some(work) = schedule.next(slots, &mut gaps, &mut { budget }) {
            match work {
                Task::Forward(Leg { steps, from, kept }) => {
                    assert_eq!(rows.get(from).map_or(0, |row| row + 1), steps.start);
                    assert!((1..=budget).contains(&steps.len()));
                    cost += steps.len();
                    (steps.end - kept.len()..steps.end).zip(&mut rows[kept]).for_each(|(t, row)| *row = t);
                }
                Task::Backward { steps, slots } => {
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
