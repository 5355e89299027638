//! Loops over the states that are unrolled at every opt-level.

/// Runs `$body` for each `$i` in `0..$n`.
///
/// Firmware is mostly built for size, and the compiler then unrolls nothing, which keeps vectors
/// out of registers and costs several times the cycles. On a host, more than one SIMD group is
/// left to the compiler, since forcing it only lengthens the build.
macro_rules! lanes {
    ($i:ident in $n:ident => $body:expr) => {
        $crate::kernel::each_lane::<$n>(
            #[inline(always)]
            |$i| $body,
        )
    };
}
pub(crate) use lanes;

#[inline(always)]
pub(crate) fn each_lane<const N: usize>(mut body: impl FnMut(usize)) {
    macro_rules! unrolled {
        ($($lane:literal)*) => { $(if const { $lane < N } { body($lane) })* };
    }
    if const { N <= if super::HAS_SIMD { 4 } else { 16 } } {
        unrolled!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    } else {
        // Long loops, unrolled within each other, make a function too large for Thumb-1's back end.
        for lane in 0..if super::IS_THUMB_1 { core::hint::black_box(N).min(N) } else { N } {
            body(lane);
        }
    }
}
