//! Memory for the rows of a short segment, sized by the model.

use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::Transitions;

/// Room for a forward-backward pass over `LENGTH` steps, of which there are at least 8.
///
/// A dense model gets 6N bytes a step, which is about enough for every row if it is mixing. Rows with
/// levels would not all fit in that. So chains get little more than 2N, and have most rows computed twice.
#[derive(Clone)]
#[repr(align(4))]
pub struct RowMemory<const N: usize, T: Transitions<N>, const LENGTH: usize>(
    Bytes<N, LENGTH, T::PerChain, T::Band>,
);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Bytes<const N: usize, const LENGTH: usize, PerChain, Band> {
    for_states: [[[u8; 2]; N]; LENGTH],
    /// In a dense model, each state is a chain.
    for_chains: [PerChain; LENGTH],
    /// With this, even the shortest segment has the three rows that the checkpoint schedule needs.
    least: [Band; 2],
}

impl<const N: usize, T: Transitions<N>, const LENGTH: usize> RowMemory<N, T, LENGTH> {
    pub const EMPTY: Self = Self(bytemuck::zeroed());

    pub fn words(&mut self) -> &mut [u32] {
        let words: &mut [[u8; 4]] = bytemuck::bytes_of_mut(&mut self.0).as_chunks_mut().0;
        bytemuck::try_cast_slice_mut(words).unwrap_or_default()
    }
}

impl<const N: usize, T: Transitions<N>, const LENGTH: usize> fmt::Debug for RowMemory<N, T, LENGTH> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        bytemuck::bytes_of(&self.0).fmt(f)
    }
}
