//! A Baum-Welch iteration that sees each reading once.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Accumulator, Counts, Error, Hmm, Trainer};

job! {
    fn job(
        accumulator: &mut Accumulator<N, M, 64>,
        counts: &mut Counts<N, M>,
        hmm: &mut Hmm<N, M>,
        symbol: u8,
        is_last: bool,
    ) -> Result<(), Error> {
        accumulator.push(hmm, symbol)?;
        if is_last {
            accumulator.finish(hmm, counts)?;
            Trainer::new().reestimate(hmm, counts);
            counts.clear();
        }
        Ok(())
    }
}
