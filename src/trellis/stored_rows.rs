//! Rows of α in memory, for the backward pass to read.

use core::ops::Range;

use super::{RowRef, row::Tag};
use crate::{kernel, model::Shape};

/// Slots for rows.
pub struct StoredRows<'a, const N: usize> {
    pub(super) values: &'a mut [[f32; N]],
    /// Empty for a mixing model, whose rows all share a scale.
    exponents: &'a mut [[i32; N]],
    pub(super) tags: &'a mut [Tag],
    /// Room for a run of w: a dense model's ξ is summed more quickly over several steps at once.
    pub(super) spare: &'a mut [[f32; N]],
}

/// Takes slots of `row_words` off `words`: one for each of `length` rows if they fit, and otherwise as
/// many as fit beside a word each for the gaps between checkpoints. Returns the slots and the gaps.
#[inline(always)]
pub fn carve_slots<'a>(words: &mut &'a mut [u32], row_words: usize, length: usize) -> (usize, &'a mut [u32]) {
    if length <= words.len() / row_words {
        return (length, &mut []);
    }
    let slots = words.len() / (row_words + 1);
    (slots, words.split_off_mut(words.len() - slots..).unwrap_or_default())
}

impl<'a, const N: usize> StoredRows<'a, N> {
    #[inline(always)]
    pub const fn none() -> Self {
        Self { values: &mut [], exponents: &mut [], tags: &mut [], spare: &mut [] }
    }

    /// Divides `words` into slots for up to `length` rows, and room for the gaps between checkpoints.
    #[inline(always)]
    pub fn carve(mut words: &'a mut [u32], shape: &Shape, length: usize) -> Option<(Self, &'a mut [u32])> {
        // Even the least workspace leaves a mixing model three slots beside one spare row.
        let is_mixing = shape.is_mixing;
        let spare =
            if shape.is_dense { (words.len() / (8 * (N + 2))).clamp(is_mixing.into(), 32) * N } else { 0 };
        let spare = chunks(words.split_off_mut(..spare)?);
        let (slots, gaps) = carve_slots(&mut words, if is_mixing { N + 1 } else { 2 * N + 1 }, length);
        let (values, tags) = (chunks(words.split_off_mut(..slots * N)?), words.split_off_mut(..slots)?);
        let exponents = chunks(words.get_mut(..if is_mixing { 0 } else { slots * N })?);
        Some((Self { values, exponents, tags: bytemuck::must_cast_slice_mut(tags), spare }, gaps))
    }

    #[inline(always)]
    pub fn slots(&self) -> usize {
        self.values.len()
    }

    /// The slot of the row that has `later` steps after it, if the last step's is the last slot. It may not exist.
    #[inline(always)]
    pub fn slot_before<O>(&self, later: &[O]) -> usize {
        self.slots().wrapping_sub(later.len() + 1)
    }

    /// Only these slots, numbered from 0.
    #[inline(always)]
    pub fn part(&mut self, slots: Range<usize>) -> Option<StoredRows<'_, N>> {
        Some(StoredRows {
            values: self.values.get_mut(slots.clone())?,
            exponents: self.exponents.get_mut(slots.clone()).unwrap_or_default(),
            tags: self.tags.get_mut(slots)?,
            spare: self.spare,
        })
    }

    /// A row. Within a stretch of folded rows, only the last is sure to have its exponents.
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Option<RowRef<'_, N>> {
        let plain = RowRef::plain(self.values.get(slot)?);
        Some(RowRef {
            exponents: self.exponents.get(slot).unwrap_or(plain.exponents),
            tag: *self.tags.get(slot)?,
            ..plain
        })
    }

    /// Keeps a row, if there is such a slot.
    #[inline(always)]
    pub fn store(&mut self, slot: usize, row: RowRef<'_, N>) {
        if let (Some(values), Some(tag)) = (self.values.get_mut(slot), self.tags.get_mut(slot)) {
            kernel::copy(values, row.values);
            *tag = row.tag;
            self.store_exponents(slot, row.exponents);
        }
    }

    /// Gives `slots` a `tag`, and returns their values. That is none, unless there are all those slots.
    #[inline(always)]
    pub fn fill(&mut self, slots: Range<usize>, tag: Tag) -> &mut [[f32; N]] {
        self.tags.get_mut(slots.clone()).unwrap_or_default().fill(tag);
        self.values.get_mut(slots).unwrap_or_default()
    }

    #[inline(always)]
    pub fn store_exponents(&mut self, slot: usize, exponents: &[i32; N]) {
        if let Some(kept) = self.exponents.get_mut(slot) {
            kernel::copy(kept, exponents);
        }
    }

    /// Moves the rows from slot `count` on to the front.
    pub fn drop_front(&mut self, count: usize) {
        shift_down(self.values, count);
        shift_down(self.exponents, count);
        shift_down(self.tags, count);
    }
}

#[inline(always)]
fn chunks<V: bytemuck::Pod, const N: usize>(words: &mut [u32]) -> &mut [[V; N]] {
    bytemuck::must_cast_slice_mut(words).as_chunks_mut().0
}

/// `copy_within`, which can panic.
pub fn shift_down<V: Copy>(items: &mut [V], count: usize) {
    let cells = core::cell::Cell::from_mut(items).as_slice_of_cells();
    cells.iter().zip(cells.iter().skip(count)).for_each(|(to, from)| to.set(from.get()));
}

/// Memory of its own for `SLOTS` rows of any model.
#[derive(Clone, Debug)]
pub struct RowBuffer<const N: usize, const SLOTS: usize> {
    values: [[f32; N]; SLOTS],
    /// A mixing model has no exponents, and takes their room for its spare rows.
    exponents: [[i32; N]; SLOTS],
    tags: [Tag; SLOTS],
}

impl<const N: usize, const SLOTS: usize> RowBuffer<N, SLOTS> {
    pub const EMPTY: Self =
        Self { values: [[0.0; N]; SLOTS], exponents: [[0; N]; SLOTS], tags: [Tag::EMPTY; SLOTS] };

    #[inline(always)]
    pub fn rows(&mut self, shape: &Shape) -> StoredRows<'_, N> {
        let Self { values, exponents, tags } = self;
        if shape.is_mixing {
            StoredRows { values, exponents: &mut [], tags, spare: bytemuck::must_cast_slice_mut(exponents) }
        } else {
            StoredRows { values, exponents, tags, spare: &mut [] }
        }
    }
}
