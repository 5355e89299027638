//! The image of counts.

use super::{
    Storable,
    fields::{Reader, Writer},
    frame::{Frame, Kind},
};
use crate::{
    Chains, Error, Learnable,
    kernel::{Floats, cells, cells_mut},
    learn::{Counts, MOST_IN_A_ROW},
    model::StoredRow,
    number::Sum,
};

/// Rounding can leave a row that was filled to the limit just over it, and that must load again.
const MOST_IN_A_STORED_ROW: f32 = MOST_IN_A_ROW * 1.001;

impl<const N: usize, const WIDTH: usize, const K: usize, E: Storable<N> + Learnable<N>>
    Counts<N, Chains<N, WIDTH, K>, E>
{
    /// The fields of each of the two parts of the counts.
    const HALF: usize = Self::EMISSIONS + E::Statistics::CELLS;
    /// A table is written state by state, and any other statistics as they lie.
    const COLUMNS: usize = if E::IS_TABLE { N } else { 1 };
    pub(super) const WORDS: usize = 1 + 2 * Self::HALF;
    const FRAME: Frame = Frame::of_model(Kind::Counts, [N, WIDTH, K], E::DESCRIPTION, Self::WORDS);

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
        let body = &mut Self::FRAME.open(image);
        body.check(Self::check)?;
        self.read(body);
        Ok(())
    }

    pub(super) fn write(&self, body: &mut Writer<'_>) {
        body.word(self.uncarried);
        for half in [&self.total, &self.recent] {
            Chains::write_table(body, &half.0);
            body.columns(cells(&half.1), Self::COLUMNS);
        }
    }

    /// Takes counts that have been checked.
    pub(super) fn read(&mut self, body: &mut Reader<'_>) {
        self.uncarried = body.word();
        for half in [&mut self.total, &mut self.recent] {
            Chains::read_table(body, &mut half.0);
            body.columns(cells_mut(&mut half.1), Self::COLUMNS);
        }
    }

    pub(super) fn check(body: &mut Reader<'_>) {
        // Any number of steps will do.
        body.at += 1;
        let second = Some(Self::HALF);
        StoredRow::of_transitions::<Chains<N, WIDTH, K>, N>()
            .for_each(|cells| body.counts(cells.len(), second, false));
        if E::IS_TABLE {
            (0..N).for_each(|_| body.counts(E::Statistics::CELLS / N, second, false));
        } else {
            for cell in 0..E::Statistics::CELLS {
                if E::is_sum(cell) {
                    body.counts(1, second, E::is_signed(cell));
                } else {
                    // An origin has no limit.
                    body.size_at(body.at, E::is_signed(cell));
                    body.size_at(body.at + Self::HALF, true);
                    body.at += 1;
                }
            }
        }
        body.at += Self::HALF;
    }
}

impl Reader<'_> {
    /// Checks a row of `length` counts and its sum. Their second parts, if any, are `second` fields further on.
    #[inline(never)]
    pub fn counts(&mut self, length: usize, second: Option<usize>, is_signed: bool) {
        let mut sum = Sum::ZERO;
        for _ in 0..length {
            sum.add(self.size_at(self.at, is_signed));
            sum.add(second.map_or(0.0, |second| self.size_at(self.at + second, is_signed)));
            self.at += 1;
        }
        // A sum that has overflowed is NaN, whose bits are past the limit too.
        if sum.value().to_bits() > MOST_IN_A_STORED_ROW.to_bits() {
            self.refuse(Error::CountsOverflow);
        }
    }
}
