//! The bridge from sizes that are known at run time to the library's, which are const generics.
//!
//! Each size of the library's algorithms takes seconds to compile, so there are few. A model is [padded](padding)
//! to the next size with states that nothing leads to, and one kind of [emissions] serves any number of axes and
//! symbols. Neither changes what a model makes of its readings by more than rounding.

mod bank;
mod decode;
mod emissions;
mod fit;
mod monitor;
mod padding;
mod quantise;
mod readings;
#[cfg(test)]
mod tests;

use std::cell::RefCell;

pub use bank::{DELAYS, classify, learn_spotter, spot};
pub use decode::{Decoder, Step};
pub use fit::{Effort, Fit, Styles, fit, fit_class, fit_emission, fit_labels};
pub use monitor::{MONITOR_STATES, MOST_MONITORED_SYMBOLS, Watched, watch};
pub use quantise::even_cuts;
pub use readings::Readings;

pub const MOST_AXES: usize = 32;
pub const MOST_SYMBOLS: usize = 256;
/// Of a dense model.
pub const MOST_STATES: usize = 64;
pub const MOST_LABELS: usize = 64;
/// Of all the labels together.
pub const MOST_LABEL_STATES: usize = 128;
pub const MOST_CLASSES: usize = 256;
/// Of each class.
pub const MOST_CLASS_STATES: usize = 256;
/// The moves from a state of a class: it stays, goes to the next, or skips up to three.
const CLASS_WIDTH: usize = 5;

/// What a thread needs to call this module. The library builds models on the stack.
pub const STACK_BYTES: usize = 64 << 20;

/// Calls `function::<N, WIDTH, K>` at the least size that has room for a model of some kind.
macro_rules! sized {
    (dense $states:expr, $function:ident $arguments:tt) => {
        match $states {
            ..=4 => $function::<4, 0, 4> $arguments,
            ..=8 => $function::<8, 0, 8> $arguments,
            ..=16 => $function::<16, 0, 16> $arguments,
            _ => $function::<{ $crate::engine::MOST_STATES }, 0, { $crate::engine::MOST_STATES }> $arguments,
        }
    };
    // One chain more than the labels holds the padding.
    (labels $states:expr, $labels:expr, $function:ident $arguments:tt) => {
        match ($states, $labels) {
            (..=8, ..=7) => $function::<8, 2, 8> $arguments,
            (..=32, ..=8) => $function::<32, 2, 9> $arguments,
            _ => $function::<{ $crate::engine::MOST_LABEL_STATES }, 2, { $crate::engine::MOST_LABELS + 1 }> $arguments,
        }
    };
    (class $states:expr, $function:ident $arguments:tt) => {
        match $states {
            ..=8 => $function::<8, { $crate::engine::CLASS_WIDTH }, 1> $arguments,
            ..=64 => $function::<64, { $crate::engine::CLASS_WIDTH }, 1> $arguments,
            _ => $function::<{ $crate::engine::MOST_CLASS_STATES }, { $crate::engine::CLASS_WIDTH }, 1> $arguments,
        }
    };
}
use sized;

/// Only the pages that a call uses take memory.
type Workspace = microhmm::Workspace<{ 64 << 20 }>;

/// Lends this thread's workspace.
fn with_workspace<R>(work: impl FnOnce(&mut Workspace) -> R) -> R {
    thread_local!(static WORKSPACE: RefCell<Box<Workspace>> = RefCell::new(bytemuck::zeroed_box()));
    WORKSPACE.with_borrow_mut(|workspace| work(workspace))
}
