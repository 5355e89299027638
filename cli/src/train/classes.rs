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
};
use crate::{
    engine::{DELAYS, Effort, Fit, Readings, Styles, classify, fit_class, learn_spotter},
    findings::{Choice, Confusion},
    log::Log,
    model::{Hmm, Job, Spotter},
};

/// The lengths of a chain that are tried, up to that of the samples.
const LENGTHS: [usize; 8] = [1, 2, 3, 4, 6, 8, 12, 16];
/// The numbers of chains that are tried beside one, if each would have enough samples.
const STYLES: [usize; 2] = [2, 4];
const SAMPLES_FOR_A_STYLE: usize = 20;
/// The shares that are tried for [`pool_variances`].
const POOLING: [f64; 3] = [0.0, 0.25, 0.5];
/// The choices are made on about this many readings.
const SAMPLE: usize = 30_000;
const TRYING: Effort = Effort { iterations: 5, tolerance: 1e-4, pseudo_count: 0.02 };
const FINISHING: Effort = Effort { iterations: 10, ..TRYING };

type Samples = Vec<Range<usize>>;

struct Candidate<'a> {
    inputs: &'a Inputs,
    shape: Styles,
    pooling: f64,
    held_out: Confusion,
    /// Of the held-out sequences in their own classes.
    likelihood: f64,
    bytes: usize,
}

struct Search<'a> {
    log: &'a Log,
    settings: &'a Settings,
    progress: &'a Progress,
    /// Those of each class, and as many of those as a search can afford.
    samples: Vec<Samples>,
    few: Vec<Samples>,
    /// A copy of those few, which is thinned if they are long, and its folds for each class.
    trial: Log,
    folds: Vec<Folds>,
    /// The median length of a sample.
    length: usize,
}

