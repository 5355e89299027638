//! A run of steps. Given several at once, a chip can keep its vectors in registers.

#![allow(unsafe_code)]

use core::{marker::PhantomData, mem::MaybeUninit};

/// The most steps in a run.
pub const LONGEST_RUN: usize = 24;

/// For a band of moves, the weights of some steps in order of time, each of which is a row of one table.
pub struct Run<'a, const N: usize> {
    pub(super) table: &'a [[f32; N]],
    /// Where each step's row starts among the table's cells. Every row lies within the table.
    pub(super) offsets: &'a [u32],
}

/// Room for the steps of a [`Run`]. Clearing it would take as long as a step.
pub struct RunBuffer([MaybeUninit<u32>; LONGEST_RUN]);

impl RunBuffer {
    pub const fn new() -> Self {
        Self([MaybeUninit::uninit(); LONGEST_RUN])
    }
}

/// Symbols of type `S`, as the bytes of little-endian integers, and the table whose rows they name.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not every chip has dense runs")]
pub struct DenseRun<'a, S, const N: usize> {
    pub table: &'a [[f32; N]],
    pub bytes: &'a [u8],
    pub symbol: PhantomData<S>,
}

/// What a forward [`DenseRun`] tests after each step.
#[derive(Clone, Copy)]
#[allow(dead_code, reason = "not every chip has dense runs")]
pub struct RunLimits {
    /// How many sizes, from the lowest, need no further test.
    pub unchecked_sizes: u32,
    /// The further test is that no entry is under this.
    pub least: f32,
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
    /// A step for each of `items` that there is room for, up to the first whose `row` is not in the `table`.
    #[inline(always)]
    pub fn gather<I>(
        table: &'a [[f32; N]],
        RunBuffer(buffer): &'a mut RunBuffer,
        items: &[I],
        row: impl Fn(&I) -> Option<usize>,
    ) -> Self {
        let mut count = 0;
        for (offset, item) in buffer.iter_mut().zip(items) {
            let Some(row) = row(item).filter(|&row| row < table.len()) else { break };
            offset.write((row * N) as u32);
            count += 1;
        }
        // SAFETY: that many have just been written.
        Self { table, offsets: unsafe { core::slice::from_raw_parts(buffer.as_ptr().cast(), count) } }
    }

    /// A run of one step.
    #[inline(always)]
    pub fn of_one(weights: &'a [f32; N]) -> Self {
        Self { table: core::slice::from_ref(weights), offsets: &[0] }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.offsets.len()
    }

    /// The weights of the first step.
    #[inline(always)]
    pub fn first(&self) -> &'a [f32; N] {
        self.weights(self.offsets.first().map_or(0, |&offset| offset))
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
