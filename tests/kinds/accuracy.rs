//! Inference and one step of learning, against the oracle.

use core::{array::from_fn, fmt::Debug};

use microhmm::{
    Categorical, Chains, Channels, Filter, FixedLag, Learnable, Model, OnlineViterbi, StreamObservation,
    Trainer,
    generic::{Accumulator, Bank, Counts, Viterbi},
};

use crate::{
    cases::*,
    support::{
        contract::Contract,
        families::{Family, seeded},
        grid::Room,
        oracle::{Expected, Oracle, normalised},
        trial::Trial,
    },
};

/// The oracle's γ, and the model after one M step from each way of counting.
type Learnt<const WIDTH: usize, const K: usize, E> = (Vec<[f64; N]>, [Model<N, Chains<N, WIDTH, K>, E>; 3]);

/// Holds every algorithm to the contract for this many real `axes`. `None` if the readings are impossible.
fn check<E: Learnable<N>, O: StreamObservation<E::Reading> + Copy, const WIDTH: usize, const K: usize>(
    name: &dyn Debug,
    model: &Model<N, Chains<N, WIDTH, K>, E>,
    readings: &[O],
    ln: impl Fn(&E, O) -> Ln,
    axes: u32,
) -> Option<Learnt<WIDTH, K, E>> {
    let length = readings.len();
    let moves = Model::from_parts(*model.transitions(), Categorical::new([[1.0]; N]).unwrap());
    let logarithms = Vec::from_iter(readings.iter().map(|&reading| ln(model.emissions(), reading)));
    let (oracle, rows) = (Oracle::new(&moves), &mut vec![[[0.0; N]; 2]; length]);
    let mut trial = Trial::new(name, &moves, oracle.smooth(&logarithms, rows));
    if axes > 0 {
        let nats = 1e-3 + 1e-5 * f64::from(axes) * length as f64;
        (trial.contract.nats, trial.contract.path_nats, trial.contract.epsilon) = (nats, 2.0 * nats, 1e-3);
    }
    let (contract, truth) = (trial.contract, &trial.truth);
    let (gamma, path, room) = (&mut vec![[0.0; N]; length], &mut vec![0; length], &mut Room::new());
    contract.likelihood(&"the likelihood", model.likelihood(readings).unwrap(), truth.ln_likelihood);
    let viterbi = Viterbi::new(model);
    trial.decoded(viterbi.decode(readings, path, room), path);
    trial.succeeded(model.posteriors(readings, gamma, room)).then_some(())?;
    (0..length).for_each(|t| contract.probabilities(&("gamma", t), &gamma[t], &truth.gamma(t)));
    let says_something = logarithms.iter().any(|step| step.0.iter().any(|ln| ln.is_finite() && *ln != 0.0));
    assert!(Bank::new([model]).classify(readings).unwrap().class == Some(0) || !says_something, "{name:?}");

    let (mut filter, mut lag, mut online) =
        (Filter::new(), FixedLag::<N, 3>::new(), OnlineViterbi::<N, 256>::new());
    let (mut accumulator, mut decided) = (Accumulator::<N, _, _, 16>::new(), Vec::new());
    for (t, &reading) in readings.iter().enumerate() {
        filter.update(model, reading).unwrap();
        contract.probabilities(&("belief", t), &filter.belief(), &normalised(&truth.rows[t][0]));
        if let Some(smoothed) = lag.push(model, reading).unwrap() {
            let (unended, rows) = (oracle.clone().unended(), &mut vec![[[0.0; N]; 2]; t + 1]);
            contract.probabilities(
                &("lagged", t),
                &smoothed,
                &unended.smooth(&logarithms[..=t], rows).gamma(t - 3),
            );
        }
        online.push(&viterbi, reading, |decision| decided.push(decision.state)).unwrap();
        accumulator.push(model, reading).unwrap();
    }
    online.finish(&viterbi, |decision| decided.push(decision.state)).unwrap();
    assert_eq!(&decided, path, "{name:?}");

    let ([mut batch, mut streamed, mut merged], mut expected) =
        ([const { Counts::new() }; 3], Expected::ZERO);
    trial.succeeded(batch.add(model, readings, room));
    trial.succeeded(accumulator.finish(model, &mut streamed));
    merged.add_weighted(model, readings, 0.25, room).unwrap();
    merged.merge(&streamed).unwrap();
    merged.decay(0.8).unwrap();
    truth.count(1.0, &mut expected);
    let learnt = [batch, streamed, merged].map(|counts| {
        contract.transition_counts(&counts, model.transitions().lengths(), &expected);
        let mut learnt = model.clone();
        Trainer::new().reestimate(&mut learnt, &counts);
        learnt
    });
    Some((Vec::from_iter((0..length).map(|t| truth.gamma(t))), learnt))
}

