//! `Bank` and `Classifier` as firmware uses them: on movement that is no gesture, and in any order of calls.

#[path = "../support/mod.rs"]
mod support;

// The models and the reader of examples/digits, of which these tests use only a part.
#[allow(dead_code)]
#[path = "../../examples/digits/recogniser.rs"]
mod recogniser;
#[allow(dead_code)]
#[path = "../../examples/digits/samples.rs"]
mod samples;
#[path = "../../examples/common/table.rs"]
mod table;

mod call_orders;
mod digits;
mod reference;
mod score;
