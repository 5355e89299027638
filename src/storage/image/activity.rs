//! The image of an activity: its model, and then its least durations.

use super::{
    Storable,
    frame::{Frame, Kind},
};
use crate::{Chains, Error, Model, activity::Activity};

impl<const N: usize, const K: usize, E: Storable<N>, const WIDTH: usize> Activity<N, K, E, WIDTH> {
    const FRAME: Frame = Frame::of_model(
        Kind::Activity,
        [N, WIDTH, K],
        E::DESCRIPTION,
        Model::<N, Chains<N, WIDTH, K>, E>::WORDS + K,
    );

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// Writes an image of the activity at the start of `buffer`, and returns that part of it.
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let model @ Model { transitions, emissions } = &self.model;
        Self::FRAME.save(buffer, |body| {
            model.write(body, &transitions.table, transitions.shape.has_end, emissions);
            self.least.iter().for_each(|&least| body.word(least.into()));
        })
    }

    /// Becomes the activity in `image`, bit for bit, with the lengths of its chains.
    ///
    /// # Errors
    /// As [`Model::load`].
    pub fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        let body = &mut Self::FRAME.open(image);
        body.check(|body| {
            Model::<N, Chains<N, WIDTH, K>, E>::check(body);
            for _ in 0..K {
                if body.up_to(u16::MAX.into()) == 0 {
                    body.refuse_field(body.at - 1);
                }
            }
        })?;
        self.model.read(body);
        self.least.iter_mut().for_each(|least| *least = body.word() as u16);
        Ok(())
    }
}