/// The mean of the values that are there, weighted by the γ of some states. `None` with under five readings' worth.
fn mean(
    gamma: &[[f64; N]],
    has: impl Fn(usize) -> bool,
    value: impl Fn(usize) -> Option<f64>,
) -> Option<f64> {
    let (mut count, mut sum) = (0.0, 0.0);
    for (gamma, value) in gamma.iter().enumerate().filter_map(|(t, gamma)| Some((gamma, value(t)?))) {
        let weight: f64 = (0..N).filter(|&state| has(state)).map(|state| gamma[state]).sum();
        (count, sum) = (count + weight, sum + weight * value);
    }
    (count >= 5.0).then(|| sum / count)
}

/// Compares a learnt row with how often its states showed each symbol. Returns whether they showed enough.
fn check_row(
    name: &dyn Debug,
    row: &[f32],
    gamma: &[[f64; N]],
    has: impl Fn(usize) -> bool,
    symbol: impl Fn(usize) -> Option<u8>,
) -> bool {
    row.iter().zip(0..).all(|(&found, each)| {
        let share = mean(gamma, &has, |t| Some(f64::from(symbol(t)? == each)));
        share
            .inspect(|&share| Contract::new(name, N, 0).near(&("symbol", each), found.into(), share, 2e-4))
            .is_some()
    })
}

fn cases() -> impl Iterator<Item = (Family, u64, usize)> {
    let families = Family::OF_VALUES.into_iter().cycle();
    families.zip(0..160).flat_map(|(family, seed)| [2, 120].map(|length| (family, seed, length)))
}

#[test]
fn weighted_tied_gaussians_and_a_symbol_meet_the_contract() {
    let mut compared = 0;
    for name @ (family, seed, length) in cases() {
        let rng = &mut seeded(seed);
        let model = random_mixed(family, rng);
        let readings = mixed_readings(&model, length, rng);
        let Some((gamma, learnt)) = check(&name, &model, &readings, ln_of_mixed, 3) else { continue };
        let (before, contract) = (model.emissions(), Contract::new(&name, N, 0));
        for (after, shared) in
            learnt.iter().flat_map(|learnt| [0, 1].map(|shared| (learnt.emissions(), shared)))
        {
            assert_eq!((after.weight(), after.inner().ties()), (before.weight(), before.inner().ties()));
            let Channels(gaussian, door) = after.inner().inner();
            let has = |state: usize| usize::from(before.inner().ties()[state]) == shared;
            check_row(&name, &door.probabilities()[shared], &gamma, has, |t| readings[t].symbol.1);
            for axis in 0..3 {
                let value =
                    |t: usize| Some(f64::from(readings[t].symbol.0?[axis])).filter(|value| !value.is_nan());
                let Some(centre) = mean(&gamma, has, value) else { continue };
                let spread = mean(&gamma, has, |t| Some((value(t)? - centre).powi(2))).unwrap().sqrt();
                contract.near(&"a mean", gaussian.means()[shared][axis].into(), centre, 1e-3 * spread);
                contract.near(
                    &"a deviation",
                    gaussian.deviations()[shared][axis].into(),
                    spread,
                    1e-3 * spread,
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 500, "only {compared} axes were compared");
}

#[test]
fn compact_tied_and_weighted_symbols_meet_the_contract() {
    let mut compared = 0;
    for name @ (family, seed, length) in cases() {
        let rng = &mut seeded(seed);
        let model = random_symbols(family, rng);
        // Readings from another model are often impossible.
        let source = if seed % 5 == 0 { random_symbols(Family::OF_VALUES[0], rng) } else { model.clone() };
        let readings = symbol_readings(&source, length, rng);
        let Some((gamma, learnt)) = check(&name, &model, &readings, ln_of_symbols, 0) else { continue };
        for Channels(compact, Channels(tied, weighted)) in learnt.iter().map(Model::emissions) {
            assert_eq!((compact, tied.ties()), (&model.emissions().0, model.emissions().1.0.ties()));
            let checked: [_; N] = from_fn(|state| {
                let (shared, rows) = (tied.ties()[state], tied.inner().probabilities());
                let has = |other: usize| tied.ties()[other] == shared;
                check_row(&name, &rows[usize::from(shared)], &gamma, has, |t| readings[t]?.1.0);
                let own = weighted.inner().probabilities()[state];
                check_row(&name, &own, &gamma, |other| other == state, |t| readings[t]?.1.1)
            });
            compared += checked.iter().filter(|&&is_checked| is_checked).count();
        }
    }
    assert!(compared > 500, "only {compared} rows were compared");
}
