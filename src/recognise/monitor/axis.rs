//! One axis by itself, whatever the state: its features, each in its envelope.

use bytemuck::{Pod, Zeroable};

use super::{
    Alarm, Feature, Reason, WARM_UP,
    envelope::{Envelope, faded},
};

/// The readings that are passed over at first. A sensor that is starting up gives junk, and there is no scale yet to tell it by.
const SETTLING: f32 = 16.0;
/// The readings that the mean and the jitter are taken over.
const SPAN: f32 = 32.0;
/// A step counts as no more than this many times the jitter, so that a change of state is not taken for vibration.
const MOST_STEP: f32 = 4.0;
/// A run of up to this many wild readings is a glitch. It is kept out of the mean and the jitter, whose
/// envelopes it would stretch for good.
const LONGEST_GLITCH: f32 = SPAN;
/// The share of a jump in level that the mean covers in [`SPAN`] readings.
const CATCH_UP: f32 = 0.64;

/// The readings of an epoch, at whose end stale records are forgotten. The first has 64, and each is as long as all
/// before it until they have this many, so that what a sensor did at first is soon forgotten.
const EPOCH: u32 = 2048;
const FIRST_EPOCH: u32 = 64;
/// A wild run that is too long for a glitch takes the age back to this, so that the epochs are short again.
const AFTER_BURST: f32 = 257.0;
/// Where the readings have heavy tails, their spikes shake the mean and the jitter. A finding of those must then be
/// this severe.
const SHAKEN: f32 = 2.0;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Axis {
    /// The readings that it has learnt from. It goes back by one epoch at the end of the second full one.
    age: f32,
    /// The wild readings in a row, up to just beyond the longest glitch.
    wild: f32,
    /// The deviation of the readings but for glitches. By this measure, a pulse that keeps coming stays a glitch.
    calm: f32,
    /// The latest value of each [`Feature`].
    features: [f32; 3],
    envelopes: [Envelope; 3],
}

impl Axis {
    pub const BLANK: Self = bytemuck::zeroed();

    pub const CELLS: usize = size_of::<Self>() / size_of::<f32>();

    /// Whether this one of its [`CELLS`](Self::CELLS) may be negative.
    pub fn is_signed(cell: usize) -> bool {
        let in_envelopes = cell.checked_sub(3 + Feature::ALL.len());
        in_envelopes.map_or(cell > 2, |cell| Envelope::SIGNED[cell % Envelope::SIGNED.len()])
    }

    /// The envelope of the readings themselves.
    pub fn readings(&self) -> &Envelope {
        &self.envelopes[0]
    }

    pub fn has_settled(&self) -> bool {
        self.age > SETTLING
    }

    /// Whether the axis has had a warm-up of its own. It may have been missing during the monitor's.
    pub fn is_warm(&self) -> bool {
        self.age >= WARM_UP as f32
    }

    /// Takes a value of the axis whose number is `axis`, and judges its features.
    pub fn update(&mut self, axis: usize, value: f32, is_learning: bool) -> Option<Alarm> {
        let is_learning = is_learning || !self.is_warm();
        if is_learning {
            self.age += 1.0;
        }
        if !self.has_settled() {
            self.features = [value, value, 0.0];
            return None;
        }
        // The states judge a stray, since they have learnt the tails.
        let is_stray = self.readings().is_stray(value, self.features[0]);
        let is_wild = self.age > SETTLING + SPAN && self.readings().is_wild(value, self.calm);
        self.wild = if is_wild { (self.wild + 1.0).min(LONGEST_GLITCH + 2.0) } else { 0.0 };
        let is_glitch = is_wild && self.wild <= LONGEST_GLITCH;
        if is_learning && self.wild == LONGEST_GLITCH + 1.0 {
            self.age = self.age.min(AFTER_BURST);
        }
        if is_glitch {
            self.features[0] = value;
        } else {
            self.smooth(value);
            if is_learning && self.readings().count > 0.0 {
                self.calm = self.readings().calmed(self.calm, value);
            }
        }

        let (is_warm, in_use) = (self.is_warm(), if self.age < SETTLING + SPAN || is_glitch { 1 } else { 3 });
        let mut worst = None;
        for (index, of) in Feature::ALL.into_iter().enumerate().take(in_use) {
            let value = self.features[index];
            let severity = self.envelopes[index].judge(of, value, is_learning).filter(|&severity| match of {
                Feature::Reading => !is_stray,
                _ => severity > SHAKEN || !self.readings().has_heavy_tails(),
            });
            let alarm = severity.map(|severity| Alarm::new(Reason::Level { axis, of }, severity));
            worst = Alarm::worse(worst, alarm.filter(|_| is_warm));
            let envelope = &mut self.envelopes[index];
            // A glitch widens the deviation only as one reading would.
            if is_learning && is_glitch && self.wild > 1.0 {
                envelope.stretch(value);
            } else if is_learning {
                envelope.learn(value);
            }
            if !is_warm {
                envelope.trust_records();
            }
        }
        worst
    }

    /// Whether the last reading that it learnt from filled an epoch.
    pub fn has_full_epoch(&self) -> bool {
        let age = self.age as u32;
        age >= 2 * EPOCH || age >= FIRST_EPOCH && age.is_power_of_two()
    }

    /// Forgets stale records. If the readings had any, gives the middle and the half span of the epoch's.
    pub fn end_epoch(&mut self) -> Option<[f32; 2]> {
        self.age = self.age.min(EPOCH as f32);
        let [readings, means, jitters] = &mut self.envelopes;
        let [reading, mean, jitter] = &mut self.features;
        let span = readings.end_epoch(*reading);
        if let Some([middle, half]) = span {
            self.calm = readings.deviation;
            if (*mean - middle).abs() > half || *jitter > 2.0 * half {
                (*mean, *jitter) = (middle, readings.deviation);
            }
        }
        means.end_epoch(*mean);
        jitters.end_epoch(*jitter);
        span
    }

    fn smooth(&mut self, value: f32) {
        let ([previous, mean, jitter], taken) = (self.features, self.age - SETTLING);
        let share = if taken < SPAN { 1.0 / taken } else { 1.0 / SPAN };
        let mut step = (value - previous).abs();
        if taken > SPAN {
            step = step.min(MOST_STEP * jitter.max(self.envelopes[2].mean()));
        }
        // A run that proves too long for a glitch counts from its start.
        let pull = if self.wild == LONGEST_GLITCH + 1.0 { CATCH_UP } else { share };
        self.features = [value, mean + pull * (value - mean), faded(jitter, share) + share * step];
    }

    pub fn clear_notes(&mut self) {
        self.envelopes.iter_mut().for_each(Envelope::clear_notes);
    }

    pub fn note(&mut self) {
        if self.is_warm() {
            self.envelopes.iter_mut().zip(self.features).for_each(|(envelope, value)| envelope.note(value));
        }
    }

    pub fn allow(&mut self) {
        if self.is_warm() {
            self.envelopes.iter_mut().zip(self.features).for_each(|(envelope, value)| envelope.allow(value));
        }
    }

    pub fn accept(&mut self) {
        self.envelopes.iter_mut().for_each(Envelope::accept);
    }
}
