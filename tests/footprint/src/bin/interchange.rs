//! The `serde` feature, through postcard. Its code for integers wider than a byte has a panic of its own.

#![no_std]
#![no_main]

use footprint::{D, M, N, job};
use microhmm::{
    Channels, Codebook, Compact, Dense, Gaussian, Hmm, Model, Quantiser, ScaledCodebook, Tied, Weighted,
};

type Combined = Model<N, Dense<N>, Weighted<Channels<Tied<N, 2, Gaussian<2, D>>, Compact<N, M>>>>;
type Setup = (Hmm<N, M>, Combined, Quantiser<f32, { M - 1 }>, Codebook<i8, M, D>, ScaledCodebook<u8, M, D>);

job! {
    fn job(setup: &mut Setup, received: &[u8]) -> postcard::Result<usize> {
        *setup = postcard::from_bytes(received)?;
        postcard::experimental::serialized_size(setup)
    }
}
