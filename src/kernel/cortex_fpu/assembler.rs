//! What the blocks of assembly share.
//!
//! `vldm` loads a word a cycle where `vldr` takes two, and the compiler does not emit it. Stable
//! Rust cannot pass operands in these chips' float registers, so each block goes from memory to
//! memory, and the assembler's own loops unroll it for N.

/// `asm!` that may use every float register, and name them by number through a few assembler macros.
macro_rules! float_asm {
    (bytes = $bytes:expr; $($line:literal),*; $($operands:tt)*) => {
        float_asm!(
            s0 to s15; bytes = $bytes; $($line),*;
            $($operands)*
            out("s16") _, out("s17") _, out("s18") _, out("s19") _, out("s20") _, out("s21") _, out("s22") _,
            out("s23") _, out("s24") _, out("s25") _, out("s26") _, out("s27") _, out("s28") _, out("s29") _,
            out("s30") _, out("s31") _,
        )
    };
    // The other registers would have to be saved and restored, which takes 34 cycles.
    (s0 to s15; bytes = $bytes:expr; $($line:literal),*; $($operands:tt)*) => {
        core::arch::asm!(
            // The compiler sizes a block by its lines to place branches and constants, and heeds `.space` with a plain number.
            ".if 0", ".space {bytes}", ".endif",
            ".macro compute name, to, a, b", "\\name\\().f32 s\\to, s\\a, s\\b", ".endm",
            ".macro transfer name, address, first, last", "\\name \\address, {{s\\first-s\\last}}", ".endm",
            ".macro stream name, address, first, last", "\\name \\address!, {{s\\first-s\\last}}", ".endm",
            // The same operation on `count` registers in a row.
            ".macro lanes name, count, to, a, b",
                ".set .Llane, 0",
                ".rept \\count",
                    "compute \\name, %(\\to + .Llane), %(\\a + .Llane), %(\\b + .Llane)",
                    ".set .Llane, .Llane + 1",
                ".endr",
            ".endm",
            ".altmacro",
            $($line,)*
            ".noaltmacro",
            ".purgem compute", ".purgem transfer", ".purgem stream", ".purgem lanes",
            bytes = const $bytes,
            $($operands)*
            out("s0") _, out("s1") _, out("s2") _, out("s3") _, out("s4") _, out("s5") _, out("s6") _, out("s7") _,
            out("s8") _, out("s9") _, out("s10") _, out("s11") _, out("s12") _, out("s13") _, out("s14") _,
            out("s15") _,
            options(nostack),
        )
    };
}
pub(super) use float_asm;

pub const fn least(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}
