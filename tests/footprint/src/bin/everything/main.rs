//! Every public entry point at (8, 16). Linking it proves that none can panic; `check/` then
//! reads its tables and runs each call in an emulator, to measure the stack.

#![no_std]
#![no_main]

mod calls;
mod emissions;
mod sizes;
mod state;

use core::mem::MaybeUninit;

use footprint as _;
use state::{Inputs, State};

const N: usize = if cfg!(feature = "odd-shape") { 3 } else { 8 };
const M: usize = if cfg!(feature = "odd-shape") { 5 } else { 16 };
const D: usize = if cfg!(feature = "odd-shape") { 1 } else { 6 };
/// The width of the chains, and their number. A dense model has no width, and a chain for each state.
const WIDTH: usize = if cfg!(feature = "chains") { 3 } else { 0 };
const K: usize = if cfg!(feature = "chains") { 2 } else { N };

/// A slice as two words in a known order. The reference is only for `check.py` to follow.
#[repr(C)]
struct List<T: 'static>(Option<&'static T>, usize);

impl<T> List<T> {
    const fn of(items: &'static [T]) -> Self {
        Self(items.first(), items.len())
    }
}

/// Where `check.py` starts. It provides the memory for the inputs and the state, as statics would.
#[repr(C)]
struct Contents {
    prepare: extern "C" fn(&mut MaybeUninit<State>, &mut MaybeUninit<Inputs>, u32, usize),
    calls: List<List<calls::Call>>,
    sizes: List<List<sizes::Size>>,
}

#[used]
static CONTENTS: Contents =
    Contents { prepare: state::prepare, calls: List::of(calls::ALL), sizes: List::of(sizes::ALL) };
