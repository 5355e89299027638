//! Seeded Gaussian models in any unit, and their accuracy contract against the oracle.

use core::{array::from_fn, f64::consts::TAU, fmt::Debug};

use libm::{log, sqrt};
use microhmm::{
    Filter, Gaussian, Labelled, Model, Sampleable, Trainer, Workspace, chains,
    gaussian::chains::{Accumulator, Counts, Hmm, Viterbi},
};
use rand_core::Rng;

use super::{
    contract::Contract,
    data::{Choice, walk},
    families::{below, uniform},
    oracle::{LN_ZERO, LnLikelihoods, Oracle, normalised},
};

/// The offset and the unit of an axis: plain, pascals, amperes, and some far from all of those.
const UNITS: [(f32, f32); 7] =
    [(0.0, 1.0), (101_325.0, 3.0), (1e-6, 1e-7), (-4e9, 1e9), (0.0, 1e-30), (-3e30, 1e28), (9.81, 0.01)];

/// One step, whose axes may be missing, and which may have a label.
pub type Step<const D: usize> = Labelled<[f32; D]>;

/// The transitions of `moves`, with Gaussians that overlap in some models and are far apart in others.
pub fn model<const N: usize, const D: usize, const WIDTH: usize, const K: usize>(
    moves: &chains::Hmm<N, 1, WIDTH, K>,
    rng: &mut impl Rng,
) -> Hmm<N, D, WIDTH, K> {
    let units: [_; D] = from_fn(|_| UNITS[below(UNITS.len(), rng)]);
    let (apart, narrowest) = [(1.0, 0.5), (6.0, 0.3), (40.0, 0.1), (3000.0, 0.02)][below(4, rng)];
    let means = from_fn(|_| units.map(|(offset, unit)| offset + unit * apart * (uniform(rng) - 0.5)));
    let deviations = from_fn(|_| units.map(|(_, unit)| unit * (narrowest + uniform(rng) * uniform(rng))));
    Model::from_parts(*moves.transitions(), Gaussian::new(means, deviations).unwrap())
}

/// Readings along a path that `moves` can take. If `is_patchy`, some axes are missing and some states are known.
pub fn fill<const N: usize, const D: usize, const WIDTH: usize, const K: usize>(
    moves: &chains::Hmm<N, 1, WIDTH, K>,
    emissions: &Gaussian<N, D>,
    is_patchy: bool,
    steps: &mut [Step<D>],
    rng: &mut (impl Rng + Clone),
) {
    for (step, (state, _)) in steps.iter_mut().zip(walk(moves, Choice::Likely, rng.clone())) {
        let drawn = emissions.draw(state.into(), rng);
        let symbol = drawn.map(|value| if is_patchy && below(4, rng) == 0 { f32::NAN } else { value });
        *step = Labelled { symbol, state: (is_patchy && below(9, rng) == 0).then_some(state.into()) };
    }
}

/// ln of the density of `step` in each state that its label allows.
pub fn ln_densities<const N: usize, const D: usize>(
    emissions: &Gaussian<N, D>,
    step: &Step<D>,
) -> LnLikelihoods<N> {
    let (means, deviations) = (emissions.means(), emissions.deviations());
    LnLikelihoods(from_fn(|state| {
        let on_axis = |axis: usize| {
            let deviation = f64::from(deviations[state][axis]);
            let z = (f64::from(step.symbol[axis]) - f64::from(means[state][axis])) / deviation;
            -0.5 * z * z - log(deviation * sqrt(TAU))
        };
        let is_allowed = step.state.is_none_or(|known| known == state);
        if is_allowed {
            (0..D).filter(|&axis| !step.symbol[axis].is_nan()).map(on_axis).sum()
        } else {
            LN_ZERO
        }
    }))
}

