//! Models whose emissions are no table: the caller's own numbers, a kind that a user wrote, and the
//! library's other kinds.

use core::array;

use microhmm::*;

use crate::{
    D, M, N,
    state::{Form, Mixed, Subject},
};

/// A mean for each state. Its statistics are the number of readings and their sum.
#[derive(Clone, Copy, Debug)]
pub struct Levels([[f32; N]; 1]);

impl Emissions<N> for Levels {
    type Reading = f32;
    const IN_LOGARITHMS: bool = true;

    fn likelihoods(&self, reading: &f32) -> [f32; N] {
        self.0[0].map(|mean| -(reading - mean).abs())
    }

    fn parameters(&self) -> &[[f32; N]] {
        &self.0
    }
}

impl Learnable<N> for Levels {
    type Statistics = [[f32; N]; 2];

    fn count(&self, reading: &f32, gamma: &[f32; N], [readings, sums]: &mut Self::Statistics) {
        for state in 0..N {
            readings[state] += gamma[state];
            sums[state] += gamma[state] * reading;
        }
    }

    fn expected(&self) -> Self::Statistics {
        [[1.0; N], self.0[0]]
    }

    fn reestimate(&mut self, [readings, sums]: &Self::Statistics) {
        for state in 0..N {
            if readings[state] > 0.0 {
                self.0[0][state] = sums[state] / readings[state];
            }
        }
    }
}

/// The state for emissions of type `E`.
pub struct Own<E: Learnable<N>> {
    pub model: Model<N, Form, E>,
    pub learner: Model<N, Form, E>,
    pub viterbi: generic::Viterbi<N, Form, E>,
    pub counts: generic::Counts<N, Form, E>,
    pub training: generic::Training<N, Form, E, Accelerated, Restarts>,
    pub accumulator: generic::Accumulator<N, Form, E, 16>,
    pub adapter: generic::Adapter<N, Form, E, 16>,
}

impl<E: Learnable<N>> Own<E> {
    fn new(transitions: &Form, emissions: E) -> Self {
        Self {
            model: Model::from_parts(*transitions, emissions),
            learner: Model::from_parts(*transitions, emissions),
            viterbi: generic::Viterbi::BLANK,
            counts: generic::Counts::new(),
            training: generic::Training::new(),
            accumulator: generic::Accumulator::new(),
            adapter: generic::Adapter::new(),
        }
    }
}

/// Every kind that wraps another.
pub type Combined = Weighted<Channels<Tied<N, 2, Gaussian<2, D>>, Categorical<N, M>>>;

pub struct AllOwn(
    Own<Likelihoods>,
    Own<LogLikelihoods>,
    Own<Levels>,
    Own<Gaussian<N, D>>,
    Own<Combined>,
    Own<Compact<N, M>>,
);

impl AllOwn {
    pub fn new(model: &Subject) -> Result<Self, Error> {
        let (transitions, table) = (model.transitions(), model.emissions());
        let tied = Tied::new(array::from_fn(|state| state as u8 % 2), gaussian()?)?;
        let levels = Levels([array::from_fn(|state| 2.0 * state as f32)]);
        Ok(Self(
            Own::new(transitions, Likelihoods),
            Own::new(transitions, LogLikelihoods),
            Own::new(transitions, levels),
            Own::new(transitions, gaussian()?),
            Own::new(transitions, Weighted::new(0.5, Channels(tied, *table))?),
            Own::new(transitions, Compact::new(table)),
        ))
    }
}

fn gaussian<const STATES: usize>() -> Result<Gaussian<STATES, D>, Error> {
    Gaussian::new(array::from_fn(|state| [2.0 * state as f32; D]), [[3.0; D]; STATES])
}

/// A kind of observation, with the emissions that read it here.
pub trait Read: StreamObservation<<Self::Emissions as Emissions<N>>::Reading> {
    type Emissions: Learnable<N>;

    fn own(all: &mut AllOwn) -> &mut Own<Self::Emissions>;
}

macro_rules! read {
    ($($field:tt: $observation:ty => $emissions:ty),*) => {$(
        impl Read for $observation {
            type Emissions = $emissions;

            fn own(all: &mut AllOwn) -> &mut Own<$emissions> {
                &mut all.$field
            }
        }
    )*};
}
read!(0: [f32; N] => Likelihoods, 1: Option<[f32; N]> => LogLikelihoods, 2: Labelled<f32> => Levels);
read!(3: [f32; D] => Gaussian<N, D>, 4: Mixed => Combined, 5: u8 => Compact<N, M>);
