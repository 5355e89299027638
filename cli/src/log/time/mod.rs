//! A log's column of times: reading it, and turning its rows into readings at a steady rate.

mod clock;
mod rate;
mod resample;

pub use clock::Clock;
pub use rate::{Intervals, Rate};
pub use resample::{Resampler, Slot, Source};
