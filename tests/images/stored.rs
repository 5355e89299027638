//! The five kinds of image behind one trait, so that each test is written once.

use microhmm::{Adaptation, Adapter, Codebook, Counts, Error, Hmm, Quantiser, Trainer, Workspace, hmm};

use crate::golden;

pub type Model = Hmm<2, 3>;

pub const PLAIN: Model = hmm! {
    initial: [0.6, 0.4],
    transition: [[0.7, 0.3], [0.4, 0.6]],
    emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
};

pub trait Stored: Sized {
    const GOLDEN: &str;
    const IMAGE_LEN: usize;

    /// A value that is not the golden one.
    fn other() -> Self;
    fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error>;
    fn load(&mut self, image: &[u8]) -> Result<(), Error>;
    /// Uses the value, and checks that the results are sound.
    fn exercise(&mut self);

    fn golden() -> Vec<u8> {
        golden::bytes(Self::GOLDEN)
    }

    fn image(&self) -> Vec<u8> {
        self.save(&mut [0; 512]).unwrap().to_vec()
    }

    fn loaded(image: &[u8]) -> Self {
        let mut value = Self::other();
        value.load(image).unwrap();
        value
    }

    /// The error from a load that must fail and change nothing.
    fn refusal(image: &[u8]) -> Error {
        let mut value = Self::other();
        let before = value.image();
        let error = value.load(image).unwrap_err();
        assert_eq!(value.image(), before, "after: {error}");
        error
    }
}

macro_rules! inherent {
    ($golden:ident) => {
        const GOLDEN: &str = golden::$golden;
        const IMAGE_LEN: usize = Self::IMAGE_LEN;

        fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
            self.save(buffer)
        }

        fn load(&mut self, image: &[u8]) -> Result<(), Error> {
            self.load(image)
        }
    };
}

impl Stored for Model {
    inherent!(MODEL);

    fn other() -> Self {
        PLAIN
    }

    fn exercise(&mut self) {
        assert_eq!(Model::loaded(&self.image()), *self);
        assert!(self.moved_since(&Self::golden()).is_ok_and(|moved| (0.0..=1.0).contains(&moved)));
        assert!(self.likelihood(&[0, 1, 2, 2]).unwrap().ln() <= 1e-4);
        let mut gamma = [[0.0; 2]; 4];
        if self.posteriors(&[0, 1, 2, 2], &mut gamma, &mut Workspace::<512>::new()).is_ok() {
            assert!(gamma.iter().all(|[a, b]| (a + b - 1.0).abs() < 1e-4), "{gamma:?} from {self}");
        }
    }
}

impl Stored for Counts<2, 3> {
    inherent!(COUNTS);

    fn other() -> Self {
        let mut counts = Self::new();
        counts.add(&PLAIN, &[2, 0], &mut Workspace::<512>::new()).unwrap();
        counts
    }

    fn exercise(&mut self) {
        self.add(&PLAIN, &[0, 1, 2], &mut Workspace::<512>::new()).unwrap();
        assert!(matches!(self.merge(&self.clone()), Ok(()) | Err(Error::CountsOverflow)));
        self.decay(0.5).unwrap();
        let mut hmm = PLAIN;
        Trainer::new().reestimate(&mut hmm, self);
        hmm.exercise();
    }
}

/// A model and the adapter that adapts it.
#[derive(Clone)]
pub struct Learner<const WINDOW: usize = 8> {
    pub hmm: Model,
    pub adapter: Adapter<2, 3, WINDOW>,
}

impl<const WINDOW: usize> Learner<WINDOW> {
    pub const fn new(hmm: Model) -> Self {
        Self { hmm, adapter: Adapter::new() }
    }

    pub fn push(&mut self, symbol: u16) -> Result<(), Error> {
        self.adapter.push(&mut self.hmm, &Adaptation::new().half_life(5_000), symbol)
    }
}

impl<const WINDOW: usize> Stored for Learner<WINDOW> {
    const GOLDEN: &str = golden::ADAPTATION;
    const IMAGE_LEN: usize = Adapter::<2, 3, WINDOW>::IMAGE_LEN;

    fn other() -> Self {
        let mut learner = Self::new(PLAIN);
        (0..11).for_each(|t| learner.push(t % 3).unwrap());
        learner
    }

    fn save<'a>(&self, buffer: &'a mut [u8]) -> Result<&'a [u8], Error> {
        self.adapter.save(&self.hmm, buffer)
    }

    fn load(&mut self, image: &[u8]) -> Result<(), Error> {
        self.adapter.load(&mut self.hmm, image)
    }

    fn exercise(&mut self) {
        for t in 0..64 {
            assert!(matches!(self.push(t % 3), Ok(()) | Err(Error::Impossible { .. })));
        }
        assert!(self.adapter.score().is_finite());
        assert!((self.adapter.belief().iter().sum::<f32>() - 1.0).abs() < 1e-4);
        self.hmm.exercise();
        let mut reverted = self.clone();
        reverted.adapter.revert(&mut reverted.hmm);
        reverted.hmm.exercise();
    }
}

impl Stored for Quantiser<i16, 2> {
    inherent!(QUANTISER);

    fn other() -> Self {
        Self::new([1, 2]).unwrap()
    }

    fn exercise(&mut self) {
        assert_eq!(self.cuts().map(|cut| self.symbol(cut)), [Some(1), Some(2)]);
        assert!(self.hysteresis() >= 0);
    }
}

impl Stored for Codebook<f32, 3, 2> {
    inherent!(CODEBOOK);

    fn other() -> Self {
        Self::new([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]).unwrap()
    }

    fn exercise(&mut self) {
        for (index, centre) in (0..).zip(self.centres()) {
            assert!(self.symbol(centre).is_some_and(|symbol| symbol <= index));
        }
    }
}

/// Gives an image that has been edited a good CRC.
pub fn sealed(mut image: Vec<u8>) -> Vec<u8> {
    let (covered, crc) = image.split_last_chunk_mut().unwrap();
    *crc = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(covered).to_le_bytes();
    image
}

/// The golden image with `bytes` at `offset`, under a good CRC.
pub fn edited<S: Stored>(offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut image = S::golden();
    image[offset..][..bytes.len()].copy_from_slice(bytes);
    sealed(image)
}
