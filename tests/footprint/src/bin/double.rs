//! The one method that may link f64 routines, which shows that the search for them works.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Error, Hmm};

job! {
    fn job(hmm: &Hmm<N, M>, symbols: &[u8]) -> Result<f64, Error> {
        Ok(hmm.likelihood(symbols)?.ln_f64())
    }
}
