//! Inference and counts on chains meet the contract.

use microhmm::{Classifier, Filter, Labelled, chains};

use crate::{
    cases::{K, M, N, Usual, WIDTH, dense, each_trial, usual_models},
    support::{
        assert_near,
        contract::Contract,
        data::{Choice, Data, walk},
        families::{Ends, Family, Links, Plan, below, seeded},
        grid::{Room, check_inference, with_trial},
        oracle::{Oracle, ln_sum, normalised},
    },
};

/// The likelihood, counts and Viterbi, which between them take every kind of step.
fn steps_meet_the_contract<const N: usize, const M: usize, const WIDTH: usize, const K: usize>(
    count: usize,
    lengths: &[usize],
) {
    each_trial::<N, M, WIDTH, K>(count, lengths, |trial| {
        trial.likelihood();
        trial.counts(&mut Room::new());
        trial.viterbi(&mut vec![u8::MAX; trial.readings.len()], &mut Room::new());
    });
}

#[test]
fn one_state() {
    steps_meet_the_contract::<1, 2, 1, 1>(32, &[0, 1, 2, 600]);
}

#[test]
fn a_width_of_one_moves_only_by_links() {
    steps_meet_the_contract::<4, 3, 1, 4>(96, &[1, 2, 9, 300]);
}

#[test]
fn two_chains_without_skips() {
    steps_meet_the_contract::<3, 2, 2, 2>(160, &[1, 2, 9, 65, 1100]);
}

#[test]
fn one_chain_as_wide_as_it_is_long() {
    steps_meet_the_contract::<4, 3, 4, 1>(96, &[1, 3, 70, 600]);
}

#[test]
fn one_chain_with_three_skips() {
    steps_meet_the_contract::<20, 16, 5, 1>(48, &[2, 30, 400]);
}

#[test]
fn two_chains_with_four_skips() {
    steps_meet_the_contract::<13, 4, 6, 2>(48, &[2, 20, 400]);
}

#[test]
fn four_chains_with_five_skips() {
    each_trial::<25, 3, 7, 4>(48, &[3, 25, 260], check_inference);
}

#[test]
fn three_chains_with_one_skip() {
    let mut accumulator = chains::Accumulator::<N, M, 16, WIDTH, K>::new();
    each_trial(160, &[0, 1, 2, 8, 16, 17, 129, 600], |trial| {
        check_inference(trial);
        trial.accumulate(&mut accumulator);
    });
}

#[test]
fn the_same_chains_stored_densely() {
    each_trial::<N, M, WIDTH, K>(160, &[2, 17, 400], |trial| {
        with_trial(trial.contract.name, &dense(trial.hmm), trial.readings, |trial| check_inference(trial));
    });
}

#[test]
fn states_that_fall_far_behind_come_back() {
    for (name, hmm, mut rng) in usual_models(48) {
        let symbols = [0; 4].map(|_| Some(below(M, &mut rng) as u8));
        let readings: Vec<_> = symbols.into_iter().flat_map(|symbol| [symbol; 1500]).collect();
        with_trial(&name, &hmm, &readings, |trial| {
            // A run of one symbol need not tell the states apart.
            trial.contract = trial.contract.with_drift(&hmm);
            check_inference(trial);
        });
    }
}

#[test]
fn labels_rule_out_the_other_states() {
    for (name, hmm, mut rng) in usual_models(96) {
        let steps: Vec<_> = walk(&hmm, Choice::Even, &mut rng).take(90).collect();
        let labelled = steps.into_iter().map(|(state, symbol)| Labelled {
            symbol: (below(5, &mut rng) > 0).then_some(symbol),
            state: (below(12, &mut rng) == 0).then_some(state.into()),
        });
        with_trial(&name, &hmm, &Vec::from_iter(labelled), |trial| {
            trial.counts(&mut Room::new());
            trial.viterbi(&mut [0; 90], &mut Room::new());
        });
    }
}

#[test]
fn fixed_lag_smoothing_is_smoothing_of_the_prefix() {
    each_trial::<N, M, WIDTH, K>(96, &[1, 5, 6, 150], |trial| {
        if trial.is_possible() {
            trial.fixed_lag::<5>();
        }
    });
}

