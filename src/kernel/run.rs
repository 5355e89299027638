//! A run of steps through a band of moves. Given several steps at once, a chip can keep its vectors in registers.

const LONGEST: usize = 24;

/// The weights of some steps, each of which is a row of one table.
pub struct Run<'a, const N: usize> {
    pub(super) table: &'a [[f32; N]],
    /// Where each step's row starts among the table's cells. Every row lies within the table.
    pub(super) offsets: heapless::Vec<u32, LONGEST>,
}

/// Where a backward run adds its posteriors.
pub struct Tallies<'a, const N: usize> {
    /// α(i) times each term of β(i), laid out as the band is.
    pub moves: &'a mut [[f32; N]],
    /// α(i) β(i) × `factor`, laid out as the table of weights is.
    pub states: &'a mut [[f32; N]],
    pub factor: f32,
}

impl<'a, const N: usize> Run<'a, N> {
    pub const LONGEST: usize = LONGEST;

    #[inline(always)]
    pub fn new(table: &'a [[f32; N]]) -> Self {
        Self { table, offsets: heapless::Vec::new() }
    }

    /// Becomes a step for each of `items` that there is room for, up to the first whose `row` is not in the table.
    #[inline(always)]
    #[allow(unsafe_code, reason = "`push` takes half as long again")]
    pub fn gather<I>(&mut self, items: impl IntoIterator<Item = I>, mut row: impl FnMut(I) -> Option<usize>) {
        self.offsets.clear();
        let mut count = 0;
        for (offset, item) in self.offsets.spare_capacity_mut().iter_mut().zip(items) {
            let Some(row) = row(item).filter(|&row| row < self.table.len()) else { break };
            offset.write((row * N) as u32);
            count += 1;
        }
        // SAFETY: that many have just been written.
        unsafe { self.offsets.set_len(count) };
    }

    /// Becomes a run of one step.
    #[inline(always)]
    pub fn set_one(&mut self, weights: &'a [f32; N]) {
        self.table = core::slice::from_ref(weights);
        self.offsets.clear();
        self.offsets.push(0).ok();
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// The weights of the last step.
    #[inline(always)]
    pub fn last(&self) -> &'a [f32; N] {
        self.weights(self.offsets.last().map_or(0, |&offset| offset))
    }

    #[inline(always)]
    pub(super) fn weights(&self, offset: u32) -> &'a [f32; N] {
        let cells = self.table.as_flattened().get(offset as usize..);
        cells.and_then(<[f32]>::first_chunk).unwrap_or(const { &[0.0; N] })
    }
}

impl<const N: usize> Tallies<'_, N> {
    /// The sums that go with the weights at `offset`.
    #[inline(always)]
    pub(super) fn states_at(&mut self, offset: u32) -> Option<&mut [f32; N]> {
        self.states.as_flattened_mut().get_mut(offset as usize..)?.first_chunk_mut()
    }
}
