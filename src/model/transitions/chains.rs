//! The one store of transitions: a band of moves within chains, and a matrix of links between them.
//!
//! A dense model is the case of N chains of one state each, with no band.

use core::fmt;

use heapless::{Vec, VecView};

use super::{Distribution, Entry, Layout, Move, Shape, Table, Transitions};
use crate::kernel::{Matrix, Pair};

/// Transitions in which any state may follow any state. They take 8N² bytes.
///
/// If no move leads back to an earlier state, a step takes only the time of the moves that exist.
pub type Dense<const N: usize> = Chains<N, 0, N>;

/// The links as `[from][to]`, and the moves within chains as `[distance][from]`.
type LinksAndBand<const N: usize, const WIDTH: usize, const K: usize> =
    Pair<[[f32; K]; K], [[f32; N]; WIDTH]>;

/// Transitions in which `N` states form `K` left-right chains, joined at their ends.
///
/// Within a chain a state has `WIDTH` moves: it stays, goes to the next state, or skips up to
/// `WIDTH` - 2. From the last state of a chain, a *link* leads to the first state of any chain.
/// Storage and the time of a step grow as N × `WIDTH` + K².
///
/// One chain is a gesture, and a loop of chains follows a stream of gestures. [`chains`](crate::chains)
/// names the types for such models over symbols.
#[derive(Clone, Copy, PartialEq)]
pub struct Chains<const N: usize, const WIDTH: usize, const K: usize = 1> {
    pub(crate) table: Pair<LinksAndBand<N, WIDTH, K>, [[f32; N]; 2]>,
    pub(crate) layout: Layout<N, WIDTH, K>,
    // The rest follows from those two.
    pub(crate) shape: Shape,
    /// The links as `[to][from]`; in a dense model that is left-right, as `[distance][from]`.
    pub(super) arranged: [[f32; K]; K],
}

impl<const N: usize, const WIDTH: usize, const K: usize> Chains<N, WIDTH, K> {
    /// The diagonals in use that are stored as such.
    fn stored_band(&self) -> &[[f32; N]] {
        &self.table.0.1[..usize::from(self.shape.width).min(WIDTH)]
    }
}

/// `matrix` as N × N, if that is its size.
fn square<const N: usize, const K: usize>(matrix: &[[f32; K]; K]) -> Option<&[[f32; N]; N]> {
    matrix.as_flattened().as_chunks().0.first_chunk()
}

impl<const N: usize, const WIDTH: usize, const K: usize> Transitions<N> for Chains<N, WIDTH, K> {
    type Moves = LinksAndBand<N, WIDTH, K>;
    type Band = [[f32; N]; WIDTH];
    type PerChain = [f32; K];
    const WIDTH: usize = WIDTH;
    const CHAINS: usize = K;
    const BLANK: Self = {
        assert!(N >= 1 && N <= 256, "a model has 1 to 256 states");
        assert!(K >= 1 && K <= N && WIDTH <= N, "a model has 1 to N chains, and a width of up to N");
        assert!(WIDTH > 0 || K == N, "chains have a width of at least 1");
        Self {
            table: bytemuck::zeroed(),
            layout: Layout::BLANK,
            shape: Shape::BLANK,
            arranged: [[0.0; K]; K],
        }
    };

    fn table(&self) -> &Table<Self, N> {
        &self.table
    }

    fn shape(&self) -> &Shape {
        &self.shape
    }

    fn ends_of(&self, chain: usize) -> (usize, usize) {
        self.layout.ends_of(chain)
    }

    fn entries(&self, of: Distribution) -> impl Iterator<Item = Entry> + Clone + use<N, WIDTH, K> {
        let (from, in_band, links, row, with_end) = match of {
            Distribution::Initial => (0, 0, 0..N, Self::INITIAL, false),
            Distribution::Moves { from, with_end } => {
                let in_band = self.stored_band().len().min(N.saturating_sub(from));
                (from, in_band, self.layout.links_from(from), self.layout.chain(from) * K, with_end)
            }
        };
        let firsts = (WIDTH > 0 && of != Distribution::Initial).then_some(self.layout.bounds);
        let (first_link, before_end) = (links.start, in_band + links.len());
        (0..before_end + usize::from(with_end)).map(move |index| match index.checked_sub(in_band) {
            _ if index == before_end => Entry { to: N, cell: Self::END + from },
            None => Entry { to: from + index, cell: K * K + index * N + from },
            Some(link) => {
                let chain = first_link + link;
                let first = firsts.as_ref().and_then(|bounds| bounds.get(chain));
                Entry { to: first.map_or(chain, |bounds| bounds.start.into()), cell: row + chain }
            }
        })
    }

