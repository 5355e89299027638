//! Training at any size.

use std::{
    array::from_fn,
    ops::{ControlFlow, Range},
};

use anyhow::Result;
use microhmm::{Learnable, Status, Trainer, activity::Activity};

use super::{
    MOST_STATES, Readings,
    emissions::AnyEmissions,
    padding::{pad, padded_lengths, unpad},
    sized, with_workspace,
};
use crate::model::hmm::{Emission, Gaussian, Hmm, Transitions};

/// The settings of a `Trainer`.
#[derive(Clone, Copy)]
pub struct Effort {
    pub iterations: u32,
    pub tolerance: f32,
    pub pseudo_count: f32,
}

impl Effort {
    fn trainer(self) -> Result<Trainer> {
        Ok(Trainer::new()
            .max_iterations(self.iterations)
            .tolerance(self.tolerance)
            .pseudo_count(self.pseudo_count)?)
    }
}

#[derive(Clone)]
pub struct Fit {
    pub hmm: Hmm,
    /// The log-likelihood before each iteration.
    pub curve: Vec<f64>,
    pub has_converged: bool,
}

impl Fit {
    /// The log-likelihood, as last measured.
    pub fn likelihood(&self) -> f64 {
        self.curve.last().copied().unwrap_or(f64::NEG_INFINITY)
    }
}

/// The shape of a class's model: some left-right chains side by side, each for one style of making the gesture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Styles {
    pub count: usize,
    /// Of each.
    pub states: usize,
}

/// Runs Baum-Welch from a dense `start`.
pub fn fit(start: &Hmm, readings: &Readings, sequences: &[Range<usize>], effort: Effort) -> Result<Fit> {
    sized!(dense start.states(), baum_welch(start, None, readings, sequences, effort))
}

/// Runs Baum-Welch on the `samples` of one class, from `Model::split_into_styles`.
pub fn fit_class(
    (styles, weight): (Styles, f32),
    readings: &Readings,
    samples: &[Range<usize>],
    effort: Effort,
) -> Result<Fit> {
    // Only its shape matters: a state stays, goes to the next, or skips one.
    let (states, width) = (styles.count * styles.states, styles.states.min(3));
    let first_of = |length: usize| Vec::from_iter((0..length).map(|index| f32::from(index == 0)));
    let moves = vec![first_of(width); states];
    let start = Hmm {
        initial: first_of(states),
        transitions: Transitions::Chains { lengths: vec![states], moves, links: vec![vec![0.0]] },
        end: None,
        emission: Emission { weight, ..alike(states, readings, samples) },
    };
    sized!(class states, baum_welch(&start, Some(styles), readings, samples, effort))
}

fn baum_welch<const N: usize, const WIDTH: usize, const K: usize>(
    start: &Hmm,
    styles: Option<Styles>,
    readings: &Readings,
    sequences: &[Range<usize>],
    effort: Effort,
) -> Result<Fit> {
    let sequences = readings.observations_of(sequences);
    let (mut model, mut curve) = (pad::<N, WIDTH, K>(start, readings, effort.pseudo_count)?, Vec::new());
    if const { WIDTH > 0 }
        && let Some(Styles { count, states }) = styles
    {
        model.split_into_styles(count, states, &sequences)?;
    }
    let trainer = effort.trainer()?;
    let report = with_workspace(|workspace| {
        trainer.fit_with(&mut model, &sequences, workspace, |report| {
            curve.push(report.likelihood.ln_f64());
            ControlFlow::Continue(())
        })
    })?;
    let hmm = unpad(&model, &start.chains(), start.width());
    Ok(Fit { hmm, curve, has_converged: report.status == Status::Converged })
}

/// `Activity::fit`, with a chain of each of these `lengths`. The `labels` are those of all the readings.
pub fn fit_labels(
    (lengths, weight): (&[usize], f32),
    (readings, labels): (&Readings, &[Option<u8>]),
    sequences: &[Range<usize>],
    effort: Effort,
) -> Result<Hmm> {
    fn at_size<const N: usize, const WIDTH: usize, const K: usize>(
        (lengths, emission): (&[usize], &Emission),
        (readings, labels): (&Readings, &[Option<u8>]),
        sequences: &[Range<usize>],
        effort: Effort,
    ) -> Result<Hmm> {
        let padded = padded_lengths::<N, K>(lengths)?;
        let emissions = AnyEmissions::<N>::new(emission, readings, effort.pseudo_count)?;
        let mut activity = Box::new(Activity::<N, K, _, WIDTH>::new(padded, emissions)?);
        let rows = |range: &Range<usize>| {
            let labelled = readings.observations(range).iter().zip(&labels[range.clone()]);
            labelled.map(|(&index, label)| activity.row(index, label.map(usize::from))).collect()
        };
        let rows: Vec<Vec<_>> = sequences.iter().map(rows).collect::<Result<_, _>>()?;
        let trainer = effort.trainer()?;
        with_workspace(|workspace| activity.fit(&trainer, &rows, workspace))?;
        Ok(unpad(activity.model(), lengths, WIDTH))
    }
    let states = lengths.iter().sum();
    let emission = Emission { weight, ..alike(states, readings, sequences) };
    sized!(labels states, lengths.len(), at_size((lengths, &emission), (readings, labels), sequences, effort))
}

/// The emission of a dense model that fits a `guess` at the state of some readings of the `sequences`.
pub fn fit_emission(
    states: usize,
    readings: &Readings,
    sequences: &[Range<usize>],
    guess: &[(u32, usize)],
    pseudo_count: f32,
) -> Result<Emission> {
    fn at_size<const N: usize>(mut emissions: AnyEmissions<N>, guess: &[(u32, usize)]) -> Emission {
        // A Gaussian's sums are precise only about a mean that is near, which the first pass finds.
        for _ in 0..2 {
            let mut statistics = bytemuck::zeroed();
            for (index, guessed) in guess {
                emissions.count(index, &from_fn(|state| f32::from(state == *guessed)), &mut statistics);
            }
            emissions.reestimate(&statistics);
        }
        emissions.unpadded()
    }
    let start = alike(states, readings, sequences);
    Ok(match states {
        ..=8 => at_size::<8>(AnyEmissions::new(&start, readings, pseudo_count)?, guess),
        _ => at_size::<MOST_STATES>(AnyEmissions::new(&start, readings, pseudo_count)?, guess),
    })
}

/// States that each have the spread of all the levels, and favour no symbol.
fn alike(states: usize, readings: &Readings, sequences: &[Range<usize>]) -> Emission {
    let (means, deviations) = readings.spreads(sequences).into_iter().unzip();
    let (axes, symbols) = (readings.axes(), readings.symbols());
    Emission {
        weight: 1.0,
        gaussian: (axes > 0)
            .then(|| Gaussian { means: vec![means; states], deviations: vec![deviations; states] }),
        table: (symbols > 0).then(|| vec![vec![1.0 / symbols as f32; symbols]; states]),
    }
}
