//! The contract against the oracle, in any unit.

use microhmm::{Emissions, Filter, FixedLag, OnlineViterbi, Trainer, gaussian};

use crate::{
    source::{DEVIATIONS, MEANS, Room, assert_within, readings, truth, with},
    support::{
        families::{Ends, Family, Plan, below, seeded},
        gaussian::check_drawn,
    },
};

const LONGEST: usize = 700;

fn dense<const N: usize, const D: usize>() {
    let (mut rng, mut checked) = (seeded(N as u64), 0);
    for case in 0..8 * Family::ALL.len() {
        let family = Family::ALL[case % Family::ALL.len()];
        let length = 1 + below(if case < 2 * Family::ALL.len() { 4 } else { LONGEST }, &mut rng);
        let moves = family.model::<N, 1>(false, &mut rng);
        checked +=
            check_drawn::<LONGEST, N, D, 0, N>(&(N, D, case, family, length), &moves, length, &mut rng);
    }
    assert!(checked > 70 * D, "only {checked} means had enough readings");
}

#[test]
fn dense_models_meet_the_contract() {
    dense::<3, 2>();
    dense::<9, 12>();
}

#[test]
fn chains_meet_the_contract() {
    let (mut rng, mut checked) = (seeded(5), 0);
    for case in 0..100 {
        let family = Family::OF_VALUES[case % Family::OF_VALUES.len()];
        let plan = Plan { ends: Ends::None, always_stays: true, ..Plan::draw(1, &mut rng) };
        let (moves, length) = (family.chains::<3, 1, 2, 1>(plan, &mut rng), 1 + below(LONGEST, &mut rng));
        checked +=
            check_drawn::<LONGEST, 3, 12, 2, 1>(&(case, family, plan, length), &moves, length, &mut rng);
    }
    assert!(checked > 1000, "only {checked} means had enough readings");
}

#[test]
fn a_model_gives_back_the_bits_that_it_was_made_from() {
    static PUMP: gaussian::Hmm<3, 2> =
        match gaussian::Hmm::new([1.0, 0.0, 0.0], [[0.5, 0.25, 0.25]; 3], MEANS, DEVIATIONS) {
            Ok(hmm) => hmm,
            Err(_) => panic!(),
        };
    assert_eq!((PUMP.means(), PUMP.deviations(), PUMP.emissions()), (MEANS, DEVIATIONS, truth().emissions()));
    assert!(format!("{PUMP:?}").contains(&format!("means: {MEANS:?}, deviations: {DEVIATIONS:?}")));
}

#[test]
fn any_finite_reading_has_a_likelihood_and_the_nearest_state_takes_it() {
    let hmm = truth();
    for wild in [1e6, -1e12, 1e20, f32::MAX, f32::MIN] {
        let data = [MEANS[0], [wild, 1e-6], MEANS[0], [wild, -wild]];
        let (mut gamma, mut path, workspace) = ([[0.0; 3]; 4], [0; 4], &mut Room::new());
        let likelihood = hmm.posteriors(&data, &mut gamma, workspace).unwrap().ln_f64();
        let score = gaussian::Viterbi::new(&hmm).decode(&data, &mut path, workspace).unwrap().ln_f64();
        assert!(
            (-1e9..-1e8).contains(&likelihood) && (-1e9..-1e8).contains(&score),
            "{wild}: {likelihood}, {score}"
        );
        assert!(hmm.emissions().likelihoods(&data[3]).iter().all(|ln| ln.is_finite()));
        // Beyond this, the square of a distance is too large for an f32.
        if wild.abs() < 1e19 {
            assert!(path[..3] == [0, 2, 0] && gamma[1][2] > 0.999, "{wild}: {path:?}");
        }
    }
}

#[test]
fn streams_agree_with_the_whole_sequence() {
    let (hmm, data) = (truth(), readings(&truth(), 500, 1));
    let (mut gamma, mut path, decoder) = ([[0.0; 3]; 500], [0; 500], gaussian::Viterbi::new(&hmm));
    hmm.posteriors(&data, &mut gamma, &mut Room::new()).unwrap();
    decoder.decode(&data, &mut path, &mut Room::new()).unwrap();
    let (mut lagged, mut online, mut decided) =
        (FixedLag::<3, 16>::new(), OnlineViterbi::<3, 32>::new(), Vec::new());
    for (t, &reading) in data.iter().enumerate() {
        if let Some(belief) = lagged.push(&hmm, reading).unwrap() {
            crate::support::assert_near(&belief, &gamma[t - 16], 1e-3);
        }
        online.push(&decoder, reading, |decision| decided.push(decision.state)).unwrap();
    }
    assert!(decided.len() >= 468 && path.starts_with(&decided));

    let surprise =
        |z: f32| Filter::new().surprise(&hmm, [MEANS[0][0] - z * DEVIATIONS[0][0], MEANS[0][1]]).unwrap();
    assert!((surprise(9.0) - surprise(0.0) - 40.5).abs() < 1e-3);
}

#[test]
fn a_million_readings_keep_their_precision() {
    let data: Vec<_> = truth().sample(seeded(2)).take(1_000_000).collect();
    let labelled: Vec<_> = data
        .iter()
        .map(|step| microhmm::Labelled { symbol: step.symbol, state: Some(step.state.into()) })
        .collect();
    let mut hmm = truth();
    Trainer::new().max_iterations(1).fit(&mut hmm, &[labelled], &mut Room::new()).unwrap();
    let mean_of = |state: usize, axis: usize, term: &dyn Fn(f64) -> f64| {
        let own = data.iter().filter(|step| usize::from(step.state) == state);
        own.clone().map(|step| term(step.symbol[axis].into())).sum::<f64>() / own.count() as f64
    };
    let means = crate::source::table(|state, axis| mean_of(state, axis, &|value| value) as f32);
    let deviations = crate::source::table(|state, axis| {
        let mean = mean_of(state, axis, &|value| value);
        mean_of(state, axis, &|value| (value - mean).powi(2)).sqrt() as f32
    });
    assert_within(&hmm, &with(means, deviations), 1e-5);
    // This holds the sampler to its model too.
    assert_within(&hmm, &truth(), 0.01);
}
