//! Real recordings, in their own units.

use std::array::from_fn;

use microhmm::{Trainer, gaussian};

use crate::{
    source::Room,
    support::{data_file, families::seeded},
};

/// The rows of a file, as numbers. A cell that is not one is NaN.
fn rows(name: &str) -> Vec<Vec<f32>> {
    let mut reader = csv::Reader::from_path(data_file(name)).unwrap();
    reader
        .records()
        .map(|row| row.unwrap().iter().map(|cell| cell.parse().unwrap_or(f32::NAN)).collect())
        .collect()
}

/// Each utterance, with its speaker from 0.
fn utterances(name: &str) -> Vec<(usize, Vec<[f32; 12]>)> {
    let frames = |rows: &[Vec<f32>]| rows.iter().map(|row| from_fn(|axis| row[2 + axis])).collect();
    rows(name).chunk_by(|a, b| a[0] == b[0]).map(|rows| (rows[0][1] as usize - 1, frames(rows))).collect()
}

/// How many of the 370 test utterances a left-right model for each speaker names, and the bytes of the nine.
fn speakers<const N: usize>() -> (usize, usize) {
    let (train, test) = (utterances("vowels_train.csv"), utterances("vowels_test.csv"));
    let models: [gaussian::chains::Hmm<N, 12, 2>; 9] = from_fn(|speaker| {
        let own: Vec<_> = train.iter().filter(|(of, _)| *of == speaker).map(|(_, frames)| frames).collect();
        let mut hmm = gaussian::chains::Hmm::equal_split(0, false, &own).unwrap();
        Trainer::new().fit(&mut hmm, &own, &mut Room::new()).unwrap();
        hmm
    });
    let bank = gaussian::chains::Bank::new(models.each_ref());
    let right =
        test.iter().filter(|(speaker, frames)| bank.classify(frames).unwrap().class == Some(*speaker));
    (right.count(), size_of_val(&models))
}

/// hmmlearn names 361 with four states.
#[test]
#[ignore = "needs MICROHMM_DATA"]
fn nine_speakers() {
    let (three, four) = (speakers::<3>(), speakers::<4>());
    println!("right, and bytes: {three:?} with three states, and {four:?} with four");
    assert!(three.0 >= 358 && three.1 <= 4096 && four.0 >= 361);
}

/// The likelihood has several optima of about one height here, and only some of them follow occupancy. hmmlearn,
/// on standardised readings, finds one that scores 91.5% and 96.2% from about one start in twelve.
#[test]
#[ignore = "needs MICROHMM_DATA"]
fn occupancy_from_four_sensors_without_labels() {
    let files = ["train", "test1", "test2"].map(|name| rows(&format!("occupancy_{name}.csv")));
    let readings =
        files.each_ref().map(|rows| rows.iter().map(|row| from_fn(|axis| row[1 + axis])).collect::<Vec<_>>());
    let is_as_good = |&seed: &u32| {
        let mut hmm = gaussian::Hmm::<3, 4>::k_means(&readings[..1], seeded(seed.into())).unwrap();
        let report =
            Trainer::new().restarts(15, seed).fit(&mut hmm, &readings[..1], &mut Room::new()).unwrap();
        let brightest = (0..3).max_by(|&a, &b| hmm.means()[a][2].total_cmp(&hmm.means()[b][2])).unwrap();
        let [first, second] = [1, 2].map(|file| {
            let mut path = vec![0; readings[file].len()];
            gaussian::Viterbi::new(&hmm).decode(&readings[file], &mut path, &mut Room::new()).unwrap();
            let is_right =
                |&(&state, row): &(&u8, &Vec<f32>)| (usize::from(state) == brightest) == (row[5] == 1.0);
            100.0 * path.iter().zip(&files[file]).filter(is_right).count() as f32 / path.len() as f32
        });
        println!("seed {seed}: ln P {:.0}, {first:.2}% and {second:.2}%", report.likelihood.ln());
        first >= 91.45 && second >= 96.15
    };
    assert!((0..10).filter(is_as_good).count() >= 3);
}
