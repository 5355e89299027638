//! A change of base for logarithms, in assembly. `kernel/log2.rs` documents it.

#![allow(unsafe_code)]

/// The compiler emits neither a conversion to fixed point nor a signed long multiply here.
#[inline(always)]
pub fn fixed_times<const PLACES: u32>(number: f32, factor: i32) -> i64 {
    let (low, high): (u32, i32);
    // SAFETY: the block touches only its operands and s0.
    unsafe {
        core::arch::asm!(
            "vmov s0, {low}",
            "vcvt.s32.f32 s0, s0, #{places}",
            "vmov {low}, s0",
            "smull {low}, {high}, {low}, {factor}",
            places = const PLACES,
            low = inout(reg) number.to_bits() => low,
            high = lateout(reg) high,
            factor = in(reg) factor,
            out("s0") _,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    i64::from(high) << u32::BITS | i64::from(low)
}
