//! What follows from a model's transitions, and is worked out once to make steps quick.

use core::ops::Range;

use super::{Chains, layout::Span};
use crate::{
    kernel::Pair,
    number::{LeastNonZero, hashed, power_of_two},
};

/// While every move and end is at least this likely (about 6e-11), no state can fall far behind.
pub const LEAST_MIXING: f32 = power_of_two(-34);

/// The properties by which the algorithms choose their arithmetic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub has_end: bool,
    /// Whether no move leads to an earlier state.
    pub is_left_right: bool,
    /// Whether any chain leads into a chain.
    pub has_links: bool,
    /// Whether the dense kernel is the quickest way through the moves.
    pub is_dense: bool,
    /// Whether every move and end is at least [`LEAST_MIXING`]. Each step then refills every state.
    pub is_mixing: bool,
    /// Whether some state cannot follow some state.
    pub has_forbidden_move: bool,
    /// Whether every state can follow itself.
    pub always_stays: bool,
    /// The diagonals of the band that are in use, or 0 if the moves form no band.
    pub width: u16,
    /// The least probability of a move, and of a stay, that is not zero.
    pub least_move: f32,
    pub least_stay: f32,
    /// A hash of the probabilities, by which work that spans calls can tell that they changed.
    pub fingerprint: u32,
}

impl Shape {
    pub const BLANK: Self = Self {
        has_end: false,
        is_left_right: false,
        has_links: false,
        is_dense: false,
        is_mixing: false,
        has_forbidden_move: false,
        always_stays: false,
        width: 0,
        least_move: 0.0,
        least_stay: 0.0,
        fingerprint: 0,
    };
}

// These loops are `while`, so that `hmm!` can run them at compile time.
impl<const N: usize, const WIDTH: usize, const K: usize> Chains<N, WIDTH, K> {
    /// Works out all that follows from where the zeros are, and then from the values.
    #[inline(never)]
    pub(super) const fn find_structure(&mut self) {
        let Pair(Pair(links, band), _) = &self.table;
        let (mut width, mut spanned, mut is_left_right) = (1, 0, true);
        let mut from = 0;
        while from < K {
            (self.layout.sources[from], self.layout.targets[from]) = (Span::NONE, Span::NONE);
            from += 1;
        }
        from = 0;
        while from < K {
            let mut to = 0;
            while to < K {
                self.arranged[from][to] = 0.0;
                if links[from][to].to_bits() != 0 {
                    self.layout.sources[to].extend(from);
                    self.layout.targets[from].extend(to);
                    // A link from a chain to itself goes back to its first state.
                    is_left_right &= to > from || WIDTH == 0 && to == from;
                    if WIDTH == 0 && to >= from + width {
                        width = to - from + 1;
                    }
                }
                to += 1;
            }
            spanned += (self.layout.targets[from].end - self.layout.targets[from].start) as usize;
            from += 1;
        }
        from = 0;
        while from < N {
            let mut distance = width;
            while distance < WIDTH {
                if band[distance][from].to_bits() != 0 {
                    width = distance + 1;
                }
                distance += 1;
            }
            from += 1;
        }
        let is_band = WIDTH > 0 || is_left_right && N > 1;
        self.shape.is_left_right = is_left_right;
        self.shape.has_links = spanned > 0;
        self.shape.width = if is_band { width as u16 } else { 0 };
        // A term of the dense kernel takes about a fifth of the time of one with extended numbers.
        self.shape.is_dense = !is_band && 5 * spanned >= N * N;
        self.take_values();
    }

    /// Works out all that follows from the values. It reads only the spans that hold moves.
    #[inline(never)]
    pub(super) const fn take_values(&mut self) {
        let Pair(Pair(links, band), [end, initial]) = &self.table;
        let (mut least_move, mut least_stay, mut least_end) =
            (LeastNonZero::NEW, LeastNonZero::NEW, LeastNonZero::NEW);
        let (mut hash, mut moves) = (self.shape.has_end as u32, 0);
        let by_distance = WIDTH == 0 && self.shape.width > 0;
        let mut from = 0;
        while from < K {
            let Range { start: mut to, end: stop } = self.layout.targets[from].within::<K>();
            hash = hashed(hash, (self.layout.bounds[from].end as u32) << 16 | to as u32);
            let first_row = if by_distance { from } else { 0 };
            while to < stop {
                let (link, row) = (links[from][to], to.wrapping_sub(first_row));
                if row < K {
                    self.arranged[row][from] = link;
                }
                least_move.take(link);
                (hash, to, moves) = (hashed(hash, link.to_bits()), to + 1, moves + 1);
            }
            from += 1;
        }
        from = 0;
        while from < N {
            let mut distance = 0;
            while distance < WIDTH {
                least_move.take(band[distance][from]);
                (hash, distance) = (hashed(hash, band[distance][from].to_bits()), distance + 1);
            }
            least_stay.take(if WIDTH > 0 { band[0][from] } else { links[from][from] });
            least_end.take(end[from]);
            (hash, from) = (hashed(hashed(hash, end[from].to_bits()), initial[from].to_bits()), from + 1);
        }
        self.shape.has_forbidden_move = WIDTH > 0 && N > 1 || moves < K * K || least_move.has_zero();
        // A state that cannot end is as far behind, for the last step, as one that cannot be reached.
        self.shape.is_mixing = self.shape.is_dense
            && !self.shape.has_forbidden_move
            && least_move.all_reach(LEAST_MIXING)
            && (!self.shape.has_end || least_end.all_reach(LEAST_MIXING));
        self.shape.always_stays = !least_stay.has_zero();
        (self.shape.least_move, self.shape.least_stay) = (least_move.value(), least_stay.value());
        self.shape.fingerprint = hash;
    }
}
