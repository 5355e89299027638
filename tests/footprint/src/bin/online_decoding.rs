//! The most likely path, reading by reading.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Decision, Error, Hmm, OnlineViterbi, Viterbi};

job! {
    fn job(
        online: &mut OnlineViterbi<N, 64>,
        viterbi: &mut Viterbi<N, M>,
        hmm: &Hmm<N, M>,
        symbol: u8,
        emit: fn(Decision),
    ) -> Result<(), Error> {
        viterbi.set(hmm);
        online.push(viterbi, symbol, emit)
    }
}
