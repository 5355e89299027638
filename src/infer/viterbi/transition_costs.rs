//! A model's transitions as costs.

use core::fmt::Debug;

use super::cost::{BIT, CAP, entry, fill, is_forbidden, larger};
use crate::{
    Chains,
    kernel::{self, Pair, TAG_MASK},
    model::Layout,
};

/// The tag of a score that is less than the true one, because a cost on its path was capped.
pub const CAPPED: u32 = TAG_MASK;

/// Transitions that have a form as costs. Other crates cannot name this.
pub trait Decodable<const N: usize> {
    type Costs: Clone + Debug;
}

impl<const N: usize, const WIDTH: usize, const K: usize> Decodable<N> for Chains<N, WIDTH, K> {
    type Costs = TransitionCosts<N, WIDTH, K>;
}

/// The kernel that steps 32-bit scores.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// There is no model yet.
    Blank = 0,
    /// The moves are few and scattered, and only 64-bit scores pass over the zeros.
    None,
    Dense,
    Band,
}

/// Entries in the places that [`Chains`] has probabilities.
#[derive(Clone, Debug)]
pub struct TransitionCosts<const N: usize, const WIDTH: usize, const K: usize> {
    pub initial: [u32; N],
    pub end: [u32; N],
    /// `[to][from]`
    links: [[u32; K]; K],
    /// `[distance][from]`
    band: [[u32; N]; WIDTH],
    /// A dense model's moves for its kernel: capped and laid out for the chip, or else as a band.
    arranged: [[u32; K]; K],
    pub layout: Layout<N, WIDTH, K>,
    pub kernel: Kernel,
    /// Whether the tags of 32-bit scores name states. If not, a predecessor is found by a search.
    pub has_tags: bool,
    /// Whether a move of the dense kernel is capped.
    pub has_caps: bool,
    pub has_links: bool,
    width: u16,
    /// The largest entry that the kernel adds, and the largest of each state's cheapest way in.
    pub largest: u32,
    pub largest_way_in: u32,
}

// These loops are `while`, so that a decoder can be made at compile time.
impl<const N: usize, const WIDTH: usize, const K: usize> TransitionCosts<N, WIDTH, K> {
    /// All zero bytes.
    pub const BLANK: Self = Self {
        initial: [0; N],
        end: [0; N],
        links: [[0; K]; K],
        band: [[0; N]; WIDTH],
        arranged: [[0; K]; K],
        layout: Layout::BLANK,
        kernel: Kernel::Blank,
        has_tags: false,
        has_caps: false,
        has_links: false,
        width: 0,
        largest: 0,
        largest_way_in: 0,
    };

    /// Whether the tag of every entry but those in `arranged` is the state that it leaves.
    pub const TAGS_FIT: bool = N <= CAPPED as usize;

    /// Whether a band is filled out to N diagonals with capped moves. With so few states that takes
    /// little time, and one kernel then serves every reach.
    const IS_PADDED: bool = WIDTH == 0 && N <= 4;

    /// Whether the band may have this many diagonals.
    pub const fn may_have(diagonals: usize) -> bool {
        diagonals == N || diagonals < N && !Self::IS_PADDED
    }

    pub const fn set(&mut self, chains: &Chains<N, WIDTH, K>) {
        let (Pair(Pair(links, band), [end, initial]), shape) = (&chains.table, &chains.shape);
        fill(&mut self.initial, initial);
        fill(&mut self.end, if shape.has_end { end } else { const { &[1.0; N] } });
        fill(self.band.as_flattened_mut(), band.as_flattened());
        (self.layout, self.has_links) = (chains.layout, shape.has_links);
        self.width = if Self::IS_PADDED { N as u16 } else { shape.width };
        let (mut largest_link, mut cell) = (0, 0);
        while cell < K * K {
            let (source, target) = (cell / K, cell % K);
            let link = Self::tagged(entry(links[source][target]), self.layout.ends_of(source).1);
            self.links[target][source] = link;
            if WIDTH == 0 && shape.width > 0 {
                // Below the diagonal every move is forbidden, and fills the end of a row of the band.
                let distance = (target + K - source) % K;
                let is_padding = Self::IS_PADDED && distance >= shape.width as usize;
                self.arranged[distance][source] = if is_padding { CAP | CAPPED } else { link };
            }
            if shape.width == 0 || WIDTH > 0 && !is_forbidden(link) {
                largest_link = larger(largest_link, link);
            }
            cell += 1;
        }
        self.has_caps = shape.width == 0 && largest_link >= CAP;
        // With 32 states the last tag is free only if nothing is capped.
        self.has_tags = Self::TAGS_FIT || N == CAPPED as usize + 1 && shape.is_dense && !self.has_caps;
        self.largest = largest_link;
        self.kernel = if shape.width > 0 {
            self.measure_band();
            Kernel::Band
        } else if shape.is_dense {
            self.arrange_dense();
            Kernel::Dense
        } else {
            Kernel::None
        };
    }

