//! What the device does: it tracks the state, and raises an alarm when its readings surprise it.

use microhmm::{Adaptation, Adapter, Error, Filter, Hmm, Sample};

use crate::pump::{LEVELS, STATES};

const SETTINGS: Adaptation = Adaptation::new().half_life(2_000);
/// How many standard deviations above the healthy mean the threshold lies.
const DEVIATIONS: f64 = 5.0;

pub struct Monitor {
    pub hmm: Hmm<STATES, LEVELS>,
    tracker: Tracker,
}

enum Tracker {
    Frozen(Filter<STATES>),
    Adapting(Box<Adapter<STATES, LEVELS, 64>>),
}

/// Means over one shift's readings.
#[derive(Clone, Copy, Default)]
pub struct Shift {
    /// -ln P(reading | the past), in nats.
    pub surprise: f64,
    /// How often the likeliest state was the true one, which only a simulation can know.
    pub accuracy: f64,
}

impl Monitor {
    pub fn frozen(hmm: Hmm<STATES, LEVELS>) -> Self {
        Self { hmm, tracker: Tracker::Frozen(Filter::new()) }
    }

    pub fn adapting(hmm: Hmm<STATES, LEVELS>) -> Self {
        Self { hmm, tracker: Tracker::Adapting(Box::new(Adapter::new())) }
    }

    pub fn watch(&mut self, samples: &[Sample]) -> Result<Shift, Error> {
        let (mut shift, share) = (Shift::default(), 1.0 / samples.len() as f64);
        for &Sample { state, symbol } in samples {
            shift.surprise += share * f64::from(self.filter().surprise(&self.hmm, symbol)?);
            match &mut self.tracker {
                Tracker::Frozen(filter) => filter.update(&self.hmm, symbol)?,
                Tracker::Adapting(adapter) => adapter.push(&mut self.hmm, &SETTINGS, symbol)?,
            }
            let belief = self.filter().belief();
            shift.accuracy += share * f64::from(belief.iter().all(|&p| p <= belief[usize::from(state)]));
        }
        Ok(shift)
    }

    fn filter(&self) -> &Filter<STATES> {
        match &self.tracker {
            Tracker::Frozen(filter) => filter,
            Tracker::Adapting(adapter) => adapter.filter(),
        }
    }
}

/// The surprise above which a shift raises an alarm, from shifts that are known to be healthy.
pub fn threshold(healthy: &[Shift]) -> f64 {
    let count = healthy.len() as f64;
    let mean = healthy.iter().map(|shift| shift.surprise).sum::<f64>() / count;
    let variance = healthy.iter().map(|shift| (shift.surprise - mean).powi(2)).sum::<f64>() / (count - 1.0);
    mean + DEVIATIONS * variance.sqrt()
}
