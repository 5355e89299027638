//! The image of an adaptation in progress, and how far a model has moved from an image.

use super::{
    counts::check_row,
    frame::{Frame, Kind},
    model::parameter,
};
use crate::{
    Categorical, Chains, Error, Group, Model,
    kernel::{self, cells},
    learn::{Adapter, Ageing, Counts},
};

type Hmm<const N: usize, const M: usize, const WIDTH: usize, const K: usize> =
    Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>;

impl<const N: usize, const M: usize, const WIDTH: usize, const K: usize> Hmm<N, M, WIDTH, K> {
    /// The words of an adaptation's counts and ageing.
    const LEARNT_WORDS: usize = Counts::<N, Chains<N, WIDTH, K>, Categorical<N, M>>::WORDS + 2 * N + 1;
    const ADAPTATION: Frame =
        Frame::new(Kind::Adaptation, N, M, 2 * Self::WORDS + 1 + Self::LEARNT_WORDS).with_chains(WIDTH, K);
}

impl<const N: usize, const M: usize, const WIDTH: usize, const K: usize, const WINDOW: usize>
    Adapter<N, Chains<N, WIDTH, K>, Categorical<N, M>, WINDOW>
{
    /// The length of an image, in bytes. It fits a 4 KiB page at (8, 16).
    pub const IMAGE_LEN: usize = Hmm::<N, M, WIDTH, K>::ADAPTATION.length;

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
    pub fn save<'a>(&self, hmm: &Hmm<N, M, WIDTH, K>, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        Hmm::<N, M, WIDTH, K>::ADAPTATION.save(buffer, |body| {
            let (table, has_end) = (&hmm.transitions.table, hmm.transitions.shape.has_end);
            hmm.write(body, table, has_end, &hmm.emissions);
            let start = self.start.emissions.as_ref().filter(|_| self.follows(hmm));
            body.word(start.is_some().into());
            let Some(emissions) = start else {
                hmm.write(body, table, has_end, &hmm.emissions);
                return (0..Hmm::<N, M, WIDTH, K>::LEARNT_WORDS).for_each(|_| body.word(0));
            };
            hmm.write(body, &self.start.table, self.start.has_end, emissions);
            self.counts.write(body);
            let Ageing { usage, owed, owed_by_initial } = &self.ageing;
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
    /// As [`Model::load`] and [`Counts::load`].
    pub fn load(&mut self, hmm: &mut Hmm<N, M, WIDTH, K>, image: &[u8]) -> Result<(), Error> {
        let body = &mut Hmm::<N, M, WIDTH, K>::ADAPTATION.open(image)?;
        let ahead = &mut body.clone();
        let chains = Hmm::<N, M, WIDTH, K>::check(ahead)?;
        // The starting model must have the same chains.
        let mut flag = ahead.clone();
        if ahead.flag()? & (Hmm::<N, M, WIDTH, K>::check(ahead)? != chains && WIDTH > 0) {
            flag.field(|_| None::<()>)?;
        }
        Counts::<N, Chains<N, WIDTH, K>, Categorical<N, M>>::check(ahead)?;
        check_row(&mut [ahead], 2 * N + 1)?;

        self.reset();
        hmm.read(body);
        let has_start = body.word() != 0;
        self.start.has_end = body.word() != 0;
        body.skip(Hmm::<N, M, WIDTH, K>::WORDS - 1 - Hmm::<N, M, WIDTH, K>::PARAMETERS);
        let emissions = self.start.emissions.insert(hmm.emissions);
        Hmm::<N, M, WIDTH, K>::read_parameters(body, &mut self.start.table, emissions);
        if !has_start {
            self.start.emissions = None;
        }
        self.counts.read(body);
        let Ageing { usage, owed, owed_by_initial } = &mut self.ageing;
        for amounts in [usage, owed] {
            amounts.iter_mut().for_each(|amount| *amount = body.float());
        }
        *owed_by_initial = body.float();
        self.fingerprint = hmm.fingerprint();
        Ok(())
    }
}

impl<const N: usize, const M: usize, const WIDTH: usize, const K: usize>
    Model<N, Chains<N, WIDTH, K>, Categorical<N, M>>
{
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
        // Both kinds of body begin with the model.
        let mut body =
            if Self::ADAPTATION.has_kind_of(image) { &Self::ADAPTATION } else { &Self::FRAME }.open(image)?;
        let (chains, own) = (Self::check(&mut body.clone())?, &self.transitions.layout);
        if (0..K).any(|chain| chains.length_of(chain) != own.length_of(chain)) {
            return Ok(1.0);
        }
        body.skip(Self::WORDS - Self::PARAMETERS);
        let (mut most, mut of_last_states) = (0.0, [0.0; K]);
        for (place, row) in Self::rows().enumerate() {
            let (index, is_move) = (row.index, WIDTH > 0 && row.group == Group::Transition);
            let now = |cell| parameter(cells(&self.transitions.table), &self.emissions, cell);
            let mut change = kernel::long_sum(row.map(|cell| (now(cell) - body.float()).abs()));
            // A chain's links are stored apart, and complete the moves of its last state.
            if is_move && place <= N {
                of_last_states[own.chain(index)] = change;
            } else if is_move {
                change += of_last_states[index % K];
            }
            most = change.max(most);
        }
        // What one entry loses another gains, so the change counts it twice.
        Ok((most / 2.0).min(1.0))
    }
}
