//! `Spotter` on endless streams: of gestures, of what is no gesture, and of real recordings.

#[path = "../support/mod.rs"]
mod support;

// The models, the readers and the scoring of the examples, of which these tests use only a part.
#[path = "../../examples/spot/models.rs"]
mod models;
#[allow(dead_code)]
#[path = "../../examples/digits/samples.rs"]
mod samples;
#[path = "../../examples/spot/stream.rs"]
mod stream;
#[path = "../../examples/common/table.rs"]
mod table;
#[path = "../../examples/spot/trial.rs"]
mod trial;

mod images;
mod recordings;
mod refusals;
mod streams;
mod strokes;
mod styles;
