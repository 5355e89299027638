//! How quickly the gestures of one stream are made.
//!
//! One person's gestures vary far less in length than everyone's. Without this, a quick person's would be missed,
//! and a slow person's read as two.

use super::spotting::Profile;
use crate::recognise::paths::{BIT, cost_of_bits, rough_log2};

/// The pace is a mean over about this many gestures.
const GESTURES: i32 = 8;
/// A skip costs this much more than its model says, since skips are how junk passes for a gesture.
const SKIP_TOLL: i32 = BIT;
/// At twice the usual speed, a gesture pays this many bits less for each skip.
const SKIP_BITS: i32 = 5;

/// log₂ of the lengths of the last gestures over the usual ones of their classes, from -1 to 1 in units of [`BIT`].
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pace(i32);

impl Pace {
    pub const USUAL: Self = Self(0);

    /// Takes a gesture of this `length`.
    pub fn follow(&mut self, length: u16, profile: &Profile) {
        let surprise = rough_log2(length.into()) - self.log_length(profile);
        self.0 = (self.0 + surprise / GESTURES).clamp(-BIT, BIT);
    }

    /// log₂ of the length to expect of a class.
    #[inline(never)]
    pub fn log_length(self, profile: &Profile) -> i32 {
        cost_of_bits(profile.length) + self.0
    }

    /// The `cost` of a move that skips a state, at this pace.
    pub fn skip(self, cost: i32) -> i32 {
        (cost + SKIP_TOLL + SKIP_BITS * self.0).max(0)
    }

    /// The share of its class's usual gain to expect of a gesture. A quick one has fewer readings to gain by.
    pub fn share_of_gain(self) -> f32 {
        (BIT + self.0.min(0) / 2) as f32 * (1.0 / BIT as f32)
    }
}
