//! Random orders of every call of `Training` and `Counts`, with changes and failures mixed in.

use std::{fmt::Debug, ops::ControlFlow};

use microhmm::{Counts, Error, Hmm, Pace, Probability, Report, Starts, Status, Trainer, Training, Workspace};
use rand_core::Rng;

use crate::support::{
    assert_same_zeros,
    families::{Family, below, build, seeded},
    sampled,
};

type Model = Hmm<3, 4>;
type Sequence = Vec<Option<u8>>;
type Memory = Workspace<200>;

fn model(rng: &mut impl Rng) -> Model {
    let emission = Model::fully_connected(&mut *rng).emission();
    match below(4, rng) {
        // A sequence of fewer than three readings cannot end.
        0 => build(
            [1.0, 0.0, 0.0],
            [[0.7, 0.3, 0.0], [0.0, 0.7, 0.3], [0.0, 0.0, 0.7]],
            emission,
            Some([0.0, 0.0, 0.3]),
        ),
        1 => Family::Sticky.model(true, rng),
        _ => Model::fully_connected(rng),
    }
}

fn sequence(rng: &mut impl Rng) -> Sequence {
    let source: Model = Family::Sticky.model(false, rng);
    let mut readings: Sequence = sampled(&source, below(20, rng), &mut *rng).into_iter().map(Some).collect();
    let place = below(readings.len() + 1, rng);
    match below(16, rng) {
        0 => readings.insert(place, Some(4)),
        1 => drop(readings.splice(place..place, [None; 300])),
        2 => readings.truncate(2),
        _ => {}
    }
    readings
}

/// What `step` is given, but for the workspace.
#[derive(Clone, PartialEq)]
struct Given<A, R> {
    trainer: Trainer<(), A, R>,
    hmm: Model,
    sequences: Vec<Sequence>,
}

