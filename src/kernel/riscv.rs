//! Two instructions of RISC-V's F extension that stable Rust does not emit.

#![allow(unsafe_code)]

use core::arch::asm;

#[inline(always)]
pub fn mul_add(a: f32, b: f32, sum: f32) -> f32 {
    let out;
    // SAFETY: it touches only its operands.
    unsafe {
        asm!("fmadd.s {}, {}, {}, {}", lateout(freg) out, in(freg) a, in(freg) b, in(freg) sum, options(pure, nomem, nostack));
    }
    out
}

#[inline(always)]
pub fn sqrt(number: f32) -> f32 {
    let root;
    // SAFETY: it touches only its operands.
    unsafe { asm!("fsqrt.s {}, {}", lateout(freg) root, in(freg) number, options(pure, nomem, nostack)) };
    root
}
