//! The belief in each state, reading by reading.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Error, Filter, Hmm};

job! {
    fn job(filter: &mut Filter<N>, hmm: &Hmm<N, M>, symbol: u8) -> Result<[f32; N], Error> {
        filter.update(hmm, symbol)?;
        #[cfg(feature = "add-panic")]
        core::hint::black_box(filter.belief()[usize::from(symbol)]);
        Ok(filter.belief())
    }
}
