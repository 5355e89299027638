//! Data and parameters that break other libraries.

use core::ops::ControlFlow;

use microhmm::{Error, Filter, Labelled, Location, Status, Trainer, gaussian};

use crate::{
    source::{
        DEVIATIONS, Hmm, MEANS, Reading, Room, assert_valid, assert_within, fit, readings, shifted, table,
        truth, with,
    },
    support::families::{below, of_any_size, seeded, uniform},
};

/// Trains from `start`, and checks that every model on the way is valid and none is worse than the last.
#[track_caller]
fn trained(start: &Hmm, data: &[Reading]) -> Hmm {
    let (mut hmm, mut last) = (start.clone(), f64::MIN);
    let rises = |report: &microhmm::Report| {
        let now = report.likelihood.ln_f64();
        assert!(
            now > last - 1e-3 - 2e-5 * data.len() as f64,
            "{last} fell to {now} at {}",
            report.iterations
        );
        last = now;
        ControlFlow::Continue(())
    };
    Trainer::new().fit_with(&mut hmm, &[data], &mut Room::new(), rises).unwrap();
    assert_valid(&hmm);
    hmm
}

fn with_second_axis(value: impl Fn(f32) -> f32) -> Vec<Reading> {
    readings(&truth(), 3000, 1).into_iter().map(|[first, second]| [first, value(second)]).collect()
}

#[test]
fn a_constant_or_absent_axis_favours_no_state_and_does_not_collapse() {
    let alone = trained(&truth(), &with_second_axis(|_| f32::NAN));
    assert!((0..3).all(|state| (alone.means()[state][1], alone.deviations()[state][1])
        == (MEANS[state][1], DEVIATIONS[state][1])));
    for constant in [0.0, 1e-6, 1.2e-6, -7.3, 101_325.0, f32::NAN] {
        let data = with_second_axis(|_| constant);
        let given = with(
            table(|state, axis| [MEANS[state][0], constant.max(0.0) + 0.1][axis]),
            table(|state, axis| [DEVIATIONS[state][0], 1.0][axis]),
        );
        for start in [given, Hmm::k_means(&[&data], seeded(1)).unwrap()] {
            let hmm = trained(&start, &data);
            for state in 0..3 {
                let ([mean, level], [_, deviation]) = (hmm.means()[state], hmm.deviations()[state]);
                assert!((mean - alone.means()[state][0]).abs() < 0.05, "{constant}: {hmm:?}");
                assert!(deviation >= start.deviations()[state][1], "{constant}: {hmm:?}");
                assert!(
                    constant.is_nan() || (level - constant).abs() < 1e-3 * deviation,
                    "{constant}: {hmm:?}"
                );
            }
        }
    }
}

#[test]
fn a_state_of_equal_readings_stays_wide_enough_to_use() {
    for seed in 0..10 {
        // A lamp that is off reads exactly zero, and one that is dim reads nearly that.
        let lamp = with([[0.0, -100.0], [5.0, 40.0], [10.0, 500.0]], [[1.0, 1.0], [1.0, 10.0], [1.0, 50.0]]);
        let data: Vec<_> =
            readings(&lamp, 3000, seed).into_iter().map(|[first, lux]| [first, lux.max(0.0)]).collect();
        let wide = with([[0.0, 5.0], [5.0, 60.0], [10.0, 400.0]], [[2.0, 100.0]; 3]);
        for start in [wide, Hmm::k_means(&[&data], seeded(seed)).unwrap()] {
            let hmm = trained(&start, &data);
            let (mean, deviation) = (hmm.means()[0][1], hmm.deviations()[0][1]);
            assert!(mean.abs() < 1e-3 && (0.2..0.25).contains(&deviation), "{seed}: {hmm:?}");
        }
    }
}

