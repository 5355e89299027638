//! Rows of α in memory, with the shift that each took.

use super::{Form, Vector, View};

/// Slots for rows of one form.
pub struct Rows<'a, const N: usize> {
    pub values: &'a mut [[f32; N]],
    /// Empty under a shared scale.
    pub levels: &'a mut [[i32; N]],
    pub shifts: &'a mut [i32],
    /// Under a shared scale, room for a run of w: ξ is summed more quickly over several steps at once.
    pub spare: &'a mut [[f32; N]],
}

impl<'a, const N: usize> Rows<'a, N> {
    #[inline(always)]
    pub const fn none() -> Self {
        Self { values: &mut [], levels: &mut [], shifts: &mut [], spare: &mut [] }
    }

    /// Divides `words` into slots for up to `length` rows, and room for the gaps between checkpoints.
    #[inline(always)]
    pub fn carve(mut words: &'a mut [u32], form: Form, length: usize) -> Option<(Self, &'a mut [u32])> {
        let is_shared = form == Form::Shared;
        let spare = if is_shared { (words.len() / (8 * (N + 2))).clamp(1, 32) * N } else { 0 };
        let (room, row) = (words.len().checked_sub(spare)?, if is_shared { N + 1 } else { 2 * N + 1 });
        // Only checkpoints have gaps, and there are none if every row fits.
        let (slots, gaps) =
            if length <= room / row { (length, 0) } else { (room / (row + 1), room / (row + 1)) };
        let values = bytemuck::must_cast_slice_mut(words.split_off_mut(..slots * N)?).as_chunks_mut().0;
        let (gaps, shifts) = (words.split_off_mut(..gaps)?, words.split_off_mut(..slots)?);
        let (levels, spare) = words.split_at_mut_checked(if is_shared { 0 } else { slots * N })?;
        let levels = bytemuck::must_cast_slice_mut(levels).as_chunks_mut().0;
        let spare = bytemuck::must_cast_slice_mut(spare).as_chunks_mut().0;
        Some((Self { values, levels, shifts: bytemuck::must_cast_slice_mut(shifts), spare }, gaps))
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<View<'_, N>> {
        let plain = View::plain(self.values.get(slot)?);
        Some(View { levels: self.levels.get(slot).unwrap_or(plain.levels), ..plain })
    }

    /// Keeps a row, if there is such a slot.
    #[inline(always)]
    pub fn store(&mut self, slot: usize, row: &Vector<N>, shift: i32) {
        if let (Some(values), Some(kept)) = (self.values.get_mut(slot), self.shifts.get_mut(slot)) {
            (*values, *kept) = (row.values, shift);
            if let Some(levels) = self.levels.get_mut(slot) {
                *levels = row.levels;
            }
        }
    }
}
