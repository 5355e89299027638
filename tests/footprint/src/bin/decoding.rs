//! The most likely path through a sequence.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Error, Hmm, Probability, Viterbi, Workspace};

job! {
    fn job(
        viterbi: &mut Viterbi<N, M>,
        hmm: &Hmm<N, M>,
        symbols: &[u8],
        path: &mut [u8],
        workspace: &mut Workspace<1024>,
    ) -> Result<Probability, Error> {
        viterbi.set(hmm);
        viterbi.decode(symbols, path, workspace)
    }
}
