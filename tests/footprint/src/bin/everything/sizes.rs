//! The size of each type at many shapes, from which `check/` derives and checks the formulas.

use microhmm::{
    activity::{Activity, DelayedTracker, Tracker},
    *,
};

use crate::List;

#[repr(C)]
pub struct Size {
    name: List<u8>,
    /// N, M and K.
    shape: [usize; 3],
    bytes: usize,
}

macro_rules! sizes {
    ($($type:ty,)*) => {
        const fn at<const N: usize, const M: usize, const K: usize>() -> List<Size> {
            List::of(const { &[$(
                Size { name: List::of(stringify!($type).as_bytes()), shape: [N, M, K], bytes: size_of::<$type>() },
            )*] })
        }
    };
}

sizes! {
    Hmm<N, M>,
    Filter<N>,
    ScaledRow<N>,
    FixedLag<N, K>,
    Viterbi<N, M>,
    OnlineViterbi<N, K>,
    Counts<N, M>,
    Training<N, M>,
    Training<N, M, Accelerated, ()>,
    Training<N, M, Unaccelerated, Restarts>,
    Classifier<N, K>,
    Spotter<N, 4, K>,
    Tracker<N>,
    DelayedTracker<N, K>,
    Accumulator<N, M, K>,
    Adapter<N, M, K>,
    Monitor<N>,
    gaussian::Hmm<N, M>,
    gaussian::Viterbi<N, M>,
    gaussian::Counts<N, M>,
    gaussian::Training<N, M>,
    gaussian::Accumulator<N, M, K>,
    gaussian::Adapter<N, M, K>,
    gaussian::Monitor<N, M>,
    Activity<N, 4, Gaussian<N, M>>,
}

pub const ALL: &[List<Size>] = &[
    // Round shapes, which need no padding, and are enough to fix every coefficient with some to spare.
    at::<8, 16, 64>(),
    at::<8, 16, 32>(),
    at::<8, 32, 16>(),
    at::<8, 64, 128>(),
    at::<16, 8, 16>(),
    at::<16, 16, 48>(),
    at::<16, 32, 64>(),
    at::<24, 8, 32>(),
    at::<24, 40, 96>(),
    at::<32, 16, 16>(),
    at::<32, 64, 64>(),
    at::<40, 24, 256>(),
    at::<64, 128, 32>(),
    // The others show how far padding takes a size from its formula.
    at::<4, 8, 64>(),
    at::<4, 8, 4>(),
    at::<8, 16, 4>(),
    at::<4, 3, 64>(),
    at::<8, 6, 64>(),
    at::<1, 1, 8>(),
    at::<2, 3, 9>(),
    at::<3, 5, 50>(),
    at::<5, 7, 17>(),
    at::<7, 12, 33>(),
    at::<13, 21, 99>(),
];
