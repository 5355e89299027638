//! The arithmetic that the time goes into, and the only layer that knows the chip.
//!
//! Every f32 here is finite and not negative. A subnormal one may be read or written as zero.
//! Each chip's module has the same items, which `float` and `simd` document.

mod lanes;
mod table;
mod vector;
mod wide;

cfg_if::cfg_if! {
    if #[cfg(all(target_os = "none", target_arch = "arm", target_abi = "eabihf"))] {
        mod cortex_fpu;
        mod float;
        use cortex_fpu as chip;
    } else if #[cfg(any(all(target_os = "none", any(target_arch = "arm", target_arch = "riscv32")), microhmm_soft_float))] {
        mod soft;
        use soft as chip;
    } else {
        mod float;
        mod simd;
        use simd as chip;
        // Its arithmetic is tested on every host. `--cfg microhmm_soft_float` runs the whole library on it.
        #[cfg(test)]
        #[allow(dead_code)]
        mod soft;
    }
}

pub(crate) use chip::{
    CostMatrix, HAS_FPU, add, add_outer, add_products, advance, mul, relax, retreat, scale, weigh,
};
pub(crate) use lanes::{each_lane, lanes};
pub(crate) use table::Table;
pub(crate) use vector::{LongSum, are_close, capped, long_sum, normalised, sum, times};
pub(crate) use wide::{LEVEL_STEP, Wide};

/// A square matrix, laid out both ways: each chip has its own faster way through it.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a, const N: usize> {
    #[allow(dead_code, reason = "only some chips go by rows")]
    pub rows: &'a [[f32; N]; N],
    pub columns: &'a [[f32; N]; N],
}

/// A Viterbi score keeps this many bits below its cost, for the state that its last move came from.
pub(crate) const TAG_BITS: u32 = 5;
pub(crate) const TAG_MASK: u32 = (1 << TAG_BITS) - 1;

/// Marks the branch that calls it as the unlikely one.
#[cold]
#[inline(always)]
pub(crate) const fn rarely() {}
