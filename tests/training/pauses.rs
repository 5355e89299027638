//! A paused `Training` that is resumed with something else.

use std::cell::Cell;

use microhmm::{Error, Hmm, Probability, Status, Symbol, Trainer, Training, Workspace};

use crate::support::{
    families::{Family, seeded},
    sampled,
};

type Model = Hmm<3, 4>;
/// So small that most rows are computed several times.
type Tight = Workspace<128>;

fn problem() -> (Model, Vec<Vec<u8>>) {
    let hmm = Family::Sticky.model(false, &mut seeded(0));
    let sequences = [9, 30].map(|length| sampled(&hmm, length, seeded(length as u64))).to_vec();
    (hmm, sequences)
}

#[test]
fn any_reading_that_changes_for_one_call_or_for_good_is_noticed_or_never_read() {
    let ((start, sequences), trainer) = (problem(), Trainer::new().max_iterations(1));
    let fitted = |sequences: &[Vec<u8>]| {
        let mut hmm = start.clone();
        trainer.fit(&mut hmm, sequences, &mut Tight::new()).unwrap();
        hmm
    };
    for (index, t) in (0..2).flat_map(|index| (0..sequences[index].len()).map(move |t| (index, t))) {
        let mut other = sequences.clone();
        other[index][t] ^= 1;
        for changed in (0..80).flat_map(|call| [call..call + 1, call..usize::MAX]) {
            let (mut hmm, mut training, mut workspace) = (start.clone(), Training::new(), Tight::new());
            for call in 0.. {
                let given = if changed.contains(&call) { &other } else { &sequences };
                match training.step(&trainer, &mut hmm, given, &mut workspace, 3) {
                    Ok(None) => continue,
                    Ok(Some(_)) => assert_eq!(hmm, fitted(given), "{index}, {t}, calls {changed:?}"),
                    Err(error) => assert_eq!((error, &hmm), (Error::Disturbed, &start)),
                }
                break;
            }
        }
    }
}

#[test]
fn a_workspace_serves_only_if_it_holds_the_same_rows() {
    let ((mut hmm, sequences), trainer) = (problem(), Trainer::new());
    let paused = |hmm: &mut Model, sequences: &[Vec<u8>], budget| {
        let (mut training, mut workspace) = (Training::new(), Workspace::<1024>::new());
        assert_eq!(training.step(&trainer, hmm, sequences, &mut workspace, budget), Ok(None));
        (training, workspace)
    };
    let (training, same) = paused(&mut hmm, &sequences, 6);
    let earlier = paused(&mut hmm, &sequences, 5).1;
    let of_other_data = paused(&mut hmm, &[vec![3; 9]], 6).1;
    let of_other_model = paused(&mut Model::fully_connected(seeded(0)), &sequences, 6).1;
    let mut resume =
        |workspace: &mut _| training.clone().step(&trainer, &mut hmm, &sequences, workspace, 999);
    let mut used = same.clone();
    assert!(resume(&mut used).is_ok());

    let mut hmm = problem().0;
    for mut other in [Workspace::new(), earlier, of_other_data, of_other_model, used] {
        assert_eq!(
            training.clone().step(&trainer, &mut hmm, &sequences, &mut other, 1),
            Err(Error::Disturbed)
        );
    }
    let mut smaller = Tight::new();
    Training::new().step(&trainer, &mut hmm, &sequences, &mut smaller, 6).unwrap();
    assert_eq!(training.clone().step(&trainer, &mut hmm, &sequences, &mut smaller, 1), Err(Error::Disturbed));
}

#[test]
fn likelihoods_that_are_changed_before_they_are_read_may_need_another_scaling() {
    let (mut hmm, mut training, mut workspace) = (problem().0, Training::new(), Tight::new());
    let mut likelihoods = [[0.5, 0.2, 0.1]; 8];
    assert_eq!(training.step(&Trainer::new(), &mut hmm, &[likelihoods], &mut workspace, 1), Ok(None));
    likelihoods[5] = [1e-38, 1e30, 0.0];
    let mut unpaused = hmm.clone();
    let expected =
        Training::new().step(&Trainer::new(), &mut unpaused, &[likelihoods], &mut Tight::new(), 999);
    let outcome = training.step(&Trainer::new(), &mut hmm, &[likelihoods], &mut workspace, 999);
    assert!(outcome.is_ok_and(|report| report.is_some()));
    assert_eq!((outcome, hmm), (expected, unpaused));
}

#[test]
fn stop_leaves_a_model_that_the_caller_put_there() {
    let (start, sequences) = problem();
    let trainer = Trainer::new().max_iterations(4).accelerated().restarts(2, 0);
    for (passes, is_noticed) in (1..14).flat_map(|passes| [(passes, false), (passes, true)]) {
        let (mut hmm, mut training, workspace) = (start.clone(), Training::new(), &mut Tight::new());
        for _ in 0..passes {
            training.step(&trainer, &mut hmm, &sequences, workspace, usize::MAX).unwrap();
        }
        let new = Model::fully_connected(seeded(9));
        hmm = new.clone();
        if is_noticed {
            let outcome = training.step(&trainer, &mut hmm, &sequences, workspace, usize::MAX);
            assert_eq!(outcome, Err(Error::Disturbed));
        }
        let report = training.stop(&mut hmm);
        assert_eq!((hmm, report.status, report.likelihood), (new, Status::Stopped, Probability::ZERO));
    }
}

#[test]
fn a_small_budget_reads_little_until_a_sequence_is_done() {
    struct Counted<'a>(&'a Cell<usize>);
    impl Symbol for Counted<'_> {
        fn index(&self) -> Option<i64> {
            self.0.set(self.0.get() + 1);
            Some(0)
        }
    }
    let reads = Cell::new(0);
    let sequences = [Vec::from_iter((0..1000).map(|_| Counted(&reads)))];
    let (mut hmm, mut training, mut workspace) = (problem().0, Training::new(), Workspace::<512>::new());
    let mut by_call = Vec::new();
    while training.step(&Trainer::new(), &mut hmm, &sequences, &mut workspace, 1).unwrap().is_none() {
        by_call.push(reads.take());
    }
    // The first call chooses the scaling for the whole sequence.
    assert!(by_call[1..].iter().all(|&reads| reads <= 3), "{by_call:?}");
}
