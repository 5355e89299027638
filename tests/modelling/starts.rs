use microhmm::{Counts, Error, Hmm, Labelled, Location, Status, Trainer, Training, Workspace, hmm};

use crate::{
    problem::{Memory, Model, Problem},
    support::{
        assert_near, assert_same_zeros, assert_valid,
        families::{Family, seeded},
        sampled,
    },
};

/// Counts, with the equal split's pseudo-count, as probabilities.
fn smoothed<const K: usize>(counts: [f32; K]) -> [f32; K] {
    normalised(counts.map(|count| count + 0.1))
}

fn normalised<const K: usize>(counts: [f32; K]) -> [f32; K] {
    counts.map(|count| count / counts.iter().sum::<f32>())
}

#[test]
fn an_equal_split_keeps_to_the_labels() {
    let emissions = |labels: [Option<usize>; 6]| {
        let mut counts = Counts::<3, 1>::new();
        counts.add_equal_split(&labels.map(|state| Labelled { symbol: 0, state })).unwrap();
        counts.emission().map(|[count]| count)
    };
    assert_eq!(emissions([None; 6]), [2.0, 2.0, 2.0]);
    assert_eq!(emissions([0, 1, 1, 1, 1, 2].map(Some)), [1.0, 4.0, 1.0]);
    assert_eq!(emissions([None, None, None, Some(0), None, None]), [4.0, 0.0, 2.0]);
    assert_eq!(emissions([None, Some(2), None, None, None, None]), [1.0, 0.0, 5.0]);
}

#[test]
fn an_equal_split_counts_the_even_path() {
    // The paths are 0 0 1 1 2 2, then 0 0 1 2, then 0 1.
    let sequences =
        [&[Some(0), Some(0), Some(1), None, Some(1), Some(1)][..], &[Some(0); 4], &[], &[Some(1); 2]];
    let hmm = Hmm::<3, 2>::equal_split(1, true, &sequences).unwrap();
    let (transition, end) = (hmm.transition(), hmm.end().unwrap());
    assert_eq!(hmm.initial(), [1.0, 0.0, 0.0]);
    // One skip and two early ends share a pseudo-count.
    let (first, second) = ([2.1, 3.1, 0.1 / 3.0, 0.1 / 3.0], [1.1, 2.1, 1.0 + 0.1 / 3.0]);
    assert_near(&[&transition[0][..], &end[..1]].concat(), &normalised(first), 1e-6);
    assert_near(&[&transition[1][1..], &end[1..2]].concat(), &normalised(second), 1e-6);
    assert_near(&[transition[2][2], end[2]], &smoothed([1.0, 2.0]), 1e-6);
    assert_near(
        hmm.emission().as_flattened(),
        [[4.0, 1.0], [1.0, 2.0], [1.0, 2.0]].map(smoothed).as_flattened(),
        1e-6,
    );

    let endless = Hmm::<3, 2>::equal_split(0, false, &sequences).unwrap();
    assert_near(&endless.transition()[0][..2], &smoothed([2.0, 3.0]), 1e-6);
    assert_eq!((endless.transition()[2], endless.end()), ([0.0, 0.0, 1.0], None));
}

#[test]
fn an_equal_split_has_the_left_right_shape_and_suits_sequences_of_any_length() {
    for (skips, ends) in [(0, false), (0, true), (1, false), (1, true), (usize::MAX, true)] {
        for length in [1, 2, 3, 4, 5, 3000] {
            let problem = Problem::new(Family::LeftRight, 2, length, 0);
            let start = Model::equal_split(skips, ends, &problem.sequences).unwrap();
            assert_same_zeros(&start, &Model::left_right(skips, ends, seeded(0)));
            assert!(problem.ln_likelihood(&start).is_finite());
        }
    }
}

#[test]
fn an_equal_split_refuses_bad_data() {
    let at = Location { sequence: Some(1), position: 1 };
    assert_eq!(
        Model::equal_split(0, true, &[[0, 1], [2, -1]]),
        Err(Error::Symbol { value: -1, symbols: 8, at })
    );
    assert_eq!(Model::equal_split(0, true, &[[0u8; 0]; 2]), Err(Error::NoData));
    assert_eq!(Model::equal_split(0, true, &[[None::<u8>; 9]]), Err(Error::NoData));
    let mut counts = Counts::<4, 8>::new();
    assert!(counts.add_equal_split(&[0, 1, 8]).is_err());
    assert_eq!(counts, Counts::new());
}

