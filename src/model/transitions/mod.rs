//! How a model moves: where it starts, which state follows which, and where it may end.

mod chains;
mod construct;
mod convert;
mod layout;
mod shape;

use core::fmt::Debug;

pub use chains::{Chains, Dense};
use heapless::VecView;
pub use layout::Layout;
pub use shape::{LEAST_MIXING, Shape};

use crate::kernel::{Floats, Matrix, Pair};

/// The probabilities of `T`, or the counts behind them: the moves, then the ends, then the starts.
pub type Table<T, const N: usize> = Pair<<T as Transitions<N>>::Moves, [[f32; N]; 2]>;

/// One distribution in a [`Table`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Initial,
    /// The moves out of a state, followed by its end probability if `with_end`.
    Moves {
        from: usize,
        with_end: bool,
    },
}

impl Distribution {
    /// Every distribution of a model with `states` states, the moves with their ends.
    pub fn all(states: usize) -> impl Iterator<Item = Self> + Clone {
        (0..states + 1).map(|index| Self::numbered(index, true))
    }

    /// The initial distribution comes first, and then the moves of each state.
    pub fn numbered(index: usize, with_end: bool) -> Self {
        index.checked_sub(1).map_or(Self::Initial, |from| Self::Moves { from, with_end })
    }
}

/// Where one probability of a [`Distribution`] is.
#[derive(Clone, Copy)]
pub struct Entry {
    /// The state that it leads to, or N for an end. In a table of emissions, the symbol.
    pub to: usize,
    /// Its index in the cells of the [`Table`].
    pub cell: usize,
}

/// A move from one state to another, or to itself.
#[derive(Clone, Copy)]
pub struct Move {
    pub from: usize,
    pub probability: f32,
    /// Its index in the cells of the [`Table`].
    pub cell: usize,
}

/// The transitions of a model with `N` states: [`Dense`], or [`Chains`]. It is sealed.
pub trait Transitions<const N: usize>: Copy + Debug + PartialEq {
    // Other crates cannot name `Floats` or `Shape`, which seals the trait.
    /// One number for each move that can be stored: the links, and then the band.
    #[doc(hidden)]
    type Moves: Floats;
    /// One number for each move of the band, and one for each chain.
    #[doc(hidden)]
    type Band: Floats;
    #[doc(hidden)]
    type PerChain: Floats;
    /// The diagonals that are stored; none if this is dense.
    #[doc(hidden)]
    const WIDTH: usize;
    /// The number of chains. In a dense model, each state is one.
    #[doc(hidden)]
    const CHAINS: usize;
    /// All zeros, and so not valid until it is rebuilt.
    #[doc(hidden)]
    const BLANK: Self;
    /// Where the ends and the starts begin in the cells of a table.
    #[doc(hidden)]
    const END: usize = Self::Moves::CELLS;
    #[doc(hidden)]
    const INITIAL: usize = Self::END + N;

    #[doc(hidden)]
    fn table(&self) -> &Table<Self, N>;

    #[doc(hidden)]
    fn shape(&self) -> &Shape;

    /// The first and the last state of a chain.
    #[doc(hidden)]
    fn ends_of(&self, chain: usize) -> (usize, usize);

    /// The entries of a distribution, in the order of their states. Some zeros may be left out.
    #[doc(hidden)]
    fn entries(&self, of: Distribution) -> impl Iterator<Item = Entry> + Clone + use<Self, N>;

    /// Calls `visit` with each move into `to`, and with some zeros. Later states come first, within the band and within the links.
    #[doc(hidden)]
    fn for_each_move_into(&self, to: usize, visit: impl FnMut(Move));

    /// The whole matrix, if enough of it is in use for the dense kernel to pay.
    #[doc(hidden)]
    fn matrix(&self) -> Option<Matrix<'_, N>>;

    /// The moves as `[distance][from]`, apart from links. It is empty unless the states form chains.
    #[doc(hidden)]
    fn band(&self) -> &[[f32; N]];

    /// The band with this many `diagonals`, unless it has more or there is none. Those that it lacks are zeros.
    #[doc(hidden)]
    fn padded_band(&self, diagonals: usize) -> Option<&[[f32; N]]>;

    /// Whether a move that is not in the [`band`](Self::band) may lead to `state`, in a model that has one.
    #[doc(hidden)]
    fn has_links_into(&self, state: usize) -> bool;

    /// Calls `work` with room on the stack for a copy of the band, and one of the links.
    #[doc(hidden)]
    fn with_scratch<R>(&self, work: impl FnOnce(&mut VecView<[f32; N]>, &mut [f32]) -> R) -> R;

    /// The probabilities, to change in place. Each distribution must be left valid, with its zeros as they
    /// are, and [`refresh`](Self::refresh) must follow.
    #[doc(hidden)]
    fn table_mut(&mut self) -> &mut Table<Self, N>;

    #[doc(hidden)]
    fn refresh(&mut self);

    /// Changes the probabilities in place, zeros too. `change` must leave each distribution valid.
    #[doc(hidden)]
    fn rebuild(&mut self, has_end: bool, change: impl FnOnce(&mut Table<Self, N>));

    /// Sets the number of states in each chain. A [`rebuild`](Self::rebuild) must follow.
    #[doc(hidden)]
    fn set_lengths(&mut self, lengths: impl Iterator<Item = usize>);

    /// The cell of a move, if all the states are in one chain and it can be stored.
    #[doc(hidden)]
    fn cell_in_one_chain(from: usize, to: usize) -> Option<usize> {
        let distance = to.wrapping_sub(from);
        match Self::WIDTH {
            _ if from >= N || to >= N => None,
            0 => Some(from * N + to),
            _ => (distance < Self::WIDTH).then(|| Self::CHAINS * Self::CHAINS + distance * N + from),
        }
    }

    #[doc(hidden)]
    fn starts(&self) -> &[f32; N] {
        &self.table().1[1]
    }

    /// The end probabilities, read as all ones in a model without ends.
    #[doc(hidden)]
    fn ending(&self) -> &[f32; N] {
        if self.shape().has_end { &self.table().1[0] } else { const { &[1.0; N] } }
    }

    /// The probability in one cell of the table.
    #[doc(hidden)]
    fn cell(&self, index: usize) -> f32 {
        crate::kernel::cells(self.table()).get(index).map_or(0.0, |&value| value)
    }

    /// The probability that `state` follows itself.
    #[doc(hidden)]
    fn stay(&self, state: usize) -> f32 {
        Self::cell_in_one_chain(state, state).map_or(0.0, |cell| self.cell(cell))
    }

    /// The moves from the last state of each chain to the first of each, where a band has any.
    #[doc(hidden)]
    fn band_links(&self) -> &[f32] {
        let count = if Self::WIDTH > 0 && self.shape().has_links { Self::CHAINS * Self::CHAINS } else { 0 };
        crate::kernel::cells(self.table()).get(..count).unwrap_or_default()
    }
}
