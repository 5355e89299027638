//! The square root as one instruction. On these chips, libm works it out in integers.

#![allow(unsafe_code)]

#[inline(always)]
pub fn sqrt(number: f32) -> f32 {
    let root: u32;
    // SAFETY: the block touches no memory, and declares the register that it changes.
    unsafe {
        core::arch::asm!(
            "vmov s15, {bits}", "vsqrt.f32 s15, s15", "vmov {bits}, s15",
            bits = inout(reg) number.to_bits() => root,
            out("s15") _,
            options(pure, nomem, nostack),
        );
    }
    f32::from_bits(root)
}