#[test]
fn a_filter_follows_a_model_whose_chains_change() {
    let others: Vec<_> = usual_models(23).map(|(_, hmm, _)| hmm).collect();
    for (name, first, rng) in usual_models(48) {
        let (mut filter, mut alpha, contract) = (Filter::new(), None, Contract::new(&name, N, 300));
        for (t, (_, symbol)) in walk(&first, Choice::Rare, rng).take(300).enumerate() {
            let hmm = if t % 50 < 45 { &first } else { &others[t % others.len()] };
            let next = Oracle::new(hmm).step(alpha.as_ref(), symbol);
            assert_eq!(
                filter.update(hmm, Some(symbol)).is_ok(),
                ln_sum(&next).is_finite(),
                "{name:?} at {t}"
            );
            if ln_sum(&next).is_finite() {
                contract.probabilities(&("belief", t), &filter.belief(), &normalised(alpha.insert(next)));
                contract.likelihood(&("likelihood", t), filter.likelihood(), ln_sum(&next));
            }
        }
    }
}

#[test]
fn predictions_follow_from_the_belief() {
    each_trial::<N, M, WIDTH, K>(48, &[1, 40], |trial| {
        let mut filter = Filter::new();
        if trial.readings.iter().try_for_each(|&reading| filter.update(trial.hmm, reading)).is_ok() {
            let mut ahead = trial.truth.rows.last().unwrap()[0];
            for steps in 1..=10 {
                ahead = trial.truth.oracle.step(Some(&ahead), None);
                let found = filter.predict_state(trial.hmm, steps).unwrap();
                trial.contract.probabilities(&("state", steps), &found, &normalised(&ahead));
            }
        }
    });
}

#[test]
fn a_bank_matches_the_oracle_whole_and_as_it_streams() {
    let mut classifier = Classifier::new();
    for (seed, family) in (0..96).zip(Family::OF_VALUES.into_iter().cycle()) {
        let mut rng = seeded(seed);
        let plan = Plan { ends: Ends::None, links: Links::Ring, ..Plan::draw(2, &mut rng) };
        let plans = [Plan::draw(1, &mut rng), plan, Plan::draw(2, &mut rng)];
        let models: [Usual; 3] = plans.map(|plan| family.chains(plan, &mut rng));
        let bank = chains::Bank::new(models.each_ref());
        let mut readings = vec![None; [1, 5, 30, 600][seed as usize / 24]];
        Data::Gappy.fill(&models[1], &mut readings, &mut rng);

        let fits = models.each_ref().map(|hmm| Oracle::new(hmm).ln_likelihood(&readings));
        let verdict = bank.classify(&readings).unwrap();
        let contract = Contract::new(&seed, N, readings.len() as u64);
        contract.probabilities(&"posteriors", &verdict.posteriors, &normalised(&fits));
        readings.iter().for_each(|&reading| classifier.update(&bank, reading).unwrap());
        let streamed = classifier.finish(&bank);
        contract.probabilities(&"streamed posteriors", &streamed.posteriors, &normalised(&fits));

        // A threshold that was chosen on dense models serves their chains.
        let densely =
            microhmm::Bank::new(models.each_ref().map(dense).each_ref()).classify(&readings).unwrap();
        assert_eq!((verdict.class, streamed.class), (densely.class, densely.class), "{seed}");
        contract.near(&"the score", verdict.score.into(), densely.score.into(), 1e-4);
    }
}

#[test]
fn analysis_and_samples_are_those_of_the_dense_form() {
    for (name, hmm, rng) in usual_models(96) {
        let dense = dense(&hmm);
        assert_eq!(hmm.free_parameters(), dense.free_parameters(), "{name:?}");
        assert_near(&hmm.dwell_times().map(f32::recip), &dense.dwell_times().map(f32::recip), 1e-6);
        assert_near(&hmm.stationary(), &dense.stationary(), 1e-5);

        let samples: Vec<_> = hmm.sample(rng).take(200).collect();
        let path: Vec<_> = samples.iter().map(|sample| sample.state).collect();
        let symbols: Vec<_> = samples.iter().map(|sample| sample.symbol as u8).collect();
        let oracle = if samples.len() < 200 { Oracle::new(&hmm) } else { Oracle::new(&hmm).unended() };
        assert!(oracle.score(&path, &symbols).is_finite(), "{name:?}");
    }
}
