//! Training in one call, on labels that are whole, sparse, too short, absent or wrong.

use microhmm::{
    Categorical, Error, Gaussian, ImageFault, Location, Trainer,
    activity::{Activity, Row},
};

use crate::{
    LENGTHS, Room, Symbols, decoded, random_model,
    support::families::{below, seeded, uniform},
    tracked,
};

type Sensed = Activity<6, 3, Gaussian<6, 1>>;

/// Label 0 rises and label 1 falls through the same levels, so only their order tells them apart.
fn recording(seed: u64) -> Vec<(u8, usize)> {
    let rng = &mut seeded(seed);
    let steps = [(0, 0), (1, 0), (2, 0), (3, 2), (2, 1), (0, 1), (3, 2)].repeat(12);
    steps.into_iter().flat_map(|step| vec![step; 4 + below(4, rng)]).collect()
}

fn labelled(activity: &Symbols, log: &[(u8, usize)], every: usize) -> Vec<Row<u8>> {
    let row = |(t, &(symbol, label)): (usize, _)| {
        activity.row(symbol, t.is_multiple_of(every).then_some(label)).unwrap()
    };
    log.iter().enumerate().map(row).collect()
}

fn blank() -> Symbols {
    Activity::new(LENGTHS, Categorical::new([[0.25; 4]; 6]).unwrap()).unwrap()
}

fn trainer() -> Trainer {
    Trainer::new().max_iterations(30).pseudo_count(0.1).unwrap()
}

fn share_right(labels: &[u8], log: &[(u8, usize)]) -> f32 {
    labels.iter().zip(log).filter(|&(&found, &(_, label))| label == found.into()).count() as f32
        / log.len() as f32
}

fn accuracy(activity: &Symbols, log: &[(u8, usize)]) -> f32 {
    share_right(&decoded(activity, &log.iter().map(|step| step.0).collect::<Vec<_>>()), log)
}

#[test]
fn whole_or_sparse_labels_are_enough() {
    for every in [1, 3, 7] {
        let mut activity = blank();
        let rows = labelled(&activity, &recording(1), every);
        activity.fit(&trainer(), &[rows, Vec::new()], &mut Room::new()).unwrap();
        assert!(accuracy(&activity, &recording(2)) > 0.99, "{every}");
    }
}

#[test]
fn stays_shorter_than_their_chains_are_learnt_from() {
    let (mut activity, mut log) = (blank(), recording(1));
    log.splice(100..100, [(3, 2), (1, 0), (3, 2), (2, 1), (1, 0), (3, 2)]);
    let rows = labelled(&activity, &log, 1);
    assert!(activity.model().likelihood(&rows).unwrap().is_zero());
    activity.fit(&trainer(), &[rows], &mut Room::new()).unwrap();
    assert!(accuracy(&activity, &recording(2)) > 0.99);
}

#[test]
fn a_label_without_rows_or_states_is_never_given() {
    let log: Vec<_> = recording(1).into_iter().map(|(symbol, label)| (symbol, label / 2 * 2)).collect();
    for lengths in [LENGTHS, [5, 0, 1]] {
        let mut activity = Activity::new(lengths, *blank().model().emissions()).unwrap();
        activity.fit(&trainer(), &[labelled(&activity, &log, 2)], &mut Room::new()).unwrap();
        let mut beliefs = [[1.0; 3]; 5];
        activity.smooth(&[1u8, 3, 2, 0, 3], &mut beliefs, &mut Room::new()).unwrap();
        assert!(beliefs.iter().all(|row| row[1] == 0.0) && accuracy(&activity, &log) > 0.99);
    }
}

#[test]
fn with_no_labels_the_chains_become_phases() {
    let phases = [(0, 0), (1, 1), (2, 2)].into_iter().zip([51, 30, 14]);
    let (mut activity, log) =
        (blank(), phases.flat_map(|(step, length)| vec![step; length]).collect::<Vec<_>>());
    let rows: Vec<_> = log.iter().map(|step| activity.row(step.0, None).unwrap()).collect();
    activity.fit(&trainer(), &vec![rows; 10], &mut Room::new()).unwrap();
    assert_eq!(accuracy(&activity, &log), 1.0);
}

