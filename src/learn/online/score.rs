//! The recent log-likelihood per reading.

use super::ageing::survival;
use crate::Probability;

/// In readings.
const HALF_LIFE: u32 = 1_000;

/// A decaying mean.
#[derive(Clone, Copy, Debug)]
struct Mean {
    nats: f32,
    readings: f32,
}

#[derive(Clone, Debug)]
pub struct Score {
    /// Over the windows so far.
    mean: Mean,
    /// `mean` as it was when the sequence began.
    before_sequence: Mean,
    /// The part of the filter's likelihood that is in `mean` already, or is not to be scored.
    mark: Probability,
}

impl Score {
    pub const NEW: Self = {
        let zero = Mean { nats: 0.0, readings: 0.0 };
        Self { mean: zero, before_sequence: zero, mark: Probability::ONE }
    };

    /// The score, with the `readings` of an open window that took the filter to `likelihood`.
    pub fn value(&self, likelihood: Probability, readings: usize) -> f32 {
        let Mean { nats, readings } = self.extended(likelihood, readings);
        if readings > 0.0 { nats / readings } else { 0.0 }
    }

    /// Takes in a window whose `readings` took the filter to `likelihood`.
    pub fn add(&mut self, likelihood: Probability, readings: usize) {
        (self.mean, self.mark) = (self.extended(likelihood, readings), likelihood);
    }

    /// The log-likelihood of the open window, which took the filter to `likelihood`.
    pub fn window_nats(&self, likelihood: Probability) -> f32 {
        likelihood.ln_ratio(self.mark)
    }

    /// Leaves out a step of the filter. With ends, even a missing reading lowers the likelihood.
    #[inline(never)]
    pub fn skip(&mut self, before: Probability, after: Probability) {
        self.mark = after.over(before.over(self.mark));
    }

    pub fn begin_sequence(&mut self) {
        (self.before_sequence, self.mark) = (self.mean, Probability::ONE);
    }

    pub fn forget_sequence(&mut self) {
        self.mean = self.before_sequence;
    }

    #[inline(never)]
    fn extended(&self, likelihood: Probability, readings: usize) -> Mean {
        if readings == 0 {
            return self.mean;
        }
        let kept = survival(readings as f32, HALF_LIFE);
        Mean {
            nats: self.mean.nats * kept + self.window_nats(likelihood),
            readings: self.mean.readings * kept + readings as f32,
        }
    }
}
