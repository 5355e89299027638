//! The exact E step in one pass over a stream.

mod accumulator;
mod block;
mod conditional;

pub use accumulator::Accumulator;
