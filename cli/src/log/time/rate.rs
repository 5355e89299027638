//! Chooses the rate of readings from the intervals between rows.

use std::ops::Range;

use crate::log::{Fault, Options};

/// A wait of more steps than this ends a sequence, unless rows last that long.
const GAP_STEPS: f64 = 1000.0;
/// How far an interval may stray from the usual one, as a share of it, and still be jitter.
const JITTER: f64 = 0.5;

/// The intervals between the rows of sequences.
pub struct Intervals {
    /// Those that go forward, from the shortest.
    forward: Vec<f32>,
    /// How many are zero.
    repeated: usize,
    /// The longest that is kept up for three rows running.
    sustained: f64,
}

/// How rows become readings. All three are in the unit of the times.
#[derive(Clone, Copy)]
pub struct Rate {
    pub step: f64,
    /// The longest that a row lasts.
    pub hold: f64,
    /// A longer wait ends a sequence.
    pub gap: f64,
    /// Whether the logger wrote at this very rate, so that a row is a reading however its clock drifts.
    pub is_native: bool,
}

impl Intervals {
    pub fn of(times: &[f64], sequences: impl Iterator<Item = Range<usize>>) -> Self {
        let mut intervals = Self { forward: Vec::new(), repeated: 0, sustained: 0.0 };
        for times in sequences.map(|range| &times[range]) {
            let all = || times.windows(2).map(|pair| pair[1] - pair[0]);
            intervals
                .forward
                .extend(all().filter(|&interval| interval > 0.0).map(|interval| interval as f32));
            intervals.repeated += all().filter(|&interval| interval == 0.0).count();
            let shortest = |four: &[f64]| (four[1] - four[0]).min(four[2] - four[1]).min(four[3] - four[2]);
            intervals.sustained = times.windows(4).map(shortest).fold(intervals.sustained, f64::max);
        }
        intervals.forward.sort_unstable_by(f32::total_cmp);
        intervals
    }

    /// The mean of those that differ from the median only by jitter.
    pub fn usual(&self) -> Option<f64> {
        let median = f64::from(*self.forward.get(self.forward.len().saturating_sub(1) / 2)?);
        let near = self
            .forward
            .iter()
            .map(|&interval| f64::from(interval))
            .filter(|&interval| is_about(median, interval));
        Some(rounded(near.clone().sum::<f64>() / near.count() as f64))
    }

    /// Says how they are uneven, if that is by more than jitter.
    pub fn unevenness(&self) -> Option<String> {
        let usual = self.usual()?;
        let is_stray = |&&interval: &&f32| !is_about(usual, interval.into());
        let strays = self.repeated + self.forward.iter().filter(is_stray).count();
        let shortest = if self.repeated > 0 { 0.0 } else { rounded(self.forward[0].into()) };
        let (longest, all) = (rounded((*self.forward.last()?).into()), self.repeated + self.forward.len());
        (strays > 0).then(|| {
            format!("the times are uneven: {strays} of {all} intervals are not about {usual}, and they run from {shortest} to {longest}")
        })
    }

    /// A logger that writes on change, or slowly when idle, waits long either often or several times
    /// running. A wait well beyond those is an outage.
    fn longest_habit(&self) -> f64 {
        let rare = (self.forward.len() / 100).max(4);
        let often = self.forward.len().checked_sub(rare).map_or(0.0, |index| self.forward[index].into());
        rounded(self.sustained.max(often).max(self.usual().unwrap_or(0.0)))
    }
}

impl Rate {
    /// Takes what the options give, and the rest from the intervals.
    pub fn choose(options: &Options, intervals: &Intervals) -> Result<Self, Fault> {
        let usual = intervals.usual();
        if options.step.is_none() && intervals.repeated >= intervals.forward.len().max(1) {
            return Err(Fault::TimesRepeat);
        }
        let step = options.step.or(usual).unwrap_or(1.0);
        let hold = options.hold.unwrap_or((1.0 + JITTER) * intervals.longest_habit().max(step));
        let gap = options.gap.unwrap_or(hold.max(GAP_STEPS * step));
        let is_native = usual.is_some_and(|usual| (usual - step).abs() <= 0.05 * step);
        Ok(Self { step, hold, gap, is_native })
    }

    /// Whether two rows this far apart are successive readings.
    pub fn is_one_step(&self, interval: f64) -> bool {
        self.is_native && is_about(self.step, interval)
    }
}

fn is_about(usual: f64, interval: f64) -> bool {
    (interval - usual).abs() < JITTER * usual
}

/// To four figures, or to a whole number if that has more, so that a day is 86,400 s.
fn rounded(interval: f64) -> f64 {
    if interval >= 1000.0 { interval.round() } else { format!("{interval:.3e}").parse().unwrap_or(interval) }
}
