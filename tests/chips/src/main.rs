//! The accuracy contract on a chip. A failure panics, which stops QEMU with an error; a
//! processor fault hangs until the runner's timeout.

#![no_std]
#![no_main]

#[allow(dead_code, reason = "the host's tests use the rest")]
#[path = "../../support"]
mod support {
    pub mod comebacks;
    pub mod contract;
    pub mod data;
    pub mod families;
    pub mod gaussian;
    pub mod oracle;
    pub mod trial;
}

mod checks;
mod emissions;
mod streams;

#[cfg(target_arch = "arm")]
use cortex_m_rt::entry;
use microhmm::{
    Accumulator, Adapter, Counts, Filter, FixedLag, OnlineViterbi, ScaledRow, Training, Viterbi, Workspace,
    chains, gaussian,
};
#[cfg(target_arch = "riscv32")]
use riscv_rt::entry;

/// Bit N is set for each number of states to test. Leaving some out saves compiling them.
const STATES: usize = setting(option_env!("STATES_MASK"), usize::MAX);

const fn setting(text: Option<&str>, default: usize) -> usize {
    let Some(text) = text else { return default };
    let Ok(number) = usize::from_str_radix(text, 10) else { panic!("a setting is not a number") };
    number
}

/// Every state type is all zero bytes when new. The Arm linker script refuses any static that is not.
#[allow(clippy::type_complexity)]
static mut NEW_STATES: (
    (Workspace<64>, ScaledRow<3>, Filter<3>, FixedLag<3, 4>, Viterbi<3, 2>, OnlineViterbi<3, 4>),
    (Counts<3, 2>, Training<3, 2>, Accumulator<3, 2, 8>, Adapter<3, 2, 8>),
    (
        chains::Viterbi<3, 2, 2>,
        chains::Training<3, 2, 2>,
        chains::Accumulator<3, 2, 8, 2>,
        chains::Adapter<3, 2, 8, 2>,
    ),
    (gaussian::Training<3, 2>, gaussian::Accumulator<3, 2, 8>, gaussian::Adapter<3, 2, 8>),
) = (
    (
        Workspace::new(),
        ScaledRow::new(),
        Filter::new(),
        FixedLag::new(),
        Viterbi::BLANK,
        OnlineViterbi::new(),
    ),
    (Counts::new(), Training::new(), Accumulator::new(), Adapter::new()),
    (chains::Viterbi::BLANK, chains::Training::new(), chains::Accumulator::new(), chains::Adapter::new()),
    (gaussian::Training::new(), gaussian::Accumulator::new(), gaussian::Adapter::new()),
);

#[entry]
fn main() -> ! {
    core::hint::black_box(&raw mut NEW_STATES);
    macro_rules! shapes {
        ($(($n:literal, $m:literal)),*) => {$(
            if const { STATES & 1 << $n != 0 } {
                checks::shape::<$n, $m>();
            }
        )*};
    }
    shapes!(
        (1, 2),
        (2, 3),
        (3, 1),
        (4, 8),
        (5, 3),
        (6, 2),
        (7, 5),
        (8, 16),
        (13, 4),
        (16, 6),
        (24, 3),
        (25, 2)
    );
    macro_rules! chains {
        ($(($n:literal, $width:literal, $k:literal)),*) => {$(
            if const { STATES & 1 << $n != 0 } {
                checks::chains::<$n, $width, $k>();
            }
        )*};
    }
    chains!((4, 2, 2), (8, 3, 1), (13, 7, 3), (25, 5, 2));
    if const { STATES & 1 << 4 != 0 } {
        checks::comebacks::<4, 8>();
        emissions::gaussians::<4, 3>();
        emissions::logarithms::<4>();
    }
    if const { STATES & 1 << 7 != 0 } {
        emissions::combined::<7>();
        emissions::logarithms::<7>();
    }
    if const { STATES & 1 << 13 != 0 } {
        emissions::gaussian_chain::<13, 5>();
    }
    // The assembly for Cortex-M with an FPU lays out its registers anew for each N.
    macro_rules! kernels {
        ($($n:literal)*) => {$(
            if const { cfg!(target_abi = "eabihf") && STATES & 1 << $n != 0 } {
                checks::kernel::<$n>();
                emissions::densities::<$n>();
            }
        )*};
    }
    kernels!(2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25);
    semihosting::process::exit(0)
}
