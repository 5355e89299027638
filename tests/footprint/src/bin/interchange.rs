//! The `serde` feature, through a format that has no panic of its own.

#![no_std]
#![no_main]

use footprint::{M, N, job};
use microhmm::{Codebook, Hmm, Quantiser};

type Setup = (Hmm<N, M>, Quantiser<f32, { M - 1 }>, Codebook<i16, M, 3>);

job! {
    fn job(setup: &mut Setup, received: &[u8]) -> postcard::Result<usize> {
        *setup = postcard::from_bytes(received)?;
        postcard::experimental::serialized_size(setup)
    }
}
