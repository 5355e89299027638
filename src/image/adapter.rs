//! The image of an adaptation in progress, and how far a model has moved from an image.

use super::{
    counts,
    frame::{Frame, Kind},
    model, table,
};
use crate::{
    Adapter, Error, Hmm, kernel,
    learn::{Ageing, Experience},
    model::Row,
};

impl<const N: usize, const M: usize> Experience<N, M> {
    const AGEING_WORDS: usize = 2 * N + 1;
    const FRAME: Frame = Frame::new(
        Kind::Adaptation,
        N,
        M,
        2 * model::words(N, M) + 1 + counts::words(N, M) + Self::AGEING_WORDS,
    );
}

impl<const N: usize, const M: usize, const WINDOW: usize> Adapter<N, M, WINDOW> {
    /// The length of an image, in bytes. It fits a 4 KiB page at (8, 16).
    pub const IMAGE_LEN: usize = Experience::<N, M>::FRAME.length;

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
    pub fn save<'a>(&self, hmm: &Hmm<N, M>, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        let Experience { start, start_has_end, counts, ageing, .. } = &self.experience;
        let has_start = self.follows(hmm);
        let (start, start_has_end) =
            if has_start { (start, *start_has_end) } else { (hmm.table(), hmm.has_end()) };
        Experience::<N, M>::FRAME.save(buffer, |body| {
            model::write(body, hmm.table(), hmm.has_end());
            body.word(has_start.into());
            model::write(body, start, start_has_end);
            if !has_start {
                return (0..counts::words(N, M) + Experience::<N, M>::AGEING_WORDS)
                    .for_each(|_| body.word(0));
            }
            counts.write(body);
            let Ageing { usage, owed, owed_by_initial } = ageing;
            for amounts in [usage, owed] {
                amounts.iter().for_each(|&amount| body.float(amount));
            }
            body.float(*owed_by_initial);
        })
    }

    /// Restores `hmm` and all that had been learnt, bit for bit, from an adapter with any window.
    ///
    /// The stream starts afresh: a new window, a new belief and a new score.
    ///
    /// # Errors
    /// As [`Hmm::load`] and [`Counts::load`](crate::Counts::load).
    pub fn load(&mut self, hmm: &mut Hmm<N, M>, image: &[u8]) -> Result<(), Error> {
        let body = &mut Experience::<N, M>::FRAME.open(image)?;
        let ahead = &mut body.clone();
        model::check(ahead, N, M)?;
        ahead.flag()?;
        model::check(ahead, N, M)?;
        counts::check(ahead, N, M)?;
        counts::check_row(&mut [ahead], Experience::<N, M>::AGEING_WORDS)?;

        self.reset();
        let Experience { has_start, start, start_has_end, counts, ageing } = &mut self.experience;
        hmm.read(body);
        (*has_start, *start_has_end) = (body.word() != 0, body.word() != 0);
        table::read(body, start);
        counts.read(body);
        let Ageing { usage, owed, owed_by_initial } = ageing;
        for amounts in [usage, owed] {
            amounts.iter_mut().for_each(|amount| *amount = body.float());
        }
        *owed_by_initial = body.float();
        self.fingerprint = hmm.fingerprint();
        Ok(())
    }
}

impl<const N: usize, const M: usize> Hmm<N, M> {
    /// How far the model has moved since `image` was saved, so that firmware can spare its flash.
    ///
    /// This is the most probability that has changed places within any one row (the total variation
    /// distance), from 0 to 1. The image is that of a model or of an adaptation, and is read where
    /// it lies.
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
        let adaptation = &Experience::<N, M>::FRAME;
        // Both kinds of body begin with the model.
        let mut body = if adaptation.has_kind_of(image) { adaptation } else { &Self::FRAME }.open(image)?;
        model::check(&mut body.clone(), N, M)?;
        let _has_end = body.word();
        let change = |row| kernel::long_sum(self.table().row(row).map(|entry| (entry - body.float()).abs()));
        // What one entry loses another gains, so the change counts it twice.
        Ok((Row::all(N).map(change).fold(0.0, f32::max) / 2.0).min(1.0))
    }
}
