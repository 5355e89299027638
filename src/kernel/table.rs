//! One number for each parameter of a model, readable as matrices or as one flat slice.

#![allow(unsafe_code)]

/// A model's probabilities, or the counts behind them.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Table<const N: usize, const M: usize> {
    /// `[from][to]`
    pub transition: [[f32; N]; N],
    /// All zero in a model without end probabilities.
    pub end: [f32; N],
    /// `[symbol][state]`, so that a step reads one contiguous row.
    pub emission: [[f32; N]; M],
    pub initial: [f32; N],
}

// One index into several tables makes the M step several times quicker than an iterator for each.
impl<const N: usize, const M: usize> Table<N, M> {
    pub const ZERO: Self =
        Self { transition: [[0.0; N]; N], end: [0.0; N], emission: [[0.0; N]; M], initial: [0.0; N] };

    /// Where each field but the first starts in [`cells`](Self::cells).
    pub const END: usize = N * N;
    pub const EMISSION: usize = Self::END + N;
    pub const INITIAL: usize = Self::EMISSION + M * N;
    pub const CELLS: usize = size_of::<Self>() / size_of::<f32>();

    #[inline(always)]
    pub const fn cells(&self) -> &[f32] {
        // SAFETY: a `repr(C)` struct of f32 arrays is that many aligned f32s, with no padding.
        unsafe { core::slice::from_raw_parts((&raw const *self).cast(), Self::CELLS) }
    }

    #[inline(always)]
    pub const fn cells_mut(&mut self) -> &mut [f32] {
        // SAFETY: as in `cells`, and any f32 is valid in any field.
        unsafe { core::slice::from_raw_parts_mut((&raw mut *self).cast(), Self::CELLS) }
    }

    /// Zeroes the table in place; assigning [`ZERO`](Self::ZERO) may build it on the stack first.
    #[inline(always)]
    pub fn clear(&mut self) {
        self.cells_mut().fill(0.0);
    }

    /// Copies `source` in place; `clone_from` may go through the stack.
    #[inline(always)]
    pub fn copy_from(&mut self, source: &Self) {
        self.cells_mut().iter_mut().zip(source.cells()).for_each(|(cell, &value)| *cell = value);
    }
}
