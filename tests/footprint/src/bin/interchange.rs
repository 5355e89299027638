//! The `serde` feature, through postcard. Its code for integers wider than a byte has a panic of its own.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Codebook, Hmm, Quantiser};

type Setup = (Hmm<N, M>, Quantiser<f32, { M - 1 }>, Codebook<i8, M, 3>);

job! {
    fn job(setup: &mut Setup, received: &[u8]) -> postcard::Result<usize> {
        *setup = postcard::from_bytes(received)?;
        postcard::experimental::serialized_size(setup)
    }
}
