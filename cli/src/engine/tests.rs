//! The padded sizes against the library's own types at their true sizes, which is what a device runs.

use std::{array::from_fn, ops::Range};

use microhmm::{
    Categorical, Chains, Channels, Classifier, Dense, Filter, Gaussian, Model, Spotter, Spotting, Trainer,
    Weighted, Workspace,
    activity::{Activity, Tracker},
    gaussian,
    generic::{Bank, Viterbi},
};
use rand_xoshiro::{Xoshiro128PlusPlus, rand_core::SeedableRng};

use super::*;
use crate::{
    log::{Axis, Format, Log, Sequence},
    model::{
        self, Hmm, Input, Job, Memory,
        hmm::{self, Emission, Matrix, Transitions},
    },
};

/// Every part that an emission can have.
type Sensors<const N: usize> = Weighted<Channels<Gaussian<N, 2>, Categorical<N, 3>>>;
type Reading = ([f32; 2], Option<u8>);

const INPUTS: [Input; 3] = [Input::Level, Input::Level, Input::Words { count: 3 }];
const EFFORT: Effort = Effort { iterations: 4, tolerance: 0.0, pseudo_count: 0.1 };

fn source() -> Model<3, Dense<3>, Sensors<3>> {
    let levels = Gaussian::new([[0.0, 1e3], [1.0, 1001.0], [2.0, 999.0]], [[0.7, 2.0]; 3]).unwrap();
    let table = Categorical::new([[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.1, 0.2, 0.7]]).unwrap();
    let moves = [[0.9, 0.09, 0.01], [0.01, 0.9, 0.09], [0.09, 0.01, 0.9]];
    let transitions = Dense::from_matrix([0.5, 0.3, 0.2], moves, None).unwrap();
    Model::from_parts(transitions, Weighted::new(0.5, Channels(levels, table)).unwrap())
}

/// One sequence from the source, with its true states as labels and some parts missing.
fn simulated(length: usize) -> (Log, Vec<Reading>) {
    let source = source();
    let steps: Vec<_> = source.sample(Xoshiro128PlusPlus::seed_from_u64(1)).take(length).collect();
    let with_gaps = |(t, ([a, b], symbol)): (usize, ([f32; 2], _))| match t % 23 {
        7 => ([f32::NAN; 2], None),
        11 => ([f32::NAN, b], Some(symbol as u8)),
        19 => ([a, b], None),
        _ => ([a, b], Some(symbol as u8)),
    };
    let readings: Vec<Reading> = steps.iter().map(|step| step.symbol).enumerate().map(with_gaps).collect();
    let log = Log {
        format: Format { axes: vec![Axis::default(); 3], ..Format::default() },
        readings: readings
            .iter()
            .flat_map(|&([a, b], word)| [a, b, word.map_or(f32::NAN, f32::from)])
            .collect(),
        rows: vec![1; length],
        labels: steps.iter().map(|step| Some(step.state)).collect(),
        sequences: vec![Sequence { file: 0, range: 0..length, class: None }],
        remarks: Vec::new(),
    };
    (log, readings)
}

fn whole(log: &Log) -> (Readings<'_>, [Range<usize>; 1]) {
    (Readings::new(log, INPUTS.iter().enumerate()).unwrap(), [log.sequences[0].range.clone()])
}

fn plain<const N: usize, const WIDTH: usize, const K: usize>(
    model: &Model<N, Chains<N, WIDTH, K>, Sensors<N>>,
) -> Hmm {
    fn rows<const COLUMNS: usize>(matrix: &[[f32; COLUMNS]]) -> Matrix {
        matrix.iter().map(Vec::from).collect()
    }
    let (chains, Channels(levels, table)) = (model.transitions(), model.emissions().inner());
    let (lengths, moves, links) = (chains.lengths().to_vec(), rows(&chains.moves()), rows(&chains.links()));
    Hmm {
        initial: model.initial().to_vec(),
        transitions: if WIDTH == 0 {
            Transitions::Dense(links)
        } else {
            Transitions::Chains { lengths, moves, links }
        },
        end: model.end().map(Vec::from),
        emission: Emission {
            weight: model.emissions().weight(),
            gaussian: Some(hmm::Gaussian {
                means: rows(&levels.means()),
                deviations: rows(&levels.deviations()),
            }),
            table: Some(rows(&table.probabilities())),
        },
    }
}

fn flat<const N: usize>() -> Sensors<N> {
    let levels = Gaussian::new([[1.0, 1e3]; N], [[1.0, 2.0]; N]).unwrap();
    Weighted::new(0.5, Channels(levels, Categorical::new([[1.0 / 3.0; 3]; N]).unwrap())).unwrap()
}

