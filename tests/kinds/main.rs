//! Compact tables, channels, tied states and weights, alone and nested; and the stored forms of every kind.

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

mod accuracy;
mod cases;
mod compact;
mod images;
mod learning;
mod refusals;
mod text;
