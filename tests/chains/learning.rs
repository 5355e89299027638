//! Chains learn what their dense form learns, and keep their structure.

use microhmm::{Adaptation, Counts, Error, Group, Status, Trainer, Workspace, chains, hmm};

use crate::{
    cases::{K, M, N, Usual, WIDTH, assert_valid, dense, each_trial, problems, usual_models},
    support::{
        assert_near,
        families::{Ends, Family, Links, Plan, seeded},
        grid::{Room, expected_counts},
        oracle::Oracle,
        parameters, sampled,
    },
};

type Adapter = chains::Adapter<N, M, 64, WIDTH, K>;
type Thorough = chains::Training<N, M, WIDTH, K, microhmm::Accelerated, microhmm::Restarts>;

const LOOP: Plan =
    Plan { reach: 2, links: Links::All, ends: Ends::None, always_stays: true, starts_anywhere: false };

#[track_caller]
fn assert_same_structure(learnt: &Usual, start: &Usual) {
    assert_valid(learnt);
    let zeros = |hmm: &Usual| Vec::from_iter(parameters(hmm).iter().map(|&entry| entry == 0.0));
    assert!(zeros(learnt) == zeros(start), "{learnt} has other zeros than {start}");
    assert_eq!(learnt.transitions().lengths(), start.transitions().lengths());
}

fn fit(hmm: &Usual, sequences: &[Vec<Option<u8>>]) -> f64 {
    sequences.iter().map(|readings| Oracle::new(hmm).ln_likelihood(readings)).sum()
}

#[test]
fn an_iteration_gives_each_row_the_shares_of_the_oracle() {
    for (name, start, sequences) in problems(96) {
        let (expected, mut hmm) = (expected_counts(&start, &sequences), start.clone());
        Trainer::new().max_iterations(1).fit(&mut hmm, &sequences, &mut Room::new()).unwrap();
        assert_same_structure(&hmm, &start);
        let check = |found: &[f32], counts: &[f64]| {
            let total: f64 = counts.iter().sum();
            let is_near =
                |(&p, count): (&f32, &f64)| (f64::from(p) * total - count).abs() <= 1e-4 * (1.0 + total);
            assert!(found.iter().zip(counts).all(is_near), "{name:?}: {found:?} from {counts:?}");
        };
        check(&hmm.initial(), &expected.initial);
        for state in 0..N {
            let moves = [&hmm.transition()[state][..], &[hmm.end().unwrap_or_default()[state]]].concat();
            check(&moves, &[&expected.transition[state][..], &[expected.end[state]]].concat());
            check(&hmm.emission()[state], &expected.emission[state]);
        }
    }
}

#[test]
fn every_setting_of_the_m_step_acts_as_on_the_dense_form() {
    for (_, start, sequences) in problems(96) {
        let (mut counts, mut dense_counts, dense_start) =
            (chains::Counts::new(), Counts::new(), dense(&start));
        for readings in &sequences {
            counts.add(&start, readings, &mut Room::new()).unwrap();
            dense_counts.add(&dense_start, readings, &mut Room::new()).unwrap();
        }
        let smoothed = Trainer::new().pseudo_count(0.5).unwrap();
        let frozen =
            [Group::Initial, Group::Transition, Group::Emission, Group::End].map(|g| smoothed.freeze(g));
        for trainer in [smoothed, smoothed.floor(0.11).unwrap()].into_iter().chain(frozen) {
            let (mut hmm, mut densely) = (start.clone(), dense_start.clone());
            trainer.prior(&start, 3.0).unwrap().reestimate(&mut hmm, &counts);
            trainer.prior(&dense_start, 3.0).unwrap().reestimate(&mut densely, &dense_counts);
            assert_same_structure(&hmm, &start);
            assert_near(&parameters(&hmm), &parameters(&densely), 1e-4);
        }
    }
}

#[test]
fn the_workspace_changes_no_count() {
    each_trial::<N, M, WIDTH, K>(96, &[9, 600], |trial| {
        let (mut tight, mut roomy) = (chains::Counts::new(), chains::Counts::new());
        let outcome = tight.add(trial.hmm, trial.readings, &mut Workspace::<1024>::new());
        assert_eq!(roomy.add(trial.hmm, trial.readings, &mut Workspace::<65_536>::new()), outcome);
        assert!(tight == roomy, "{:?}", trial.contract.name);
    });
}

#[test]
fn training_never_fits_worse_and_is_the_same_in_steps() {
    let trainer = Trainer::new().max_iterations(6);
    for (name, start, sequences) in problems(48) {
        let (mut whole, mut stepped, mut training) = (start.clone(), start.clone(), chains::Training::new());
        let report = trainer.fit(&mut whole, &sequences, &mut Room::new()).unwrap();
        let (mut before, workspace) = (fit(&start, &sequences), &mut Room::new());
        loop {
            let Some(now) = training.step(&trainer, &mut stepped, &sequences, workspace, 37).unwrap() else {
                continue;
            };
            let after = fit(&stepped, &sequences);
            assert!(after > before - 1e-3, "{name:?}: from {before} to {after}");
            before = after;
            if now.status != Status::Running {
                assert_eq!((now, &stepped), (report, &whole), "{name:?}");
                break;
            }
        }
    }
}

#[test]
fn restarts_and_acceleration_keep_the_structure() {
    let trainer = Trainer::new().max_iterations(8).accelerated();
    for (name, start, sequences) in problems(32) {
        let (mut once, mut best) = (start.clone(), start.clone());
        trainer.fit(&mut once, &sequences, &mut Room::new()).unwrap();
        trainer.restarts(3, 1).fit(&mut best, &sequences, &mut Room::new()).unwrap();
        assert_same_structure(&once, &start);
        assert_same_structure(&best, &start);
        let fits = [&start, &once, &best].map(|hmm| fit(hmm, &sequences));
        assert!(fits.iter().all(|&fit| fit > fits[0] - 1e-3), "{name:?}: {fits:?}");
    }
}

