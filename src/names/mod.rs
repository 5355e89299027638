//! The names that programs use for each kind of model. There is no logic here.

pub mod chains;
pub mod dense;
pub mod gaussian;
pub mod generic;
