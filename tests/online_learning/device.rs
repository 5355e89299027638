//! A model with its adapter, and the models that several tests use.

use microhmm::{Adaptation, Adapter, Error, Hmm, Probability, Symbol, hmm};

pub type Model = Hmm<2, 3>;

pub const STICKY: Model = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.2, 0.8]], emission: [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]] };
/// Every state can end a sequence, and symbol 2 is impossible.
pub const ENDING: Model = hmm! { initial: [0.7, 0.3], transition: [[0.8, 0.1], [0.3, 0.6]], emission: [[0.7, 0.3, 0], [0.4, 0.6, 0]], end: [0.1, 0.1] };
/// No sequence can end before its first symbol 2, and only that symbol can follow it.
pub const CHAIN: Model = hmm! { initial: [1, 0], transition: [[0.9, 0.1], [0, 0.7]], emission: [[0.7, 0.3, 0], [0, 0, 1]], end: [0, 0.3] };
pub const ALIKE: Model = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.1, 0.9]], emission: [[0.4, 0.3, 0.3], [0.4, 0.3, 0.3]] };

#[derive(Clone, Debug)]
pub struct Device<const N: usize = 2, const M: usize = 3, const WINDOW: usize = 16> {
    pub hmm: Hmm<N, M>,
    pub adapter: Adapter<N, M, WINDOW>,
    pub settings: Adaptation,
}

impl<const N: usize, const M: usize, const WINDOW: usize> Device<N, M, WINDOW> {
    pub fn new(hmm: &Hmm<N, M>, settings: Adaptation) -> Self {
        Self { hmm: hmm.clone(), adapter: Adapter::new(), settings }
    }

    pub fn push(&mut self, reading: impl Symbol) -> Result<(), Error> {
        self.adapter.push(&mut self.hmm, &self.settings, reading)
    }

    #[track_caller]
    pub fn feed(&mut self, readings: impl IntoIterator<Item = impl Symbol>) {
        readings.into_iter().try_for_each(|reading| self.push(reading)).unwrap();
    }

    pub fn record(&mut self, reading: impl Symbol) -> Result<(), Error> {
        self.adapter.record(&self.hmm, &self.settings, reading)
    }

    pub fn learn(&mut self) -> Result<(), Error> {
        self.adapter.learn(&mut self.hmm, &self.settings)
    }

    pub fn interrupt(&mut self) -> Result<(), Error> {
        self.adapter.interrupt(&mut self.hmm, &self.settings)
    }

    pub fn finish(&mut self) -> Result<Probability, Error> {
        self.adapter.finish(&mut self.hmm, &self.settings)
    }

    pub fn image(&self) -> Vec<u8> {
        self.adapter.save(&self.hmm, &mut vec![0; Adapter::<N, M, WINDOW>::IMAGE_LEN]).unwrap().to_vec()
    }
}
