//! Values that are made of f32s alone, and so can be read as one flat slice of cells.
//!
//! Clearing, adding, saving and hashing are then written once, for any shape of model.

#![allow(unsafe_code)]

use core::fmt::Debug;

use bytemuck::{Pod, Zeroable};

/// An `f32`, or arrays of them, nested to any depth.
///
/// # Safety
/// The type is a whole number of aligned f32s, with no padding. No other crate can name this trait.
pub unsafe trait Floats: Pod + Debug + PartialEq {
    /// How many f32s it holds.
    const CELLS: usize = size_of::<Self>() / size_of::<f32>();
}

/// Two such values, one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Zeroable)]
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

// SAFETY: it is one f32.
unsafe impl Floats for f32 {}
// SAFETY: an array has no padding.
unsafe impl<F: Floats, const LENGTH: usize> Floats for [F; LENGTH] {}
// SAFETY: both fields have the alignment of an f32, so `repr(C)` adds no padding.
unsafe impl<A: Floats, B: Floats> Floats for Pair<A, B> {}
// SAFETY: there is no padding, as above, and any bits are valid in both fields.
unsafe impl<A: Floats, B: Floats> Pod for Pair<A, B> {}

#[inline(always)]
pub const fn cells<F: Floats>(value: &F) -> &[f32] {
    // SAFETY: by the rule of `Floats`.
    unsafe { core::slice::from_raw_parts((&raw const *value).cast(), F::CELLS) }
}

#[inline(always)]
pub const fn cells_mut<F: Floats>(value: &mut F) -> &mut [f32] {
    // SAFETY: by the rule of `Floats`, and any f32 is valid in any cell.
    unsafe { core::slice::from_raw_parts_mut((&raw mut *value).cast(), F::CELLS) }
}
