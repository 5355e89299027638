//! Rows of α in memory, for the backward pass to read.

use core::ops::Range;

use super::{Row, RowRef, row::Tag};
use crate::{
    kernel,
    model::{Emissions, Evidence, Model, Transitions},
};

/// Slots for rows.
pub struct StoredRows<'a, const N: usize> {
    pub(super) values: &'a mut [[f32; N]],
    /// Empty if [no row needs them](needs_levels).
    pub(super) levels: &'a mut [[i32; N]],
    pub(super) tags: &'a mut [Tag],
    /// Room for a run of w: a dense model's ξ is summed more quickly over several steps at once.
    spare: &'a mut [[f32; N]],
}

/// Some steps in a row, from step `first` of a segment, with their stored rows.
pub struct Steps<'a, O, const N: usize> {
    pub first: usize,
    pub observations: &'a [O],
    pub alphas: &'a [[f32; N]],
    pub tags: &'a [Tag],
    levels: &'a [[i32; N]],
}

/// Every row of a mixing model has a shared scale. It needs no room for levels, unless weights are kept there.
fn needs_levels<E: Emissions<N>, const N: usize>(model: &Model<N, impl Transitions<N>, E>) -> bool {
    E::IN_LOGARITHMS || !model.transitions().shape().is_mixing
}

/// Takes slots of `row_words` off `words`: one for each of `length` rows if they fit, and otherwise as
/// many as fit beside a word each for the gaps between checkpoints. Returns the slots and the gaps.
pub fn carve_slots<'a>(words: &mut &'a mut [u32], row_words: usize, length: usize) -> (usize, &'a mut [u32]) {
    if length <= words.len() / row_words {
        return (length, &mut []);
    }
    let slots = words.len() / (row_words + 1);
    (slots, words.split_off_mut(words.len() - slots..).unwrap_or_default())
}

impl<'a, const N: usize> StoredRows<'a, N> {
    pub const fn none() -> Self {
        Self { values: &mut [], levels: &mut [], tags: &mut [], spare: &mut [] }
    }

    /// Divides `words` into slots for up to `length` rows, and room for the gaps between checkpoints.
    pub fn carve(
        mut words: &'a mut [u32],
        model: &Model<N, impl Transitions<N>, impl Emissions<N>>,
        length: usize,
    ) -> Option<(Self, &'a mut [u32])> {
        // Even the least workspace has three slots for short rows beside one spare row.
        let (is_dense, is_short) = (model.transitions().shape().is_dense, !needs_levels(model));
        let spare = if is_dense { (words.len() / (8 * (N + 2))).clamp(is_short.into(), 32) * N } else { 0 };
        let spare = chunks(words.split_off_mut(..spare)?);
        let (slots, gaps) = carve_slots(&mut words, if is_short { N + 1 } else { 2 * N + 1 }, length);
        let (values, tags) = (chunks(words.split_off_mut(..slots * N)?), words.split_off_mut(..slots)?);
        let levels = chunks(words.get_mut(..if is_short { 0 } else { slots * N })?);
        Some((Self { values, levels, tags: bytemuck::must_cast_slice_mut(tags), spare }, gaps))
    }

    pub fn slots(&self) -> usize {
        self.values.len()
    }

    /// The slot of the row that has `later` steps after it, if the last step's is the last slot. It may not exist.
    pub fn slot_before<O>(&self, later: &[O]) -> usize {
        self.slots().wrapping_sub(later.len() + 1)
    }

