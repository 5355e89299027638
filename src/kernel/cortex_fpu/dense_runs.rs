//! Runs of steps through a dense matrix, in assembly. The vector stays in registers from step to step, and with
//! few states so does the matrix. `kernel/no_dense_runs.rs` documents the calls.
//!
//! | Registers | Hold |
//! |---|---|
//! | the first N | the vector, and in between the weights or α |
//! | the next N | the sums |
//! | the next N², with few states | the matrix |
//! | up to s28 | entries on their way through |
//! | s29, s30 | products, in turn |

#![allow(unsafe_code)]

use super::assembler::float_asm;
use crate::kernel::{DenseRun, Matrix, RunLimits};

/// With more states, too few registers are left for the entries to pass through.
const MOST_STATES: usize = 12;
const MOST_STATES_HELD: usize = 4;

/// `float_asm!` with more macros. `begin` loads the registers. `product` and then `add_product` make the sums from the
/// vector and the `rows`. `locate` points `scratch` at a `row` of a table.
macro_rules! run_asm {
    ($($line:literal),*; $($operands:tt)*) => {
        float_asm!(
            bytes = 9 * N * N + 40 * N + 120;
            ".if {n} <= {most}",
            ".set .Lfree, 2 * {n} + {held} * {n} * {n}",
            ".set .Lroom, 29 - .Lfree",
            ".macro begin",
                "transfer vldmia, {vector}, 0, %({n} - 1)",
                ".if {held}", "transfer vldmia, {rows}, %(2 * {n}), %(.Lfree - 1)", ".endif",
            ".endm",
            ".macro product",
                ".if {held} == 0", "mov {scratch}, {rows}", ".endif",
                ".set .Lk, 0",
                ".rept {n} * {n}",
                    ".if {held}",
                        ".set .Lentry, 2 * {n} + .Lk",
                    ".else",
                        ".set .Lentry, .Lfree + .Lk - .Lk / .Lroom * .Lroom",
                        ".if .Lentry == .Lfree",
                            ".set .Lcount, {n} * {n} - .Lk",
                            ".if .Lcount > .Lroom", ".set .Lcount, .Lroom", ".endif",
                            "stream vldmia, {scratch}, %(.Lfree), %(.Lfree + .Lcount - 1)",
                        ".endif",
                    ".endif",
                    ".if .Lk < {n}",
                        "compute vmul, %({n} + .Lk), %(.Lentry), 0",
                    ".else",
                        "compute vmul, %(29 + (.Lk & 1)), %(.Lentry), %(.Lk / {n})",
                    ".endif",
                    // A product is added after the next one is issued, since a result is ready a cycle late.
                    ".if .Lk > {n}", "add_product", ".endif",
                    ".set .Lsum, {n} + .Lk - .Lk / {n} * {n}",
                    ".set .Lk, .Lk + 1",
                ".endr",
            ".endm",
            ".macro add_product", "compute vadd, %(.Lsum), %(.Lsum), %(30 - (.Lk & 1))", ".endm",
            ".macro locate base",
                ".if {shift}",
                    "add {scratch}, \\base, {row}, lsl #{shift}",
                ".else",
                    "mov {scratch}, #4 * {n}", "mla {scratch}, {scratch}, {row}, \\base",
                ".endif",
            ".endm",
            $($line,)*
            ".purgem locate", ".purgem begin", ".purgem product", ".purgem add_product",
            ".endif";
            n = const N,
            most = const MOST_STATES,
            shift = const if N.is_power_of_two() { (4 * N).ilog2() } else { 0 },
            held = const (N <= MOST_STATES_HELD) as u8,
            $($operands)*
        )
    };
}

#[derive(Clone, Copy)]
pub struct DenseRunner<'a, const N: usize> {
    rows: &'a [[f32; N]; N],
}

impl<'a, const N: usize> DenseRunner<'a, N> {
    #[inline(always)]
    pub fn new(matrix: Matrix<'a, N>) -> Option<Self> {
        const { N >= 2 && N <= MOST_STATES && cfg!(target_endian = "little") }
            .then_some(Self { rows: matrix.rows })
    }

