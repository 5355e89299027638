//! Real recordings, from the folder that `MICROHMM_DATA` names. Run with `--ignored --nocapture` for the figures.

use std::array::from_fn;

use microhmm::{Codebook, Hmm};

use crate::{
    alarms::{Monitor, extremes},
    scoring::{batch, beliefs, most_likely, online, percent_right},
    support::{data_file, families::seeded},
};

const AXES: usize = 14;
const SYMBOLS: usize = 64;
const ACTIVITIES: usize = 5;
const DELAYS: [usize; 6] = [1, 2, 5, 10, 20, 64];

fn rows(name: &str) -> Vec<csv::StringRecord> {
    csv::Reader::from_path(data_file(name)).unwrap().records().map(Result::unwrap).collect()
}

struct Trial {
    person: usize,
    activities: Vec<u8>,
    /// Each axis is in units of its own deviation.
    features: Vec<[f32; AXES]>,
}

fn trials() -> Vec<Trial> {
    let rows = rows("activities.csv");
    let mut names: Vec<_> = rows.iter().map(|row| &row[2]).collect();
    names.sort_unstable();
    names.dedup();
    assert_eq!(names.len(), ACTIVITIES);
    let feature = |row: &csv::StringRecord, axis: usize| row[3 + axis].parse::<f64>().unwrap();
    let deviations: [f64; AXES] = from_fn(|axis| {
        let moment =
            |power| rows.iter().map(|row| feature(row, axis).powi(power)).sum::<f64>() / rows.len() as f64;
        (moment(2) - moment(1).powi(2)).sqrt()
    });
    let trial = |rows: &[csv::StringRecord]| Trial {
        person: rows[0][0].parse().unwrap(),
        activities: rows.iter().map(|row| names.binary_search(&&row[2]).unwrap() as u8).collect(),
        features: rows
            .iter()
            .map(|row| from_fn(|axis| (feature(row, axis) / deviations[axis]) as f32))
            .collect(),
    };
    rows.chunk_by(|a, b| (&a[0], &a[1]) == (&b[0], &b[1])).map(trial).collect()
}

/// A model counted from the labels, with each spell of an activity split evenly among a chain of states.
/// Moves that never occur are forbidden.
fn counted<const N: usize>(trials: &[&Trial], codebook: &Codebook<f32, SYMBOLS, AXES>) -> Hmm<N, SYMBOLS> {
    fn scaled<const K: usize>(row: [f32; K]) -> [f32; K] {
        row.map(|count| count / row.iter().sum::<f32>())
    }
    let (chain, mut initial, mut transition, mut emission) =
        (N / ACTIVITIES, [0.1; N], [[0.0; N]; N], [[0.1; SYMBOLS]; N]);
    for trial in trials {
        let spells = trial.activities.chunk_by(|a, b| a == b);
        let states: Vec<_> = spells
            .flat_map(|spell| {
                (0..spell.len()).map(move |t| usize::from(spell[0]) * chain + t * chain / spell.len())
            })
            .collect();
        initial[states[0]] += 1.0;
        states.windows(2).for_each(|pair| transition[pair[0]][pair[1]] += 1.0);
        for (&state, features) in states.iter().zip(&trial.features) {
            emission[state][usize::from(codebook.symbol(features).unwrap())] += 1.0;
        }
    }
    Hmm::new(scaled(initial), transition.map(scaled), emission.map(scaled)).unwrap()
}