#[test]
fn gaussians_need_no_scaling_and_follow_a_new_wearer() {
    for (offset, unit) in [(0.0, 1.0), (101_325.0, 3.0), (0.0, 1e-9), (-4e20, 1e17)] {
        let mut activity = Sensed::new(LENGTHS, Gaussian::new([[0.0]; 6], [[1.0]; 6]).unwrap()).unwrap();
        let (shape, rng) = (activity.clone(), &mut seeded(3));
        let mut sensed = |seed: u64, shift: f32, has_labels: bool| {
            let row = |(level, label)| {
                let value = offset + unit * (f32::from(level) + shift + 0.5 * (uniform(rng) + uniform(rng)));
                shape
                    .row([if below(20, rng) == 0 { f32::NAN } else { value }], has_labels.then_some(label))
                    .unwrap()
            };
            recording(seed).into_iter().map(row).collect::<Vec<_>>()
        };
        activity.fit(&trainer(), &[sensed(1, 0.0, true)], &mut Room::new()).unwrap();
        assert!(share_right(&decoded(&activity, &sensed(2, 0.0, false)), &recording(2)) > 0.97, "{unit}");

        let wearer = sensed(2, 0.6, false);
        assert!(share_right(&decoded(&activity, &wearer), &recording(2)) < 0.9);
        activity.personalise(&trainer(), 2.0, &[&sensed(3, 0.6, true)[..120]], &mut Room::new()).unwrap();
        assert!(share_right(&decoded(&activity, &wearer), &recording(2)) > 0.95, "{unit}");
    }
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let (mut activity, workspace) = (blank(), &mut Room::new());
    assert_eq!(
        Symbols::new([3, 2, 2], *activity.model().emissions()),
        Err(Error::Lengths { sum: 7, states: 6 })
    );
    assert_eq!(activity.row(0u8, Some(3)), Err(Error::NoSuchLabel { value: 3, labels: 3 }));
    let (good, bad) = (labelled(&activity, &recording(1), 1), labelled(&activity, &[(0, 0), (9, 0)], 1));
    let at = Location { sequence: Some(1), position: 1 };
    assert_eq!(
        activity.fit(&trainer(), &[good.clone(), bad], workspace),
        Err(Error::Symbol { value: 9, symbols: 4, at })
    );
    assert_eq!(activity.fit(&trainer(), &[good[..0].to_vec()], workspace), Err(Error::NoData));
    assert!(matches!(activity.personalise(&trainer(), -1.0, &[good], workspace), Err(Error::Setting { .. })));
    assert_eq!(activity, blank());
}

#[test]
fn an_image_holds_the_chains_and_the_least_durations() {
    let mut saved = Activity::from_model(random_model(0.3, true, &mut seeded(4)));
    saved.set_least_durations([0, 7, u16::MAX]);
    let mut image = [0; Symbols::IMAGE_LEN];
    saved.save(&mut image).unwrap();
    assert_eq!(image[..16], *b"uHMM\x01\0\x1c\0\x06\0\x04\0\x02\0\x03\0");
    assert_eq!(image[Symbols::IMAGE_LEN - 16..][..12], [1, 0, 0, 0, 7, 0, 0, 0, 255, 255, 0, 0]);

    let start = Symbols::new([2, 2, 2], *blank().model().emissions()).unwrap();
    let mut loaded = start.clone();
    for byte in 0..image.len() {
        let mut damaged = image;
        damaged[byte] ^= 4;
        assert!(loaded.load(&damaged).is_err() && loaded.load(&image[..byte]).is_err());
    }
    let mut other = [0; Symbols::IMAGE_LEN];
    assert!(matches!(
        loaded.load(saved.model().save(&mut other).unwrap()),
        Err(Error::Image(ImageFault::Kind { .. }))
    ));
    assert_eq!(loaded, start);
    loaded.load(&image).unwrap();
    assert_eq!(loaded, saved);
}

#[test]
fn labels_that_come_in_clips_are_joined_to_the_others() {
    let log = recording(1);
    let clips = Vec::from_iter(log.chunk_by(|a, b| a.1 == b.1).map(|stay| labelled(&blank(), stay, 1)));
    // Here label 1 alone comes in clips.
    let (ones, rest): (Vec<_>, Vec<_>) = log.chunk_by(|a, b| a.1 == b.1).partition(|stay| stay[0].1 == 1);
    let mixed =
        Vec::from_iter(ones.into_iter().chain([&rest.concat()[..]]).map(|log| labelled(&blank(), log, 1)));
    let readings = Vec::from_iter(recording(2).iter().map(|step| step.0));
    for sequences in [&clips, &mixed] {
        for trainer in [trainer(), trainer().max_iterations(0), Trainer::new()] {
            let mut activity = blank();
            activity.fit(&trainer, sequences, &mut Room::new()).unwrap();
            let links = activity.model().transitions().links();
            assert!([links[1][2], links[2][1]].iter().all(|&link| link > 0.03), "{links:?}");
            assert!(share_right(&tracked(&activity, &readings), &recording(2)) > 0.95);

            activity.personalise(&trainer, 1.0, &clips, &mut Room::new()).unwrap();
            assert_eq!(activity.model().transitions().links(), links);
            assert!(accuracy(&activity, &recording(2)) > 0.99);
        }
    }
}

#[test]
fn a_state_with_no_readings_takes_those_of_all() {
    for iterations in [0, 5] {
        let mut activity = Sensed::new(LENGTHS, Gaussian::new([[0.0]; 6], [[1.0]; 6]).unwrap()).unwrap();
        let steps = [(990.0, 0), (f32::NAN, 1), (1010.0, 2)].map(|step| [step; 6]).concat().repeat(5);
        let rows =
            Vec::from_iter(steps.iter().map(|&(value, label)| activity.row([value], Some(label)).unwrap()));
        activity.fit(&trainer().max_iterations(iterations), &[rows], &mut Room::new()).unwrap();
        let gaussian = activity.model().emissions();
        for state in 3..5 {
            let ([mean], [deviation]) = (gaussian.means()[state], gaussian.deviations()[state]);
            assert!((mean - 1000.0).abs() < 0.01 && (deviation - 10.0).abs() < 0.01, "{mean} {deviation}");
        }
    }
}
