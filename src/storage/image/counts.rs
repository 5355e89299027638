//! The image of counts.

use super::{
    fields::{Reader, Writer},
    frame::{Frame, Kind},
};
use crate::{
    Categorical, Chains, Error, Model,
    kernel::{cells, cells_mut},
    learn::{Counts, MOST_IN_A_ROW},
    number::Sum,
};

/// Rounding can leave a row that was filled to the limit just over it, and that must load again.
const MOST_IN_A_STORED_ROW: f32 = MOST_IN_A_ROW * 1.001;

impl<const N: usize, const M: usize, const WIDTH: usize, const K: usize>
    Counts<N, Chains<N, WIDTH, K>, Categorical<N, M>>
{
    const PARAMETERS: usize = Model::<N, Chains<N, WIDTH, K>, Categorical<N, M>>::PARAMETERS;
    pub(super) const WORDS: usize = 1 + 2 * Self::PARAMETERS;
    const FRAME: Frame = Frame::new(Kind::Counts, N, M, Self::WORDS).with_chains(WIDTH, K);

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// As [`Hmm::save`](crate::Hmm::save). A fleet can learn one model by sending only these.
    ///
    /// ```
    /// use microhmm::{Counts, Trainer, Workspace, hmm};
    ///
    /// let mut hmm = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
    /// let (mut pooled, mut received) = (Counts::new(), Counts::new());
    /// for readings in [[0, 0], [0, 1]] {
    ///     // On a device:
    ///     let (mut counts, mut packet) = (Counts::new(), [0; Counts::<1, 2>::IMAGE_LEN]);
    ///     counts.add(&hmm, &readings, &mut Workspace::<256>::new())?;
    ///     counts.save(&mut packet)?;
    ///     // On the server:
    ///     received.load(&packet)?;
    ///     pooled.merge(&received)?;
    /// }
    /// Trainer::new().reestimate(&mut hmm, &pooled);
    /// assert_eq!(hmm.emission(), [[0.75, 0.25]]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Self::FRAME.save(buffer, |body| self.write(body))
    }

    /// As [`Hmm::load`](crate::Hmm::load).
    ///
    /// # Errors
    /// [`Error::Image`] or [`Error::CountsOverflow`].
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut body = Self::FRAME.open(image)?;
        Self::check(&mut body.clone())?;
        self.read(&mut body);
        Ok(())
    }

    pub(super) fn write(&self, body: &mut Writer<'_>) {
        body.word(self.uncarried);
        for half in [&self.total, &self.recent] {
            Self::rows()
                .flatten()
                .filter_map(|cell| cells(half).get(cell))
                .for_each(|&count| body.float(count));
        }
    }

    /// Takes counts that have been checked.
    pub(super) fn read(&mut self, body: &mut Reader<'_>) {
        self.uncarried = body.word();
        for half in [&mut self.total, &mut self.recent] {
            for cell in Self::rows().flatten() {
                cells_mut(half).get_mut(cell).into_iter().for_each(|count| *count = body.float());
            }
        }
    }

    pub(super) fn check(body: &mut Reader<'_>) -> Result<(), Error> {
        // Any number of steps will do.
        body.word();
        let first = &mut body.clone();
        body.skip(Self::PARAMETERS);
        Self::rows().try_for_each(|row| check_row(&mut [first, body], row.count()))
    }
}

/// Checks the next `length` amounts of each part, and the sum of them all.
#[inline(never)]
pub fn check_row(parts: &mut [&mut Reader<'_>], length: usize) -> Result<(), Error> {
    let mut sum = Sum::ZERO;
    for part in parts {
        for _ in 0..length {
            sum.add(part.amount()?);
        }
    }
    // A sum that has overflowed is NaN, which fails this too.
    if sum.value() <= MOST_IN_A_STORED_ROW { Ok(()) } else { Err(Error::CountsOverflow) }
}