#[track_caller]
fn assert_close(padded: &Hmm, exact: &Hmm) {
    let numbers = |hmm: &Hmm| {
        let Emission { gaussian: Some(levels), table: Some(table), .. } = &hmm.emission else { panic!() };
        let moves = hmm.moves().flat_map(|(from, to, chance)| [from as f32, to as f32, chance]).collect();
        let parts = [&levels.means, &levels.deviations, table].map(|matrix| matrix.concat()).concat();
        [hmm.initial.clone(), moves, hmm.end.clone().unwrap_or_default(), parts].concat()
    };
    // The states that are added take a share of the pseudo-count for ends.
    let bound = if exact.end.is_some() { 1e-2 } else { 1e-3 };
    let (padded, exact) = (numbers(padded), numbers(exact));
    assert_eq!(padded.len(), exact.len());
    assert!(padded.iter().zip(&exact).all(|(a, b)| (a - b).abs() < bound), "{padded:?}\n{exact:?}");
}

/// The flash and the RAM of a `job` must be those of its types, but for the bytes that align them.
#[track_caller]
fn assert_sizes(job: &Job, flash: usize, ram: usize) {
    let memory = Memory::of(job, &INPUTS);
    assert!(memory.flash.abs_diff(flash) <= 8 && memory.ram.abs_diff(ram) <= 8, "{memory:?}: {flash}, {ram}");
}

/// As the tool does, since the library builds models on the stack.
fn on_a_large_stack(test: fn()) {
    rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().unwrap().install(test)
}

fn steps(job: &Job, log: &Log) -> Vec<Step> {
    let ((readings, [range]), mut steps) = (whole(log), Vec::new());
    let keep = |step| {
        steps.push(step);
        Ok(())
    };
    Decoder::new(job, &readings).unwrap().steps(&range, keep).unwrap();
    steps
}

#[test]
fn a_dense_model_learns_as_at_its_true_size() {
    on_a_large_stack(|| {
        let ((log, exact), mut model) = (simulated(2000), source());
        let (readings, sequences) = whole(&log);
        let padded = fit(&plain(&model), &readings, &sequences, EFFORT).unwrap();
        let trainer = Trainer::new().max_iterations(4).tolerance(0.0).pseudo_count(0.1).unwrap();
        let report = trainer.fit(&mut model, &[exact], &mut Workspace::<4096>::new()).unwrap();
        assert_close(&padded.hmm, &plain(&model));
        assert!((padded.likelihood() - report.likelihood.ln_f64()).abs() < 0.01);
    });
}

#[test]
fn a_dense_model_decodes_as_at_its_true_size_across_windows() {
    on_a_large_stack(|| {
        let ((log, exact), model) = (simulated(170_000), source());
        let (mut path, mut gamma) = (vec![0; exact.len()], vec![[0.0; 3]; exact.len()]);
        let (mut workspace, mut filter) = (Workspace::<65_536>::new(), Filter::new());
        Viterbi::new(&model).decode(&exact, &mut path, &mut workspace).unwrap();
        model.posteriors(&exact, &mut gamma, &mut workspace).unwrap();

        let job = Job::States { hmm: plain(&model), least_duration: 1 };
        let steps = steps(&job, &log);
        assert_eq!(steps.len(), exact.len());
        for ((step, &reading), gamma) in steps.iter().zip(&exact).zip(gamma) {
            assert!((step.surprise - filter.surprise(&model, reading).unwrap()).abs() < 1e-3);
            filter.update(&model, reading).unwrap();
            assert!(filter.belief().iter().all(|&belief| belief < filter.belief()[step.live] + 1e-4));
            assert!((step.probability - gamma[step.state]).abs() < 1e-3);
        }
        // Rounding may tip a tie between two paths.
        assert!(
            steps.iter().zip(path).filter(|(step, state)| step.state != usize::from(*state)).count() < 20
        );
        assert_sizes(&job, size_of_val(&model), size_of_val(&filter));
    });
}

#[test]
fn labels_are_learnt_and_decoded_as_at_their_true_size() {
    on_a_large_stack(|| {
        let ((log, exact), lengths) = (simulated(2000), [2, 4, 3]);
        let (readings, sequences) = whole(&log);
        let padded = fit_labels((&lengths, 0.5), (&readings, &log.labels), &sequences, EFFORT).unwrap();

        let (mut activity, mut workspace) =
            (Activity::<9, 3, _>::new(lengths, flat()).unwrap(), Workspace::<65_536>::new());
        let row =
            |(&reading, label): (_, &Option<u8>)| activity.row(reading, label.map(usize::from)).unwrap();
        let rows: Vec<_> = exact.iter().zip(&log.labels).map(row).collect();
        let trainer = Trainer::new().max_iterations(4).tolerance(0.0).pseudo_count(0.1).unwrap();
        activity.fit(&trainer, &[rows], &mut workspace).unwrap();
        assert_close(&padded, &plain(activity.model()));

        activity.set_least_durations([1, 5, 9]);
        let (mut path, mut tracker) = (vec![0; exact.len()], Tracker::new());
        activity.decode(&exact, &mut path, &mut workspace).unwrap();
        let job = Job::Labels { hmm: plain(activity.model()), least_durations: vec![1, 5, 9] };
        for ((step, label), reading) in steps(&job, &log).iter().zip(path).zip(exact) {
            assert_eq!(
                (step.state, step.live),
                (label.into(), tracker.update(&activity, reading).unwrap().label)
            );
        }
        assert_sizes(&job, size_of_val(&activity), size_of_val(&tracker));
    });
}