/// Judges the decoders on people that the model was not counted from, with a codebook for each fold.
/// At each delay, `OnlineViterbi` may be at most so many points `behind` the filter.
fn judge<const N: usize>(
    trials: &[Trial],
    codebooks: &[Codebook<f32, SYMBOLS, AXES>; 3],
    behind: [f32; DELAYS.len()],
) {
    let chain = N / ACTIVITIES;
    let decoders = [
        online::<1, N, SYMBOLS>,
        online::<2, N, SYMBOLS>,
        online::<5, N, SYMBOLS>,
        online::<10, N, SYMBOLS>,
        online::<20, N, SYMBOLS>,
        online::<64, N, SYMBOLS>,
        batch,
    ];
    let (mut truth, mut filtered, mut decoded) = (Vec::new(), Vec::new(), decoders.map(|_| Vec::new()));
    for (fold, codebook) in codebooks.iter().enumerate() {
        let (unseen, seen): (Vec<_>, Vec<_>) = trials.iter().partition(|trial| trial.person % 3 == fold);
        let hmm = counted::<N>(&seen, codebook);
        for trial in unseen {
            let symbols: Vec<_> = trial.features.iter().map(|features| codebook.symbol(features)).collect();
            let by_activity =
                |belief: &[f32; N]| Vec::from_iter(belief.chunks(chain).map(|states| states.iter().sum()));
            truth.extend(&trial.activities);
            filtered.extend(beliefs(&hmm, &symbols).iter().map(|belief| most_likely(&by_activity(belief))));
            for (activities, decode) in decoded.iter_mut().zip(decoders) {
                activities.extend(decode(&hmm, &symbols).iter().map(|state| state / chain as u8));
            }
        }
    }
    let filter = percent_right(&filtered, &truth);
    let [delayed @ .., whole] = decoded.map(|activities| percent_right(&activities, &truth));
    println!("{N} states: filter {filter:.2}%, delays {DELAYS:?} {delayed:.2?}%, batch {whole:.2}%");
    assert!(delayed.iter().zip(behind).all(|(&right, behind)| right >= filter - behind));
    assert!((delayed[5] - whole).abs() < 0.2);
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn online_viterbi_on_activities_is_between_the_filter_and_batch_viterbi() {
    let trials = trials();
    let codebooks = from_fn(|fold| {
        let seen = trials.iter().filter(|trial| trial.person % 3 != fold);
        let sample: Vec<_> = seen.flat_map(|trial| &trial.features).step_by(8).copied().collect();
        Codebook::from_readings(&sample, seeded(1)).unwrap()
    });
    judge::<5>(&trials, &codebooks, [1.5; 6]);
    // The filter may jump between chains, while an allowed path has to walk through each one that it enters.
    judge::<20>(&trials, &codebooks, [5.7, 3.6, 1.5, 1.5, 1.5, 1.5]);
}

#[test]
#[ignore = "needs MICROHMM_DATA"]
fn the_alarm_on_an_office() {
    for (column, name) in [(1, "temperature"), (2, "humidity"), (3, "light"), (4, "CO2")] {
        let read = |file| Vec::from_iter(rows(file).iter().map(|row| row[column].parse::<f32>().unwrap()));
        let (healthy, later) =
            (read("occupancy_train.csv"), [read("occupancy_test1.csv"), read("occupancy_test2.csv")]);
        let [least, greatest] = extremes(&healthy);
        for pseudo_count in [0.0, 0.1] {
            let monitor = Monitor::train(&healthy, pseudo_count);
            let worst = extremes(&monitor.surprises(&healthy, f32::NAN).0)[1];
            let faults = [least - (greatest - least) / 2.0, greatest + (greatest - least) / 2.0];
            let mildest = faults.map(|fault| extremes(&monitor.surprises(&healthy, fault).1)[0]);
            let outside = later.iter().flatten().filter(|&&reading| monitor.is_outside(reading)).count();
            let surprises = later.iter().flat_map(|readings| monitor.surprises(readings, f32::NAN).0);
            let alarms = surprises.filter(|&surprise| surprise > worst + 1.0).count();
            println!(
                "{name}, {least} to {greatest}, cuts {:?}, pseudo-count {pseudo_count}: worst healthy surprise {worst:.1}, \
                 mildest fault {mildest:.1?}; later, {outside} outside and {alarms} alarms",
                monitor.quantiser.cuts()
            );
            assert!(faults.iter().all(|&fault| monitor.is_outside(fault)));
            assert!(mildest.iter().all(|&surprise| surprise > worst + 1.0) && alarms == outside);
        }
    }
}
