//! A model's transitions, as a step through time needs them.

use core::ops::Range;

use super::Evidence;
use crate::kernel::Matrix;

/// A model, seen in one direction of time. Backwards, π and e change places and A is transposed.
#[derive(Clone, Copy)]
pub struct Chain<'a, const N: usize> {
    pub start: &'a [f32; N],
    pub links: Links<'a, N>,
}

impl<const N: usize> Chain<'_, N> {
    /// The chain for one observation: the caller's own likelihoods may be too far apart for a band.
    #[inline(always)]
    pub fn under(self, evidence: Evidence<'_, N>) -> Self {
        if evidence.shares_scale() { self } else { self.without_band() }
    }

    #[inline(always)]
    pub fn without_band(mut self) -> Self {
        self.links.band = None;
        self
    }
}

/// The transitions, seen in one direction of time.
#[derive(Clone, Copy)]
pub struct Links<'a, const N: usize> {
    pub matrix: Matrix<'a, N>,
    /// The span of each column of `matrix`.
    pub spans: &'a [Span; N],
    pub band: Option<Band>,
}

/// The way that a left-right model's states follow each other, if each can stay, none jumps more
/// than one, and no probability but the zeros is tiny.
#[derive(Clone, Copy, PartialEq)]
pub enum Band {
    Rising,
    Falling,
}

/// The entries of a row or column from the first that is not zero to the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    start: u16,
    end: u16,
}

impl Span {
    pub const NONE: Self = Self { start: 0, end: 0 };

    /// Takes in an entry that is past all others so far.
    #[inline(always)]
    pub const fn extend(&mut self, index: usize) {
        if self.end == 0 {
            self.start = index as u16;
        }
        self.end = index as u16 + 1;
    }

    /// Its indices, which the compiler can then tell are under `N`.
    #[inline(always)]
    pub fn within<const N: usize>(self) -> Range<usize> {
        usize::from(self.start)..usize::from(self.end).min(N)
    }
}
