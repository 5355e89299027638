//! Real recordings, from the folder that `MICROHMM_DATA` names. Run with `--ignored --nocapture` for the figures.

use std::array::from_fn;

use microhmm::{
    Categorical, Compact, Gaussian, Hmm, Model, Quantiser, Trainer, Weighted,
    activity::{Activity, Row, Tracker},
};

use crate::{
    Room, decoded, delayed, stays,
    support::{data_file, families::seeded, manual::assert_published},
    tracked,
};

const AXES: usize = 14;
const LABELS: [&str; 5] = ["seated", "standing_up", "walking", "turning", "sitting_down"];
/// Two seconds.
const DELAY: usize = 20;

type Watch = Activity<20, 5, Weighted<Gaussian<20, AXES>>>;

fn records(name: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(data_file(name)).unwrap().records().map(Result::unwrap).collect()
}

struct Trial {
    person: usize,
    labels: Vec<u8>,
    readings: Vec<[f32; AXES]>,
}

fn trials() -> Vec<Trial> {
    let trial = |rows: &[csv::StringRecord]| Trial {
        person: rows[0][0].parse().unwrap(),
        labels: rows
            .iter()
            .map(|row| LABELS.iter().position(|&name| name == &row[2]).unwrap() as u8)
            .collect(),
        readings: rows.iter().map(|row| from_fn(|axis| row[3 + axis].parse().unwrap())).collect(),
    };
    records("activities.csv").chunk_by(|a, b| (&a[0], &a[1]) == (&b[0], &b[1])).map(trial).collect()
}

fn rows(watch: &Watch, trials: &[&Trial]) -> Vec<Vec<Row<[f32; AXES]>>> {
    let row = |(&reading, &label): (_, &u8)| watch.row(reading, Some(label.into())).unwrap();
    trials.iter().map(|trial| trial.readings.iter().zip(&trial.labels).map(row).collect()).collect()
}

fn trainer(iterations: u32) -> Trainer {
    Trainer::new().max_iterations(iterations).pseudo_count(0.1).unwrap()
}

fn trained((weight, iterations): (f32, u32), trials: &[&Trial]) -> Watch {
    let blank = Gaussian::new([[0.0; AXES]; 20], [[1.0; AXES]; 20]).unwrap();
    let mut watch = Watch::new([4; 5], Weighted::new(weight, blank).unwrap()).unwrap();
    watch.fit(&trainer(iterations), &rows(&watch, trials), &mut Room::new()).unwrap();
    watch
}

fn right(trials: &[&Trial], decode: impl Fn(&[[f32; AXES]]) -> Vec<u8>) -> usize {
    let in_trial =
        |trial: &&Trial| decode(&trial.readings).iter().zip(&trial.labels).filter(|(a, b)| a == b).count();
    trials.iter().map(in_trial).sum()
}

/// The sum of a `score` over each person's trials but the first two, with the model that has learnt from those.
fn personalised(
    watch: &Watch,
    strength: f32,
    trials: &[&Trial],
    score: impl Fn(&Watch, &[&Trial]) -> usize,
) -> usize {
    let of_person = |own: &[&Trial]| {
        let mut personal = watch.clone();
        personal.personalise(&trainer(1), strength, &rows(watch, &own[..2]), &mut Room::new()).unwrap();
        score(&personal, &own[2..])
    };
    trials.chunk_by(|a, b| a.person == b.person).map(of_person).sum()
}