pub fn search(log: &Log, settings: &Settings, progress: &Progress) -> Result<Trained> {
    let offer = Inputs::on_offer(log, &Vec::from_iter(0..log.format.axes.len()), settings)?;
    let search = Search::new(log, settings, progress, &offer[0].readings(log)?)?;
    let mut tried = search.try_all(&offer, &search.single_chains())?;
    let best = search.best(&tried)?;
    tried.extend(search.try_all(std::slice::from_ref(best.inputs), &search.several_chains(best.shape))?);
    let best = search.best(&tried)?;

    progress.begin("Learning from the whole log", search.samples.len() + 1);
    let readings = best.inputs.readings(log)?;
    let each = |samples: &Samples| progress.step(search.fit(best.shape, &readings, samples, FINISHING));
    let fits = search.samples.par_iter().map(each).collect::<Result<Vec<_>>>()?;
    let (curve, priors) = (summed_curve(&fits), search.priors());
    let hmms = pool_variances(fits.into_iter().map(|fit| fit.hmm).collect(), best.pooling);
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

/// Moves each variance this `share` of the way to the mean of its axis in the whole bank. A state that has seen few
/// readings is otherwise too sure of them.
fn pool_variances(mut hmms: Vec<Hmm>, share: f64) -> Vec<Hmm> {
    let axes = hmms[0].emission.axes();
    let gaussians = hmms.iter_mut().flat_map(|hmm| &mut hmm.emission.gaussian);
    let mut states: Vec<_> = gaussians.flat_map(|gaussian| &mut gaussian.deviations).collect();
    for axis in 0..axes {
        let variance = |deviations: &[f32]| f64::from(deviations[axis]).powi(2);
        let mean = states.iter().map(|state| variance(state)).sum::<f64>() / states.len() as f64;
        for state in &mut states {
            state[axis] = ((1.0 - share) * variance(state) + share * mean).sqrt() as f32;
        }
    }
    hmms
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
        let few: Vec<_> = samples.iter().map(|samples| folds::spread(samples, each)).collect();
        let trial = folds::thinned(log, &few.concat(), 2 * SAMPLE);
        let mut copies = trial.sequences.iter().map(|sequence| sequence.range.clone());
        let folds =
            few.iter().map(|few| Folds::of_groups([copies.by_ref().take(few.len()).collect()])).collect();
        Ok(Self { log, settings, progress, samples, few, trial, folds, length: lengths[lengths.len() / 2] })
    }

    /// One chain, of each length that the samples can fill.
    fn single_chains(&self) -> Vec<Styles> {
        let lengths = LENGTHS.into_iter().filter(|&states| states <= self.length).collect();
        let lengths = self.settings.states.0.map_or(lengths, |states| vec![states]);
        lengths.into_iter().map(|states| Styles { count: 1, states }).collect()
    }

    /// Several chains, which are each as long as the best `single` one, or else share the states that were asked for.
    fn several_chains(&self, single: Styles) -> Vec<Styles> {
        let most_samples = self.samples.iter().map(Vec::len).max().unwrap_or(0);
        let counts = STYLES.into_iter().filter(|count| count * SAMPLES_FOR_A_STYLE <= most_samples);
        let shape = |count: usize| match self.settings.states.0 {
            Some(states) => (states % count == 0).then_some(Styles { count, states: states / count }),
            None => Some(Styles { count, ..single }),
        };
        counts.filter_map(shape).collect()
    }

    fn try_all<'b>(&self, offer: &'b [Inputs], shapes: &[Styles]) -> Result<Vec<Candidate<'b>>> {
        self.progress.begin("Trying numbers of states", offer.len() * shapes.len());
        let pairs: Vec<_> =
            offer.iter().flat_map(|inputs| shapes.iter().map(move |&shape| (inputs, shape))).collect();
        let tried =
            pairs.into_par_iter().map(|(inputs, shape)| self.progress.step(self.try_one(inputs, shape)));
        Ok(tried.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn try_one<'b>(&self, inputs: &'b Inputs, shape: Styles) -> Result<Vec<Candidate<'b>>> {
        let readings = inputs.readings(&self.trial)?;
        let bank_without = |fold: usize| {
            let each = |folds: &Folds| Ok(self.fit(shape, &readings, &folds.training(fold), TRYING)?.hmm);
            self.folds.par_iter().map(each).collect()
        };
        let banks: Vec<Vec<_>> = (0..FOLDS).map(bank_without).collect::<Result<_>>()?;
        let shares = if readings.axes() > 0 { &POOLING[..] } else { &POOLING[..1] };
        shares.iter().map(|&pooling| self.judge((inputs, shape, pooling), &banks, &readings)).collect()
    }

    fn fit(&self, shape: Styles, readings: &Readings, samples: &Samples, effort: Effort) -> Result<Fit> {
        fit_class((shape, self.settings.weight.unwrap_or(1.0)), readings, samples, effort)
    }

    /// Each of the `banks` has not seen the fold of its number.
    fn judge<'b>(
        &self,
        (inputs, shape, pooling): (&'b Inputs, Styles, f64),
        banks: &[Vec<Hmm>],
        readings: &Readings,
    ) -> Result<Candidate<'b>> {
        let mut held_out = Confusion::new("held-out sequences", &self.log.format.labels);
        let (mut likelihood, priors) = (0.0, self.priors());
        for (fold, bank) in banks.iter().enumerate() {
            let hmms = pool_variances(bank.clone(), pooling);
            // A class with one sample has learnt from it in every fold.
            let classes = self.folds.iter().enumerate().filter(|&(class, _)| self.samples[class].len() > 1);
            let (truths, sequences): (Vec<_>, Vec<_>) = classes
                .flat_map(|(class, folds)| {
                    folds.held_out(fold).iter().map(move |range| (class, range.clone()))
                })
                .unzip();
            for (&truth, verdict) in truths.iter().zip(classify(&hmms, &priors, readings, &sequences)?) {
                held_out.add(truth, verdict.class);
                likelihood += verdict.scores[truth];
            }
            likelihood += f64::from(hmms[0].emission.weight) * inputs.log_density(readings, &sequences);
        }
        let spotter =
            Spotter { delay: self.delay(), switch: 0.0, classes: Vec::new(), least_confidence: 0.0 };
        let bytes = inputs.bytes(&Job::Classes { hmms: banks[0].clone(), priors, spotter: Some(spotter) });
        Ok(Candidate { inputs, shape, pooling, held_out, likelihood, bytes })
    }

    /// The likeliest of those that are within chance of the fewest mistakes. Counts of mistakes are too rough to
    /// decide alone, and a spotter needs models that describe their classes as well as tell them apart.
    fn best<'b, 'c>(&self, tried: &'b [Candidate<'c>]) -> Result<&'b Candidate<'c>> {
        let mut good = self.settings.affordable(tried, |candidate| candidate.bytes)?;
        let fewest = good.iter().map(|candidate| candidate.held_out.wrong()).min().unwrap_or(0) as f64;
        good.retain(|candidate| candidate.held_out.wrong() as f64 <= fewest + fewest.sqrt());
        // With nothing held out they are all equal, and this takes the last, with the most states and pooling.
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
        let classes = self.few.iter().enumerate();
        classes.flat_map(|(class, few)| few.iter().map(move |range| (class, range.clone()))).collect()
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
        let fits = |candidate: &Candidate| self.settings.allows(candidate.bytes);
        let table = Tried { all: tried, best, order: &fewest, score: &score, fits: &fits };
        let states = |candidate: &Candidate| match candidate.shape {
            Styles { count: 1, states } => states.to_string(),
            Styles { count, states } => format!("{count} chains of {states}"),
        };
        let reason = "the likeliest that names held-out sequences about as well as any";
        let choices = [
            table.choice("Emissions", reason, |candidate| candidate.inputs.kind()),
            table.choice("States for a class", reason, states),
            table.choice("Share of a variance that is pooled", reason, |candidate| {
                candidate.pooling.to_string()
            }),
        ];
        choices.into_iter().flatten().collect()
    }
}
