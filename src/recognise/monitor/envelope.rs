//! The range that one feature of one axis has kept to.

use bytemuck::{Pod, Zeroable};

use super::{Feature, HOLD, MEMORY};
use crate::{learn::Estimate, number::Sum};

/// An alarm takes this many deviations beyond the record. Gaussian noise breaks one by about a quarter.
const MARGIN: f32 = 0.8;
/// It also takes this many from the mean, since chance breaks a low record easily.
const LEAST_REACH: f32 = 3.5;
/// Jitter is skewed, and only a gross change in it is a fault.
const LEAST_JITTER_REACH: f32 = 5.0;
/// An envelope that is frozen cannot widen as chance breaks its records, and so allows more.
const LEAST_FROZEN_REACH: f32 = 6.0;
/// The deviation of a young envelope is often too small. Its margin is wider by this count over its own.
const YOUTH: f32 = 100.0;
/// The same for the reach of a frozen one, which has to last.
const FROZEN_YOUTH: f32 = 1000.0;
/// A value is a lone spike if it is this many times as far out as the one before.
const LONE: f32 = 3.0;
/// A value moves the mean and the deviation as if it were no more than this many deviations out.
const MOST_PULL: f32 = 12.0;
/// A value sets no record further out than this, so that a wild one does not hide every later fault.
const MOST_RECORD: f32 = 256.0;
/// An accepted event may come again this share further from the mean, since its noise will differ.
const LEEWAY: f32 = 0.25;

/// The mean, the deviation and the records of a feature. Each pair is for the values, and then their negatives.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Envelope {
    pub count: f32,
    /// The two halves of a [`Sum`], since a step of the mean may be far below its last place.
    mean: [f32; 2],
    pub deviation: f32,
    records: [f32; 2],
    /// How much of each record is too recent to trust. Without this, a steady climb would never be far beyond one.
    recent: [f32; 2],
    /// How far each record would move if the last event were accepted.
    noted: [f32; 2],
}

impl Envelope {
    /// Whether each field may be negative.
    pub const SIGNED: [bool; 10] = [false, true, true, false, true, true, false, false, false, false];

    pub fn mean(&self) -> f32 {
        self.mean[0]
    }

    /// The severity of `value`, if it is far enough out to have one.
    pub fn judge(&self, feature: Feature, value: f32, is_learning: bool) -> Option<f32> {
        let side = usize::from(value < self.mean());
        let (value, mean) = if side == 0 { (value, self.mean()) } else { (-value, -self.mean()) };
        let beyond = value - self.records[side];
        if beyond <= 0.0 || self.count == 0.0 {
            return None;
        }
        let margin = MARGIN * self.deviation * (1.0 + YOUTH / self.count);
        let severity = (beyond + self.recent[side]) / margin;
        let reach = match feature {
            _ if !is_learning => LEAST_FROZEN_REACH * (1.0 + FROZEN_YOUTH / self.count),
            Feature::Jitter => LEAST_JITTER_REACH,
            _ => LEAST_REACH,
        };
        (severity > 1.0 && value - mean > reach * self.deviation).then_some(severity)
    }

    pub fn learn(&mut self, value: f32) {
        if self.count == 0.0 {
            *self = Self { count: 1.0, mean: [value, 0.0], records: [value, -value], ..Self::zeroed() };
            return;
        }
        let [high, low] = self.mean;
        let offset = self.within(MOST_PULL, value) - high - low;
        let both = Estimate::new(self.count, 0.0, self.deviation).with(Estimate::new(1.0, offset, 0.0));
        let mean = Sum::of(high, low + both.mean);
        (self.count, self.mean, self.deviation) =
            (both.count.min(MEMORY), [mean.high, mean.low], both.deviation);
        self.stretch(self.within(MOST_RECORD, value));
    }

    /// Takes `value` into the records alone.
    pub fn stretch(&mut self, value: f32) {
        for (side, value) in [value, -value].into_iter().enumerate() {
            let rise = (value - self.records[side % 2]).max(0.0);
            self.records[side % 2] = self.records[side % 2].max(value);
            self.recent[side % 2] = faded(self.recent[side % 2] + rise, 1.0 / HOLD as f32);
            self.noted[side % 2] = (self.noted[side % 2] - rise).max(0.0);
        }
    }

    /// Whether `value` is further out than even noise with heavy tails goes, if its deviation is `calm`.
    pub fn is_wild(&self, value: f32, calm: f32) -> bool {
        let reach = MOST_PULL * calm;
        self.mean() + reach != self.mean() && (value - self.mean()).abs() > reach
    }

    /// The deviation `calm`, after one more `value`.
    pub fn widened(&self, calm: f32, value: f32) -> f32 {
        let offset = self.within(MOST_PULL, value) - self.mean();
        Estimate::new(self.count.max(1.0), 0.0, calm).with(Estimate::new(1.0, offset, 0.0)).deviation
    }

    /// Whether `value` is a lone spike of a size that noise with heavy tails has too.
    pub fn is_stray(&self, value: f32, previous: f32) -> bool {
        let (size, before) = ((value - self.mean()).abs(), (previous - self.mean()).abs());
        size < MOST_PULL * self.deviation && size > LONE * before
    }

    /// `value`, held within some `deviations` of the mean. While all values have been equal, there is no scale to hold it to.
    fn within(&self, deviations: f32, value: f32) -> f32 {
        let reach = deviations * self.deviation;
        if self.mean() + reach == self.mean() {
            return value;
        }
        value.max(self.mean() - reach).min(self.mean() + reach)
    }

    pub fn trust_records(&mut self) {
        self.recent = [0.0; 2];
    }

    pub fn clear_notes(&mut self) {
        self.noted = [0.0; 2];
    }

    pub fn note(&mut self, value: f32) {
        let [high, low] = self.shortfall(value);
        self.noted = [self.noted[0].max(high), self.noted[1].max(low)];
    }

    /// Makes room for `value`, which is part of an event that has been accepted.
    pub fn allow(&mut self, value: f32) {
        let [high, low] = self.shortfall(value);
        self.records = [self.records[0] + high, self.records[1] + low];
    }

    /// How far each record is from allowing the like of `value`. An ordinary value asks for nothing.
    fn shortfall(&self, value: f32) -> [f32; 2] {
        let offset = value - self.mean();
        [(value, offset, self.records[0]), (-value, -offset, self.records[1])].map(
            |(value, offset, record)| {
                let is_far = value >= record || offset > LEAST_REACH * self.deviation;
                if is_far { (value + LEEWAY * offset - record).max(0.0) } else { 0.0 }
            },
        )
    }

    pub fn accept(&mut self) {
        self.records = [self.records[0] + self.noted[0], self.records[1] + self.noted[1]];
        self.clear_notes();
    }
}

/// Takes a `share` off a size, and stops short of subnormal numbers, which are slow on some processors.
pub fn faded(size: f32, share: f32) -> f32 {
    if size > f32::MIN_POSITIVE * MEMORY { size - size * share } else { 0.0 }
}
