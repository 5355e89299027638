//! The image of an adaptation in progress, and how far a model has moved from an image.

use super::{
    Storable,
    fields::Reader,
    frame::{Frame, Kind},
};
use crate::{
    Chains, Error, Learnable, Model,
    learn::{Adapter, Ageing, Counts},
};

type Hmm<const N: usize, const WIDTH: usize, const K: usize, E> = Model<N, Chains<N, WIDTH, K>, E>;

impl<const N: usize, const WIDTH: usize, const K: usize, E: Storable<N> + Learnable<N>> Hmm<N, WIDTH, K, E> {
    /// The words of an adaptation's counts and ageing.
    const LEARNT_WORDS: usize = Counts::<N, Chains<N, WIDTH, K>, E>::WORDS + 2 * N + 1;
    const ADAPTATION: Frame = Frame::of_model(
        Kind::Adaptation,
        [N, WIDTH, K],
        E::DESCRIPTION,
        2 * Self::WORDS + 1 + Self::LEARNT_WORDS,
    );

    fn check_adaptation(body: &mut Reader<'_>) {
        let adapted = body.at;
        Self::check(body);
        let (flag, has_start, start) = (body.at, body.flag(), body.at);
        Self::check(body);
        let is_other = |length| body.word_at(adapted + 1 + length) != body.word_at(start + 1 + length);
        // The starting model must have the same chains.
        if has_start && (0..Chains::<N, WIDTH, K>::LENGTHS).any(is_other) {
            body.refuse_field(flag);
        }
        Counts::<N, Chains<N, WIDTH, K>, E>::check(body);
        body.counts(2 * N + 1, None, false);
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Storable<N> + Learnable<N>, const WINDOW: usize>
    Adapter<N, Chains<N, WIDTH, K>, E, WINDOW>
{
    /// The length of an image, in bytes. It fits a 4 KiB page at (8, 16).
    pub const IMAGE_LEN: usize = Hmm::<N, WIDTH, K, E>::ADAPTATION.length;

    /// Writes one image of `hmm`, the starting model and the counts, so that they cannot be torn apart.
    ///
    /// Readings that are still in the window stay there, and are not in the image. Before a sleep
    /// that loses RAM, call [`interrupt`](Self::interrupt) first: it learns from them, however few.
    ///
    /// A model that has replaced the adapted one is saved as a new start, with no counts.
    ///
    /// ```
    /// use microhmm::{Adaptation, Adapter, Hmm, hmm};
    ///
    /// const FACTORY: Hmm<1, 2> = hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] };
    /// let (mut hmm, mut adapter) = (FACTORY, Adapter::<1, 2, 64>::new());
    /// for _ in 0..640 {
    ///     adapter.push(&mut hmm, &Adaptation::new(), 1)?;
    /// }
    /// let mut page = [0xff; 256];
    /// adapter.save(&hmm, &mut page)?;
    ///
    /// let (mut restored, mut after_reset) = (FACTORY, Adapter::<1, 2, 64>::new());
    /// after_reset.load(&mut restored, &page)?;
    /// assert_eq!((&restored, after_reset.counts()), (&hmm, adapter.counts()));
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::Buffer`] if it is shorter than [`IMAGE_LEN`](Self::IMAGE_LEN).
    pub fn save<'a>(&self, hmm: &Hmm<N, WIDTH, K, E>, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Hmm::<N, WIDTH, K, E>::ADAPTATION.save(buffer, |body| {
            let (table, has_end) = (&hmm.transitions.table, hmm.transitions.shape.has_end);
            hmm.write(body, table, has_end, &hmm.emissions);
            let start = self.start.emissions.as_ref().filter(|_| self.follows(hmm));
            body.word(start.is_some().into());
            let Some(emissions) = start else {
                hmm.write(body, table, has_end, &hmm.emissions);
                return (0..Hmm::<N, WIDTH, K, E>::LEARNT_WORDS).for_each(|_| body.word(0));
            };
            hmm.write(body, &self.start.table, self.start.has_end, emissions);
            self.counts.write(body);
            let Ageing { usage, owed, owed_by_initial } = &self.ageing;
            body.columns(usage, 1);
            body.columns(owed, 1);
            body.float(*owed_by_initial);
        })
    }

    /// Restores `hmm` and all that had been learnt, bit for bit, from an adapter with any window.
    ///
    /// The stream starts afresh: a new window, a new belief and a new score.
    ///
    /// # Errors
    /// As [`Model::load`] and [`Counts::load`].
    pub fn load(&mut self, hmm: &mut Hmm<N, WIDTH, K, E>, image: &[u8]) -> Result<(), Error> {
        let body = &mut Hmm::<N, WIDTH, K, E>::ADAPTATION.open(image);
        body.check(Hmm::<N, WIDTH, K, E>::check_adaptation)?;

        self.reset();
        hmm.read(body);
        let has_start = body.word() != 0;
        self.start.has_end = body.word() != 0;
        body.at += Chains::<N, WIDTH, K>::LENGTHS;
        Chains::read_table(body, &mut self.start.table);
        hmm.emissions.occupy(&mut self.start.emissions);
        if let Some(emissions) = &mut self.start.emissions {
            emissions.read(body);
        }
        if !has_start {
            self.start.clear();
        }
        self.counts.read(body);
        let Ageing { usage, owed, owed_by_initial } = &mut self.ageing;
        body.columns(usage, 1);
        body.columns(owed, 1);
        *owed_by_initial = body.float();
        self.fingerprint = hmm.fingerprint();
        Ok(())
    }
}

impl<const N: usize, const WIDTH: usize, const K: usize, E: Storable<N> + Learnable<N>> Hmm<N, WIDTH, K, E> {
    /// How far the model has moved since `image` was saved, so that firmware can spare its flash.
    ///
    /// This is the most probability that has changed places within any one row (the total variation
    /// distance), from 0 to 1. The image is that of a model or of an adaptation, and is read where
    /// it lies. For Gaussians it estimates that distance on the axis that has moved most: a mean that
    /// moves by one deviation gives 0.4. Other chains, ties or weights give 1.
    ///
    /// ```
    /// use microhmm::{Hmm, hmm};
    ///
    /// let mut page = [0; Hmm::<1, 2>::IMAGE_LEN];
    /// hmm! { initial: [1], transition: [[1]], emission: [[0.5, 0.5]] }.save(&mut page)?;
    /// let adapted = hmm! { initial: [1], transition: [[1]], emission: [[0.75, 0.25]] };
    /// assert_eq!(adapted.moved_since(&page)?, 0.25);
    /// # Ok::<(), microhmm::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn moved_since(&self, image: &[u8]) -> Result<f32, Error> {
        // Both kinds of body begin with the model.
        let frame = if Self::ADAPTATION.has_kind_of(image) { &Self::ADAPTATION } else { &Self::FRAME };
        let body = &mut frame.open(image);
        body.check(Self::check)?;
        Ok(self.transitions.moved(body).max(self.emissions.moved(body)).min(1.0))
    }
}