/// Holds inference and one iteration to the contract, on up to `LONGEST` steps. Returns how many means were checked.
#[inline(never)]
pub fn check<const LONGEST: usize, const N: usize, const D: usize, const WIDTH: usize, const K: usize>(
    name: &dyn Debug,
    hmm: &Hmm<N, D, WIDTH, K>,
    steps: &[Step<D>],
) -> usize {
    let (oracle, length) = (Oracle::of_transitions(hmm), steps.len());
    let mut contract = Contract::new(name, N, length as u64);
    (contract.nats, contract.epsilon) = (1e-3 + 1e-5 * (D * length) as f64, 1e-3);
    let (mut densities, mut rows) = ([LnLikelihoods([0.0; N]); LONGEST], [[[0.0; N]; 2]; LONGEST]);
    densities.iter_mut().zip(steps).for_each(|(out, step)| *out = ln_densities(hmm.emissions(), step));
    let (densities, workspace) = (&densities[..length], &mut Workspace::<2048>::new());
    let exact = oracle.smooth(densities, &mut rows);

    contract.likelihood(&"likelihood", hmm.likelihood(steps).unwrap(), exact.ln_likelihood);
    let (mut filter, mut gamma, mut path) = (Filter::new(), [[0.0; N]; LONGEST], [0; LONGEST]);
    hmm.posteriors(steps, &mut gamma, workspace).unwrap();
    for (t, &step) in steps.iter().enumerate() {
        filter.update(hmm, step).unwrap();
        contract.probabilities(&("belief", t), &filter.belief(), &normalised(&exact.rows[t][0]));
        contract.probabilities(&("gamma", t), &gamma[t], &exact.gamma(t));
    }
    let (score, best) =
        (Viterbi::new(hmm).decode(steps, &mut path, workspace).unwrap(), oracle.best_score(densities));
    contract.near(&"reported score", score.ln_f64(), best, 2.0 * contract.nats);
    contract.near(&"path", oracle.score(&path[..length], densities), best, 2.0 * contract.nats);

    let (mut batch, mut one_pass, mut accumulator) =
        (Counts::new(), Counts::new(), Accumulator::<N, D, 16, WIDTH, K>::new());
    contract.likelihood(&"E step", batch.add(hmm, steps, workspace).unwrap(), exact.ln_likelihood);
    steps.iter().for_each(|&step| accumulator.push(hmm, step).unwrap());
    accumulator.finish(hmm, &mut one_pass).unwrap();
    let learnt = [batch, one_pass].map(|counts| {
        let mut learnt = hmm.clone();
        Trainer::new().reestimate(&mut learnt, &counts);
        (learnt.means(), learnt.deviations())
    });
    let (mut weights, mut checked) = ([[0.0; N]; LONGEST], 0);
    weights.iter_mut().take(length).enumerate().for_each(|(t, row)| *row = exact.gamma(t));
    for (state, axis) in (0..N * D).map(|cell| (cell / D, cell % D)) {
        let all =
            steps.iter().zip(&weights).map(|(step, gamma)| (f64::from(step.symbol[axis]), gamma[state]));
        let present = all.filter(|(value, _)| !value.is_nan());
        let count: f64 = present.clone().map(|(_, gamma)| gamma).sum();
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            present.clone().map(|(value, gamma)| gamma * term(value)).sum::<f64>() / count
        };
        let mean = mean_of(&|value| value);
        let deviation = sqrt(mean_of(&|value| (value - mean) * (value - mean)));
        // The contract leaves room for a floor under 50 readings. This asks for more, which extra rounds may miss.
        if count >= 8.0 {
            checked += 1;
            for (means, deviations) in &learnt {
                let rounding = mean.abs() * f64::from(f32::EPSILON) / 2.0;
                contract.near(
                    &("mean", state, axis),
                    means[state][axis].into(),
                    mean,
                    1e-3 * deviation + rounding,
                );
                contract.near(
                    &("deviation", state, axis),
                    deviations[state][axis].into(),
                    deviation,
                    1e-3 * deviation,
                );
            }
        }
    }
    checked
}

/// Draws Gaussians for the transitions of `moves` and `length` readings from them, and [`check`]s those.
pub fn check_drawn<
    const LONGEST: usize,
    const N: usize,
    const D: usize,
    const WIDTH: usize,
    const K: usize,
>(
    name: &dyn Debug,
    moves: &chains::Hmm<N, 1, WIDTH, K>,
    length: usize,
    rng: &mut (impl Rng + Clone),
) -> usize {
    let (hmm, steps) = (
        model::<N, D, WIDTH, K>(moves, rng),
        &mut [Labelled { symbol: [0.0; D], state: None }; LONGEST][..length],
    );
    fill(moves, hmm.emissions(), below(2, rng) == 0, steps, rng);
    check::<LONGEST, N, D, WIDTH, K>(name, &hmm, steps)
}
