//! Classifying and spotting, at any size. The classes that are added have a prior of zero.

use std::{array::from_fn, ops::Range};

use anyhow::{Context, Result, ensure};
use microhmm::{Chains, Gesture, Spotting, generic::Bank};
use rayon::prelude::*;

use super::{
    MOST_CLASSES, Readings,
    emissions::AnyEmissions,
    padding::{Padded, filled, pad},
    sized,
};
use crate::model::{Hmm, Spotter};

/// The delays that a spotter can have.
pub const DELAYS: [usize; 4] = [16, 32, 128, 1024];

/// What a bank makes of a sequence.
pub struct Verdict {
    /// The most probable class, unless none is possible or every reading is missing.
    pub class: Option<usize>,
    /// For each class, the logarithm of its prior times its likelihood.
    pub scores: Vec<f64>,
}

impl Verdict {
    /// The probability of its class.
    pub fn probability(&self) -> Option<f64> {
        let best = self.scores[self.class?];
        Some(1.0 / self.scores.iter().map(|score| (score - best).exp()).sum::<f64>())
    }
}

/// The class of `Bank::classify` for each of the `sequences`. This takes a model at a time, to use every core.
pub fn classify(
    hmms: &[Hmm],
    priors: &[f32],
    readings: &Readings,
    sequences: &[Range<usize>],
) -> Result<Vec<Verdict>> {
    fn at_size<const N: usize, const WIDTH: usize, const K: usize>(
        hmm: &Hmm,
        readings: &Readings,
        sequences: &[Range<usize>],
    ) -> Result<Vec<f64>> {
        let model = pad::<N, WIDTH, K>(hmm, readings, 0.0)?;
        sequences.iter().map(|range| Ok(model.likelihood(readings.observations(range))?.ln_f64())).collect()
    }
    let by_class = hmms.par_iter().map(|hmm| sized!(class hmm.states(), at_size(hmm, readings, sequences)));
    let by_class: Vec<Vec<f64>> = by_class.collect::<Result<_>>()?;
    let verdict = |sequence: usize| {
        let scores: Vec<_> =
            by_class.iter().zip(priors).map(|(ln, &prior)| ln[sequence] + f64::from(prior).ln()).collect();
        let has_readings = readings.known(&sequences[sequence..=sequence]).next().is_some();
        let possible = (0..scores.len()).filter(|&class| has_readings && scores[class].is_finite());
        Verdict { class: possible.min_by(|&a, &b| scores[b].total_cmp(&scores[a])), scores }
    };
    Ok((0..sequences.len()).map(verdict).collect())
}

/// `Spotting::learn`, from pairs of a class and a sequence. There is no spotter if a sample is too long for one.
pub fn learn_spotter(
    (hmms, priors): (&[Hmm], &[f32]),
    readings: &Readings,
    samples: &[(usize, Range<usize>)],
    delay: usize,
) -> Result<Option<Spotter>> {
    fn at_size<const N: usize, const WIDTH: usize, const K: usize>(
        (hmms, priors): (&[Hmm], &[f32]),
        readings: &Readings,
        samples: &[(usize, &[u32])],
    ) -> Result<Spotting<MOST_CLASSES>> {
        let models = pad_all::<N, WIDTH, K>(hmms, readings)?;
        Ok(Spotting::learn(&bank(&models, priors)?, samples.iter().copied())?)
    }
    if samples.iter().any(|(_, range)| range.len() > u16::MAX.into()) {
        return Ok(None);
    }
    let samples: Vec<_> =
        samples.iter().map(|(class, range)| (*class, readings.observations(range))).collect();
    let spotting = sized!(class hmms[0].states(), at_size((hmms, priors), readings, &samples))?;
    let (switch, classes, least_confidence) = spotting.figures();
    Ok(Some(Spotter { delay, switch, classes: classes.take(hmms.len()).collect(), least_confidence }))
}

/// The gestures in one `stream`, with positions from its start.
pub fn spot(
    (hmms, priors): (&[Hmm], &[f32]),
    spotter: &Spotter,
    readings: &Readings,
    stream: &Range<usize>,
) -> Result<Vec<Gesture>> {
    fn at_size<const N: usize, const WIDTH: usize, const K: usize>(
        (hmms, priors): (&[Hmm], &[f32]),
        (spotting, delay): (&Spotting<MOST_CLASSES>, usize),
        readings: &Readings,
        stream: &[u32],
    ) -> Result<Vec<Gesture>> {
        let followers = [
            follow::<N, WIDTH, K, { DELAYS[0] }>,
            follow::<N, WIDTH, K, { DELAYS[1] }>,
            follow::<N, WIDTH, K, { DELAYS[2] }>,
            follow::<N, WIDTH, K, { DELAYS[3] }>,
        ];
        let index = DELAYS.iter().position(|&served| served == delay);
        let index = index
            .with_context(|| format!("the spotter's delay is {delay}, and the tool serves {DELAYS:?}"))?;
        followers[index](&bank(&pad_all(hmms, readings)?, priors)?, spotting, stream)
    }
    let spotting = Spotting::new(spotter.switch, filled(&spotter.classes, None), spotter.least_confidence)?;
    let stream = readings.observations(stream);
    sized!(class hmms[0].states(), at_size((hmms, priors), (&spotting, spotter.delay), readings, stream))
}

type PaddedBank<'a, 'b, const N: usize, const WIDTH: usize, const K: usize> =
    Bank<'a, N, Chains<N, WIDTH, K>, AnyEmissions<'b, N>, MOST_CLASSES>;

fn follow<const N: usize, const WIDTH: usize, const K: usize, const DELAY: usize>(
    bank: &PaddedBank<N, WIDTH, K>,
    spotting: &Spotting<MOST_CLASSES>,
    stream: &[u32],
) -> Result<Vec<Gesture>> {
    let (mut spotter, mut found) =
        (microhmm::Spotter::<N, MOST_CLASSES, DELAY, { Spotter::PATHS }>::new(), Vec::new());
    for &observation in stream {
        found.extend(spotter.update(bank, spotting, observation)?);
    }
    spotter.finish(spotting, |gesture| found.push(gesture));
    Ok(found)
}

fn pad_all<'a, const N: usize, const WIDTH: usize, const K: usize>(
    hmms: &[Hmm],
    readings: &'a Readings<'a>,
) -> Result<Vec<Padded<'a, N, WIDTH, K>>> {
    ensure!(hmms.len() <= MOST_CLASSES, "there are {} classes, and the limit is {MOST_CLASSES}", hmms.len());
    hmms.iter().map(|hmm| Ok(*pad(hmm, readings, 0.0)?)).collect()
}

fn bank<'a, 'b, const N: usize, const WIDTH: usize, const K: usize>(
    models: &'a [Padded<'b, N, WIDTH, K>],
    priors: &[f32],
) -> Result<PaddedBank<'a, 'b, N, WIDTH, K>> {
    Ok(Bank::new(from_fn(|class| &models[class % models.len()])).priors(filled(priors, 0.0))?)
}