    #[inline(always)]
    pub fn forward<S, const KEEPS: bool, const LOWEST: u32, const SIZES: u32, const TAG: u32>(
        self,
        [vector, last_right]: [&mut [f32; N]; 2],
        run: DenseRun<'_, S, N>,
        limits: RunLimits,
        (kept, tags): (&mut [[f32; N]], &mut [u32]),
    ) -> (usize, Option<f32>) {
        let (steps, start) = (run.bytes.len() / width::<S>(), run.bytes.as_ptr());
        if steps == 0 {
            return (0, None);
        }
        let keeps = KEEPS && kept.len().min(tags.len()) >= steps;
        let (reached, size): (*const u8, u32);
        // SAFETY: the block reads the matrix, `steps` symbols, and the rows of the table that it has found them to
        // name. It writes `vector` and `last_right`, and a row and a tag for each step if there are enough. It
        // declares every register that it changes.
        unsafe {
            run_asm!(
                "vmov s31, {scratch}",
                "begin",
                "b 2f",
                "3:",
                    "cmp {scratch}, #{sizes}", "bhs 5f",
                    ".macro test state", "vcmp.f32 s\\state, s31", "vmrs APSR_nzcv, fpscr", "bmi 5f", ".endm",
                    ".set .Li, 0",
                    ".rept {n}", "test %(.Li)", ".set .Li, .Li + 1", ".endr",
                    ".purgem test",
                    "transfer vstmia, {last_right}, 0, %({n} - 1)",
                    "cmp {symbols}, {end}", "beq 4f",
                "2:",
                    ".if {width} == 1", "ldrb {row}, [{symbols}], #1",
                    ".elseif {width} == 2", "ldrh {row}, [{symbols}], #2",
                    ".else", "ldr {row}, [{symbols}], #4", ".endif",
                    "cmp {row}, {count}", "bhs 7f",
                    "product",
                    "locate {table}",
                    "add_product",
                    "transfer vldmia, {scratch}, 0, %({n} - 1)",
                    "lanes vmul, {n}, 0, 0, {n}",
                    ".if {keeps}",
                        "cmp {kept}, #0", "beq 8f",
                        "stream vstmia, {kept}, 0, %({n} - 1)",
                        "mov {scratch}, #{tag}", "str {scratch}, [{tags}], #4",
                        "8:",
                    ".endif",
                    // The size is summed in two halves, so that neither waits for the other.
                    "compute vadd, 29, 0, 1",
                    ".if {n} > 3", "compute vadd, 30, 2, 3", ".endif",
                    ".set .Li, 4",
                    ".rept ({n} > 4) & ({n} - 4)",
                        "compute vadd, %(29 + (.Li & 1)), %(29 + (.Li & 1)), %(.Li)",
                        ".set .Li, .Li + 1",
                    ".endr",
                    ".if {n} > 3", "compute vadd, 29, 29, 30", ".elseif {n} == 3", "compute vadd, 29, 29, 2", ".endif",
                    "vmov {scratch}, s29",
                    "sub {scratch}, #{lowest}",
                    "cmp {scratch}, {unchecked}", "bhs 3b",
                    "cmp {symbols}, {end}", "bne 2b",
                    "b 4f",
                "7:",
                    "sub {symbols}, #{width}",
                "4:",
                    "mov {scratch}, #-1", "b 6f",
                "5:",
                    "add {scratch}, #{lowest}",
                "6:",
                    "transfer vstmia, {vector}, 0, %({n} - 1)";
                keeps = const KEEPS as u8,
                lowest = const LOWEST,
                sizes = const SIZES,
                tag = const TAG,
                width = const width::<S>(),
                vector = in(reg) vector.as_mut_ptr(),
                last_right = in(reg) last_right.as_mut_ptr(),
                rows = in(reg) self.rows.as_ptr(),
                table = in(reg) run.table.as_ptr(),
                count = in(reg) run.table.len(),
                symbols = inout(reg) start => reached,
                end = in(reg) start.add(steps * width::<S>()),
                kept = inout(reg) if keeps { kept.as_mut_ptr() } else { core::ptr::null_mut() } => _,
                tags = inout(reg) tags.as_mut_ptr() => _,
                unchecked = in(reg) limits.unchecked_sizes,
                row = out(reg) _,
                scratch = inout(reg) limits.least.to_bits() => size,
            );
        }
        ((reached.addr() - start.addr()) / width::<S>(), (size != u32::MAX).then_some(f32::from_bits(size)))
    }

