//! The image of a model.

use super::{
    Storable,
    fields::{Reader, Writer},
    frame::{Frame, Kind},
};
use crate::{Chains, Error, Model, model::Table};

impl<const N: usize, const WIDTH: usize, const K: usize, E: Storable<N>> Model<N, Chains<N, WIDTH, K>, E> {
    pub(super) const WORDS: usize = Chains::<N, WIDTH, K>::WORDS + E::WORDS;
    pub(super) const FRAME: Frame = Frame::of_model(Kind::Model, [N, WIDTH, K], E::DESCRIPTION, Self::WORDS);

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
    /// [`Error::Image`]; or, for an intact image of an invalid model, the error that its constructor gives.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let body = &mut Self::FRAME.open(image);
        body.check(Self::check)?;
        self.read(body);
        Ok(())
    }

    /// Writes the body of a model that has these parameters, and the chains of this one.
    pub(super) fn write(
        &self,
        body: &mut Writer<'_>,
        table: &Table<Chains<N, WIDTH, K>, N>,
        has_end: bool,
        emissions: &E,
    ) {
        self.transitions.write(body, table, has_end);
        emissions.write(body);
    }

    #[inline(never)]
    pub(super) fn check(body: &mut Reader<'_>) {
        Chains::<N, WIDTH, K>::check(body);
        E::check_fields(body);
    }

    /// Takes a model that has been checked.
    pub(super) fn read(&mut self, body: &mut Reader<'_>) {
        self.transitions.read(body);
        self.emissions.read(body);
    }
}
