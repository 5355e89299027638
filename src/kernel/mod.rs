//! The arithmetic that the time goes into, and the only layer that knows the chip.
//!
//! Every f32 here is finite and, unless its item says otherwise, not negative. A subnormal one may be read or written as zero.
//! Each chip's module has the same items, which `float`, `band`, `stepwise` and `simd` document. The build script
//! chooses the module.

mod depths;
mod extended;
mod floats;
pub(crate) mod gaussian;
mod lanes;
mod log2;
mod min_plus;
#[cfg(not(microhmm_kernel = "cortex_fpu"))]
mod no_dense_runs;
mod powers;
mod run;
mod vector;

cfg_if::cfg_if! {
    if #[cfg(microhmm_kernel = "cortex_fpu")] {
        mod cortex_fpu;
        mod float;
        use cortex_fpu::{self as chip, band as runs};
        pub(crate) use cortex_fpu::{DenseRunner, lone_step, min_plus::relax_narrow_band};
    } else if #[cfg(any(microhmm_kernel = "soft", microhmm_soft_float))] {
        mod soft;
        mod stepwise;
        use {soft as chip, stepwise as runs};
        pub(crate) use {min_plus::relax_narrow_band, vector::lone_step};
    } else if #[cfg(not(microhmm_kernel = "simd"))] {
        pub(crate) mod band;
        mod float;
        #[cfg(microhmm_instructions = "riscv_f")]
        mod riscv;
        mod scalar;
        mod stepwise;
        use {scalar as chip, stepwise as runs};
        pub(crate) use {min_plus::relax_narrow_band, vector::lone_step};
    } else {
        pub(crate) mod band;
        mod float;
        mod simd;
        mod stepwise;
        use {simd as chip, stepwise as runs};
        pub(crate) use {min_plus::relax_narrow_band, vector::lone_step};
        // Its arithmetic is tested on every host. `--cfg microhmm_soft_float` runs the whole library on it.
        #[cfg(test)]
        #[allow(dead_code, unused_imports)]
        mod soft;
    }
}

pub(crate) use chip::{
    add, add_outer, add_products, any_under, arrange_costs, backward_step, follow_tags, forward_step, mul,
    products, relax, scale, signed_add, signed_mul, sqrt, to_fixed, weigh,
};
pub(crate) use depths::{QUICK_BEAM, add_depths};
pub(crate) use extended::ExtendedF32;
pub(crate) use floats::{Floats, Pair, cells, cells_mut};
pub(crate) use lanes::{each_lane, lanes};
pub(crate) use log2::{Log2, TOP_OF_DEPTHS, depth_of, depth_of_ln};
pub(crate) use min_plus::{ScoreCells, relax_band, relax_short_band};
#[cfg(not(microhmm_kernel = "cortex_fpu"))]
pub(crate) use no_dense_runs::DenseRunner;
pub(crate) use powers::{DROPPED_BITS, Powers};
pub(crate) use run::{DenseRun, LONGEST_RUN, Run, RunBuffer, RunLimits, Tallies};
pub(crate) use runs::{backward_run, forward_run};
pub(crate) use vector::{
    are_close, capped, copied, copy, extremes, largest, long_sum, normalised, sum, sum_of_at_most, times,
};

/// Whether this is a processor with SIMD, and so a host.
pub(crate) const HAS_SIMD: bool = cfg!(microhmm_kernel = "simd");
/// Whether the kernel uses the processor's floating point.
pub(crate) const HAS_FPU: bool = !cfg!(any(microhmm_kernel = "soft", microhmm_soft_float));
/// Whether this is a Cortex-M0, M0+, M1 or M23, which have only the short Thumb instructions.
const IS_THUMB_1: bool = cfg!(microhmm_instructions = "thumb_1");

/// A square matrix, laid out both ways: each chip has its own faster way through it.
#[derive(Clone, Copy)]
pub struct Matrix<'a, const N: usize> {
    pub rows: &'a [[f32; N]; N],
    pub columns: &'a [[f32; N]; N],
    #[allow(dead_code, reason = "only chips without an FPU ask")]
    mixing: chip::Mixing,
}

impl<'a, const N: usize> Matrix<'a, N> {
    /// It `is_mixing` if no entry is zero or tiny.
    #[inline(always)]
    pub fn new(rows: &'a [[f32; N]; N], columns: &'a [[f32; N]; N], is_mixing: bool) -> Self {
        Self { rows, columns, mixing: chip::Mixing::new(is_mixing) }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { rows: self.columns, columns: self.rows, ..self }
    }
}

/// The low bits of a Viterbi score name the state that its last move came from. The cost is in the rest.
pub(crate) const TAG_BITS: u32 = 5;
pub(crate) const TAG_MASK: u32 = (1 << TAG_BITS) - 1;

/// Marks the branch that calls it as the unlikely one.
#[cold]
#[inline(always)]
pub(crate) const fn rarely() {}
