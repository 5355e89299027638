//! Models whose readings are the caller's own likelihoods, plain or as logarithms.

use core::array::from_fn;

use microhmm::{
    Chains, Error, Filter, Learnable, Likelihoods, LogLikelihoods, Model, OnlineViterbi, Trainer, chains,
    generic,
};
use rand_core::Rng;

use crate::{
    cases::{M, N, PAIR, dense, problems, usual_models},
    support::{
        assert_near,
        contract::Contract,
        data::{Choice, Scale, walk},
        families::{below, uniform},
        grid::{Room, at},
        oracle::{Expected, Oracle},
        trial::Trial,
    },
};

/// Every algorithm on the transitions of `hmm`. Returns whether the sequence was possible.
fn check<E: Learnable<N, Reading = [f32; N]>, const WIDTH: usize, const K: usize>(
    name: &dyn core::fmt::Debug,
    hmm: &chains::Hmm<N, M, WIDTH, K>,
    emissions: E,
    readings: &[[f32; N]],
) -> bool {
    let model = Model::from_parts(*hmm.transitions(), emissions);
    let oracle = if E::IN_LOGARITHMS { Oracle::new(hmm).taking_logarithms() } else { Oracle::new(hmm) };
    let (rows, path) = (&mut vec![[[0.0; N]; 2]; readings.len()], &mut vec![0; readings.len()]);
    let trial = Trial::new(name, &model, oracle.smooth(readings, rows));
    trial.probabilities();
    trial.decoded(generic::Viterbi::new(&model).decode(readings, path, &mut Room::new()), path);

    let (mut counts, mut streamed, mut expected) =
        (generic::Counts::new(), generic::Counts::new(), Expected::ZERO);
    if trial.succeeded(counts.add(&model, readings, &mut Room::new())) {
        let mut accumulator = generic::Accumulator::<N, _, _, 16>::new();
        readings.iter().for_each(|&reading| accumulator.push(&model, reading).unwrap());
        trial.succeeded(accumulator.finish(&model, &mut streamed));
        trial.truth.count(1.0, &mut expected);
        trial.fixed_lag::<5>();
    }
    for counts in [counts, streamed] {
        trial.contract.transition_counts(&counts, hmm.transitions().lengths(), &expected);
    }
    trial.is_possible()
}

#[test]
fn likelihoods_at_any_scale_meet_the_contract() {
    let mut possible = 0;
    for ((name, hmm, mut rng), scale) in usual_models(160).zip(Scale::ALL.into_iter().cycle()) {
        for length in [2, 150] {
            let states: Vec<_> = walk(&hmm, Choice::Even, &mut rng).take(length).collect();
            let readings =
                Vec::from_iter(states.iter().map(|&(state, _)| scale.likelihoods(state.into(), &mut rng)));
            possible += usize::from(check(&(name, scale, length), &hmm, Likelihoods, &readings));
        }
    }
    assert!(possible > 240, "only {possible} cases were possible");
}

/// Logarithms up to `spread` below `offset`, some of which rule out a state other than `possible`.
fn logarithms(offset: f32, spread: f32, possible: u8, rng: &mut impl Rng) -> [f32; N] {
    from_fn(|state| match below(8, rng) {
        0 if state != usize::from(possible) => f32::NEG_INFINITY,
        1..4 => offset - 3.0 * uniform(rng),
        _ => offset - spread * uniform(rng),
    })
}

fn logarithms_meet_the_contract(sizes: &[(f32, f32)], length: usize) {
    let mut possible = 0;
    for ((name, hmm, mut rng), &(offset, spread)) in usual_models(80).zip(sizes.iter().cycle()) {
        let states: Vec<_> = walk(&hmm, Choice::Even, &mut rng).take(length).collect();
        let readings =
            Vec::from_iter(states.iter().map(|&(state, _)| logarithms(offset, spread, state, &mut rng)));
        possible += usize::from(check(&(name, offset, spread), &hmm, LogLikelihoods, &readings));
        let mixing = name.0.model::<N, M>(name.2 % 3 == 0, &mut rng);
        check(&(name, "dense", offset, spread), &mixing, LogLikelihoods, &readings);
        check(&(name, "stored densely", offset, spread), &dense(&hmm), LogLikelihoods, &readings);
    }
    assert!(possible > 50, "only {possible} cases were possible");
}

#[test]
fn logarithms_near_zero_meet_the_contract() {
    logarithms_meet_the_contract(&[(0.0, 1.0), (2.0, 20.0), (-30.0, 80.0)], 150);
}

#[test]
fn logarithms_beyond_the_range_of_f32_meet_the_contract() {
    logarithms_meet_the_contract(&[(0.0, 200.0), (-1000.0, 5.0), (500.0, 3000.0)], 150);
}

#[test]
fn huge_logarithms_meet_the_contract() {
    logarithms_meet_the_contract(&[(-1e6, 10.0), (1e6, 1e5), (0.0, 1e7), (-2e8, 1e3), (0.0, 2e8)], 40);
}