fn grid(weights: &[f32], iterations: &[u32]) -> Vec<(f32, u32)> {
    weights
        .iter()
        .flat_map(|&weight| iterations.iter().map(move |&iterations| (weight, iterations)))
        .collect()
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn activities_from_clips_or_with_an_axis_lost() {
    let trials = trials();
    let (test, train): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.person % 3 == 0);
    let (mut clips, mut lacking) = (Vec::new(), Vec::new());
    for &Trial { person, ref labels, ref readings } in train {
        let mut steps = Vec::from_iter(labels.iter().copied().zip(readings.iter().copied()));
        let trial = |steps: &[_]| {
            let (labels, readings) = steps.iter().copied().unzip();
            Trial { person, labels, readings }
        };
        clips.extend(steps.chunk_by(|a, b| a.0 == b.0).map(trial));
        steps.iter_mut().filter(|step| step.0 == 3).for_each(|step| step.1[0] = f32::NAN);
        lacking.push(trial(&steps));
    }
    let rows: usize = test.iter().map(|trial| trial.labels.len()).sum();
    for (name, trials, least) in [("clips", clips, [84.0, 74.0]), ("an axis lost", lacking, [88.0, 80.0])] {
        for iterations in [0, 5] {
            let watch = trained((0.05, iterations), &Vec::from_iter(&trials));
            let [whole, now] = [
                right(&test, |readings| decoded(&watch, readings)),
                right(&test, |readings| tracked(&watch, readings)),
            ]
            .map(|right| 100.0 * right as f64 / rows as f64);
            println!("{name}, {iterations} iterations: whole {whole:.1}%, at once {now:.1}%");
            assert!(whole >= least[0] && now >= least[1]);
        }
    }
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn activities_of_people_not_trained_on() {
    let trials = trials();
    let folds: [Vec<_>; 3] = from_fn(|fold| trials.iter().filter(|trial| trial.person % 3 == fold).collect());
    let whole = |watch: &Watch, trials: &[&Trial]| right(trials, |readings| decoded(watch, readings));
    let mut sums = [0; 7];
    for (fold, test) in folds.iter().enumerate() {
        // Settings are chosen by training on one of the other two folds and scoring on the other, both ways.
        let (a, b) = (&folds[(fold + 1) % 3], &folds[(fold + 2) % 3]);
        let candidates = grid(&[0.0125, 0.025, 0.05, 0.1, 0.2, 1.0], &[0, 5]).into_iter();
        let (settings, of_a, of_b) = candidates
            .map(|settings| (settings, trained(settings, a), trained(settings, b)))
            .max_by_key(|(_, of_a, of_b)| whole(of_a, b) + whole(of_b, a))
            .unwrap();
        let gain = |&strength: &f32| {
            personalised(&of_a, strength, b, whole) + personalised(&of_b, strength, a, whole)
        };
        let strength = [1.0, 3.0, 10.0, 30.0].into_iter().max_by_key(gain).unwrap();
        println!("fold {fold}: weight and iterations {settings:?}, strength {strength}");

        let watch = trained(settings, &[&a[..], &b[..]].concat());
        let counts = [
            whole(&watch, test),
            right(test, |readings| delayed::<DELAY, _, _, _, _>(&watch, readings)),
            right(test, |readings| tracked(&watch, readings)),
            test.iter().map(|trial| trial.labels.len()).sum(),
            personalised(&watch, strength, test, |_, later| whole(&watch, later)),
            personalised(&watch, strength, test, whole),
            personalised(&watch, strength, test, |_, later| {
                later.iter().map(|trial| trial.labels.len()).sum()
            }),
        ];
        sums = from_fn(|index| sums[index] + counts[index]);
    }
    let [whole, later, now, rows, before, after, other_rows] = sums.map(|sum| sum as f64);
    let ([whole, later, now], [before, after]) = (
        [whole, later, now].map(|right| 100.0 * right / rows),
        [before, after].map(|right| 100.0 * right / other_rows),
    );
    println!("{} bytes, and {} as an image", size_of::<Watch>(), Watch::IMAGE_LEN);
    println!("whole trials {whole:.2}%, after 2 s {later:.2}%, at once {now:.2}%");
    println!("each wearer's later trials: {before:.2}%, and {after:.2}% after learning from the first two");
    assert!(size_of::<Watch>().max(Watch::IMAGE_LEN) <= 3 * 1024);
    assert!(whole >= 87.5 && later >= 87.5 && after > before);
    for (row, figures) in [
        ("Whole trials", &[whole][..]),
        ("At a delay of 2 s", &[later]),
        ("At once", &[now]),
        ("Whole trials, after learning from the wearer's first two", &[after, before]),
    ] {
        assert_published("activity.md", "## On real recordings", row, figures);
    }
}

/// A washer's readings in a minute.
const MINUTE: usize = 6;

type Cycle = Vec<Option<u8>>;
type Washer = Activity<4, 4, Categorical<4, 6>, 0>;
type Countdown = Activity<22, 1, Weighted<Compact<22, 6>>>;

fn cycles() -> Vec<Cycle> {
    let quantiser = Quantiser::new([20.0f32, 60.0, 150.0, 300.0, 1_000.0]).unwrap();
    let symbol = |row: &csv::StringRecord| quantiser.symbol(row[1].parse().ok()?);
    records("washer.csv")
        .chunk_by(|a, b| a[0] == b[0])
        .map(|rows| rows.iter().map(symbol).collect())
        .collect()
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn a_washer_stays_in_each_state_for_a_minute() {
    let (cycles, mut hmm) = (cycles(), Hmm::<4, 6>::fully_connected(seeded(1)));
    let (train, test) = cycles.split_at(12);
    trainer(100).restarts(7, 1).fit(&mut hmm, train, &mut Room::new()).unwrap();
    let mut washer = Washer::from_model(hmm);
    for least in [1, MINUTE] {
        washer.set_least_durations([least as u16; 4]);
        let each = |decode: &dyn Fn(&Cycle) -> Vec<u8>| {
            test.iter().map(|cycle| stays(&decode(cycle))).collect::<Vec<_>>()
        };
        for (name, all) in [
            ("whole cycles", each(&|cycle| decoded(&washer, cycle))),
            ("after a minute", each(&|cycle| delayed::<MINUTE, _, _, _, _>(&washer, cycle))),
            ("at once", each(&|cycle| tracked(&washer, cycle))),
        ] {
            let is_short = |stay: &&(usize, usize)| stay.1 < MINUTE;
            let (count, short) =
                (all.iter().flatten().count(), all.iter().flatten().filter(is_short).count());
            let cut_off = all.iter().filter_map(|stays| stays.last()).filter(is_short).count();
            println!("least {least}, {name}: {count} stays, {short} under a minute, {cut_off} of them last");
            assert!(count > 4 * test.len());
            assert_eq!(short == if name == "at once" { cut_off } else { 0 }, least == MINUTE);
        }
    }
}

/// It is trained with a full table, and then made compact.
fn countdown((weight, iterations): (f32, u32), train: &[Cycle]) -> Countdown {
    let blank = Weighted::new(weight, Categorical::new([[1.0 / 6.0; 6]; 22]).unwrap()).unwrap();
    let mut full = Activity::<22, 1, _>::new([22], blank).unwrap();
    let rows = |cycle: &Cycle| cycle.iter().map(|&symbol| full.row(symbol, None).unwrap()).collect();
    let rows: Vec<Vec<_>> = train.iter().map(rows).collect();
    full.fit(&trainer(iterations), &rows, &mut Room::new()).unwrap();
    let table = Weighted::new(weight, Compact::new(full.model().emissions().inner())).unwrap();
    Countdown::from_model(Model::from_parts(*full.model().transitions(), table))
}

/// The mean error in the time left, in minutes, over every reading of the `test` cycles.
fn countdown_error(settings: (f32, u32), train: &[Cycle], test: &[Cycle]) -> f32 {
    let countdown = countdown(settings, train);
    let mut errors = Vec::new();
    for cycle in test {
        let mut tracker = Tracker::new();
        for (left, &symbol) in (0..cycle.len()).rev().zip(cycle) {
            tracker.update(&countdown, symbol).unwrap();
            errors.push((tracker.time_to_end(&countdown) - left as f32).abs());
        }
    }
    errors.iter().sum::<f32>() / (errors.len() * MINUTE) as f32
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn the_time_left_in_a_wash() {
    let cycles = cycles();
    let (train, test) = cycles.split_at(12);
    let (a, b) = train.split_at(6);
    let held_out =
        |&settings: &_| (countdown_error(settings, a, b) + countdown_error(settings, b, a)).to_bits();
    let settings = grid(&[0.06, 0.125, 0.25, 0.5, 1.0], &[0, 10]).into_iter().min_by_key(held_out).unwrap();
    let error = countdown_error(settings, train, test);
    println!("weight and iterations {settings:?}: off by {error:.2} minutes");
    assert!(error <= 3.0);
}

#[test]
fn both_models_of_a_washer_fit_one_kibibyte() {
    let (washer, countdown) = (size_of::<Washer>(), size_of::<Countdown>());
    println!("{washer} and {countdown} bytes");
    assert!(washer + countdown <= 1024 && Washer::IMAGE_LEN + Countdown::IMAGE_LEN <= 1024);
}
