//! An adapter that never forgets, written plainly in f64 from the rules in the manual.

use std::array::from_fn;

use microhmm::{Error, Location};

use crate::{device::Model, support::oracle::Expected};

pub type Reading = Option<u8>;
type Row = [f64; 2];

/// What a sequence that cannot end has to leave as it found it.
#[derive(Clone)]
pub struct Learnt {
    pub counts: Expected<2, 3>,
    nats: f64,
    readings: f64,
}

pub struct Reference {
    pub start: Model,
    pub learnt: Learnt,
    before_sequence: Learnt,
    pub position: u64,
    pub belief: Option<Row>,
    pub ln_likelihood: f64,
    /// Each reading, and whether it is learnt from.
    pub window: Vec<(Reading, bool)>,
    window_nats: f64,
    /// The belief before the window, and whether the reading there was learnt from.
    before: Option<(Row, bool)>,
    /// How much of the allowance for missing readings is spent.
    pub gap: u32,
}

fn weights(hmm: &Model, reading: Reading) -> Row {
    hmm.emission().map(|row| reading.map_or(1.0, |symbol| row[usize::from(symbol)].into()))
}

fn ending(hmm: &Model) -> Row {
    hmm.end().map_or([1.0; 2], |end| end.map(f64::from))
}

fn times(a: Row, b: Row) -> Row {
    from_fn(|i| a[i] * b[i])
}

fn sum(row: Row) -> f64 {
    row.iter().sum()
}

fn normalised(row: Row) -> Row {
    row.map(|value| value / sum(row))
}

fn forward(hmm: &Model, belief: Option<Row>, reading: Reading) -> Row {
    let into = |to: usize| hmm.transition().map(|row| f64::from(row[to]));
    let predicted =
        belief.map_or(hmm.initial().map(f64::from), |belief| from_fn(|to| sum(times(belief, into(to)))));
    times(predicted, weights(hmm, reading))
}

impl Reference {
    pub fn new(start: &Model) -> Self {
        let learnt = Learnt { counts: Expected::ZERO, nats: 0.0, readings: 0.0 };
        Self {
            start: start.clone(),
            before_sequence: learnt.clone(),
            learnt,
            position: 0,
            belief: None,
            ln_likelihood: 0.0,
            window: Vec::new(),
            window_nats: 0.0,
            before: None,
            gap: 0,
        }
    }

    pub fn check(&self, hmm: &Model, reading: Reading) -> Result<(), Error> {
        let at = Location { sequence: None, position: self.position };
        match reading {
            Some(value @ 3..) => Err(Error::Symbol { value: value.into(), symbols: 3, at }),
            _ if sum(forward(hmm, self.belief, reading)) == 0.0 => Err(Error::Impossible { at }),
            _ => Ok(()),
        }
    }

    pub fn record(&mut self, hmm: &Model, reading: Reading, is_paused: bool) {
        let alpha = forward(hmm, self.belief, reading);
        (self.belief, self.position) = (Some(normalised(alpha)), self.position + 1);
        self.ln_likelihood += sum(alpha).ln();
        let is_counted = !is_paused && (reading.is_some() || self.gap < 48);
        self.window.push((reading, is_counted));
        if reading.is_some() {
            self.window_nats += sum(alpha).ln();
            self.gap = self.gap.saturating_sub(2);
        } else {
            self.gap += u32::from(is_counted);
        }
    }

    /// The log-likelihood of the sequence if it ends here.
    pub fn ended(&self, hmm: &Model) -> Result<f64, Error> {
        match self.belief.map_or(1.0, |belief| sum(times(belief, ending(hmm)))) {
            0.0 => Err(Error::CannotEnd { at: Location { sequence: None, position: self.position - 1 } }),
            end => Ok(self.ln_likelihood + end.ln()),
        }
    }

    fn scored(&self) -> (f64, f64) {
        let present = self.window.iter().filter(|(reading, _)| reading.is_some()).count() as f64;
        let kept = 0.5f64.powf(present / 1_000.0);
        (self.learnt.nats * kept + self.window_nats, self.learnt.readings * kept + present)
    }

    pub fn score(&self) -> f64 {
        let (nats, readings) = self.scored();
        if readings > 0.0 { nats / readings } else { 0.0 }
    }

    /// Smooths over the window, and counts each reading that is learnt from with the move out of it.
    pub fn close_window(&mut self, hmm: &Model, ends: bool) {
        (self.learnt.nats, self.learnt.readings) = self.scored();
        let teaches = self
            .window
            .iter()
            .any(|&(reading, is_counted)| is_counted && (reading.is_some() || self.gap < 48));
        // Each step's belief, whether it is learnt from, and its reading if it is in the window.
        let mut steps = Vec::from_iter(self.before.map(|(belief, is_counted)| (belief, is_counted, None)));
        for (reading, is_counted) in self.window.drain(..) {
            let belief = normalised(forward(hmm, steps.last().map(|step| step.0), reading));
            steps.push((belief, is_counted && teaches, Some(reading)));
        }
        let (counts, moves) = (&mut self.learnt.counts, hmm.transition().map(|row| row.map(f64::from)));
        let (mut beta, mut ahead) = (if ends { ending(hmm) } else { [1.0; 2] }, None);
        for (t, &(alpha, is_counted, reading)) in steps.iter().enumerate().rev() {
            let (total, gamma) = (sum(times(alpha, beta)), normalised(times(alpha, beta)));
            for from in (0..2).filter(|_| is_counted) {
                match ahead {
                    Some(ahead) if teaches => {
                        for (count, onward) in
                            counts.transition[from].iter_mut().zip(times(moves[from], ahead))
                        {
                            *count += alpha[from] * onward / total;
                        }
                    }
                    None if ends && hmm.end().is_some() => counts.end[from] += gamma[from],
                    _ => {}
                }
                if let Some(Some(symbol)) = reading {
                    counts.emission[from][usize::from(symbol)] += gamma[from];
                }
                if t == 0 && reading.is_some() {
                    counts.initial[from] += gamma[from];
                }
            }
            let next = normalised(times(beta, weights(hmm, reading.flatten())));
            (beta, ahead) = (moves.map(|row| sum(times(row, next))), Some(next));
        }
        self.before = self.belief.zip(steps.last().map(|step| step.1));
        self.window_nats = 0.0;
    }

    pub fn begin_sequence(&mut self) {
        let learnt = self.learnt.clone();
        *self = Self { before_sequence: learnt.clone(), learnt, gap: self.gap, ..Self::new(&self.start) };
    }

    /// Takes the sequence back, unless it has learnt from a window that ends past `longest` readings.
    pub fn drop_sequence(&mut self, longest: u64) {
        let counts = self.learnt.counts.clone();
        self.learnt = self.before_sequence.clone();
        if self.position - self.window.len() as u64 > longest {
            self.learnt.counts = counts;
        }
        self.begin_sequence();
    }

    pub fn restore(&mut self) {
        (self.learnt.nats, self.learnt.readings, self.gap) = (0.0, 0.0, 0);
        self.begin_sequence();
    }
}