    #[inline(always)]
    pub fn backward<S, const TAG: u32>(
        self,
        vectors: &mut [[f32; N]; 2],
        run: DenseRun<'_, S, N>,
        (alphas, tags, aheads): (&[[f32; N]], &[u32], &mut [[f32; N]]),
        (sums, factor): (&mut [[f32; N]], f32),
    ) -> Option<usize> {
        let (steps, start) = (run.bytes.len() / width::<S>(), run.bytes.as_ptr());
        let has_rows =
            alphas.len().min(tags.len()).min(aheads.len()) >= steps && sums.len() >= run.table.len();
        if steps == 0 || !has_rows {
            return None;
        }
        let (reached, last_row): (*const u8, usize);
        // SAFETY: by the test above, each step has a row of `alphas` and a tag to read, and a row of `aheads` to
        // write. The block tests that each symbol is in the table, and so in `sums`. It also writes `vectors`, and
        // declares every register that it changes.
        unsafe {
            run_asm!(
                "vmov s31, {scratch}",
                "begin",
                "2:",
                    ".if {width} == 1", "ldrb {row}, [{symbols}, #-1]!",
                    ".elseif {width} == 2", "ldrh {row}, [{symbols}, #-2]!",
                    ".else", "ldr {row}, [{symbols}, #-4]!", ".endif",
                    "cmp {row}, {count}", "bhs 3f",
                    "stream vstmdb, {aheads}, 0, %({n} - 1)",
                    "product",
                    "locate {sums}",
                    "add_product",
                    "stream vldmdb, {alphas}, 0, %({n} - 1)",
                    "lanes vmul, {n}, 0, 0, {n}",
                    ".set .Li, 0",
                    ".rept {n}", "compute vmul, %(.Li), %(.Li), 31", ".set .Li, .Li + 1", ".endr",
                    ".set .Li, 0",
                    ".rept ({n} + .Lroom - 1) / .Lroom",
                        ".set .Lcount, {n} - .Li",
                        ".if .Lcount > .Lroom", ".set .Lcount, .Lroom", ".endif",
                        "transfer vldmia, {scratch}, %(.Lfree), %(.Lfree + .Lcount - 1)",
                        "lanes vadd, %(.Lcount), %(.Li), %(.Li), %(.Lfree)",
                        "stream vstmia, {scratch}, %(.Li), %(.Li + .Lcount - 1)",
                        ".set .Li, .Li + .Lroom",
                    ".endr",
                    "locate {table}",
                    "transfer vldmia, {scratch}, 0, %({n} - 1)",
                    "lanes vmul, {n}, 0, 0, {n}",
                    "ldr {scratch}, [{tags}, #-4]!",
                    "cmp {scratch}, #{tag}", "bne 3f",
                    "cmp {symbols}, {start}", "bne 2b",
                "3:",
                "transfer vstmia, {vector}, 0, %(2 * {n} - 1)";
                tag = const TAG,
                width = const width::<S>(),
                vector = in(reg) vectors.as_mut_ptr(),
                rows = in(reg) self.rows.as_ptr(),
                table = in(reg) run.table.as_ptr(),
                count = in(reg) run.table.len(),
                sums = in(reg) sums.as_mut_ptr(),
                symbols = inout(reg) start.add(steps * width::<S>()) => reached,
                start = in(reg) start,
                alphas = inout(reg) alphas.as_ptr().add(steps) => _,
                tags = inout(reg) tags.as_ptr().add(steps) => _,
                aheads = inout(reg) aheads.as_mut_ptr().add(steps) => _,
                row = out(reg) last_row,
                scratch = inout(reg) factor.to_bits() => _,
            );
        }
        (last_row < run.table.len()).then(|| (reached.addr() - start.addr()) / width::<S>())
    }
}

/// The bytes that are read of each symbol.
const fn width<S>() -> usize {
    match size_of::<S>() {
        size @ (1 | 2) => size,
        _ => 4,
    }
}