#[test]
fn fifty_readings_of_real_spread_are_believed_however_narrow() {
    let source = with([[0.0, 1e-6], [5.0, 0.1], [10.0, 0.5]], [[1.0, 1e-9], [1.0, 0.01], [1.0, 0.05]]);
    let steps: Vec<_> = source.sample(seeded(1)).take(3000).collect();
    let asleep: Vec<_> =
        steps.iter().filter(|step| step.state == 0).take(50).map(|step| step.symbol).collect();
    let awake = steps.iter().filter(|step| step.state > 0).map(|step| step.symbol);
    let data: Vec<_> = asleep.iter().copied().chain(awake).collect();
    let mean = asleep.iter().map(|reading| f64::from(reading[1])).sum::<f64>() / 50.0;
    let deviation =
        (asleep.iter().map(|reading| (f64::from(reading[1]) - mean).powi(2)).sum::<f64>() / 50.0).sqrt();
    for start in [source, Hmm::k_means(&[&data], seeded(1)).unwrap()] {
        let found = f64::from(trained(&start, &data).deviations()[0][1]);
        assert!((found / deviation - 1.0).abs() < 1e-3, "{found} for {deviation}");
    }
}

#[test]
fn a_state_with_one_reading_or_none_keeps_a_deviation() {
    let mut data: Vec<_> = readings(&with([MEANS[0]; 3], [DEVIATIONS[0]; 3]), 500, 1);
    data[200] = [101_500.0, 4e-6];
    let start = with([MEANS[0], [101_490.0, 3.9e-6], [-1e9, 1.0]], DEVIATIONS);
    let hmm = trained(&start, &data);
    assert_eq!(
        (hmm.means()[1], hmm.means()[2], hmm.deviations()[2]),
        (data[200], start.means()[2], DEVIATIONS[2])
    );
    assert!(hmm.deviations()[1][0] > 0.5 && hmm.deviations()[1][1] > 1e-8, "{hmm:?}");
    for length in 1..4 {
        trained(&Hmm::k_means(&[&data[..length]], seeded(1)).unwrap(), &data[..length]);
    }
}

#[test]
fn a_start_in_the_wrong_units_arrives() {
    let data = readings(&with([MEANS[0]; 3], [DEVIATIONS[0]; 3]), 2000, 1);
    let labelled: Vec<_> =
        data.iter().zip(0..).map(|(&symbol, t)| Labelled { symbol, state: Some(t % 3) }).collect();
    let (mut hmm, mut near) = (with([[0.0; 2]; 3], [[1.0; 2]; 3]), truth());
    for model in [&mut hmm, &mut near] {
        let report = Trainer::new().fit(model, &[&labelled], &mut Room::new()).unwrap();
        assert_ne!(report.status, Status::OutOfIterations);
    }
    assert_within(&hmm, &near, 3e-3);
}

#[test]
fn any_finite_numbers_leave_a_valid_model() {
    let mut rng = seeded(1);
    for case in 0..300 {
        let mut number = |least: f32, most: f32| match below(6, &mut rng) {
            0 => least,
            1 => most,
            _ => of_any_size(least, most, &mut rng),
        };
        let means = [(); 3].map(|()| [number(0.0, f32::MAX), -number(0.0, f32::MAX)]);
        let given = with(means, [(); 3].map(|()| [(); 2].map(|()| number(f32::MIN_POSITIVE, 1e37))));
        let values = [(); 6].map(|()| number(0.0, f32::MAX));
        let mut value = || values[below(1 + case % 6, &mut rng)].copysign(uniform(&mut rng) - 0.3);
        let data: Vec<_> = (0..1 + case % 40).map(|_| [value(), value()]).collect();
        let (mut counts, mut adapter, mut adapted) =
            (gaussian::Counts::new(), gaussian::Adapter::<3, 2, 64>::new(), given.clone());
        for mut hmm in [given.clone(), Hmm::k_means(&[&data], seeded(1)).unwrap()] {
            assert_valid(&hmm);
            let added = counts.add_weighted(&hmm, &data, [1.0, 1e27, 1e-25][case % 3], &mut Room::new());
            assert!(matches!(added, Ok(_) | Err(Error::CountsOverflow)));
            let trainer =
                Trainer::new().max_iterations(6).prior(&given, [0.0, 1.0, 1e25][case / 3 % 3]).unwrap();
            let report =
                trainer.accelerated().restarts(4, 1).fit(&mut hmm, &[&data], &mut Room::new()).unwrap();
            assert!(report.likelihood.ln_f64().is_finite());
            assert_valid(&hmm);
            trainer.reestimate(&mut hmm, &counts);
            assert_valid(&hmm);
            assert!(!format!("{counts:?}").contains("NaN"), "{case}: {counts:?}");
        }
        for &reading in data.iter().cycle().take(200) {
            let outcome = adapter.push(&mut adapted, &microhmm::Adaptation::new(), reading);
            assert!(matches!(outcome, Ok(()) | Err(Error::StatesAlike)));
        }
        assert_valid(&adapted);
        assert!(adapter.score().is_finite());
    }
}

