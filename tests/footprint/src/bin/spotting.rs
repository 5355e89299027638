//! Spotting four gestures in a stream.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Bank, Error, Gesture, Spotter, Spotting};

job! {
    fn job(
        spotter: &mut Spotter<N, 4, 32>,
        bank: &Bank<'_, N, M, 4>,
        spotting: &Spotting<4>,
        symbol: Option<u8>,
    ) -> Result<Option<Gesture>, Error> {
        spotter.update(bank, spotting, symbol)
    }
}
