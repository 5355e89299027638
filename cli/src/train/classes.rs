//! With a class for each sequence: a left-right model for each, of the shape that suits held-out sequences best.

use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{
    Settings, Trained,
    choices::{Tried, accuracy_and_size},
    folds::{self, FOLDS, Folds},
    inputs::Inputs,
    progress::Progress,
    starts::Shape,
};
use crate::{
    engine::{DELAYS, Effort, Fit, Readings, classify, fit, learn_spotter},
    findings::{Choice, Confusion},
    log::Log,
    model::{Job, Spotter},
};

/// The lengths of a chain that are tried, up to that of the samples.
const LENGTHS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// The most states that a class is given unasked.
const MOST_TRIED: usize = 48;
/// A chain is added only if it would have this many samples.
const SAMPLES_FOR_A_WAY: usize = 20;
/// The choices are made on about this many readings.
const SAMPLE: usize = 30_000;
const TRYING: Effort = Effort { iterations: 6, tolerance: 1e-4, pseudo_count: 0.05 };
const FINISHING: Effort = Effort { iterations: 20, ..TRYING };

type Samples = Vec<Range<usize>>;

struct Candidate<'a> {
    inputs: &'a Inputs,
    shape: Shape,
    held_out: Confusion,
    /// Of the held-out sequences in their own classes.
    likelihood: f64,
    bytes: usize,
}

struct Search<'a> {
    log: &'a Log,
    settings: &'a Settings,
    progress: &'a Progress,
    /// Those of each class, and a sample of those in folds.
    samples: Vec<Samples>,
    folds: Vec<Folds>,
    /// The median length of a sample.
    length: usize,
}

pub fn search(log: &Log, settings: &Settings, progress: &Progress) -> Result<Trained> {
    let offer = Inputs::on_offer(log, &Vec::from_iter(0..log.format.axes.len()), settings)?;
    let search = Search::new(log, settings, progress, &offer[0].readings(log)?)?;
    let mut tried = search.try_all(&offer, &search.single_chains())?;
    let best = search.best(&tried)?;
    tried.extend(search.try_all(std::slice::from_ref(best.inputs), &search.parallel_chains(best.shape))?);
    let best = search.best(&tried)?;

    progress.begin("Learning from the whole log", search.samples.len() + 1);
    let readings = best.inputs.readings(log)?;
    let each = |samples: &Samples| progress.step(search.fit(best.shape, &readings, samples, FINISHING));
    let fits = search.samples.par_iter().map(each).collect::<Result<Vec<_>>>()?;
    let (curve, hmms, priors) =
        (summed_curve(&fits), Vec::from_iter(fits.into_iter().map(|fit| fit.hmm)), search.priors());
    let spotter = learn_spotter((&hmms, &priors), &readings, &search.spotting_samples(), search.delay())?;
    let job = Job::Classes { hmms, priors, spotter };
    let held_out = Some(best.held_out.clone()).filter(|confusion| confusion.total() > 0);
    Ok(Trained { inputs: best.inputs.clone(), job, choices: search.choices(&tried, best), curve, held_out })
}

/// A class that has converged keeps its last likelihood.
fn summed_curve(fits: &[Fit]) -> Vec<f64> {
    let at = |iteration: usize| {
        fits.iter().map(|fit| fit.curve.get(iteration).copied().unwrap_or(fit.likelihood())).sum()
    };
    (0..fits.iter().map(|fit| fit.curve.len()).max().unwrap_or(0)).map(at).collect()
}

impl<'a> Search<'a> {
    fn new(
        log: &'a Log,
        settings: &'a Settings,
        progress: &'a Progress,
        readings: &Readings,
    ) -> Result<Self> {
        let mut samples = vec![Samples::new(); log.format.labels.len()];
        for sequence in &log.sequences {
            let has_readings = readings.known(std::slice::from_ref(&sequence.range)).next().is_some();
            sequence
                .class
                .filter(|_| has_readings)
                .inspect(|&class| samples[usize::from(class)].push(sequence.range.clone()));
        }
        for (name, samples) in log.format.labels.iter().zip(&samples) {
            ensure!(!samples.is_empty(), "the class {name:?} has no readings");
        }
        let mut lengths: Vec<_> = samples.iter().flatten().map(Range::len).collect();
        lengths.sort_unstable();
        let each = (SAMPLE * lengths.len() / lengths.iter().sum::<usize>() / samples.len()).max(FOLDS);
        let folds = samples.iter().map(|samples| Folds::of_groups([folds::spread(samples, each)])).collect();
        Ok(Self { log, settings, progress, samples, folds, length: lengths[lengths.len() / 2] })
    }

    /// A sample may skip states if many are not much longer than the chain.
    fn shape(&self, ways: usize, length: usize) -> Shape {
        Shape {
            ways,
            length,
            skips: if 3 * length > self.length { 1 + 2 * usize::from(length > self.length) } else { 0 },
        }
    }

    fn single_chains(&self) -> Vec<Shape> {
        let lengths = LENGTHS.into_iter().filter(|&length| length <= self.length).collect();
        self.settings
            .states
            .0
            .map_or(lengths, |states| vec![states])
            .into_iter()
            .map(|length| self.shape(1, length))
            .collect()
    }