#[test]
fn every_kind_of_start_mostly_trains_to_the_level_of_the_source() {
    let mut reached = [0; 3];
    for seed in 0..20 {
        let (sticky, banded) =
            (Problem::new(Family::Sticky, 1, 1000, seed), Problem::new(Family::LeftRight, 30, 40, seed));
        let starts = [
            (&sticky, sticky.start.clone()),
            (&banded, Model::left_right(1, false, seeded(seed))),
            (&banded, Model::equal_split(1, false, &banded.sequences).unwrap()),
        ];
        for (reached, (problem, mut hmm)) in reached.iter_mut().zip(starts) {
            Trainer::new().fit(&mut hmm, &problem.sequences, &mut Memory::new()).unwrap();
            *reached += u32::from(problem.ln_likelihood(&hmm) > problem.ln_likelihood(&problem.source));
        }
    }
    println!("{reached:?} of 20");
    assert!(reached.iter().all(|&count| count >= 15), "{reached:?} of 20");
}

#[test]
fn even_the_smallest_seeded_models_are_never_symmetric() {
    for seed in 0..5000 {
        for hmm in [Hmm::<2, 2>::fully_connected(seeded(seed)), Hmm::left_right(0, true, seeded(seed))] {
            assert_valid(&hmm);
            assert!(hmm.emission()[0][0] - hmm.emission()[1][0] > 0.02, "{hmm:?}");
        }
    }
}

#[test]
fn the_plateau_round_alike_states_is_never_taken_for_convergence() {
    let source = hmm! { initial: [1, 0], transition: [[0.95, 0.05], [0.05, 0.95]], emission: [[0.9, 0.1], [0.1, 0.9]] };
    let mut separated = 0;
    for (seed, length) in (0..40).zip([100, 300, 1000, 3000].into_iter().cycle()) {
        let symbols = [sampled(&source, length, seeded(seed))];
        for nudge in [0.0, 0.002] {
            let emission = [[0.5 + nudge, 0.5 - nudge], [0.5, 0.5]];
            let mut hmm = Hmm::new([0.6, 0.4], [[0.7, 0.3], [0.4, 0.6]], emission).unwrap();
            let report = Trainer::new().fit(&mut hmm, &symbols, &mut Workspace::<4096>::new()).unwrap();
            if report.status == Status::Converged {
                assert!(
                    report.likelihood >= source.likelihood(&symbols[0]).unwrap(),
                    "{seed} {report:?} {hmm:?}"
                );
                separated += 1;
            }
        }
    }
    assert!(separated >= 40, "{separated}");
}

#[test]
fn states_that_differ_only_in_rare_events_are_not_alike() {
    let log = [(0, 100), (1, 25)].map(|(state, period)| {
        (0..2000)
            .map(|t| Labelled { symbol: u8::from(t % period == 0), state: Some(state) })
            .collect::<Vec<_>>()
    });
    let mut hmm = Hmm::new([0.5; 2], [[0.5; 2]; 2], [[0.5; 2]; 2]).unwrap();
    let report = Trainer::new().fit(&mut hmm, &log, &mut Workspace::<4096>::new()).unwrap();
    assert_eq!(report.status, Status::Converged);
    assert_near(hmm.emission().as_flattened(), &[0.99, 0.01, 0.96, 0.04], 1e-6);
}

#[test]
fn a_fall_from_going_back_to_the_start_is_not_convergence() {
    let [problem, _] = Problem::of_both_shapes(0);
    let (mut hmm, mut training) = (problem.start.clone(), Training::new());
    for pass in 0..6 {
        if pass == 4 {
            hmm = problem.start.clone();
        }
        let report =
            training.step(&Trainer::new(), &mut hmm, &problem.sequences, &mut Memory::new(), usize::MAX);
        assert_eq!(report.unwrap().unwrap().status, Status::Running);
    }
}
