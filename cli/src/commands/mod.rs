//! One file for each command, with its `Arguments` and its `run`.

pub mod decode;
pub mod export;
mod files;
pub mod import;
pub mod inspect;
pub mod merge;
pub mod monitor;
pub mod spot;
pub mod test;
pub mod train;