    fn parallel_chains(&self, Shape { length, .. }: Shape) -> Vec<Shape> {
        let fewest =
            self.samples.iter().map(Vec::len).min().filter(|_| self.settings.states.0.is_none()).unwrap_or(0);
        let most = (fewest / SAMPLES_FOR_A_WAY).min(MOST_TRIED / length).min(4);
        (2..=most).map(|ways| self.shape(ways, length)).collect()
    }

    fn try_all<'b>(&self, offer: &'b [Inputs], shapes: &[Shape]) -> Result<Vec<Candidate<'b>>> {
        self.progress.begin("Trying numbers of states", offer.len() * shapes.len());
        let pairs: Vec<_> =
            offer.iter().flat_map(|inputs| shapes.iter().map(move |&shape| (inputs, shape))).collect();
        pairs.into_par_iter().map(|(inputs, shape)| self.progress.step(self.judge(inputs, shape))).collect()
    }

    fn fit(&self, shape: Shape, readings: &Readings, samples: &Samples, effort: Effort) -> Result<Fit> {
        let mut start = shape.equal_split(readings, samples)?;
        start.emission.weight = self.settings.weight.unwrap_or(1.0);
        fit(&start, readings, samples, effort)
    }

    fn judge<'b>(&self, inputs: &'b Inputs, shape: Shape) -> Result<Candidate<'b>> {
        let (readings, priors) = (inputs.readings(self.log)?, self.priors());
        let mut held_out = Confusion::new("held-out sequences", &self.log.format.labels);
        let (mut likelihood, mut hmms) = (0.0, Vec::new());
        for fold in 0..FOLDS {
            let each = |folds: &Folds| Ok(self.fit(shape, &readings, &folds.training(fold), TRYING)?.hmm);
            hmms = self.folds.par_iter().map(each).collect::<Result<_>>()?;
            // A class with one sample has learnt from it in every fold.
            let classes = self.folds.iter().enumerate().filter(|&(class, _)| self.samples[class].len() > 1);
            let (truths, sequences): (Vec<_>, Vec<_>) = classes
                .flat_map(|(class, folds)| {
                    folds.held_out(fold).iter().map(move |range| (class, range.clone()))
                })
                .unzip();
            for (&truth, verdict) in truths.iter().zip(classify(&hmms, &priors, &readings, &sequences)?) {
                held_out.add(truth, verdict.class);
                likelihood += verdict.scores[truth];
            }
            likelihood += inputs.log_density(&readings, &sequences);
        }
        let spotter =
            Spotter { delay: self.delay(), switch: 0.0, classes: Vec::new(), least_confidence: 0.0 };
        let bytes = inputs.bytes(&Job::Classes { hmms, priors, spotter: Some(spotter) });
        Ok(Candidate { inputs, shape, held_out, likelihood, bytes })
    }

    /// The likeliest of those that are within chance of the fewest mistakes. Counts of mistakes are too rough to
    /// decide alone, and a spotter needs models that describe their classes as well as tell them apart.
    fn best<'b, 'c>(&self, tried: &'b [Candidate<'c>]) -> Result<&'b Candidate<'c>> {
        let mut good = self.settings.affordable(tried, |candidate| candidate.bytes)?;
        let fewest = good.iter().map(|candidate| candidate.held_out.wrong()).min().unwrap_or(0) as f64;
        good.retain(|candidate| candidate.held_out.wrong() as f64 <= fewest + fewest.sqrt());
        // With nothing held out they are all equal, and this takes the last, which has the most states.
        Ok(good
            .into_iter()
            .max_by(|a, b| a.likelihood.total_cmp(&b.likelihood))
            .expect("the best is among them"))
    }

    /// The share of the samples that each class has.
    fn priors(&self) -> Vec<f32> {
        let all: usize = self.samples.iter().map(Vec::len).sum();
        self.samples.iter().map(|samples| samples.len() as f32 / all as f32).collect()
    }

    fn spotting_samples(&self) -> Vec<(usize, Range<usize>)> {
        let classes = self.folds.iter().enumerate();
        classes.flat_map(|(class, folds)| folds.all().map(move |range| (class, range))).collect()
    }

    /// About the length of one gesture.
    fn delay(&self) -> usize {
        DELAYS.into_iter().find(|&delay| delay >= self.length).unwrap_or(DELAYS[DELAYS.len() - 1])
    }

    fn choices(&self, tried: &[Candidate], best: &Candidate) -> Vec<Choice> {
        let fewest = |a: &Candidate, b: &Candidate| a.held_out.wrong().cmp(&b.held_out.wrong());
        let score = |candidate: &Candidate| {
            format!(
                "{}, log-likelihood {:.0}",
                accuracy_and_size(&candidate.held_out, candidate.bytes),
                candidate.likelihood
            )
        };
        let table = Tried { all: tried, best, order: &fewest, score: &score };
        let states = |candidate: &Candidate| match candidate.shape {
            Shape { ways: 1, length, .. } => length.to_string(),
            Shape { ways, length, .. } => format!("{ways} chains of {length}"),
        };
        let reason = "the likeliest that names held-out sequences about as well as any";
        let choices = [
            table.choice("Emissions", reason, |candidate| candidate.inputs.kind()),
            table.choice("States for a class", reason, states),
        ];
        choices.into_iter().flatten().collect()
    }
}
