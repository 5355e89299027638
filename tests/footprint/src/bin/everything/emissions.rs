//! Models whose emissions are no table: the caller's own numbers, and a kind that a user wrote.

use core::array;

use microhmm::*;

use crate::{N, state::Form};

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

pub struct AllOwn(Own<Likelihoods>, Own<LogLikelihoods>, Own<Levels>);

impl AllOwn {
    pub fn new(transitions: &Form) -> Self {
        let levels = Levels([array::from_fn(|state| 2.0 * state as f32)]);
        Self(
            Own::new(transitions, Likelihoods),
            Own::new(transitions, LogLikelihoods),
            Own::new(transitions, levels),
        )
    }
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