#[test]
fn logarithms_past_the_limit_are_held_there() {
    const LIMIT: f32 = (1 << 28) as f32;
    let model = Model::from_parts(*PAIR.transitions(), LogLikelihoods);
    let oracle = Oracle::new(&PAIR).taking_logarithms();
    for reading in [[f32::MAX, f32::MIN, 0.0], [f32::MIN; 3], [1e30; 3], [-1e9, f32::NEG_INFINITY, -1e20]] {
        let (wild, mut gamma, mut path) = ([reading; 300], [[0.0; 3]; 300], [0; 300]);
        let held = wild.map(|row| row.map(|ln| if ln.is_finite() { ln.clamp(-LIMIT, LIMIT) } else { ln }));
        let (contract, expected) = (Contract::new(&reading, 3, 300), oracle.ln_likelihood(&held));
        // At this size, the oracle's own sum is good to about a thousandth of a nat.
        let near = |what: &str, found: f64, expected: f64| {
            contract.near(&what, found, expected, 1e-12 * expected.abs())
        };
        near("the likelihood", model.likelihood(&wild).unwrap().ln_f64(), expected);
        near(
            "that of smoothing",
            model.posteriors(&wild, &mut gamma, &mut Room::new()).unwrap().ln_f64(),
            expected,
        );
        assert_near(&gamma.map(|row| row.iter().sum()), &[1.0; 300], 1e-5);
        let score = generic::Viterbi::new(&model).decode(&wild, &mut path, &mut Room::new()).unwrap();
        near("the reported score", score.ln_f64(), oracle.best_score(&held));
        near("the path's score", oracle.score(&path, &held), oracle.best_score(&held));
    }
}

/// What each kind of call says to `reading`, after one that is `good`.
fn refusals<E: Learnable<3, Reading = [f32; 3]>>(
    emissions: E,
    good: [f32; 3],
    reading: [f32; 3],
) -> [Error; 5] {
    let (model, readings) = (Model::from_parts(*PAIR.transitions(), emissions), [good, reading, good]);
    let (viterbi, workspace) = (generic::Viterbi::new(&model), &mut Room::new());
    let (mut filter, mut online) = (Filter::new(), OnlineViterbi::<3, 4>::new());
    let mut counts = generic::Counts::<3, Chains<3, 2, 2>, E>::new();
    filter.update(&model, good).unwrap();
    online.push(&viterbi, good, |_| ()).unwrap();
    let before = format!("{filter:?} {online:?} {counts:?}");
    let errors = [
        filter.update(&model, reading).unwrap_err(),
        online.push(&viterbi, reading, |_| ()).unwrap_err(),
        model.posteriors(&readings, &mut [[0.0; 3]; 3], workspace).unwrap_err(),
        viterbi.decode(&readings, &mut [0; 3], workspace).unwrap_err(),
        counts.add(&model, &readings, workspace).unwrap_err(),
    ];
    assert_eq!(format!("{filter:?} {online:?} {counts:?}"), before);
    errors
}

#[test]
fn a_number_that_is_no_likelihood_is_refused_and_changes_nothing() {
    let plain = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, -1e-40]
        .map(|value| (value, refusals(Likelihoods, [0.5; 3], [0.5, value, 0.5])));
    let logarithms = [f32::NAN, -f32::NAN, f32::INFINITY]
        .map(|value| (value, refusals(LogLikelihoods, [-1.0; 3], [-1.0, value, -1.0])));
    for (value, errors) in plain.into_iter().chain(logarithms) {
        // NaN is not equal to itself, but prints alike.
        assert_eq!(
            format!("{errors:?}"),
            format!("{:?}", [Error::Likelihood { value, state: 1, at: at(1) }; 5])
        );
    }
}

#[test]
fn a_reading_that_rules_out_every_state_is_impossible() {
    let impossible = [Error::Impossible { at: at(1) }; 5];
    assert_eq!(refusals(Likelihoods, [0.5; 3], [0.0, -0.0, 0.0]), impossible);
    assert_eq!(refusals(LogLikelihoods, [-1.0; 3], [f32::NEG_INFINITY; 3]), impossible);
    let model = Model::from_parts(*PAIR.transitions(), LogLikelihoods);
    assert!(model.likelihood(&[[f32::NEG_INFINITY; 3]]).unwrap().is_zero());
}

#[test]
fn none_is_a_reading_of_ones_or_of_zero_logarithms() {
    let expected = PAIR.likelihood(&[None::<u8>; 4]);
    let plain = Model::from_parts(*PAIR.transitions(), Likelihoods);
    assert_eq!(plain.likelihood(&[None, Some([1.0; 3]), None, None]), expected);
    let logarithmic = Model::from_parts(*PAIR.transitions(), LogLikelihoods);
    assert_eq!(logarithmic.likelihood(&[None, Some([0.0; 3]), None, None]), expected);
}

#[test]
fn training_learns_the_transitions_as_it_does_under_frozen_emissions() {
    let trainer = Trainer::new().max_iterations(1);
    for (_, mut hmm, sequences) in problems(48) {
        let emission = hmm.emission();
        let likelihoods =
            |symbol: &Option<u8>| symbol.map(|symbol| emission.map(|row| row[usize::from(symbol)]));
        let given: Vec<Vec<_>> =
            sequences.iter().map(|symbols| symbols.iter().map(likelihoods).collect()).collect();
        let mut model = Model::from_parts(*hmm.transitions(), Likelihoods);
        let outcome = trainer.fit(&mut model, &given, &mut Room::new());
        trainer.freeze(microhmm::Group::Emission).fit(&mut hmm, &sequences, &mut Room::new()).unwrap();
        outcome.unwrap();
        assert_near(model.transition().as_flattened(), hmm.transition().as_flattened(), 1e-4);
        assert_near(&model.initial(), &hmm.initial(), 1e-4);
    }
}
