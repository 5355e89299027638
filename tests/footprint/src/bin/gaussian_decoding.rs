//! The most likely path, with Gaussians.

#![no_std]
#![no_main]

use footprint::{D, GAUSSIAN_MODEL, N, job};
use microhmm::{Error, Probability, Workspace, gaussian};

job! {
    GAUSSIAN_MODEL: gaussian::Hmm<N, D>,
    fn job(
        viterbi: &mut gaussian::Viterbi<N, D>,
        hmm: &gaussian::Hmm<N, D>,
        readings: &[[f32; D]],
        path: &mut [u8],
        workspace: &mut Workspace<1024>,
    ) -> Result<Probability, Error> {
        viterbi.set(hmm);
        viterbi.decode(readings, path, workspace)
    }
}
