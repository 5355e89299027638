//! The probability of each state at each step of a sequence.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Error, Hmm, Probability, Workspace};

job! {
    fn job(
        hmm: &Hmm<N, M>,
        symbols: &[u8],
        gamma: &mut [[f32; N]],
        workspace: &mut Workspace<1024>,
    ) -> Result<Probability, Error> {
        hmm.posteriors(symbols, gamma, workspace)
    }
}
