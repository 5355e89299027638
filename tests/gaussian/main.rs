//! Models over real numbers.
//!
//! Each shape is compiled anew, so most topics share one: three dense states on two axes.

#[path = "../support/mod.rs"]
mod support;

mod source;

mod accuracy;
mod adaptation;
mod bad_input;
mod learning;
mod recordings;
mod reference;
