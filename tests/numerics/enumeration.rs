//! The oracle itself, against a sum over every path.

use microhmm::Hmm;

use crate::{
    grid::{cases, each_trial, expected_counts, models},
    support::{
        contract::Contract,
        oracle::{Expected, Oracle},
        sampled,
    },
};

const N: usize = 4;
const M: usize = 8;

/// Every path, with its probability as a plain product.
fn paths(hmm: &Hmm<N, M>, readings: &[Option<u8>]) -> Vec<(Vec<usize>, f64)> {
    let path_with = |number: usize| {
        let path: Vec<_> = (0..readings.len() as u32).map(|t| number / N.pow(t) % N).collect();
        let moves = path.windows(2).map(|pair| hmm.transition()[pair[0]][pair[1]]);
        let emitted =
            path.iter().zip(readings).flat_map(|(&i, o)| o.map(|o| hmm.emission()[i][usize::from(o)]));
        let end = hmm.end().map(|end| end[path[path.len() - 1]]);
        let factors = [hmm.initial()[path[0]]].into_iter().chain(moves).chain(emitted).chain(end);
        let probability = factors.map(f64::from).product();
        (path, probability)
    };
    (0..N.pow(readings.len() as u32)).map(path_with).collect()
}

fn cells(counts: &Expected<N, M>) -> Vec<f64> {
    [&counts.initial, counts.transition.as_flattened(), counts.emission.as_flattened(), &counts.end].concat()
}

#[test]
fn the_oracle_agrees_with_every_path() {
    each_trial::<N, M>(&cases(&[1, 2, 4]), |trial| {
        let near = |what: &str, found, expected| trial.contract.near(&what, found, expected, 1e-11);
        let (readings, oracle) = (trial.readings, trial.truth.oracle);
        let paths = paths(trial.hmm, readings);
        let total: f64 = paths.iter().map(|(_, probability)| probability).sum();
        near("likelihood", oracle.ln_likelihood(readings), total.ln());
        near("smoothed likelihood", trial.truth.ln_likelihood, total.ln());
        if total == 0.0 {
            return;
        }
        let (best, most) = paths.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        let best: Vec<_> = best.iter().map(|&state| state as u8).collect();
        near("best score", oracle.best_score(readings), most.ln());
        near("score", oracle.score(&best, readings), most.ln());

        let (mut gamma, mut counts) = (vec![[0.0; N]; readings.len()], Expected::ZERO);
        for (path, probability) in &paths {
            let share = probability / total;
            counts.initial[path[0]] += share;
            counts.end[path[path.len() - 1]] += trial.hmm.end().map_or(0.0, |_| share);
            path.windows(2).for_each(|pair| counts.transition[pair[0]][pair[1]] += share);
            for (t, &state) in path.iter().enumerate() {
                gamma[t][state] += share;
                readings[t].inspect(|&symbol| counts.emission[state][usize::from(symbol)] += share);
            }
        }
        for (t, gamma) in gamma.into_iter().enumerate() {
            trial.truth.gamma(t).into_iter().zip(gamma).for_each(|(a, b)| near("gamma", a, b));
        }
        let found = cells(&expected_counts(trial.hmm, &[readings]));
        found.into_iter().zip(cells(&counts)).for_each(|(a, b)| near("count", a, b));
    });
}

#[test]
fn the_oracle_agrees_with_itself_on_repeats() {
    for (hmm, rng) in models::<N, M>(1) {
        let (oracle, period) = (Oracle::new(&hmm), sampled(&hmm, 3, rng));
        let (squared, stepped) =
            (oracle.ln_likelihood_of_repeats(&period, 22), oracle.ln_likelihood(&period.repeat(22)));
        Contract::new(&hmm, N, 66).near(&"likelihood", squared, stepped, 1e-9);
    }
}
