//! What the programs share: start-up, logging, an exit status for QEMU, and a simulated pump.

#![no_std]

pub mod pump;

// The crates without a name here provide the logger, and the critical section that it takes.
#[cfg(target_arch = "arm")]
use cortex_m as _;
#[cfg(target_arch = "arm")]
pub use cortex_m_rt::entry;
use defmt_semihosting as _;
#[cfg(target_arch = "riscv32")]
use riscv as _;
#[cfg(target_arch = "riscv32")]
pub use riscv_rt::entry;
use semihosting::process;

/// Stops the emulator, with a status of 0 if all went well.
pub fn exit(result: Result<(), microhmm::Error>) -> ! {
    defmt::unwrap!(result);
    defmt::info!("passed");
    process::exit(0)
}

#[defmt::panic_handler]
fn fail() -> ! {
    process::exit(1)
}

#[panic_handler]
fn panic(info: &core::panic::PanicInfo) -> ! {
    defmt::error!("{}", defmt::Display2Format(info));
    process::exit(1)
}
