//! Without labels: the emissions and the number of states that have the lowest BIC.

use std::{collections::BTreeSet, ops::Range};

use anyhow::{Result, ensure};
use rayon::prelude::*;

use super::{Settings, Trained, choices::Tried, folds, inputs::Inputs, progress::Progress, starts};
use crate::{
    engine::{Effort, Fit, MOST_STATES, Readings, fit},
    findings::Choice,
    log::Log,
    model::{
        Job,
        hmm::{Emission, Gaussian, Hmm, Matrix, Transitions},
    },
};

/// No size up to this is passed over: a cycle pays for its states only once it has all of them.
const MOST_TRIED: usize = 8;
/// The search looks at this many readings, and only the model that it chooses learns from the rest.
const SAMPLE: usize = 20_000;
/// The pseudo-count keeps what the log happens to lack from being all but impossible on the device.
const TO_THE_END: Effort = Effort { iterations: 500, tolerance: 1e-6, pseudo_count: 0.01 };
/// What one start may spend before the best two go on, and then what those and the last fit may spend.
/// Each is in readings times iterations.
const WORK: [usize; 3] = [100_000, 1_000_000, 20_000_000];
/// The mean chance of staying in a state is under the first of these if states take turns, and over the second if
/// they last.
const STAYING: [f32; 2] = [0.5, 0.9];
const LOWEST_BIC: &str = "the lowest BIC";

/// The best model of one size and one kind.
struct Candidate<'a> {
    inputs: &'a Inputs,
    fit: Fit,
    /// If kinds are compared, these are of a density: bins have their widths taken into account.
    likelihood: f64,
    bic: f64,
    bytes: usize,
}

impl Candidate<'_> {
    fn states(&self) -> usize {
        self.fit.hmm.states()
    }

    /// The mean of the states' chances of staying.
    fn staying(&self) -> f32 {
        let stays = self.fit.hmm.moves().filter(|(from, to, _)| from == to);
        stays.map(|(.., chance)| chance).sum::<f32>() / self.states() as f32
    }
}

struct Search<'a> {
    log: &'a Log,
    settings: &'a Settings,
    progress: &'a Progress,
    sample: Vec<Range<usize>>,
    compares_kinds: bool,
}

pub fn search(log: &Log, settings: &Settings, progress: &Progress) -> Result<Trained> {
    let sizes = settings.states.0.map_or(1..=MOST_TRIED, |states| states..=states);
    ensure!(*sizes.end() <= MOST_STATES, "without labels or classes, the limit is {MOST_STATES} states");
    let offer = Inputs::on_offer(log, &Vec::from_iter(0..log.format.axes.len()), settings)?;
    let sequences: Vec<_> = log.sequences.iter().map(|sequence| sequence.range.clone()).collect();
    let sample = folds::sample(&sequences, SAMPLE * (log.len() / (log.len() - log.missing())));
    let search = Search { log, settings, progress, sample, compares_kinds: offer.len() > 1 };

    // More bins are tried only at the size that suits the first two kinds.
    let (first, rest) = offer.split_at(offer.len().min(2));
    let mut tried = search.try_all(first, &Vec::from_iter(sizes))?;
    let states = choose(&tried, settings)?.0.states();
    tried.extend(search.try_all(rest, &[states])?);
    let (best, reason) = choose(&tried, settings)?;

    progress.begin("Learning from the whole log", 1);
    let mut last = best.fit.clone();
    if search.sample != sequences {
        last = fit(&last.hmm, &best.inputs.readings(log)?, &sequences, effort(WORK[2], log.len()))?;
    }
    let choices = search.choices(&tried, best, reason);
    let job = search.job(in_rising_order(&last.hmm));
    Ok(Trained { inputs: best.inputs.clone(), job, choices, curve: last.curve, held_out: None })
}

/// The best candidate, and why it has so many states.
///
/// A ripple on top of a signal's levels takes a state for each of its phases at each level. If that uses up all the
/// states that are tried, the levels are the better answer.
fn choose<'a, 'b>(
    tried: &'a [Candidate<'b>],
    settings: &Settings,
) -> Result<(&'a Candidate<'b>, &'static str)> {
    let mut ranked = settings.affordable(tried, |candidate| candidate.bytes)?;
    ranked.sort_by(|a, b| a.bic.total_cmp(&b.bic));
    let lowest = ranked[0];
    if lowest.states() != MOST_TRIED || settings.states.0.is_some() {
        return Ok((lowest, LOWEST_BIC));
    }
    Ok(match ranked.into_iter().find(|candidate| candidate.staying() > STAYING[1]) {
        Some(levels) if levels.states() > 1 && lowest.staying() < STAYING[0] => (
            levels,
            "the lowest BIC of states that last; more follow a ripple, so give --states if you want that",
        ),
        _ => (lowest, "the lowest BIC; no more are tried, so give --states for more"),
    })
}

/// As many iterations as `work` allows on so many `readings`.
fn effort(work: usize, readings: usize) -> Effort {
    Effort { iterations: (work / readings).clamp(3, TO_THE_END.iterations as usize) as u32, ..TO_THE_END }
}

