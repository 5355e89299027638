//! The images of a quantiser and of the codebooks.

use super::{
    fields::{Reader, Writer},
    frame::{Frame, Kind},
};
use crate::{Codebook, Error, ImageFault, Measurement, Quantiser, ScaledCodebook};

impl<R: Measurement, const CUTS: usize> Quantiser<R, CUTS> {
    const FRAME: Frame = Frame::new(Kind::Quantiser, 1, Self::SYMBOLS, 2 + CUTS);

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// As [`Hmm::save`](crate::Hmm::save).
    ///
    /// ```
    /// use microhmm::Quantiser;
    ///
    /// let mut page = [0; Quantiser::<i16, 2>::IMAGE_LEN];
    /// Quantiser::new([-40i16, 75])?.save(&mut page)?;
    /// let mut quantiser = Quantiser::new([-50i16, 50])?;
    /// quantiser.load(&page)?;
    /// assert_eq!(quantiser.cuts(), &[-40, 75]);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Self::FRAME.save(buffer, |body| {
            body.word(R::TAG.into());
            body.word(self.hysteresis.to_word());
            self.cuts.iter().for_each(|cut| body.word(cut.to_word()));
        })
    }

    /// As [`Hmm::load`](crate::Hmm::load).
    ///
    /// # Errors
    /// [`Error::Image`], or [`Error::Signal`] for an intact image of an invalid quantiser.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut values = readings(Self::FRAME.open(image), 1 + CUTS)?;
        let hysteresis = values.next().unwrap_or(R::ZERO);
        Self::check(values.clone(), hysteresis)?;
        self.hysteresis = hysteresis;
        overwrite(&mut self.cuts, values);
        Ok(())
    }
}

impl<R: Measurement, const M: usize, const AXES: usize> Codebook<R, M, AXES> {
    const FRAME: Frame = Frame::new(Kind::Codebook, AXES, M, 1 + M * AXES);

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// As [`Quantiser::save`].
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Self::FRAME.save(buffer, |body| self.write(body))
    }

    /// As [`Hmm::load`](crate::Hmm::load).
    ///
    /// # Errors
    /// [`Error::Image`], or [`Error::Signal`] for an intact image of an invalid codebook.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        self.read(Self::FRAME.open(image))
    }

    fn write(&self, body: &mut Writer<'_>) {
        body.word(R::TAG.into());
        self.centres.as_flattened().iter().for_each(|coordinate| body.word(coordinate.to_word()));
    }

    fn read(&mut self, body: Reader<'_>) -> Result<(), Error> {
        let values = readings(body, M * AXES)?;
        Self::check(values.clone())?;
        overwrite(self.centres.as_flattened_mut(), values);
        Ok(())
    }
}

impl<R: Measurement, const M: usize, const AXES: usize> ScaledCodebook<R, M, AXES> {
    const FRAME: Frame = Frame::new(Kind::ScaledCodebook, AXES, M, AXES + 1 + M * AXES);

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// As [`Quantiser::save`].
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Self::FRAME.save(buffer, |body| {
            self.scales.iter().for_each(|&scale| body.float(scale));
            self.codebook.write(body);
        })
    }

    /// As [`Codebook::load`].
    ///
    /// # Errors
    /// [`Error::Image`], or [`Error::Signal`] for an intact image of an invalid codebook.
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let mut body = Self::FRAME.open(image);
        let scales = core::array::from_fn(|_| body.float());
        body.require(Self::check(&scales).map_err(Error::from));
        self.codebook.read(body)?;
        self.scales = scales;
        Ok(())
    }
}

/// The `count` values of a body that begins with their type, if that is `R` and they all fit it.
fn readings<R: Measurement>(
    mut body: Reader<'_>,
    count: usize,
) -> Result<impl Iterator<Item = R> + Clone, Error> {
    body.check(|body| {
        let (found, expected) = (body.word(), R::TAG.into());
        if found != expected {
            body.refuse(ImageFault::ReadingType { found, expected }.into());
        }
        for index in body.at..body.at + count {
            if R::from_word(body.word_at(index)).is_none() {
                body.refuse_field(index);
            }
        }
    })?;
    Ok((1..count + 1).map_while(move |index| R::from_word(body.word_at(body.at + index))))
}

fn overwrite<R>(cells: &mut [R], values: impl Iterator<Item = R>) {
    cells.iter_mut().zip(values).for_each(|(cell, value)| *cell = value);
}
