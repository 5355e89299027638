//! Running a recursion along a sequence: the forward algorithm's, or Viterbi's.

use bytemuck::Pod;

use super::{Slots, schedule::Advance};
use crate::{
    Error,
    model::{Evidence, Observation},
};

/// A row of a trellis over `Model`, which follows from the row before and one observation.
pub trait Recursion<Model, const N: usize>: Pod {
    /// Whether the way back needs each step's shift.
    const KEEPS_SHIFTS: bool;

    /// The first row and its shift, or `None` if the observation is invalid or impossible. What is
    /// taken out of the row to keep it in range is added to `offset`.
    fn first(model: &Model, evidence: Evidence<'_, N>, offset: &mut i64) -> Option<(Self, i16)>;

    /// Makes this the next row, likewise. After `None` it is of no use.
    fn step(&mut self, model: &Model, evidence: Evidence<'_, N>, offset: &mut i64) -> Option<i16>;
}

/// Steps through `observations`, and hands each index, row and shift to `keep`. Returns the last
/// row, or the index of the observation that failed.
#[inline(always)]
fn run<R: Recursion<Model, N>, Model, const N: usize>(
    model: &Model,
    previous: Option<&R>,
    observations: &[impl Observation<N>],
    offset: &mut i64,
    mut keep: impl FnMut(usize, &R, i16),
) -> Result<R, usize> {
    // The first step of a sequence is apart from the loop, which then has no cases to tell apart.
    let (mut row, mut index) = match previous {
        Some(previous) => (*previous, 0),
        None => {
            let first = observations.first().and_then(|first| R::first(model, first.evidence(), offset));
            let (row, shift) = first.ok_or(0usize)?;
            keep(0, &row, shift);
            (row, 1)
        }
    };
    while let Some(observation) = observations.get(index) {
        let shift = row.step(model, observation.evidence(), offset).ok_or(index)?;
        keep(index, &row, shift);
        index += 1;
    }
    Ok(row)
}

/// The row after `observations`, or the index of the one that failed.
#[inline(never)]
pub fn last_row<R: Recursion<Model, N>, Model, const N: usize>(
    model: &Model,
    previous: Option<&R>,
    observations: &[impl Observation<N>],
    offset: &mut i64,
) -> Result<R, usize> {
    run(model, previous, observations, offset, |_, _, _| ())
}

#[inline(never)]
fn every_row<R: Recursion<Model, N>, Model, const N: usize>(
    model: &Model,
    previous: Option<&R>,
    observations: &[impl Observation<N>],
    offset: &mut i64,
    rows: &mut [R],
    shifts: &mut [i16],
) -> Result<(), usize> {
    let length = observations.len();
    let (Some(rows), Some(shifts)) = (rows.get_mut(..length), shifts.get_mut(..length)) else {
        return Err(0);
    };
    let last = run(
        model,
        previous,
        observations,
        offset,
        #[inline(always)]
        |index, row, shift| {
            if let (Some(row_slot), Some(shift_slot)) = (rows.get_mut(index), shifts.get_mut(index)) {
                *row_slot = *row;
                if R::KEEPS_SHIFTS {
                    *shift_slot = shift;
                }
            }
        },
    );
    last.map(drop)
}

impl<R: Pod> Slots<'_, R> {
    /// Computes the rows that the schedule asks for, and returns the offset of those steps.
    /// `before` is the row before the first of all `observations`, if there is one.
    #[inline(always)]
    pub fn advance<Model, const N: usize>(
        &mut self,
        model: &Model,
        symbols: usize,
        before: Option<R>,
        observations: &[impl Observation<N>],
        Advance { steps, from, to, kept }: Advance,
    ) -> Result<i64, Error>
    where
        R: Recursion<Model, N>,
    {
        let mut previous = from.map_or(before, |slot| self.rows.get(slot).copied());
        let (mut offset, first_kept) = (0, steps.end - kept);
        let fault = |start: usize, index: usize| fault(observations, symbols, start + index);
        if let Some(passed @ [_, ..]) = observations.get(steps.start..first_kept) {
            let row = last_row(model, previous.as_ref(), passed, &mut offset);
            previous = Some(row.map_err(|index| fault(steps.start, index))?);
        }
        let kept = observations.get(first_kept..steps.end).unwrap_or_default();
        let (rows, shifts) =
            (self.rows.get_mut(to..).unwrap_or_default(), self.shifts.get_mut(to..).unwrap_or_default());
        every_row(model, previous.as_ref(), kept, &mut offset, rows, shifts)
            .map_err(|index| fault(first_kept, index))?;
        Ok(offset)
    }
}

/// Why the step at `position` failed.
#[cold]
#[inline(never)]
fn fault<const N: usize>(observations: &[impl Observation<N>], symbols: usize, position: usize) -> Error {
    observations.get(position).map_or(Error::Disturbed, |bad| bad.evidence().fault(symbols, position as u64))
}
