//! The log-likelihood of a sequence.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Error, Hmm};

job! {
    fn job(hmm: &Hmm<N, M>, symbols: &[u8]) -> Result<f32, Error> {
        Ok(hmm.likelihood(symbols)?.ln())
    }
}
