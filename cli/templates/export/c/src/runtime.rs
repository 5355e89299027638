// Written by `microhmm export`.

//! What compiled Rust calls, and a C library may lack. Packing makes these private, so they replace nothing.

/// A static library must have one, though nothing here panics.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}

// With these, the firmware needs no maths library.
#[unsafe(no_mangle)]
extern "C" fn fmaxf(a: f32, b: f32) -> f32 {
    libm::fmaxf(a, b)
}

#[unsafe(no_mangle)]
extern "C" fn fminf(a: f32, b: f32) -> f32 {
    libm::fminf(a, b)
}

/// Arm's own names for `memcpy` and its kin lead to the firmware's functions, and not to second copies of them.
#[cfg(target_arch = "arm")]
mod arm {
    use core::{ffi::c_void, hint::black_box};

    unsafe extern "C" {
        fn memcpy(to: *mut c_void, from: *const c_void, length: usize) -> *mut c_void;
        fn memmove(to: *mut c_void, from: *const c_void, length: usize) -> *mut c_void;
        fn memset(to: *mut c_void, byte: i32, length: usize) -> *mut c_void;
    }

    macro_rules! forward {
        ($($name:ident)*: $parameters:tt => $function:ident $arguments:tt) => {$(
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name $parameters {
                // If the compiler saw which function this is, it would turn the call back into Arm's name.
                let function = black_box($function as unsafe extern "C" fn(_, _, _) -> _);
                // SAFETY: the two ask the same of their caller.
                unsafe { function $arguments };
            }
        )*};
    }

    forward!(__aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8:
        (to: *mut c_void, from: *const c_void, length: usize) => memcpy(to, from, length));
    forward!(__aeabi_memmove __aeabi_memmove4 __aeabi_memmove8:
        (to: *mut c_void, from: *const c_void, length: usize) => memmove(to, from, length));
    forward!(__aeabi_memset __aeabi_memset4 __aeabi_memset8:
        (to: *mut c_void, length: usize, byte: i32) => memset(to, byte, length));
    forward!(__aeabi_memclr __aeabi_memclr4 __aeabi_memclr8:
        (to: *mut c_void, length: usize) => memset(to, 0, length));
}
