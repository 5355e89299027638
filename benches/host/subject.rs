//! The kinds of model that are timed, under one set of names.

use microhmm::{Error, Probability, Trainer, Workspace, gaussian};
use serde_json::{Value, json};

pub trait Subject: Clone {
    type Reading;
    type Decoder;
    /// The number of states, and of symbols or axes.
    const SHAPE: [usize; 2];

    fn score(&self, readings: &[Self::Reading]) -> Result<Probability, Error>;

    /// One iteration of Baum-Welch. Returns the likelihood before it.
    fn train_once<const BYTES: usize>(
        &mut self,
        sequences: &[Vec<Self::Reading>],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error>;

    fn decoder(&self) -> Self::Decoder;

    fn decode<const BYTES: usize>(
        decoder: &Self::Decoder,
        readings: &[Self::Reading],
        path: &mut [u8],
        workspace: &mut Workspace<BYTES>,
    ) -> Result<Probability, Error>;

    /// The arguments of the model's `new`.
    fn rows(&self) -> Value;

    fn json(sequences: &[Vec<Self::Reading>]) -> Value;
}

macro_rules! subject {
    ($family:ident, $reading:ty, $as_json:expr, $($emission:ident),*) => {
        impl<const N: usize, const M: usize> Subject for $family::Hmm<N, M> {
            type Reading = $reading;
            type Decoder = $family::Viterbi<N, M>;
            const SHAPE: [usize; 2] = [N, M];

            fn score(&self, readings: &[$reading]) -> Result<Probability, Error> {
                self.likelihood(readings)
            }

            fn train_once<const BYTES: usize>(
                &mut self,
                sequences: &[Vec<$reading>],
                workspace: &mut Workspace<BYTES>,
            ) -> Result<Probability, Error> {
                Ok(Trainer::new().max_iterations(1).tolerance(0.0).fit(self, sequences, workspace)?.likelihood)
            }

            fn decoder(&self) -> Self::Decoder {
                Self::Decoder::new(self)
            }

            fn decode<const BYTES: usize>(
                decoder: &Self::Decoder,
                readings: &[$reading],
                path: &mut [u8],
                workspace: &mut Workspace<BYTES>,
            ) -> Result<Probability, Error> {
                decoder.decode(readings, path, workspace)
            }

            fn rows(&self) -> Value {
                let (initial, transition) = (self.initial().to_vec(), self.transition().map(Vec::from).to_vec());
                json!([initial, transition, $(self.$emission().map(Vec::from).to_vec()),*])
            }

            fn json(sequences: &[Vec<$reading>]) -> Value {
                sequences.iter().map(|readings| readings.iter().map($as_json).collect::<Value>()).collect()
            }
        }
    };
}
subject!(microhmm, u8, |symbol| json!(symbol), emission);
subject!(gaussian, [f32; M], |axes| json!(axes[..]), means, deviations);
