//! With a label for each reading: the settings that label held-out readings best.
//!
//! It tries states and weights with every column, then fewer columns, and last some iterations of Baum-Welch.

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
    engine::{Decoder, Effort, MOST_LABEL_STATES, MOST_LABELS, fit_labels},
    findings::{Choice, Confusion},
    log::Log,
    model::{Hmm, Input, Job},
};

/// For each label.
const STATES: [usize; 5] = [1, 2, 3, 4, 6];
/// The most states that all the labels together are given unasked.
const MOST_TRIED: usize = MOST_LABELS;
const WEIGHTS: [f32; 6] = [1.0, 0.5, 0.2, 0.1, 0.05, 0.02];
/// How many of the best columns are tried without the rest.
const COLUMNS: [usize; 6] = [1, 2, 3, 4, 8, 16];
const ITERATIONS: u32 = 5;
/// The choices are made on this many readings.
const SAMPLE: usize = 30_000;
/// The simplest model is chosen among those that make at most this many times the fewest mistakes.
const NEARLY_AS_GOOD: f64 = 1.02;

/// What decides a model.
#[derive(Clone)]
struct Recipe {
    inputs: Inputs,
    states: usize,
    weight: f32,
    iterations: u32,
}

#[derive(Clone)]
struct Candidate {
    recipe: Recipe,
    /// The model that did not see each fold.
    hmms: Vec<Hmm>,
    held_out: Confusion,
    bytes: usize,
}

struct Search<'a> {
    log: &'a Log,
    settings: &'a Settings,
    progress: &'a Progress,
    folds: Folds,
    /// The median length of each label's stays, which is the most states that it is given unasked.
    stays: Vec<usize>,
}

pub fn search(log: &Log, settings: &Settings, progress: &Progress) -> Result<Trained> {
    let (labels, states) = (log.format.labels.len(), settings.states.0.unwrap_or(1));
    ensure!(labels <= MOST_LABELS, "there are {labels} labels, and the limit is {MOST_LABELS}");
    ensure!(labels > 1, "every label is the same, so there is nothing to tell apart");
    ensure!(
        labels * states <= MOST_LABEL_STATES,
        "{labels} labels of {states} states are over the limit of {MOST_LABEL_STATES} states in all"
    );
    let sequences: Vec<_> = log.sequences.iter().map(|sequence| sequence.range.clone()).collect();
    let folds = Folds::of_labels(&folds::labelled_sample(&sequences, &log.labels, SAMPLE), &log.labels);
    let search = Search { log, settings, progress, folds, stays: median_stays(log) };

    let mut tried = search.try_states(&Vec::from_iter(0..log.format.axes.len()))?;
    if log.format.axes.len() > 1 && !settings.all_columns {
        // If none is within the budget, one with fewer columns may be.
        let leader = search.best(&tried).unwrap_or(&tried[0]);
        if let Some(axes) = search.best_columns(leader)? {
            tried.extend(search.try_states(&axes)?);
        }
    }
    let iterated = Recipe { iterations: ITERATIONS, ..search.best(&tried)?.recipe.clone() };
    progress.begin("Trying Baum-Welch", 1);
    tried.push(search.judge(search.fit_folds(&iterated)?, iterated)?);
    let best = search.best(&tried)?;

    progress.begin("Learning from the whole log", 1);
    let job = search.job(search.fit(&best.recipe, &sequences)?);
    let (inputs, held_out) = (best.recipe.inputs.clone(), Some(best.held_out.clone()));
    Ok(Trained { inputs, job, choices: search.choices(&tried, best), curve: Vec::new(), held_out })
}

fn median_stays(log: &Log) -> Vec<usize> {
    let mut stays = vec![Vec::new(); log.format.labels.len()];
    for sequence in &log.sequences {
        let known: Vec<_> = log.labels[sequence.range.clone()].iter().flatten().copied().collect();
        known.chunk_by(u8::eq).for_each(|stay| stays[usize::from(stay[0])].push(stay.len()));
    }
    stays.iter_mut().for_each(|lengths| lengths.sort_unstable());
    stays.iter().map(|lengths| lengths.get(lengths.len() / 2).copied().unwrap_or(1)).collect()
}

