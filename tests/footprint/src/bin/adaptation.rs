//! Adapting to a stream, with saving and loading.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Adaptation, Adapter, Error, Hmm};

job! {
    fn job(adapter: &mut Adapter<N, M, 64>, hmm: &mut Hmm<N, M>, symbol: u8, page: &mut [u8]) -> Result<(), Error> {
        adapter.load(hmm, page)?;
        adapter.push(hmm, &Adaptation::new().half_life(2_000), symbol)?;
        adapter.save(hmm, page)?;
        Ok(())
    }
}
