//! The image of all that a spotter follows: a bank with its models, and a `Spotting`.

use super::{
    Storable,
    fields::Reader,
    frame::{Frame, Kind},
};
use crate::{Chains, Error, Model, Setting, Spotting, recognise::Bank};

/// A class has its prior, whether it is reported, and four figures.
const CLASS_WORDS: usize = 6;

impl<'a, const N: usize, const WIDTH: usize, const CHAINS: usize, E: Storable<N>, const K: usize>
    Bank<'a, N, Chains<N, WIDTH, CHAINS>, E, K>
{
    const FRAME: Frame = Frame::of_bank(
        Kind::Spotter,
        [N, WIDTH, CHAINS, K],
        E::DESCRIPTION,
        3 + K * (CLASS_WORDS + Model::<N, Chains<N, WIDTH, CHAINS>, E>::WORDS),
    );

    /// The length of an image, in bytes.
    pub const IMAGE_LEN: usize = Self::FRAME.length;

    /// Writes one image of the bank, its models and `spotting`, as [`Hmm::save`](crate::Hmm::save) does.
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'b>(&self, spotting: &Spotting<K>, buffer: &'b mut [u8]) -> Result<&'b [u8], Error> {
        Self::FRAME.save(buffer, |body| {
            let (switch, classes, least_confidence) = spotting.figures();
            [self.threshold, switch, least_confidence].into_iter().for_each(|value| body.float(value));
            for (prior, figures) in self.priors.into_iter().zip(classes) {
                body.float(prior);
                body.word(figures.is_some().into());
                figures.unwrap_or_default().into_iter().for_each(|value| body.float(value));
            }
            for model in self.models {
                let transitions = &model.transitions;
                model.write(body, &transitions.table, transitions.shape.has_end, &model.emissions);
            }
        })
    }

    /// Overwrites `models` with those in `image`, and returns their bank and what was saved with it.
    ///
    /// # Errors
    /// As [`Hmm::load`](crate::Hmm::load), or [`Error::Setting`]. No model has changed.
    pub fn load(
        models: &'a mut [Model<N, Chains<N, WIDTH, CHAINS>, E>; K],
        image: &[u8],
    ) -> Result<(Self, Spotting<K>), Error> {
        let body = &mut Self::FRAME.open(image);
        let [threshold, switch, least_confidence] = [body.float(), body.float(), body.float()];
        let (mut priors, mut classes) = ([0.0; K], [None; K]);
        for (prior, class) in priors.iter_mut().zip(&mut classes) {
            (*prior, *class) = (body.float(), figures(body));
            body.require(Setting::Weight.check(*prior, f32::MAX).map(drop));
        }
        body.require(Bank::new(models.each_ref()).reject_below(threshold).map(drop));
        body.check(|body| (0..K).for_each(|_| Model::<N, Chains<N, WIDTH, CHAINS>, E>::check(body)))?;
        let spotting = Spotting::new(switch, classes, least_confidence)?;
        models.iter_mut().for_each(|model| model.read(body));
        Ok((Self::new(models.each_ref()).priors(priors)?.reject_below(threshold)?, spotting))
    }
}

/// The figures of a class, which are all zero bytes if it is not reported.
fn figures(body: &mut Reader<'_>) -> Option<[f32; 4]> {
    let is_reported = body.flag();
    let figures =
        core::array::from_fn(|_| f32::from_bits(body.up_to(if is_reported { u32::MAX } else { 0 })));
    is_reported.then_some(figures)
}
