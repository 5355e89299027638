//! The image of a model.

use super::{
    fields::{Reader, Writer},
    frame::{Frame, Kind},
};
use crate::{
    Categorical, Chains, Error, Group, ImageFault, Model, Transitions,
    kernel::{Floats, cells, cells_mut},
    model::{Layout, RowCheck, StoredRow, Table},
};

impl<const N: usize, const M: usize, const WIDTH: usize, const K: usize>
    Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>
{
    /// The words of the parameters, and of a whole body: the flag for ends, the lengths of the chains, and those.
    pub(super) const PARAMETERS: usize = Table::<Chains<N, WIDTH, K>, N>::CELLS + N * M;
    pub(super) const WORDS: usize = 1 + Self::LENGTHS + Self::PARAMETERS;
    const LENGTHS: usize = if WIDTH > 0 { K } else { 0 };
    pub(super) const FRAME: Frame = Frame::new(Kind::Model, N, M, Self::WORDS).with_chains(WIDTH, K);

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// Writes an image of the model at the start of `buffer`, and returns that part of it.
    ///
    /// The image loads on any chip, and in every later release.
    ///
    /// ```
    /// use microhmm::{Hmm, hmm};
    ///
    /// let trained = hmm! { initial: [1], transition: [[1]], emission: [[0.9, 0.1]] };
    /// let mut buffer = [0; Hmm::<1, 2>::IMAGE_LEN];
    /// let image = trained.save(&mut buffer)?;
    ///
    /// let mut hmm = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
    /// hmm.load(image)?;
    /// assert_eq!(hmm, trained);
    /// let error = hmm.load(&[0xff; 256]).unwrap_err();
    /// assert_eq!(error.to_string(), "there is no image here: the memory is erased");
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Self::FRAME.save(buffer, |body| {
            self.write(body, &self.transitions.table, self.transitions.shape.has_end, &self.emissions)
        })
    }

    /// Becomes the model in `image`, bit for bit. The bytes need no alignment, and any after the
    /// image are ignored.
    ///
    /// # Errors
    /// [`Error::Image`]; or [`Error::Entry`], [`Error::RowSum`] or [`Error::Lengths`] for an intact image of an invalid model.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut body = Self::FRAME.open(image)?;
        Self::check(&mut body.clone())?;
        self.read(&mut body);
        Ok(())
    }

    /// Writes the body of a model that has these parameters, and the chains of this one.
    #[inline(never)]
    pub(super) fn write(
        &self,
        body: &mut Writer<'_>,
        table: &Table<Chains<N, WIDTH, K>, N>,
        has_end: bool,
        emissions: &Categorical<N, M>,
    ) {
        body.word(has_end.into());
        (0..Self::LENGTHS).for_each(|chain| body.word(self.transitions.layout.length_of(chain) as u32));
        Self::rows().flatten().for_each(|cell| body.float(parameter(cells(table), emissions, cell)));
    }

    /// Takes a model that has been checked.
    pub(super) fn read(&mut self, body: &mut Reader<'_>) {
        let has_end = body.word() != 0;
        self.transitions.set_lengths((0..Self::LENGTHS).map(|_| body.word() as usize));
        let emissions = &mut self.emissions;
        self.transitions.rebuild(has_end, |table| Self::read_parameters(body, table, emissions));
    }

    #[inline(never)]
    pub(super) fn read_parameters(
        body: &mut Reader<'_>,
        table: &mut Table<Chains<N, WIDTH, K>, N>,
        emissions: &mut Categorical<N, M>,
    ) {
        let moves = cells_mut(table);
        emissions.edit(|symbols| {
            for cell in Self::rows().flatten() {
                let symbol = symbols.as_flattened_mut().get_mut(cell.wrapping_sub(moves.len()));
                symbol.or(moves.get_mut(cell)).into_iter().for_each(|parameter| *parameter = body.float());
            }
        });
    }

    pub(super) fn rows() -> impl Iterator<Item = StoredRow> + Clone {
        StoredRow::all::<Chains<N, WIDTH, K>, N>(M)
    }

    /// Checks the body of a model, and returns its chains.
    #[inline(never)]
    pub(super) fn check(body: &mut Reader<'_>) -> Result<Layout<N, WIDTH, K>, Error> {
        let has_end = body.flag()?;
        let (mut layout, mut sum) = (Layout::BLANK, 0);
        for chain in 0..Self::LENGTHS {
            let length = body.field(|length| (length as usize <= N).then_some(length as usize))?;
            layout.set_length(chain, length);
            sum += length;
        }
        if WIDTH > 0 && sum != N {
            return Err(Error::Lengths { sum, states: N });
        }
        let mut links = body.clone();
        links.skip(N + N * (WIDTH + 1));
        for (place, row) in Self::rows().enumerate() {
            let (index, is_state) = (row.index, (1..=N).contains(&place));
            let mut check = RowCheck::new(row.group, index);
            let last = layout.ends_of(layout.chain(index)).1;
            if WIDTH > 0 && row.group == Group::Transition && !is_state {
                // These links were summed with the moves of their state.
                (0..K).try_for_each(|target| probability(body, layout.has_link(index, target)).map(drop))?;
                continue;
            }
            for column in 0..row.count() - usize::from(is_state) {
                check.entry(probability(body, WIDTH == 0 || !is_state || index + column <= last)?)?;
            }
            if WIDTH > 0 && is_state && index == last {
                let mut links = links.clone();
                links.skip(layout.chain(index) * K);
                (0..K).try_for_each(|_| check.entry(links.float()))?;
            }
            if is_state {
                check.end(probability(body, has_end)?)?;
            }
            check.exact()?;
        }
        Ok(layout)
    }
}

/// The parameter in one `cell` of a table of `moves` that is followed by `emissions`.
pub fn parameter<const N: usize, const M: usize>(
    moves: &[f32],
    emissions: &Categorical<N, M>,
    cell: usize,
) -> f32 {
    let symbol = emissions.by_symbol.as_flattened().get(cell.wrapping_sub(moves.len()));
    symbol.or(moves.get(cell)).map_or(0.0, |&parameter| parameter)
}

/// A field that must be zero unless it `has_room` for a probability.
#[inline(never)]
fn probability(body: &mut Reader<'_>, has_room: bool) -> Result<f32, ImageFault> {
    // `RowCheck` would pass -0.0, which the kernels misread.
    let is_allowed = |bits| if has_room { bits != (-0f32).to_bits() } else { bits == 0 };
    body.field(|bits| is_allowed(bits).then(|| f32::from_bits(bits)))
}