impl<A: Pace<3, 4>, R: Starts<3, 4>> Given<A, R> {
    /// The model and the last report of `fit`, stopped after `passes`.
    fn fit(&self, passes: usize) -> Result<(Model, Report), Error> {
        let (mut hmm, mut done) = (self.hmm.clone(), 0);
        let report = self.trainer.fit_with(&mut hmm, &self.sequences, &mut Memory::new(), |_| {
            done += 1;
            if done < passes { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok((hmm, report))
    }

    fn change(&mut self, trainers: &[Trainer<(), A, R>], rng: &mut impl Rng) {
        let index = below(self.sequences.len(), rng);
        match below(6, rng) {
            0 => self.hmm = model(rng),
            1 => self.trainer = trainers[below(trainers.len(), rng)],
            2 => self.sequences[index] = sequence(rng),
            3 => self.sequences[index].reverse(),
            _ if self.sequences.len() < 2 + below(2, rng) => self.sequences.insert(index, sequence(rng)),
            _ => drop(self.sequences.remove(index)),
        }
    }
}

/// A run that has made some `passes` from what it was `first` given, and was `last` left so.
struct History<A, R> {
    first: Given<A, R>,
    last: Given<A, R>,
    passes: usize,
    /// The iterations before a change that plain training went on through.
    earlier: u32,
    iterations: u32,
}

fn drive<A: Pace<3, 4> + PartialEq + Debug, R: Starts<3, 4> + PartialEq + Debug>(
    trainer: Trainer<(), A, R>,
    is_plain: bool,
) {
    let trainer = trainer.max_iterations(5);
    let trainers = [trainer, trainer.tolerance(0.02), trainer.pseudo_count(0.5).unwrap()];
    let (mut finished, mut disturbed, mut refused) = (0, 0, 0);
    for seed in 0..100 {
        let rng = &mut seeded(seed);
        let mut given = Given { trainer, hmm: model(rng), sequences: vec![sequence(rng), sequence(rng)] };
        let (mut training, mut workspace, mut spare) = (Training::new(), Memory::new(), Memory::new());
        let (mut history, mut is_touched) = (None::<History<A, R>>, false);
        let mut remembered = given.sequences.clone();
        for call in 0..400 {
            // The calls end with a quiet stretch on good data, which must get training done.
            let is_quiet = call >= 360;
            if call == 360 {
                (given.sequences, is_touched) = (vec![vec![Some(0), Some(1), None, Some(3)]], true);
            }
            let event = if is_quiet { usize::MAX } else { below([40, 300][seed as usize % 2], rng) };
            is_touched |= event < 6;
            let before = given.clone();
            match event {
                0 | 1 => given.change(&trainers, rng),
                2 => std::mem::swap(&mut given.sequences, &mut remembered),
                3 => std::mem::swap(&mut workspace, &mut spare),
                4 => _ = Counts::new().add(&given.hmm, &sequence(rng), &mut workspace),
                5 => spare = workspace.clone(),
                6 => {
                    let state = format!("{training:?}");
                    for (trainer, budget) in [(trainer, 0), (trainer.tolerance(-1.0), 1)] {
                        let outcome =
                            training.step(&trainer, &mut given.hmm, &given.sequences, &mut workspace, budget);
                        assert!(matches!(outcome, Err(Error::Setting { .. })));
                    }
                    assert!(given == before && format!("{training:?}") == state);
                }
                7 => {
                    training.reset();
                    (history, is_touched) = (None, false);
                }
                8 => {
                    let report = training.stop(&mut given.hmm);
                    let expected = match history.take().filter(|history| history.last.hmm == before.hmm) {
                        Some(history) => {
                            let (hmm, report) = history.first.fit(history.passes).unwrap();
                            (hmm, report.likelihood)
                        }
                        None => (before.hmm, Probability::ZERO),
                    };
                    assert_eq!((given.hmm.clone(), report.likelihood), expected, "seed {seed}");
                    is_touched = false;
                }
                _ => {
                    let budget = if is_quiet { usize::MAX } else { [1, 7, 40, usize::MAX][below(4, rng)] };
                    let Given { trainer, hmm, sequences } = &mut given;
                    match training.step(trainer, hmm, sequences, &mut workspace, budget) {
                        Ok(None) => assert!(given == before && !is_quiet),
                        Ok(Some(report)) => {
                            history = follow(history, before, &given, report, is_plain);
                            finished += u32::from(history.is_none());
                            is_touched = false;
                        }
                        Err(Error::Disturbed) => {
                            assert!(is_touched && given == before, "seed {seed}, call {call}");
                            (history, is_touched) = (None, false);
                            disturbed += 1;
                        }
                        Err(error) => {
                            assert!(given == before && call <= 360);
                            assert!(is_touched || before.fit(1) == Err(error), "seed {seed}, call {call}");
                            refused += 1;
                        }
                    }
                }
            }
        }
    }
    assert!(finished > 100 && disturbed > 100 && refused > 100, "{finished}, {disturbed}, {refused}");
}

/// Checks the pass that led from `before` to `after` against `fit`. Returns the run, if it goes on.
fn follow<A: Pace<3, 4> + PartialEq, R: Starts<3, 4> + PartialEq>(
    history: Option<History<A, R>>,
    before: Given<A, R>,
    after: &Given<A, R>,
    report: Report,
    is_plain: bool,
) -> Option<History<A, R>> {
    let (first, passes, earlier) = match history {
        Some(history) if history.last == before => (history.first, history.passes + 1, history.earlier),
        Some(history) => {
            assert!(is_plain, "a change went unnoticed");
            (before, 1, history.iterations)
        }
        None => (before, 1, 0),
    };
    if is_plain || report.status != Status::Running {
        let (hmm, expected) = first.fit(passes).unwrap();
        assert_eq!((&after.hmm, report.likelihood), (&hmm, expected.likelihood));
        assert_eq!((report.start, report.iterations), (expected.start, earlier + expected.iterations));
        let status = match expected.status {
            Status::Stopped if report.iterations == 5 && report.status == Status::StatesAlike => {
                report.status
            }
            Status::Stopped if report.iterations == 5 => Status::OutOfIterations,
            Status::Stopped if is_plain => Status::Running,
            status => status,
        };
        assert_eq!(report.status, status);
    }
    let history = History { first, last: after.clone(), passes, earlier, iterations: report.iterations };
    (report.status == Status::Running).then_some(history)
}

#[test]
fn plain_training() {
    drive(Trainer::new(), true);
}

#[test]
fn accelerated_training() {
    drive(Trainer::new().accelerated(), false);
}

#[test]
fn training_with_restarts() {
    drive(Trainer::new().restarts(2, 0), false);
    drive(Trainer::new().accelerated().restarts(2, 0), false);
}

fn cells(counts: &Counts<3, 4>) -> Vec<f64> {
    let (moves, symbols) = (counts.transition(), counts.emission());
    let cells = [&counts.initial(), moves.as_flattened(), symbols.as_flattened(), &counts.end()].concat();
    cells.into_iter().map(f64::from).collect()
}

/// The reference is a sum in f64 of what each sequence gives to empty counts in a new workspace.
#[test]
fn counts() {
    for seed in 0..40 {
        let (rng, workspace) = (&mut seeded(seed), &mut Memory::new());
        let (mut hmm, mut counts) = (model(rng), Counts::new());
        let mut expected = cells(&counts);
        let mut kept = (counts.clone(), expected.clone());
        for _ in 0..200 {
            let (before, readings, mut alone) = (counts.clone(), sequence(rng), Counts::new());
            let plus = |more: &[f64], weight: f32| {
                Vec::from_iter(expected.iter().zip(more).map(|(sum, more)| sum + f64::from(weight) * more))
            };
            let outcome = match below(12, rng) {
                0..=2 => {
                    let outcome = counts.add(&hmm, &readings, workspace);
                    assert_eq!(outcome, alone.add(&hmm, &readings, &mut Memory::new()));
                    outcome.map(|_| plus(&cells(&alone), 1.0))
                }
                3 | 4 => {
                    let weight = [0.0, 0.25, 1e3, 1e31, f32::NAN][below(5, rng)];
                    let is_valid = alone.add(&hmm, &readings, &mut Memory::new()).is_ok();
                    let outcome = counts.add_weighted(&hmm, &readings, weight, workspace);
                    assert!(readings.is_empty() || outcome.is_ok() == (is_valid && weight < 1e30));
                    outcome.map(|_| plus(&cells(&alone), weight))
                }
                5 => {
                    assert_eq!(alone.add_equal_split(&readings).is_ok(), !readings.contains(&Some(4)));
                    counts.add_equal_split(&readings).map(|()| plus(&cells(&alone), 1.0))
                }
                6 => counts.merge(&kept.0).map(|()| plus(&kept.1, 1.0)),
                7 => {
                    let share = [0.0, 0.5, 1.0, 2.0][below(4, rng)];
                    counts.decay(share).map(|()| plus(&expected, share - 1.0))
                }
                8 => {
                    kept = (counts.clone(), expected.clone());
                    counts.clear();
                    Ok(cells(&alone))
                }
                9 => {
                    let mut image = [0; Counts::<3, 4>::IMAGE_LEN];
                    kept.0.save(&mut image).unwrap();
                    image[20] ^= below(2, rng) as u8;
                    counts.load(&image).map(|()| kept.1.clone())
                }
                10 => {
                    let start = hmm.clone();
                    Trainer::new().reestimate(&mut hmm, &counts);
                    assert_same_zeros(&hmm, &start);
                    continue;
                }
                _ => {
                    hmm = model(rng);
                    continue;
                }
            };
            match outcome {
                Ok(sums) => expected = sums,
                Err(_) => assert_eq!(counts, before),
            }
            let is_near = |(found, sum): (&f64, &f64)| (found - sum).abs() <= 1e-4 * (1.0 + sum);
            assert!(
                cells(&counts).iter().zip(&expected).all(is_near),
                "seed {seed}: {counts:?}, {expected:?}"
            );
        }
    }
}
