//! What a spotter needs beside the models.

use core::fmt;

use super::{pace::Pace, track::GAIN_PLACES};
use crate::{Error, Setting, kernel::Log2, number::shifted};

/// What the samples of one class were like: two means, each with its deviation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Profile {
    /// Of log₂ of their lengths.
    pub length: f32,
    pub length_deviation: f32,
    /// Of the bits by which they beat the background.
    pub gain: f32,
    pub gain_deviation: f32,
}

/// The confidence below which a gesture is taken for junk, unless the user says otherwise.
pub const LEAST_CONFIDENCE: f32 = 0.01;
const MOST_SWITCH_BITS: f32 = 63.0;
/// The range of each figure of a [`Profile`].
pub const RANGES: [[f32; 2]; 4] = [[0.0, 16.0], [0.125, 16.0], [-4096.0, 4096.0], [1.0, 4096.0]];

impl Profile {
    pub const fn figures(&self) -> [f32; 4] {
        [self.length, self.length_deviation, self.gain, self.gain_deviation]
    }

    /// The normal distribution function at `gain`, as the logistic curve that is within 0.01 of it.
    pub fn confidence(&self, gain: i16, pace: Pace) -> f32 {
        const BITS_PER_DEVIATION: f32 = 2.455;
        let gain = f32::from(gain) * const { 1.0 / (1 << GAIN_PLACES) as f32 };
        let z = (gain - self.gain * pace.share_of_gain()) / self.gain_deviation;
        let log_odds = Log2(i64::from((z * (-BITS_PER_DEVIATION * 65_536.0)) as i32) << (Log2::PLACES - 16));
        1.0 / (1.0 + shifted(log_odds.mantissa(), log_odds.whole()))
    }
}

/// The background and the thresholds with which a [`Spotter`](crate::Spotter) follows a bank of `K` classes.
///
/// [`learn`](Self::learn) takes them from samples, and [`reject_below`](Self::reject_below) is the one setting.
/// `Display` writes source code for a `static`, which stays in flash:
///
/// ```
/// use microhmm::Spotting;
///
/// static SPOTTING: Spotting<2> = match Spotting::new(16.0, [Some([4.5, 0.3, 40.0, 15.0]), None], 0.01) {
///     Ok(spotting) => spotting,
///     Err(_) => panic!("a figure is out of range"),
/// };
/// assert!(SPOTTING.to_string().contains("Some([4.5, 0.3, 40.0, 15.0])"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[must_use]
pub struct Spotting<const K: usize> {
    pub(super) switch: f32,
    pub(super) profiles: [Option<Profile>; K],
    pub(super) least_confidence: f32,
}

impl<const K: usize> Spotting<K> {
    /// From the figures that `Display` writes.
    ///
    /// - `switch`: the bits that the background pays to change its state, from 0 to 63.
    /// - `classes`: for each that is reported, the mean of log₂ of its lengths (0 to 16) and their deviation
    ///   (0.125 to 16), then the mean of the bits by which it beats the background (within ±4,096) and their
    ///   deviation (1 to 4,096).
    /// - `least_confidence`: as for [`reject_below`](Self::reject_below).
    ///
    /// # Errors
    /// [`Error::Setting`] with the first that is out of its range.
    pub const fn new(
        switch: f32,
        classes: [Option<[f32; 4]>; K],
        least_confidence: f32,
    ) -> Result<Self, Error> {
        let (mut spotting, mut class) = (Self { switch, profiles: [None; K], least_confidence }, 0);
        spotting.switch = match Setting::Spotting.check(switch, MOST_SWITCH_BITS) {
            Ok(switch) => switch,
            Err(error) => return Err(error),
        };
        while class < K {
            if let Some(figures @ [length, length_deviation, gain, gain_deviation]) = classes[class] {
                let mut index = 0;
                while index < figures.len() {
                    let (value, [least, most]) = (figures[index], RANGES[index]);
                    if !(least <= value && value <= most) {
                        return Err(Error::Setting { setting: Setting::Spotting, value });
                    }
                    index += 1;
                }
                spotting.profiles[class] = Some(Profile { length, length_deviation, gain, gain_deviation });
            }
            class += 1;
        }
        spotting.reject_below(least_confidence)
    }

    /// Trades misses against false events: a gesture whose [`confidence`](crate::Gesture::confidence) is lower is
    /// not reported. It is about the share of real gestures that is given up. `learn` starts it at 0.01.
    ///
    /// # Errors
    /// [`Error::Setting`] unless it is from 0 to 1.
    pub const fn reject_below(self, confidence: f32) -> Result<Self, Error> {
        match Setting::Confidence.check(confidence, 1.0) {
            Ok(least_confidence) => Ok(Self { least_confidence, ..self }),
            Err(error) => Err(error),
        }
    }

    /// The arguments of [`new`](Self::new).
    #[doc(hidden)]
    pub fn figures(&self) -> (f32, impl Iterator<Item = Option<[f32; 4]>>, f32) {
        let classes = self.profiles.iter().map(|profile| profile.as_ref().map(Profile::figures));
        (self.switch, classes, self.least_confidence)
    }
}

impl<const K: usize> fmt::Display for Spotting<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (switch, mut classes, least_confidence) = self.figures();
        writeln!(f, "match microhmm::Spotting::new({switch:?}, [")?;
        classes.try_for_each(|class| writeln!(f, "    {class:?},"))?;
        writeln!(f, "], {least_confidence:?}) {{")?;
        f.write_str("    Ok(spotting) => spotting,\n    Err(_) => panic!(\"a figure is out of range\"),\n}")
    }
}
