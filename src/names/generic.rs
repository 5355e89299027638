//! The types that depend on a model's transitions `T` and emissions `E`, with their methods.
//!
//! The crate's root and [`chains`](crate::chains) have short names for them, for models over symbols.
//! Use these with any other [`Emissions`](crate::Emissions).

pub use crate::recognise::monitor::{Levels, Monitor, States, Symbols};
pub use crate::{
    infer::{ComputedCosts, Decoder, SymbolCosts},
    learn::{Acceleration, Accumulator, Adapter, Counts, Prior, Starts, Training},
    recognise::Bank,
    storage::Storable,
};

/// The [`Decoder`] for a model with any emissions.
pub type Viterbi<const N: usize, T, E> = Decoder<N, T, ComputedCosts<E>>;
