//! Rows of α in memory, with the shift that each took.

use core::ops::Range;

use super::{Form, Vector, View};

/// Slots for rows of one form.
pub struct Rows<'a, const N: usize> {
    pub values: &'a mut [[f32; N]],
    /// Empty under a shared scale.
    pub levels: &'a mut [[i32; N]],
    pub shifts: &'a mut [i32],
}

impl<const N: usize> Rows<'_, N> {
    #[inline(always)]
    pub const fn none() -> Self {
        Self { values: &mut [], levels: &mut [], shifts: &mut [] }
    }

    #[inline(always)]
    pub const fn form(&self) -> Form {
        if self.levels.is_empty() { Form::Shared } else { Form::PerState }
    }

    /// The slots in `range`; none if there are not that many.
    #[inline(always)]
    pub fn part(&mut self, range: Range<usize>) -> Rows<'_, N> {
        let (Some(values), Some(shifts)) =
            (self.values.get_mut(range.clone()), self.shifts.get_mut(range.clone()))
        else {
            return Rows::none();
        };
        Rows { values, shifts, levels: self.levels.get_mut(range).unwrap_or_default() }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<(View<'_, N>, i32)> {
        let plain = View::plain(self.values.get(slot)?);
        Some((
            View { levels: self.levels.get(slot).unwrap_or(plain.levels), ..plain },
            *self.shifts.get(slot)?,
        ))
    }

    /// Copies a row to `vector`, if there is such a slot.
    #[inline(always)]
    pub fn load(&self, slot: usize, vector: &mut Vector<N>) {
        if let Some((row, _)) = self.get(slot) {
            (vector.values, vector.levels, vector.form) = (*row.values, *row.levels, self.form());
        }
    }

    /// Keeps a row, if there is such a slot.
    #[inline(always)]
    pub fn store(&mut self, slot: usize, row: View<'_, N>, shift: i32) {
        if let (Some(values), Some(kept)) = (self.values.get_mut(slot), self.shifts.get_mut(slot)) {
            (*values, *kept) = (*row.values, shift);
            if let Some(levels) = self.levels.get_mut(slot) {
                *levels = *row.levels;
            }
        }
    }
}
