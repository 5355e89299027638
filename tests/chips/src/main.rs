//! The accuracy contract on a chip. A failure panics, which stops QEMU with an error.

#![no_std]
#![no_main]

#[allow(dead_code, reason = "the host's tests use the rest")]
#[path = "../../support"]
mod support {
    pub mod contract;
    pub mod data;
    pub mod families;
    pub mod oracle;
    pub mod trial;
}

mod checks;

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;

/// Bit N is set for each number of states to test. Leaving some out saves compiling them.
const STATES: u32 = match option_env!("STATES_MASK") {
    Some(mask) => match u32::from_str_radix(mask, 10) {
        Ok(mask) => mask,
        Err(_) => panic!("STATES_MASK is not a number"),
    },
    None => u32::MAX,
};

#[entry]
fn main() -> ! {
    macro_rules! shapes {
        ($(($n:literal, $m:literal))*) => {$(
            if const { STATES & 1 << $n != 0 } {
                checks::shape::<$n, $m>();
            }
        )*};
    }
    shapes!((1, 2)(2, 3)(3, 1)(4, 8)(5, 3)(6, 2)(7, 5)(8, 16)(11, 4)(16, 6)(19, 3));
    semihosting::process::exit(0)
}

#[cfg(target_arch = "arm")]
#[cortex_m_rt::exception]
unsafe fn HardFault(frame: &cortex_m_rt::ExceptionFrame) -> ! {
    panic!("hard fault at {:#x}", frame.pc())
}

#[cfg(target_arch = "riscv32")]
#[unsafe(export_name = "ExceptionHandler")]
fn trap(_: &riscv_rt::TrapFrame) -> ! {
    panic!("trap")
}
