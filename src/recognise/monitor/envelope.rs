//! The range that one feature of one axis has kept to.

use bytemuck::{Pod, Zeroable};

use super::{Feature, HOLD, MEMORY, WARM_UP};
use crate::{learn::Estimate, number::Sum};

/// To raise an alarm, a value must pass the record by this many deviations. Gaussian noise breaks a record by
/// about a quarter of a deviation.
const MARGIN: f32 = 0.8;
/// It must also be this many deviations from the mean, since a record near the mean is easily broken by chance.
const LEAST_REACH: f32 = 3.5;
/// Jitter is skewed, and only a gross change in it is a fault.
const LEAST_JITTER_REACH: f32 = 5.0;
/// An envelope that is frozen cannot widen as chance breaks its records, and so allows more.
const LEAST_FROZEN_REACH: f32 = 6.0;
/// The deviation of a few values is often too small. So after n values, the margin is wider by the share `YOUTH` / n.
const YOUTH: f32 = 100.0;
/// As [`YOUTH`], for the least distance from the mean when frozen, since later values cannot correct the deviation.
const FROZEN_YOUTH: f32 = 1000.0;
/// A value is a lone spike if it is this many times as far out as the one before.
const LONE: f32 = 3.0;
/// A value moves the mean and the deviation as if it were no more than this many deviations out.
const MOST_PULL: f32 = 12.0;
/// A value sets no record further out than this, so that a wild one does not hide every later fault.
const MOST_RECORD: f32 = 256.0;
/// An accepted event may come again this share further from the mean, since its noise will differ.
const LEEWAY: f32 = 0.25;

/// Noise whose records on both sides are past [`LEAST_REACH`] has heavy tails. It may break them by this many times
/// as much again.
const TAILS: f32 = 2.0;
/// Both records this far out are proof of heavy tails. Gaussian noise seldom gets there in 100,000 readings.
const HEAVY: f32 = 4.5;
/// Records are stale if they span this many times what a whole epoch did.
const STALE: f32 = 4.0;
/// Stale records are replaced by the epoch's own, widened by this share of half its range, since an epoch is short.
const SLACK: f32 = 0.5;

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
    /// The records of this epoch alone.
    lately: [f32; 2],
}

