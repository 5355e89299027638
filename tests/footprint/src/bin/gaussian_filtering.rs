//! Filtering with Gaussians.

#![no_std]
#![no_main]

use footprint::{D, GAUSSIAN_MODEL, N, job};
use microhmm::{Error, Filter, gaussian};

job! {
    GAUSSIAN_MODEL: gaussian::Hmm<N, D>,
    fn job(filter: &mut Filter<N>, hmm: &gaussian::Hmm<N, D>, reading: [f32; D]) -> Result<[f32; N], Error> {
        filter.update(hmm, reading)?;
        Ok(filter.belief())
    }
}