#[test]
fn a_bank_learns_classifies_and_spots_as_at_its_true_size() {
    on_a_large_stack(|| {
        let (log, exact) = simulated(3000);
        let (readings, [stream]) = whole(&log);
        // Each stay of the source is a sample of the class that is its state.
        let (mut samples, mut start) = (Vec::new(), 0);
        for stay in log.labels.chunk_by(Option::eq) {
            samples.extend(
                (stay.len() > 3).then_some((usize::from(stay[0].unwrap()), start..start + stay.len())),
            );
            start += stay.len();
        }
        let models: [_; 3] = from_fn(|class| {
            let own: Vec<_> =
                samples.iter().filter(|sample| sample.0 == class).map(|sample| sample.1.clone()).collect();
            let chain =
                Chains::<6, 3>::joined([1.0 / 6.0; 6], [6], [[1.0, 0.0, 0.0]; 6], [[0.0]], None).unwrap();
            let (mut model, sequences) = (
                Model::from_parts(chain, flat()),
                Vec::from_iter(own.iter().map(|range| &exact[range.clone()])),
            );
            model.split_into_styles(2, 3, &sequences).unwrap();
            let trainer = Trainer::new().max_iterations(4).tolerance(0.0).pseudo_count(0.1).unwrap();
            trainer.fit(&mut model, &sequences, &mut Workspace::<4096>::new()).unwrap();
            let padded = fit_class((Styles { count: 2, states: 3 }, 0.5), &readings, &own, EFFORT).unwrap();
            assert_close(&padded.hmm, &plain(&model));
            model
        });
        let (hmms, priors) = (models.each_ref().map(plain).to_vec(), [0.5, 0.3, 0.2]);
        let bank = Bank::new(models.each_ref()).priors(priors).unwrap();

        let ranges: Vec<_> = samples.iter().map(|sample| sample.1.clone()).collect();
        for (verdict, range) in classify(&hmms, &priors, &readings, &ranges).unwrap().iter().zip(ranges) {
            let exact = bank.classify(&exact[range]).unwrap();
            assert_eq!(verdict.class, exact.class);
            assert!(
                (verdict.probability().unwrap() as f32 - exact.posteriors[exact.class.unwrap()]).abs() < 1e-3
            );
        }

        let spotting =
            Spotting::learn(&bank, samples.iter().map(|(class, range)| (*class, &exact[range.clone()])))
                .unwrap();
        let (mut spotter, mut found) = (Spotter::<6, 3, 16>::new(), Vec::new());
        exact.iter().for_each(|&reading| found.extend(spotter.update(&bank, &spotting, reading).unwrap()));
        spotter.finish(&spotting, |gesture| found.push(gesture));
        let learnt: model::Spotter =
            learn_spotter((&hmms, &priors), &readings, &samples, 16).unwrap().unwrap();
        let padded = spot((&hmms, &priors), &learnt, &readings, &stream).unwrap();
        let places = |found: &[microhmm::Gesture]| {
            Vec::from_iter(found.iter().map(|each| (each.class, each.start, each.end)))
        };
        assert!(found.len() > 10);
        assert_eq!(places(&padded), places(&found));

        let job = Job::Classes { hmms, priors: priors.to_vec(), spotter: Some(learnt) };
        let flash = size_of_val(&models) + size_of_val(&priors) + size_of_val(&spotting);
        assert_sizes(&job, flash, size_of_val(&spotter).max(size_of::<Classifier<6, 3>>()));
    });
}

#[test]
fn a_monitor_raises_the_alarms_that_it_does_with_its_true_axes() {
    let (mut log, mut exact) = simulated(5000);
    for (fault, axis) in [(2000, 0), (4000, 1)] {
        (log.readings[3 * fault + axis], exact[fault].0[axis]) = (50.0, 50.0);
    }
    let mut monitor = gaussian::Monitor::<MONITOR_STATES, 2>::new();
    let alarms =
        exact.iter().enumerate().filter_map(|(t, reading)| Some((t, monitor.update(reading.0).unwrap()?)));
    let (alarms, readings) =
        (Vec::from_iter(alarms), Readings::new(&log, INPUTS[..2].iter().enumerate()).unwrap());
    assert!(alarms.len() >= 2);
    assert_eq!(watch(&readings, &log.sequences, None).unwrap().alarms, alarms);
}
