//! Spotting: finding gestures in a stream that has no pauses to cut at.
//!
//! The stream is decoded as a loop. At a *boundary* it may begin a gesture of any class, or leave one reading
//! to the background. `track` steps the paths through one class, `endings` remembers how the last boundaries
//! were reached, `pace` follows the user's speed, and `spotter` joins them. `spotting` holds the figures that `learn` takes
//! from samples.

mod background;
mod endings;
mod learn;
mod pace;
mod shortlist;
mod spotter;
mod spotting;
mod track;

pub use spotter::{Gesture, Spotter};
pub use spotting::Spotting;
