use std::ops::ControlFlow;

use microhmm::{Error, Group, Location, Restarts, Status, Trainer, Training, Unaccelerated};

use crate::{
    problem::{Memory, Model, Problem},
    support::{assert_same_zeros, families::Family, parameters},
};

#[test]
fn the_winner_is_the_best_final_model_by_likelihood_and_prior() {
    let mut winners = Vec::new();
    for problem in (0..4).flat_map(Problem::of_both_shapes) {
        // After so few iterations, the last update can still change the order.
        for pseudo_count in [0.0, 3.0] {
            let trainer = Trainer::new().pseudo_count(pseudo_count).unwrap().max_iterations(2).restarts(5, 1);
            let passes = problem.passes(&trainer, &mut Training::new(), usize::MAX);
            assert_eq!(passes.len(), 6 * 3);
            let objective = |hmm: &Model| {
                // The left-right start has two skips and three early ends, which share a pseudo-count.
                let is_shortcut = |place| hmm.end().is_some() && [6, 11, 52, 53, 54].contains(&place);
                let share = |place| if is_shortcut(place) { pseudo_count / 5.0 } else { pseudo_count };
                let entries = parameters(hmm).into_iter().enumerate().filter(|&(_, entry)| entry > 0.0);
                problem.ln_likelihood(hmm)
                    + entries.map(|(place, entry)| f64::from(share(place) * entry.ln())).sum::<f64>()
            };
            let finalists = passes.iter().skip(1).step_by(3);
            let best = finalists.max_by(|a, b| objective(&a.0).total_cmp(&objective(&b.0))).unwrap();
            let (winner, report) = passes.last().unwrap();
            assert_eq!((winner, report.start), (&best.0, best.1.start));
            assert_eq!((report.status, report.iterations), (Status::OutOfIterations, 2));
            assert!((report.likelihood.ln_f64() - problem.ln_likelihood(winner)).abs() < 1e-3);
            winners.push(report.start);
        }
    }
    assert!(winners.iter().any(|&start| start != winners[0]));
}

#[test]
fn escapes_the_optima_that_trap_single_starts() {
    let (mut trapped_alone, mut trapped_with_restarts) = (0, 0);
    for seed in 0..30 {
        let problem = Problem::new(Family::Floored, 1, 1000, seed);
        let truth = problem.ln_likelihood(&problem.source);
        let (_, alone) = problem.fit(&Trainer::new().accelerated());
        let (_, best) = problem.fit(&Trainer::new().accelerated().restarts(7, 0));
        assert!(best.likelihood >= alone.likelihood);
        trapped_alone += u32::from(alone.likelihood.ln_f64() < truth);
        trapped_with_restarts += u32::from(best.likelihood.ln_f64() < truth);
    }
    assert!(
        trapped_alone > 0 && 3 * trapped_with_restarts <= trapped_alone,
        "{trapped_with_restarts} of {trapped_alone}"
    );
}

#[test]
fn no_restarts_is_plain_training_and_the_seed_decides_the_rest() {
    let [problem, _] = Problem::of_both_shapes(0);
    let trainer = Trainer::new().max_iterations(5);
    assert_eq!(problem.fit(&trainer.restarts(0, 9)).0, problem.fit(&trainer).0);
    assert_eq!(problem.fit(&Trainer::new().restarts(0, 9)), problem.fit(&Trainer::new()));

    let starts =
        |seed| problem.passes(&trainer.max_iterations(0).restarts(3, seed), &mut Training::new(), usize::MAX);
    assert_eq!(starts(1), starts(1));
    let drawn = [&starts(1)[..3], &starts(2)[..3]].concat();
    assert!((0..6).all(|i| (0..i).all(|j| drawn[i].0 != drawn[j].0)));
}

#[test]
fn every_start_has_the_zeros_and_the_frozen_groups_of_the_given_model() {
    let problem = Problem::left_right(5);
    let trainer = Trainer::new().max_iterations(3).freeze(Group::End).freeze(Group::Emission).restarts(4, 0);
    for (hmm, _) in problem.passes(&trainer, &mut Training::new(), usize::MAX) {
        assert_same_zeros(&hmm, &problem.start);
        assert_eq!((hmm.end(), hmm.emission()), (problem.start.end(), problem.start.emission()));
    }
}

#[test]
fn steps_give_what_fit_gives_bit_for_bit_run_after_run() {
    let trainer = Trainer::new().max_iterations(30).accelerated();
    let (mut single, mut contest) = (Training::new(), Training::new());
    for (problem, budget) in (0..2).flat_map(Problem::of_both_shapes).zip([1, 7, 64, 1000]) {
        assert_eq!(problem.passes(&trainer, &mut single, budget).pop(), Some(problem.fit(&trainer)));
        let trainer = trainer.restarts(2, 3);
        assert_eq!(problem.passes(&trainer, &mut contest, budget).pop(), Some(problem.fit(&trainer)));
    }
}

#[test]
fn stopping_at_any_pass_leaves_the_best_model_so_far() {
    let [problem, _] = Problem::of_both_shapes(6);
    let trainer = Trainer::new().max_iterations(8).accelerated().restarts(2, 0);
    for limit in 1..27 {
        let (mut hmm, mut seen) = (problem.start.clone(), Vec::new());
        let report = trainer.fit_with(&mut hmm, &problem.sequences, &mut Memory::new(), |report| {
            seen.push(*report);
            if seen.len() < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let (report, best) = (report.unwrap(), seen.iter().max_by_key(|report| report.likelihood).unwrap());
        assert_eq!(
            (report.status, report.start, report.likelihood),
            (Status::Stopped, best.start, best.likelihood)
        );
        assert!(problem.ln_likelihood(&hmm) > best.likelihood.ln_f64() - 1e-3);
    }
}

#[test]
fn a_failing_call_changes_nothing() {
    let [Problem { start, .. }, _] = Problem::of_both_shapes(7);
    let at = Location { sequence: Some(1), position: 2 };
    let faults = [
        (vec![vec![0, 1], vec![1, 0, 8u8]], Error::Symbol { value: 8, symbols: 8, at }),
        (vec![vec![]], Error::NoData),
    ];
    for (sequences, fault) in faults {
        let mut hmm = start.clone();
        let outcome =
            Trainer::new().accelerated().restarts(3, 0).fit(&mut hmm, &sequences, &mut Memory::new());
        assert_eq!((outcome, &hmm), (Err(fault), &start));
    }
}

#[test]
fn only_those_who_ask_for_them_pay_in_ram() {
    let extra = size_of::<Training<8, 16, Unaccelerated, Restarts>>() - size_of::<Training<8, 16>>();
    assert_eq!(extra, 4 * 8 * (8 + 16 + 2) + 80);
}
