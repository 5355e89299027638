//! Filtering and nothing else, as in flash.c.

#![no_std]
#![no_main]

use core::hint::black_box;

mod room {
    include!("room.rs");
}

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    let mut filter = room::Filter::new();
    loop {
        black_box(filter.update(&room::MODEL, &black_box([0.0])).ok());
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {}
}