    const fn tagged(entry: u32, from: usize) -> u32 {
        if is_forbidden(entry) {
            entry | CAPPED
        } else if Self::TAGS_FIT {
            entry | from as u32 & TAG_MASK
        } else {
            entry
        }
    }

    /// Tags the band, and finds how fast its scores can grow.
    const fn measure_band(&mut self) {
        let band = if WIDTH > 0 { self.band.as_flattened_mut() } else { self.arranged.as_flattened_mut() };
        let mut to = 0;
        self.largest_way_in = 0;
        while to < N {
            let (mut distance, mut cheapest) = (0, u32::MAX);
            while distance <= to
                && distance < self.width as usize
                && distance * N + to - distance < band.len()
            {
                let entry = &mut band[distance * N + to - distance];
                *entry = Self::tagged(*entry, to - distance);
                self.largest = larger(self.largest, *entry);
                (cheapest, distance) = (if *entry < cheapest { *entry } else { cheapest }, distance + 1);
            }
            (self.largest_way_in, to) = (larger(self.largest_way_in, cheapest), to + 1);
        }
    }

    const fn arrange_dense(&mut self) {
        let mut cell = 0;
        while cell < K * K {
            let (link, from) = (self.links[cell / K][cell % K], cell % K);
            let tag = if self.has_tags { from as u32 & TAG_MASK } else { 0 };
            self.arranged[cell / K][from] = if link >= CAP { CAP | CAPPED } else { link & !TAG_MASK | tag };
            cell += 1;
        }
        kernel::arrange_costs(&mut self.arranged);
        if self.largest > CAP {
            self.largest = CAP + BIT;
        }
    }

    /// With 32 states every tag may name a state. This clears them, so that one can mark a capped reading.
    /// The path is then traced by a search.
    pub fn free_the_cap_tag(&self, scores: &mut [u32; N]) {
        if N == CAPPED as usize + 1 && self.has_tags {
            scores.iter_mut().for_each(|score| *score &= !TAG_MASK);
        }
    }

    /// The matrix for [`kernel::relax`], in a dense model.
    pub fn matrix(&self) -> Option<&[[u32; N]; N]> {
        self.arranged.as_flattened().as_chunks().0.first_chunk().filter(|_| WIDTH == 0)
    }

    /// The same, if no move in it is capped and its tags name the states.
    pub fn exact_matrix(&self) -> Option<&[[u32; N]; N]> {
        self.matrix().filter(|_| Self::TAGS_FIT && self.kernel == Kernel::Dense && !self.has_caps)
    }

    /// The entries of that matrix as `[to][from]`.
    pub fn exact_moves(&self) -> Option<&[[u32; N]; N]> {
        self.exact_matrix().and(self.links.as_flattened().as_chunks().0.first_chunk())
    }

    /// The diagonals for [`kernel::relax_band`].
    pub fn diagonals(&self) -> &[[u32; N]] {
        let all = self.matrix().map_or(&self.band[..], |diagonals| &diagonals[..]);
        &all[..usize::from(self.width).min(all.len())]
    }

    /// Calls `visit` with each state that may have a link to `to`, and its entry, which may be forbidden.
    pub fn for_each_link(&self, to: usize, mut visit: impl FnMut(usize, u32)) {
        let Some(links) = self.links.get(self.layout.chain(to)) else { return };
        for source in self.layout.links_into(to) {
            let Some(&link) = links.get(source) else { return };
            visit(self.layout.ends_of(source).1.min(N - 1), link);
        }
    }

    /// The same for every move into `to`.
    pub fn for_each_source(&self, to: usize, mut visit: impl FnMut(usize, u32)) {
        for (from, entries) in (0..N.min(to + 1)).rev().zip(&self.band) {
            visit(from, entries[from]);
        }
        self.for_each_link(to, visit);
    }

    /// Calls `visit` with each state that can move to `to`.
    pub fn for_each_predecessor(&self, to: usize, mut visit: impl FnMut(usize)) {
        self.for_each_source(to, |from, entry| {
            if !is_forbidden(entry) {
                visit(from);
            }
        });
    }

    /// Whether the transition is above zero.
    pub fn may_move(&self, from: u8, to: u8) -> bool {
        let (from, to, layout) = (usize::from(from), usize::from(to), &self.layout);
        let (source, target) = (layout.chain(from), layout.chain(to));
        match self.band.get(to.wrapping_sub(from)).and_then(|entries| entries.get(from)) {
            Some(&entry) if source == target => !is_forbidden(entry),
            _ => {
                layout.ends_of(source).1 == from
                    && layout.ends_of(target).0 == to
                    && !is_forbidden(self.links[target][source])
            }
        }
    }
}