#[test]
fn a_bad_parameter_is_named() {
    let new =
        |means, deviations| Hmm::new([1.0, 0.0, 0.0], truth().transition(), means, deviations).unwrap_err();
    let but = |all: [[f32; 2]; 3], value| {
        table(|state, axis| if (state, axis) == (2, 1) { value } else { all[state][axis] })
    };
    for value in [0.0, -0.0, -1.0, 1e-40, f32::MAX, f32::INFINITY] {
        assert_eq!(new(MEANS, but(DEVIATIONS, value)), Error::Deviation { state: 2, axis: 1, value });
    }
    assert!(
        new(MEANS, but(DEVIATIONS, f32::NAN))
            .to_string()
            .starts_with("the deviation of state 2, axis 1 is NaN")
    );
    assert_eq!(
        new(but(MEANS, f32::INFINITY), DEVIATIONS).to_string(),
        "the mean of state 2, axis 1 is inf: it must be finite"
    );
}

#[test]
fn an_infinite_reading_is_named_and_changes_nothing() {
    let (good, mut bad, workspace) =
        (readings(&truth(), 100, 1), readings(&truth(), 100, 2), &mut Room::new());
    bad[70] = [f32::NAN, f32::NEG_INFINITY];
    let error = |sequence, position| Error::Reading {
        value: f32::NEG_INFINITY,
        axis: 1,
        at: Location { sequence, position },
    };
    let (mut hmm, mut counts) = (truth(), gaussian::Counts::new());
    counts.add(&shifted(1.0), &good, workspace).unwrap();
    let before = counts.clone();
    assert_eq!(hmm.likelihood(&bad), Err(error(None, 70)));
    assert_eq!(gaussian::Viterbi::new(&hmm).decode(&bad, &mut [0; 100], workspace), Err(error(None, 70)));
    assert_eq!(counts.add(&hmm, &bad, workspace), Err(error(None, 70)));
    assert_eq!(Trainer::new().fit(&mut hmm, &[&good[..], &bad], workspace), Err(error(Some(1), 70)));
    assert_eq!(Hmm::k_means(&[&good, &bad], seeded(1)), Err(error(Some(1), 70)));
    assert_eq!(Hmm::equal_split(0, false, &[&good, &bad]), Err(error(Some(1), 70)));
    assert_eq!(Filter::new().update(&hmm, bad[70]), Err(error(None, 0)));
    assert_eq!((hmm, counts), (truth(), before));
    assert!(
        error(Some(1), 70)
            .to_string()
            .starts_with("axis 1 of the reading at position 70 of sequence 1 is -inf")
    );
}

#[test]
fn missing_readings_alone_are_no_data() {
    let gaps = [[f32::NAN; 2]; 5];
    assert!(truth().likelihood(&gaps).unwrap().ln().abs() < 1e-5);
    assert_eq!(Trainer::new().fit(&mut truth(), &[&gaps[..]], &mut Room::new()), Err(Error::NoData));
    assert_eq!(Hmm::k_means(&[gaps], seeded(1)), Err(Error::NoData));
}

/// Rounding alone may part states that start the same. If it does not, the report must say so.
#[test]
fn training_never_converges_on_states_that_are_alike() {
    let alike = Hmm::new([1.0 / 3.0; 3], truth().transition(), [MEANS[0]; 3], [DEVIATIONS[0]; 3]).unwrap();
    let statuses = [0, 1, 2, 3, 4, 5, 6, 7].map(|seed| {
        let mut hmm = alike.clone();
        let status = fit(&mut hmm, &readings(&truth(), 500, seed)).status;
        let ([first, others @ ..], [deviations, ..]) = (hmm.means(), hmm.deviations());
        let is_apart =
            |other: &Reading| (0..2).any(|axis| (other[axis] - first[axis]).abs() > 0.1 * deviations[axis]);
        assert_eq!(status, if others.iter().any(is_apart) { Status::Converged } else { Status::StatesAlike });
        status
    });
    assert!(statuses.contains(&Status::StatesAlike));
}
