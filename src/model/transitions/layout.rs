//! Which states each chain has, and which chains have links between them.

use core::ops::Range;

/// The places of a model's moves, without their probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Layout<const N: usize, const WIDTH: usize, const K: usize> {
    /// The states of each chain. A dense model needs neither this nor `chain_of`.
    pub(super) bounds: [Span; K],
    chain_of: [u8; N],
    /// The spans of the links into each chain, and out of it.
    pub(super) sources: [Span; K],
    pub(super) targets: [Span; K],
}

/// A range of indices; for links, from the first that is not zero to the last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub start: u16,
    pub end: u16,
}

impl Span {
    pub const NONE: Self = Self { start: 0, end: 0 };

    /// Takes in an entry that is past all others so far.
    pub const fn extend(&mut self, index: usize) {
        if self.end == 0 {
            self.start = index as u16;
        }
        self.end = index as u16 + 1;
    }

    /// Its indices, which the compiler can then tell are under `LIMIT`.
    pub const fn within<const LIMIT: usize>(self) -> Range<usize> {
        self.start as usize..if (self.end as usize) < LIMIT { self.end as usize } else { LIMIT }
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize> Layout<N, WIDTH, K> {
    /// All zero bytes.
    pub const BLANK: Self = Self {
        bounds: [Span::NONE; K],
        chain_of: [0; N],
        sources: [Span::NONE; K],
        targets: [Span::NONE; K],
    };

    /// The chain that `state` is in.
    pub const fn chain(&self, state: usize) -> usize {
        let chain = if WIDTH == 0 || state >= N { state } else { self.chain_of[state] as usize };
        if chain < K { chain } else { 0 }
    }

    /// The first and the last state of a chain that has any.
    pub const fn ends_of(&self, chain: usize) -> (usize, usize) {
        if WIDTH == 0 || chain >= K {
            return (chain, chain);
        }
        (self.bounds[chain].start as usize, (self.bounds[chain].end as usize).wrapping_sub(1))
    }

    pub const fn length_of(&self, chain: usize) -> usize {
        let (first, last) = self.ends_of(chain);
        last.wrapping_add(1).wrapping_sub(first)
    }

    /// Gives `chain` this many states, straight after those of the chain before it.
    pub const fn set_length(&mut self, chain: usize, length: usize) {
        if WIDTH == 0 || chain >= K {
            return;
        }
        let start = if chain == 0 { 0 } else { self.bounds[chain - 1].end };
        self.bounds[chain] = Span { start, end: start.wrapping_add(length as u16) };
        let mut state = start as usize;
        while state < self.bounds[chain].within::<N>().end {
            (self.chain_of[state], state) = (chain as u8, state + 1);
        }
    }

    /// Whether there is a place for a link: both chains have states, and it is not one state's stay.
    pub const fn has_link(&self, source: usize, target: usize) -> bool {
        let (from, to) = (self.length_of(source), self.length_of(target));
        from > 0 && to > 0 && (source != target || from > 1)
    }

    /// The chains that `state` may have a link to: none unless it is the last of its own.
    pub fn links_from(&self, state: usize) -> Range<usize> {
        let chain = self.chain(state);
        if self.ends_of(chain).1 == state { self.targets[chain].within::<K>() } else { 0..0 }
    }

    /// The chains that may have a link to `state`: none unless it is the first of its own.
    pub fn links_into(&self, state: usize) -> Range<usize> {
        let chain = self.chain(state);
        if self.ends_of(chain).0 == state { self.sources[chain].within::<K>() } else { 0..0 }
    }
}