    /// Only these slots, numbered from 0.
    pub fn part(&mut self, slots: Range<usize>) -> Option<StoredRows<'_, N>> {
        Some(StoredRows {
            values: self.values.get_mut(slots.clone())?,
            levels: self.levels.get_mut(slots.clone()).unwrap_or_default(),
            tags: self.tags.get_mut(slots)?,
            spare: self.spare,
        })
    }

    /// These `steps` of `observations`, whose rows end just before slot `slots_end`; and the spare rows.
    pub(super) fn steps<'b, O>(
        &'b mut self,
        observations: &'b [O],
        steps: Range<usize>,
        slots_end: usize,
    ) -> Option<(Steps<'b, O, N>, &'b mut [[f32; N]])> {
        let (slot, count) = (slots_end.wrapping_sub(steps.len()), steps.len());
        let steps = Steps {
            first: steps.start,
            observations: observations.get(steps.start..)?,
            alphas: self.values.get(slot..)?,
            tags: self.tags.get(slot..)?,
            levels: self.levels.get(slot..).unwrap_or_default(),
        };
        Some((steps.before(count)?, self.spare))
    }

    /// Sets `row` to the one in `slot`, if there is such a slot.
    pub fn load(&self, slot: usize, row: &mut Row<N>) -> Option<()> {
        kernel::copy(&mut row.values, self.values.get(slot)?);
        self.levels.get(slot).into_iter().for_each(|levels| kernel::copy(&mut row.levels, levels));
        row.tag = *self.tags.get(slot)?;
        Some(())
    }

    /// Keeps a row, if there is such a slot.
    pub fn store(&mut self, slot: usize, row: &Row<N>) {
        if let (Some(values), Some(tag)) = (self.values.get_mut(slot), self.tags.get_mut(slot)) {
            kernel::copy(values, &row.values);
            *tag = row.tag;
            self.store_levels(slot, &row.levels);
        }
    }

    pub(super) fn store_levels(&mut self, slot: usize, levels: &[i32; N]) {
        self.levels.get_mut(slot).into_iter().for_each(|kept| kernel::copy(kept, levels));
    }

    /// Moves the rows from slot `count` on to the front.
    pub fn drop_front(&mut self, count: usize) {
        shift_down(self.values.as_flattened_mut(), count * N);
        shift_down(self.levels.as_flattened_mut(), count * N);
        shift_down(self.tags, count);
    }
}

impl<O, const N: usize> Clone for Steps<'_, O, N> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<O, const N: usize> Copy for Steps<'_, O, N> {}

impl<'a, O, const N: usize> Steps<'a, O, N> {
    pub fn len(&self) -> usize {
        self.observations.len().min(self.alphas.len()).min(self.tags.len())
    }

    /// Only the steps before `index`.
    pub fn before(self, index: usize) -> Option<Self> {
        let (observations, alphas) = (self.observations.get(..index)?, self.alphas.get(..index)?);
        Some(Self { observations, alphas, tags: self.tags.get(..index)?, ..self })
    }

    /// Only the steps from `index` on.
    pub fn after(self, index: usize) -> Option<Self> {
        let (observations, alphas) = (self.observations.get(index..)?, self.alphas.get(index..)?);
        let levels = self.levels.get(index..).unwrap_or_default();
        Some(Self { first: self.first + index, observations, alphas, tags: self.tags.get(index..)?, levels })
    }

    /// α of a step. Within a run of folded rows, only the last has its levels.
    pub fn numbers(&self, index: usize) -> Option<RowRef<'a, N>> {
        let plain = RowRef::plain(self.alphas.get(index)?);
        let has_levels = self.tags.get(index)?.kind.has_levels();
        Some(if has_levels { RowRef { levels: self.levels.get(index)?, ..plain } } else { plain })
    }

    /// The weights of a plain step.
    #[inline(always)]
    pub fn weights<E: Emissions<N>>(
        &self,
        emissions: &'a E,
        index: usize,
        evidence: Evidence<'a, E::Reading, N>,
        scratch: &'a mut Option<[f32; N]>,
    ) -> Option<&'a [f32; N]> {
        if E::IN_LOGARITHMS {
            let kept = self
                .levels
                .get(index)
                .filter(|_| self.tags.get(index).is_some_and(|tag| tag.kind.is_plain()));
            return kept.map(bytemuck::must_cast_ref);
        }
        Some(evidence.weights(emissions, scratch)?.values)
    }
}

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
    /// A model that needs none takes their room for its spare rows.
    levels: [[i32; N]; SLOTS],
    tags: [Tag; SLOTS],
}

impl<const N: usize, const SLOTS: usize> RowBuffer<N, SLOTS> {
    pub const EMPTY: Self =
        Self { values: [[0.0; N]; SLOTS], levels: [[0; N]; SLOTS], tags: bytemuck::zeroed() };

    pub fn rows(&mut self, model: &Model<N, impl Transitions<N>, impl Emissions<N>>) -> StoredRows<'_, N> {
        let Self { values, levels, tags } = self;
        if needs_levels(model) {
            StoredRows { values, levels, tags, spare: &mut [] }
        } else {
            StoredRows { values, levels: &mut [], tags, spare: bytemuck::must_cast_slice_mut(levels) }
        }
    }
}
