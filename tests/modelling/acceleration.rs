use std::ops::ControlFlow;

use microhmm::{Accelerated, Group, Labelled, Status, Trainer, Training};

use crate::{
    problem::{Memory, Problem},
    support::{assert_same_zeros, families::Family, parameters},
};

#[test]
fn reaches_the_likelihood_of_plain_training_in_far_fewer_passes() {
    let trainer = Trainer::new().max_iterations(2000);
    let saving = |(seed, family)| {
        let problem = Problem::new(family, 2, 1000, seed);
        let plain = problem.passes(&trainer, &mut Training::new(), usize::MAX);
        let goal = plain.last().unwrap().1.likelihood;
        let quick = problem.passes(&trainer.accelerated(), &mut Training::new(), usize::MAX);
        // A run that ends lower saves nothing.
        let reached = quick.iter().position(|(_, report)| report.likelihood >= goal);
        reached.map_or(0.0, |index| plain.len() as f32 / (index + 1) as f32)
    };
    let families = [Family::Dense, Family::Sticky, Family::Floored].into_iter().cycle();
    // Easy problems save little and hard ones much, so the median needs many to be steady.
    let mut savings: Vec<f32> = (1000..1120).zip(families).map(saving).collect();
    savings.sort_by(f32::total_cmp);
    let median = savings[savings.len() / 2];
    println!("median saving: {median:.2}");
    assert!(median >= 2.5, "{savings:?}");
}

#[test]
fn a_leap_that_lowers_the_likelihood_gives_way_to_the_plain_update() {
    let mut falls = 0;
    for problem in (0..4).flat_map(Problem::of_both_shapes) {
        let passes = problem.passes(&Trainer::new().accelerated(), &mut Training::new(), usize::MAX);
        assert!(passes.is_sorted_by(|a, b| b.1.likelihood.ln_ratio(a.1.likelihood) > -1e-3));
        for [(before, _), (leap, _), (after, _)] in passes.windows(3).flat_map(<&[_; 3]>::try_from) {
            if problem.ln_likelihood(leap) < problem.ln_likelihood(before) - 1e-3 {
                let mut plain = before.clone();
                Trainer::new()
                    .max_iterations(1)
                    .fit(&mut plain, &problem.sequences, &mut Memory::new())
                    .unwrap();
                assert_eq!(after, &plain);
                falls += 1;
            }
        }
    }
    assert!(falls >= 8, "only {falls} leaps fell");
}

#[test]
fn no_ending_leaves_a_failed_leap_in_the_model() {
    let [problem, _] = Problem::of_both_shapes(1);
    let trainer = Trainer::new().tolerance(0.0).accelerated();
    for limit in 1..25 {
        let mut stopped = problem.start.clone();
        let report = trainer.fit_with(&mut stopped, &problem.sequences, &mut Memory::new(), |report| {
            if report.iterations < limit { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let (ran_out, last) = problem.fit(&trainer.max_iterations(limit));
        assert_eq!((report.unwrap().status, last.status), (Status::Stopped, Status::OutOfIterations));
        assert_eq!(stopped, ran_out);
        assert!(problem.ln_likelihood(&ran_out) > last.likelihood.ln_f64() - 1e-3);
    }
}

#[test]
fn keeps_zeros_the_floor_and_frozen_groups_in_every_pass() {
    const FLOOR: f32 = 0.005;
    for (seed, frozen) in (0..).zip([Group::Initial, Group::Transition, Group::Emission, Group::End]) {
        for mut problem in Problem::of_both_shapes(seed) {
            problem.start = problem.fit(&Trainer::new().floor(2.0 * FLOOR).unwrap().max_iterations(1)).0;
            let (start, trainer) = (&problem.start, Trainer::new().floor(FLOOR).unwrap().freeze(frozen));
            for (hmm, _) in problem.passes(&trainer.accelerated(), &mut Training::new(), usize::MAX) {
                assert_same_zeros(&hmm, start);
                assert!(parameters(&hmm).iter().all(|&entry| entry == 0.0 || entry >= FLOOR), "{hmm:?}");
                match frozen {
                    Group::Initial => assert_eq!(hmm.initial(), start.initial()),
                    Group::Transition => {
                        assert_eq!((hmm.transition(), hmm.end()), (start.transition(), start.end()))
                    }
                    Group::Emission => assert_eq!(hmm.emission(), start.emission()),
                    Group::End => assert_eq!(hmm.end(), start.end()),
                }
            }
        }
    }
}

#[test]
fn stays_valid_long_after_convergence_and_with_no_floor() {
    let trainer = Trainer::new().floor(0.0).unwrap().tolerance(0.0).max_iterations(600).accelerated();
    for problem in Problem::of_both_shapes(2) {
        let (hmm, report) = problem.fit(&trainer);
        assert_eq!((report.status, report.iterations), (Status::OutOfIterations, 600));
        assert_same_zeros(&hmm, &problem.start);
    }
}

#[test]
fn a_state_that_is_never_visited_keeps_its_rows() {
    let [Problem { start, sequences, .. }, _] = Problem::of_both_shapes(3);
    let log: Vec<_> =
        (0..).zip(&sequences[0]).map(|(t, &symbol)| Labelled { symbol, state: Some(t / 7 % 3) }).collect();
    let mut hmm = start.clone();
    let trainer = Trainer::new().tolerance(0.0).max_iterations(5).accelerated().restarts(2, 0);
    let mut training = Training::new();
    for _ in 0..18 {
        training.step(&trainer, &mut hmm, &[&log], &mut Memory::new(), usize::MAX).unwrap();
        assert_eq!((hmm.transition()[3], hmm.emission()[3]), (start.transition()[3], start.emission()[3]));
    }
    assert_ne!(hmm.emission()[0], start.emission()[0]);
}

#[test]
fn converges_to_a_fixed_point_of_plain_training_under_a_prior() {
    for problem in Problem::of_both_shapes(4) {
        let trainer = Trainer::new().pseudo_count(0.5).unwrap().prior(&problem.source, 5.0).unwrap();
        let (hmm, report) = problem.fit(&trainer.accelerated());
        assert_eq!(report.status, Status::Converged);
        let again = trainer.fit(&mut hmm.clone(), &problem.sequences, &mut Memory::new()).unwrap();
        assert!(again.iterations <= 2, "{again:?}");
    }
}

#[test]
fn only_those_who_ask_for_it_pay_in_ram() {
    let extra = size_of::<Training<8, 16, Accelerated>>() - size_of::<Training<8, 16>>();
    assert!(extra.abs_diff(4 * 8 * (8 + 16 + 2) + 20) <= 4, "{extra}");
}