#[test]
fn counts_and_priors_from_other_chains_leave_a_model_valid() {
    let others: Vec<_> = usual_models(7).map(|(_, hmm, _)| hmm).collect();
    for (_, source, sequences) in problems(32) {
        let mut counts = chains::Counts::new();
        for readings in &sequences {
            counts.add(&source, readings, &mut Room::new()).unwrap();
        }
        for start in &others {
            let mut hmm = start.clone();
            Trainer::new().prior(&source, 3.0).unwrap().reestimate(&mut hmm, &counts);
            assert_same_structure(&hmm, start);
        }
    }
}

#[test]
fn a_model_with_other_chains_never_gets_the_numbers_that_were_kept() {
    let (trainer, settings) =
        (Trainer::new().max_iterations(3).accelerated().restarts(3, 1), Adaptation::new());
    let others = usual_models(49).skip(1).map(|(_, hmm, _)| hmm);
    for ((_, start, sequences), other) in problems(48).zip(others) {
        let (mut hmm, mut training, workspace) = (start.clone(), Thorough::new(), &mut Room::new());
        for _ in 0..6 {
            training.step(&trainer, &mut hmm, &sequences, workspace, usize::MAX).unwrap();
        }
        hmm = other.clone();
        training.stop(&mut hmm);
        assert_valid(&hmm);

        let (mut hmm, mut adapter) = (start.clone(), Adapter::new());
        sampled(&start, 200, seeded(1))
            .into_iter()
            .for_each(|s| adapter.push(&mut hmm, &settings, Some(s)).unwrap());
        hmm = other.clone();
        adapter.revert(&mut hmm);
        assert_valid(&hmm);
    }
}

#[test]
fn chains_that_differ_only_in_their_lengths_are_different_models() {
    let first = hmm! { initial: [1, 0, 0], chains: [2, 1], moves: [[1, 0], [0.5, 0], [0.5, 0]], links: [[0, 0.5], [0.5, 0]], emission: [[1, 0], [0, 1], [0, 1]] };
    let second = hmm! { initial: [1, 0, 0], chains: [1, 2], moves: [[0.5, 0], [1, 0], [0.5, 0]], links: [[0, 0.5], [0.5, 0]], emission: [[1, 0], [0, 1], [0, 1]] };
    let mut accumulator = chains::Accumulator::<3, 2, 4, 2, 2>::new();
    accumulator.push(&first, 0u8).unwrap();
    assert_eq!(accumulator.push(&second, 0u8), Err(Error::Disturbed));
}

#[test]
fn an_adapter_counts_a_sequence_within_its_window_exactly() {
    let frozen = [Group::Initial, Group::Transition, Group::Emission];
    let settings = frozen.into_iter().fold(Adaptation::new().no_forgetting(), Adaptation::freeze);
    each_trial::<N, M, WIDTH, K>(96, &[1, 9, 63], |trial| {
        if trial.is_possible() && trial.readings.iter().all(Option::is_some) {
            let (mut hmm, mut adapter) = (trial.hmm.clone(), Adapter::new());
            trial.readings.iter().for_each(|&reading| adapter.push(&mut hmm, &settings, reading).unwrap());
            trial.succeeded(adapter.finish(&mut hmm, &settings));
            let expected = expected_counts(trial.hmm, &[trial.readings]);
            trial.contract.transition_counts(adapter.counts(), hmm.transitions().lengths(), &expected);
            trial.contract.emission_counts(&adapter.counts().emission(), &expected);
        }
    });
}

#[test]
fn an_adapter_keeps_the_structure_and_reverts() {
    let settings = Adaptation::new().half_life(200);
    for (_, start, rng) in usual_models(96) {
        let (mut hmm, mut adapter) = (start.clone(), Adapter::new());
        for symbol in sampled(&start, 700, rng) {
            adapter.push(&mut hmm, &settings, Some(symbol)).unwrap();
        }
        assert_same_structure(&hmm, &start);
        adapter.revert(&mut hmm);
        assert_eq!(hmm, start);
    }
}

#[test]
fn an_adapter_follows_a_source_as_on_the_dense_form() {
    let settings = Adaptation::new().half_life(1000);
    for seed in 0..6 {
        let start: Usual = Family::Sticky.chains(LOOP, &mut seeded(seed));
        let drifted = Family::Sticky.model::<N, M>(false, &mut seeded(seed + 50));
        let source = Usual::from_parts(*start.transitions(), *drifted.emissions());
        let (mut hmm, mut adapter) = (start.clone(), Adapter::new());
        let (mut densely, mut dense_adapter) = (dense(&start), microhmm::Adapter::<N, M, 64>::new());
        for symbol in sampled(&source, 6000, seeded(seed)) {
            adapter.push(&mut hmm, &settings, Some(symbol)).unwrap();
            dense_adapter.push(&mut densely, &settings, Some(symbol)).unwrap();
        }
        assert_near(&parameters(&hmm), &parameters(&densely), 1e-3);
        let held_out = [Vec::from_iter(sampled(&source, 10_000, seeded(777)).into_iter().map(Some))];
        let [before, after, best] = [&start, &hmm, &source].map(|hmm| fit(hmm, &held_out));
        assert!(after - before > 0.5 * (best - before), "{seed}: from {before} to {after}, of {best}");
    }
}
