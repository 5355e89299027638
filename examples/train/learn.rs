//! Training, for a number of states and bins that is only known at run time.
//!
//! Firmware names its `Hmm<N, M>` once. Here each number of states has its own function, and all
//! share the largest `M`: the symbols past the real ones start at probability zero, and so stay there.

use std::{array, ops::ControlFlow};

use indicatif::{ProgressBar, ProgressStyle};
use microhmm::{Error, Group, Hmm, Report, Trainer, Viterbi, Workspace};

use crate::symbols::{MOST_SYMBOLS, Symbols};

pub const MOST_STATES: usize = 8;
/// Keeps what the log happens to lack from being all but impossible on the device.
const PSEUDO_COUNT: f32 = 0.1;
const MOST_ITERATIONS: u32 = 500;

/// A model in its real shape.
pub struct Model {
    pub initial: Vec<f32>,
    pub transition: Vec<Vec<f32>>,
    pub emission: Vec<Vec<f32>>,
    pub dwell_times: Vec<f32>,
}

/// The best model of one size.
pub struct Fit {
    pub model: Model,
    pub report: Report,
    pub starts: usize,
    /// The log-likelihood after each pass of the start that won.
    pub curve: Vec<f64>,
    pub bic: f32,
    /// The Viterbi path.
    pub path: Vec<u8>,
}

pub struct Search<'a> {
    pub symbols: &'a Symbols,
    pub restarts: u32,
    pub seed: u32,
}

impl Search<'_> {
    pub fn fit(&self, states: usize) -> Result<Fit, Error> {
        macro_rules! by_states {
            ($($states:literal)*) => { [$(Self::fit_size::<$states>),*] };
        }
        let sizes: [_; MOST_STATES] = by_states!(1 2 3 4 5 6 7 8);
        sizes[states - 1](self)
    }

    /// No size can be passed over: a cycle pays for its states only once it has all of them.
    pub fn fit_every_size(&self) -> Result<Vec<Fit>, Error> {
        (1..=MOST_STATES).map(|states| self.fit(states)).collect()
    }

    fn fit_size<const N: usize>(&self) -> Result<Fit, Error> {
        let (sequence, bins) = (&self.symbols.sequence, self.symbols.bins());
        let mut workspace = Workspace::<{ 256 * 1024 }>::new();
        let mut hmm = banded_start::<N>(bins)?;
        // One log starts once, which says nothing about the state that a device will wake up in.
        let trainer = Trainer::new().freeze(Group::Initial).pseudo_count(PSEUDO_COUNT)?;
        let trainer =
            trainer.max_iterations(MOST_ITERATIONS).accelerated().restarts(self.restarts, self.seed);

        let mut progress = Progress::new(N, self.restarts as usize + 1);
        let report =
            trainer.fit_with(&mut hmm, &[sequence], &mut workspace, |report| progress.note(report))?;
        let hmm = in_rising_order(&hmm)?;
        let mut path = vec![0; sequence.len()];
        Viterbi::new(&hmm).decode(sequence, &mut path, &mut workspace)?;

        let known = self.symbols.known();
        // Nothing is fitted to the frozen start, or to a bin that holds no reading.
        let unfitted = (N - 1 + N * self.symbols.empty_bins().count()) as f32;
        Ok(Fit {
            model: Model::of(&hmm, bins),
            report,
            starts: progress.curves.len(),
            curve: progress.finish(report.start),
            bic: hmm.bic(report.likelihood, known) - unfitted * (known as f32).ln(),
            path,
        })
    }
}

/// The fit with the lowest BIC.
pub fn best(fits: &[Fit]) -> &Fit {
    fits.iter().min_by(|a, b| a.bic.total_cmp(&b.bic)).expect("at least one size is fitted")
}

impl Model {
    pub fn of<const N: usize, const M: usize>(hmm: &Hmm<N, M>, bins: usize) -> Self {
        Self {
            initial: hmm.initial().to_vec(),
            transition: hmm.transition().map(Vec::from).to_vec(),
            emission: hmm.emission().map(|row| row[..bins].to_vec()).to_vec(),
            dwell_times: hmm.dwell_times().to_vec(),
        }
    }

    pub fn states(&self) -> usize {
        self.initial.len()
    }
}

/// The first start suits most sensors: states last, and each favours its own band of readings.
fn banded_start<const N: usize>(bins: usize) -> Result<Hmm<N, MOST_SYMBOLS>, Error> {
    let transition =
        array::from_fn(|from| array::from_fn(|to| 0.1 / N as f32 + if from == to { 0.9 } else { 0.0 }));
    let emission = array::from_fn(|state| {
        let middle = (state as f32 + 0.5) / N as f32;
        let distance = |bin: usize| ((bin as f32 + 0.5) / bins as f32 - middle) * N as f32;
        let weights =
            array::from_fn(|bin| if bin < bins { 1.0 / (0.25 + distance(bin).powi(2)) } else { 0.0 });
        let total: f32 = weights.iter().sum();
        weights.map(|weight| weight / total)
    });
    Hmm::new([1.0 / N as f32; N], transition, emission)
}

/// Numbers the states from the lowest readings to the highest, whichever start found them.
fn in_rising_order<const N: usize, const M: usize>(hmm: &Hmm<N, M>) -> Result<Hmm<N, M>, Error> {
    let (initial, transition, emission) = (hmm.initial(), hmm.transition(), hmm.emission());
    let mean = |state: usize| emission[state].iter().enumerate().map(|(bin, p)| bin as f32 * p).sum::<f32>();
    let mut order: [usize; N] = array::from_fn(|state| state);
    order.sort_by(|&a, &b| mean(a).total_cmp(&mean(b)));
    Hmm::new(
        order.map(|state| initial[state]),
        order.map(|from| order.map(|to| transition[from][to])),
        order.map(|state| emission[state]),
    )
}

/// The progress bar, which hides itself when there is no terminal, and each start's learning curve.
struct Progress {
    bar: ProgressBar,
    curves: Vec<Vec<f64>>,
}

impl Progress {
    fn new(states: usize, starts: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:24} start {pos}/{len}, {msg}");
        let bar = ProgressBar::new(starts as u64).with_style(style.expect("the template is valid"));
        Self { bar: bar.with_prefix(format!("{states}-state model")), curves: vec![Vec::new(); starts] }
    }

    fn note(&mut self, report: &Report) -> ControlFlow<()> {
        let curve = &mut self.curves[report.start as usize];
        // An accelerated pass that overshoots is undone, so the curve shows the best so far.
        let best = curve.last().into_iter().fold(report.likelihood.ln_f64(), |a, &b| a.max(b));
        curve.push(best);
        self.bar.set_position(u64::from(report.start) + 1);
        self.bar.set_message(format!("log-likelihood {best:.1}"));
        ControlFlow::Continue(())
    }

    fn finish(mut self, winner: u32) -> Vec<f64> {
        self.bar.finish_and_clear();
        self.curves.swap_remove(winner as usize)
    }
}