impl Envelope {
    /// Whether each field may be negative.
    pub const SIGNED: [bool; 12] =
        [false, true, true, false, true, true, false, false, false, false, true, true];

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
        let severity = (beyond + self.recent[side]) / margin.max(self.tails());
        let reach = match feature {
            _ if !is_learning => LEAST_FROZEN_REACH * (1.0 + FROZEN_YOUTH / self.count),
            Feature::Jitter => LEAST_JITTER_REACH,
            _ => LEAST_REACH,
        };
        (severity > 1.0 && value - mean > reach * self.deviation).then_some(severity)
    }

    /// How far beyond its records the noise may go, if it has heavy tails. Faults and pulses seldom leave far
    /// records on both sides, and so are not taken for those.
    fn tails(&self) -> f32 {
        TAILS * (self.nearer_record() - LEAST_REACH * self.deviation)
    }

    /// How far the nearer record is from the mean.
    fn nearer_record(&self) -> f32 {
        (self.records[0] - self.mean()).min(self.records[1] + self.mean())
    }

    pub fn has_heavy_tails(&self) -> bool {
        self.nearer_record() > HEAVY * self.deviation
    }

    /// Whether the noise has heavy tails, and they reach `value`.
    pub fn is_in_tails(&self, value: f32) -> bool {
        let tails = self.tails();
        tails > 0.0 && (value - self.mean()).abs() < self.nearer_record() + tails
    }

    pub fn learn(&mut self, value: f32) {
        if self.count == 0.0 {
            let records = [value, -value];
            *self = Self { count: 1.0, mean: [value, 0.0], records, lately: records, ..Self::zeroed() };
            return;
        }
        let ([high, low], offset) = (self.mean, self.pull_of(value));
        let share = self.share();
        let mean = Sum::of(high, low + share * offset);
        self.deviation = self.widened(self.deviation, offset, share);
        (self.count, self.mean) = ((self.count + 1.0).min(MEMORY), [mean.high, mean.low]);
        self.stretch(if self.spans(value) { value } else { self.within(MOST_RECORD, value) });
    }

    /// How far `value` is from the mean, as far as it counts.
    fn pull_of(&self, value: f32) -> f32 {
        self.within(MOST_PULL, value) - self.mean[0] - self.mean[1]
    }

    /// A `deviation` after one more value, which is at this `offset` and counts for this `share` of them all.
    fn widened(&self, deviation: f32, offset: f32, share: f32) -> f32 {
        let z = offset / deviation;
        let growth = share * (z * z - 1.0);
        // √(1 + x) ≈ 1 + x / 2, which spares a chip with no FPU a root and three divisions.
        if growth.abs() < 1.0 / 64.0 {
            return deviation + deviation * (0.5 * growth);
        }
        Estimate::new(self.count, 0.0, deviation).with(Estimate::new(1.0, offset, 0.0)).deviation
    }

    /// Ends an epoch at this `value`. If that kept to a small part of the records, the rest is forgotten, and this
    /// gives the middle and the half span of what is left.
    pub fn end_epoch(&mut self, value: f32) -> Option<[f32; 2]> {
        let [high, low] = core::mem::replace(&mut self.lately, [value, -value]);
        let (middle, half) = (0.5 * (high - low), 0.5 * (high + low));
        let is_stale = 0.5 * (self.records[0] + self.records[1]) > STALE * half;
        is_stale.then(|| {
            if (self.mean() - middle).abs() > half {
                self.mean = [middle, 0.0];
            }
            (self.count, self.deviation) =
                (self.count.min(WARM_UP as f32), self.deviation.min(half.abs() / 3.0));
            (self.records, self.recent) = ([high + SLACK * half, low + SLACK * half], [0.0; 2]);
            [middle, half]
        })
    }

    pub fn spans(&self, value: f32) -> bool {
        value <= self.records[0] && -value <= self.records[1]
    }

    /// Takes `value` into the records alone.
    pub fn stretch(&mut self, value: f32) {
        for (side, value) in [value, -value].into_iter().enumerate() {
            let side = side % 2;
            self.lately[side] = self.lately[side].max(value);
            if value > self.records[side] {
                let rise = value - self.records[side];
                self.records[side] = value;
                self.recent[side] += rise;
                self.noted[side] = (self.noted[side] - rise).max(0.0);
            }
            self.recent[side] = faded(self.recent[side], 1.0 / HOLD as f32);
        }
    }

    /// Whether `value` is further out than even noise with heavy tails goes, if its deviation is `calm`.
    pub fn is_wild(&self, value: f32, calm: f32) -> bool {
        let reach = MOST_PULL * calm;
        (value - self.mean()).abs() > reach && self.mean() + reach != self.mean()
    }

    /// The deviation `calm`, after one more `value`.
    pub fn calmed(&self, calm: f32, value: f32) -> f32 {
        self.widened(calm, self.pull_of(value), self.share())
    }

    /// The share of the mean that the next value has.
    fn share(&self) -> f32 {
        if self.count < MEMORY { 1.0 / (self.count + 1.0) } else { 1.0 / (MEMORY + 1.0) }
    }

    /// Whether `value` is a lone spike of a size that noise with heavy tails has too.
    pub fn is_stray(&self, value: f32, previous: f32) -> bool {
        let (size, before) = ((value - self.mean()).abs(), (previous - self.mean()).abs());
        size < MOST_PULL * self.deviation && size > LONE * before
    }

    /// `value`, held within some `deviations` of the mean. While all values have been equal, there is no scale to hold it to.
    fn within(&self, deviations: f32, value: f32) -> f32 {
        let reach = deviations * self.deviation;
        if (value - self.mean()).abs() < reach || self.mean() + reach == self.mean() {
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
