//! Adapting Gaussians to a stream, with saving and loading.

#![no_std]
#![no_main]

use footprint::{D, GAUSSIAN_MODEL, N, job};
use microhmm::{Adaptation, Error, gaussian};

job! {
    GAUSSIAN_MODEL: gaussian::Hmm<N, D>,
    fn job(
        adapter: &mut gaussian::Adapter<N, D, 64>,
        hmm: &mut gaussian::Hmm<N, D>,
        reading: [f32; D],
        page: &mut [u8],
    ) -> Result<(), Error> {
        adapter.load(hmm, page)?;
        adapter.push(hmm, &Adaptation::new().half_life(2_000), reading)?;
        adapter.save(hmm, page)?;
        Ok(())
    }
}
