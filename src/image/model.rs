//! The image of a model.

use super::{
    fields::{Reader, Writer},
    frame::{Frame, Kind},
    table,
};
use crate::{
    Error, Group, Hmm,
    model::{Row, RowCheck, Table},
};

impl<const N: usize, const M: usize> Hmm<N, M> {
    pub(super) const FRAME: Frame = Frame::new(Kind::Model, N, M, words(N, M));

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
        Self::FRAME.save(buffer, |body| write(body, self.table(), self.has_end()))
    }

    /// Becomes the model in `image`, bit for bit. The bytes need no alignment, and any after the
    /// image are ignored.
    ///
    /// # Errors
    /// [`Error::Image`], or [`Error::Entry`] or [`Error::RowSum`] for an intact image of an invalid model.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut body = Self::FRAME.open(image)?;
        check(&mut body.clone(), N, M)?;
        self.read(&mut body);
        Ok(())
    }

    /// Takes a model that has been checked.
    pub(super) fn read(&mut self, body: &mut Reader<'_>) {
        self.edit(body.word() != 0, |table| table::read(body, table));
    }
}

pub const fn words(states: usize, symbols: usize) -> usize {
    1 + table::words(states, symbols)
}

pub fn write<const N: usize, const M: usize>(body: &mut Writer<'_>, table: &Table<N, M>, has_end: bool) {
    body.word(has_end.into());
    table::write(body, table);
}

#[inline(never)]
pub fn check(body: &mut Reader<'_>, states: usize, symbols: usize) -> Result<(), Error> {
    let has_end = body.flag()?;
    for row in Row::all(states) {
        let mut entries = RowCheck::new(row.group(), row.state().unwrap_or(0));
        for column in 0..table::row_length(row, states, symbols) {
            let is_end = column == states && row.group() == Group::Transition;
            // `RowCheck` would pass -0.0, which the kernels misread.
            let is_allowed = |bits| if is_end && !has_end { bits == 0 } else { bits != (-0f32).to_bits() };
            let value = body.field(|bits| is_allowed(bits).then(|| f32::from_bits(bits)))?;
            if is_end { entries.end(value) } else { entries.entry(value) }?;
        }
        entries.exact()?;
    }
    Ok(())
}