impl Search<'_> {
    fn try_all<'a>(&self, offer: &'a [Inputs], sizes: &[usize]) -> Result<Vec<Candidate<'a>>> {
        let mut tried = Vec::new();
        for inputs in offer {
            let readings = inputs.readings(self.log)?;
            self.progress.begin(
                &format!("Trying {}", inputs.kind()),
                sizes.len() * (self.settings.restarts as usize + 1),
            );
            let weight = if self.compares_kinds { self.settings.weight.unwrap_or(1.0) } else { 0.0 };
            let widths = f64::from(weight) * inputs.log_density(&readings, &self.sample);
            let candidate = |&states: &usize| {
                let fit = self.best_start(states, &readings)?;
                let (likelihood, bic) = (fit.likelihood() + widths, self.bic(&fit, &readings) - 2.0 * widths);
                Ok(Candidate {
                    inputs,
                    likelihood,
                    bic,
                    bytes: inputs.bytes(&self.job(fit.hmm.clone())),
                    fit,
                })
            };
            tried.extend(sizes.par_iter().map(candidate).collect::<Result<Vec<_>>>()?);
        }
        Ok(tried)
    }

    /// Every start has a few iterations, and the best two go on to the end.
    fn best_start(&self, states: usize, readings: &Readings) -> Result<Fit> {
        let (sample, length) = (&self.sample, folds::readings_in(&self.sample));
        let begin = |start| {
            let mut hmm = starts::dense(states, readings, sample, (self.settings.seed, start))?;
            hmm.emission.weight = self.settings.weight.unwrap_or(1.0);
            self.progress.step(fit(&hmm, readings, sample, effort(WORK[0], length)))
        };
        let mut fits = (0..=self.settings.restarts).into_par_iter().map(begin).collect::<Result<Vec<_>>>()?;
        let rank = |fits: &mut Vec<Fit>| fits.sort_by(|a, b| b.likelihood().total_cmp(&a.likelihood()));
        rank(&mut fits);
        fits.truncate(2);
        fits.par_iter_mut().filter(|begun| !begun.has_converged).try_for_each(|begun| -> Result<()> {
            let more = fit(&begun.hmm, readings, sample, effort(WORK[1], length))?;
            *begun = Fit { curve: [&begun.curve[..], &more.curve].concat(), ..more };
            Ok(())
        })?;
        rank(&mut fits);
        Ok(fits.swap_remove(0))
    }

    /// That of `Model::bic`, but of the parameters that the log can tell: one sequence starts only once, and a bin
    /// may hold no reading.
    fn bic(&self, fit: &Fit, readings: &Readings) -> f64 {
        let seen: BTreeSet<_> =
            readings.known(&self.sample).filter_map(|index| readings.symbol(index)).collect();
        let (states, emitted) = (fit.hmm.states(), 2 * readings.axes() + seen.len().saturating_sub(1));
        let parameters = (states.min(self.log.sequences.len()) - 1) + states * (states - 1 + emitted);
        parameters as f64 * (readings.known(&self.sample).count() as f64).ln() - 2.0 * fit.likelihood()
    }

    fn job(&self, hmm: Hmm) -> Job {
        Job::States { hmm, least_duration: self.settings.least_duration }
    }

    fn choices(&self, tried: &[Candidate], best: &Candidate, reason: &str) -> Vec<Choice> {
        let score = |candidate: &Candidate| {
            format!("BIC {:.1}, log-likelihood {:.1}", candidate.bic, candidate.likelihood)
        };
        let lowest = |a: &Candidate, b: &Candidate| a.bic.total_cmp(&b.bic);
        let fits = |candidate: &Candidate| self.settings.allows(candidate.bytes);
        let table = Tried { all: tried, best, order: &lowest, score: &score, fits: &fits };
        let states = table.choice("States", reason, |candidate| candidate.states().to_string());
        [table.choice("Emissions", LOWEST_BIC, |candidate| candidate.inputs.kind()), states]
            .into_iter()
            .flatten()
            .collect()
    }
}

/// Numbers the states from the lowest readings to the highest, whichever start found them.
fn in_rising_order(hmm: &Hmm) -> Hmm {
    let Emission { weight, gaussian, table } = &hmm.emission;
    let level = |state: usize| match (gaussian, table) {
        (Some(gaussian), _) => gaussian.means[state][0],
        (_, table) => table
            .iter()
            .flat_map(|table| &table[state])
            .zip(0u16..)
            .map(|(p, symbol)| p * f32::from(symbol))
            .sum(),
    };
    let mut order = Vec::from_iter(0..hmm.states());
    order.sort_by(|&a, &b| level(a).total_cmp(&level(b)));
    let reordered = |row: &Vec<f32>| order.iter().map(|&state| row[state]).collect();
    let rows = |matrix: &Matrix| -> Matrix { order.iter().map(|&state| matrix[state].clone()).collect() };
    let Transitions::Dense(matrix) = &hmm.transitions else { return hmm.clone() };
    let gaussian = gaussian
        .as_ref()
        .map(|each| Gaussian { means: rows(&each.means), deviations: rows(&each.deviations) });
    Hmm {
        initial: reordered(&hmm.initial),
        transitions: Transitions::Dense(rows(matrix).iter().map(reordered).collect()),
        end: None,
        emission: Emission { weight: *weight, gaussian, table: table.as_ref().map(rows) },
    }
}