    fn for_each_move_into(&self, to: usize, mut visit: impl FnMut(Move)) {
        for (distance, (from, moves)) in (0..N.min(to + 1)).rev().zip(self.stored_band()).enumerate() {
            visit(Move { from, probability: moves[from], cell: K * K + distance * N + from });
        }
        let target = self.layout.chain(to);
        for source in self.layout.links_into(to).rev() {
            let Some(links) = self.table.0.0.get(source) else { return };
            let (from, probability) = (self.layout.ends_of(source).1, links[target.min(K - 1)]);
            visit(Move { from, probability, cell: source * K + target });
        }
    }

    fn matrix(&self) -> Option<Matrix<'_, N>> {
        let (rows, columns) = (square(&self.table.0.0)?, square(&self.arranged)?);
        let matrix = Matrix::new(rows, columns, self.shape.is_mixing);
        (WIDTH == 0 && self.shape.is_dense).then_some(matrix)
    }

    fn band(&self) -> &[[f32; N]] {
        match square::<N, K>(&self.arranged) {
            Some(diagonals) if WIDTH == 0 => &diagonals[..usize::from(self.shape.width).min(N)],
            _ => self.stored_band(),
        }
    }

    fn padded_band(&self, diagonals: usize) -> Option<&[[f32; N]]> {
        let all = if WIDTH == 0 { &square::<N, K>(&self.arranged)?[..] } else { &self.table.0.1 };
        all.get(..diagonals).filter(|_| (1..=diagonals).contains(&self.shape.width.into()))
    }

    fn has_links_into(&self, state: usize) -> bool {
        WIDTH > 0 && self.shape.has_links && !self.layout.links_into(state).is_empty()
    }

    fn with_scratch<R>(&self, work: impl FnOnce(&mut VecView<[f32; N]>, &mut [f32]) -> R) -> R {
        /// A frame of its own, so that only the models that need this many diagonals take their stack.
        #[inline(never)]
        fn on_stack<const N: usize, const DIAGONALS: usize, R>(
            work: impl FnOnce(&mut VecView<[f32; N]>, &mut [f32]) -> R,
        ) -> R {
            work(&mut Vec::<_, DIAGONALS>::new(), &mut [])
        }
        match self.shape.width {
            _ if WIDTH > 0 => work(&mut Vec::<_, WIDTH>::new(), [[0.0; K]; K].as_flattened_mut()),
            ..=5 if N > 5 => on_stack::<N, 5, R>(work),
            _ => on_stack::<N, N, R>(work),
        }
    }

    fn table_mut(&mut self) -> &mut Table<Self, N> {
        &mut self.table
    }

    fn refresh(&mut self) {
        self.take_values();
    }

    fn rebuild(&mut self, has_end: bool, change: impl FnOnce(&mut Table<Self, N>)) {
        change(&mut self.table);
        self.shape.has_end = has_end;
        self.find_structure();
    }

    fn set_lengths(&mut self, lengths: impl Iterator<Item = usize>) {
        lengths.enumerate().for_each(|(chain, length)| self.layout.set_length(chain, length));
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize> fmt::Debug for Chains<N, WIDTH, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(if WIDTH == 0 { "Dense" } else { "Chains" });
        fields.field("initial", self.starts());
        if WIDTH == 0 {
            fields.field("transition", &self.table.0.0);
        } else {
            fields
                .field("chains", &self.lengths())
                .field("moves", &self.moves())
                .field("links", &self.table.0.0);
        }
        fields.field("end", &self.shape.has_end.then_some(self.ending())).finish()
    }
}

#[cfg(feature = "defmt")]
impl<const N: usize, const WIDTH: usize, const K: usize> defmt::Format for Chains<N, WIDTH, K> {
    fn format(&self, f: defmt::Formatter<'_>) {
        let (initial, links, end) =
            (self.starts(), &self.table.0.0, self.shape.has_end.then_some(self.ending()));
        if WIDTH == 0 {
            defmt::write!(f, "Dense {{ initial: {}, transition: {}, end: {} }}", initial, links, end);
        } else {
            let (lengths, moves) = (self.lengths(), self.moves());
            defmt::write!(
                f,
                "Chains {{ initial: {}, chains: {}, moves: {}, links: {}, end: {} }}",
                initial,
                lengths,
                moves,
                links,
                end
            );
        }
    }
}
