//! The header's constants and plain structs, and the check that its sizes suit the Rust types.

use microhmm::{Error, ImageFault};

use crate::{Model, Scratch, Tracker, memory::Slot};

include!(concat!(env!("OUT_DIR"), "/header.rs"));

pub const N: usize = STATES as usize;
pub const M: usize = SYMBOLS as usize;

const _: () = assert!(SYMBOLS <= MISSING, "a symbol must fit a byte, beside MICROHMM_MISSING");

// These compare array types, since the compiler's message then gives the size that is needed.
const _: [u8; at_least::<Slot<Model>>(MODEL_BYTES)] = [0; MODEL_BYTES as usize];
const _: [u8; at_least::<Slot<Tracker>>(FILTER_BYTES)] = [0; FILTER_BYTES as usize];
const _: [u8; at_least::<Scratch>(TRAINER_BYTES)] = [0; TRAINER_BYTES as usize];
const _: [u8; Model::IMAGE_LEN] = [0; IMAGE_BYTES as usize];

const fn at_least<T>(declared: i32) -> usize {
    assert!(align_of::<T>() <= ALIGNMENT as usize, "MICROHMM_ALIGNMENT is too small");
    if size_of::<T>() > declared as usize { size_of::<T>() } else { declared as usize }
}

#[repr(C)]
pub struct Parameters {
    pub initial: [f32; N],
    pub transition: [[f32; N]; N],
    pub emission: [[f32; M]; N],
    pub end: [f32; N],
}

#[repr(C)]
pub struct Report {
    pub status: i32,
    pub iterations: u32,
    pub log_likelihood: f32,
}

/// One of the header's error codes.
pub struct Code(pub i32);

impl From<Error> for Code {
    fn from(error: Error) -> Self {
        Self(match error {
            Error::Entry { .. } => ERROR_ENTRY,
            Error::RowSum { .. } => ERROR_ROW_SUM,
            Error::Symbol { .. } => ERROR_SYMBOL,
            Error::Impossible { .. } | Error::CannotEnd { .. } => ERROR_IMPOSSIBLE,
            Error::NoData => ERROR_NO_DATA,
            Error::Setting { .. } => ERROR_SETTING,
            Error::Buffer { .. } | Error::Workspace { .. } | Error::TooLong { .. } => ERROR_SIZE,
            Error::Image(ImageFault::Erased) => ERROR_ERASED,
            Error::Image(ImageFault::Version { .. } | ImageFault::Kind { .. } | ImageFault::Shape { .. }) => {
                ERROR_INCOMPATIBLE
            }
            Error::Image(_) => ERROR_DAMAGED,
            _ => ERROR_OTHER,
        })
    }
}