impl Search<'_> {
    /// Every kind of emissions, number of states and weight, on some `axes`.
    fn try_states(&self, axes: &[usize]) -> Result<Vec<Candidate>> {
        let mut sizes = self.settings.states.0.map_or(STATES.to_vec(), |states| vec![states]);
        if self.settings.states.0.is_none() {
            sizes.retain(|&states| self.lengths(states).iter().sum::<usize>() <= MOST_TRIED);
        }
        sizes.dedup_by_key(|states| self.lengths(*states));
        let offer = Inputs::on_offer(self.log, axes, self.settings)?;
        let with = |inputs: &Inputs, &states: &usize| Recipe {
            inputs: inputs.clone(),
            states,
            weight: 1.0,
            iterations: 0,
        };
        let recipes: Vec<_> =
            offer.iter().flat_map(|inputs| sizes.iter().map(move |states| with(inputs, states))).collect();
        self.progress.begin("Trying states and weights", recipes.len());
        let each = |recipe: Recipe| self.progress.step(self.try_weights(&self.fit_folds(&recipe)?, &recipe));
        Ok(recipes.into_par_iter().map(each).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Without iterations, the weight has no part in fitting.
    fn try_weights(&self, hmms: &[Hmm], recipe: &Recipe) -> Result<Vec<Candidate>> {
        let weights = self.settings.weight.map_or(WEIGHTS.to_vec(), |weight| vec![weight]);
        weights
            .into_par_iter()
            .map(|weight| self.judge(hmms.to_vec(), Recipe { weight, ..recipe.clone() }))
            .collect()
    }

    /// The columns that do best, unless that is all of them. They are ranked by how each does alone.
    fn best_columns(&self, leader: &Candidate) -> Result<Option<Vec<usize>>> {
        let mut axes: Vec<_> = (0..self.log.format.axes.len())
            .filter(|&axis| super::inputs::range(self.log, axis).is_some())
            .collect();
        let counts: Vec<_> = COLUMNS
            .into_iter()
            .filter(|&count| count <= axes.len() && count < self.log.format.axes.len())
            .collect();
        self.progress.begin("Trying fewer columns", axes.len() + counts.len());
        let alone = |&axis: &usize| {
            let (hmms, recipe) = self.narrowed(leader, &[axis])?;
            Ok((
                self.progress.step(self.judge(hmms, Recipe { weight: 1.0, ..recipe }))?.held_out.wrong(),
                axis,
            ))
        };
        let mut ranks = axes.par_iter().map(alone).collect::<Result<Vec<_>>>()?;
        ranks.sort_unstable();
        axes = ranks.into_iter().map(|(_, axis)| axis).collect();
        let first = |&count: &usize| {
            let (hmms, recipe) = self.narrowed(leader, &axes[..count])?;
            self.progress.step(self.try_weights(&hmms, &recipe))
        };
        let mut tried = counts.par_iter().map(first).collect::<Result<Vec<_>>>()?.concat();
        tried.push(leader.clone());
        let best = &self.best(&tried)?.recipe.inputs;
        Ok((*best != leader.recipe.inputs).then(|| best.0.iter().map(|(axis, _)| *axis).collect()))
    }

    /// The models and the recipe of a candidate, had it read only some `axes`.
    fn narrowed(&self, candidate: &Candidate, axes: &[usize]) -> Result<(Vec<Hmm>, Recipe)> {
        let all = &candidate.recipe.inputs.0;
        let kept = all.iter().filter(|(axis, _)| axes.contains(axis)).cloned().collect();
        let recipe = Recipe { inputs: Inputs(kept), ..candidate.recipe.clone() };
        if all.iter().any(|(_, input)| *input != Input::Level) {
            return Ok((self.fit_folds(&recipe)?, recipe));
        }
        // Without iterations, each axis of a Gaussian is fitted alone.
        let mut hmms = candidate.hmms.clone();
        let gaussians = hmms.iter_mut().flat_map(|hmm| &mut hmm.emission.gaussian);
        for row in gaussians.flat_map(|gaussian| gaussian.means.iter_mut().chain(&mut gaussian.deviations)) {
            *row = recipe.inputs.0.iter().map(|&(axis, _)| row[axis]).collect();
        }
        Ok((hmms, recipe))
    }

    fn lengths(&self, states: usize) -> Vec<usize> {
        self.stays.iter().map(|&stay| self.settings.states.0.unwrap_or(states.min(stay))).collect()
    }

    fn fit(&self, recipe: &Recipe, sequences: &[Range<usize>]) -> Result<Hmm> {
        let effort = Effort { iterations: recipe.iterations, tolerance: 1e-6, pseudo_count: 0.1 };
        let readings = recipe.inputs.readings(self.log)?;
        fit_labels(
            (&self.lengths(recipe.states), recipe.weight),
            (&readings, &self.log.labels),
            sequences,
            effort,
        )
    }

    fn fit_folds(&self, recipe: &Recipe) -> Result<Vec<Hmm>> {
        (0..FOLDS).into_par_iter().map(|fold| self.fit(recipe, &self.folds.training(fold))).collect()
    }

    fn judge(&self, mut hmms: Vec<Hmm>, recipe: Recipe) -> Result<Candidate> {
        let readings = recipe.inputs.readings(self.log)?;
        let mut held_out = Confusion::new("held-out readings", &self.log.format.labels);
        for (fold, hmm) in hmms.iter_mut().enumerate() {
            hmm.emission.weight = recipe.weight;
            let decoder = Decoder::new(&self.job(hmm.clone()), &readings)?;
            for sequence in self.folds.held_out(fold) {
                held_out = held_out.with_path(&self.log.labels[sequence.clone()], &decoder.path(sequence)?);
            }
        }
        let bytes = recipe.inputs.bytes(&self.job(hmms[0].clone()));
        Ok(Candidate { recipe, hmms, held_out, bytes })
    }

    fn job(&self, hmm: Hmm) -> Job {
        Job::Labels { hmm, least_durations: vec![self.settings.least_duration; self.stays.len()] }
    }

    /// The smallest of those that are nearly as good as any, and of equals the first.
    fn best<'a>(&self, tried: &'a [Candidate]) -> Result<&'a Candidate> {
        let mut good = self.settings.affordable(tried, |candidate| candidate.bytes)?;
        let fewest = good.iter().map(|candidate| candidate.held_out.wrong()).min().unwrap_or(0);
        good.retain(|candidate| candidate.held_out.wrong() as f64 <= NEARLY_AS_GOOD * fewest as f64);
        Ok(good.into_iter().min_by_key(|candidate| candidate.bytes).expect("the best is among them"))
    }

    fn choices(&self, tried: &[Candidate], best: &Candidate) -> Vec<Choice> {
        let fewest = |a: &Candidate, b: &Candidate| a.held_out.wrong().cmp(&b.held_out.wrong());
        let score = |candidate: &Candidate| accuracy_and_size(&candidate.held_out, candidate.bytes);
        let fits = |candidate: &Candidate| self.settings.allows(candidate.bytes);
        let table = Tried { all: tried, best, order: &fewest, score: &score, fits: &fits };
        let columns = |candidate: &Candidate| match &candidate.recipe.inputs.0 {
            all if all.len() == self.log.format.axes.len() => format!("all {}", all.len()),
            some => {
                Vec::from_iter(some.iter().map(|&(axis, _)| &self.log.format.axes[axis].name[..])).join(", ")
            }
        };
        let reason = "the simplest that labels held-out readings about as well as any";
        let choices = [
            table.choice("Columns", &format!("{reason}; --all-columns keeps the rest"), columns),
            table.choice("Emissions", reason, |candidate| candidate.recipe.inputs.kind()),
            table.choice("States for a label", reason, |candidate| candidate.recipe.states.to_string()),
            table.choice("Weight", reason, |candidate| candidate.recipe.weight.to_string()),
            table.choice("Iterations", reason, |candidate| candidate.recipe.iterations.to_string()),
        ];
        choices.into_iter().flatten().collect()
    }
}
