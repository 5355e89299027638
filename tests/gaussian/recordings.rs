//! Real recordings, in their own units.

use std::array::from_fn;

use microhmm::{Chains, Channels, Learnable, Model, StreamObservation, Tied, Trainer, gaussian, generic};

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
fn speakers<E: Learnable<4>, O: StreamObservation<E::Reading>>(
    start: impl Fn(&[Vec<[f32; 12]>]) -> Model<4, Chains<4, 2>, E>,
    observe: impl Fn(&[f32; 12]) -> O + Copy,
) -> (usize, usize) {
    let (train, test) = (utterances("vowels_train.csv"), utterances("vowels_test.csv"));
    let models: [_; 9] = from_fn(|speaker| {
        let own: Vec<_> =
            train.iter().filter(|(of, _)| *of == speaker).map(|(_, frames)| frames.clone()).collect();
        let mut hmm = start(&own);
        Trainer::new().fit(&mut hmm, &mapped(&own, observe), &mut Room::new()).unwrap();
        hmm
    });
    let bank = generic::Bank::new(models.each_ref());
    let is_right = |(speaker, frames): &&(usize, Vec<_>)| {
        bank.classify(&frames.iter().map(observe).collect::<Vec<_>>()).unwrap().class == Some(*speaker)
    };
    (test.iter().filter(is_right).count(), size_of_val(&models))
}

fn mapped<O>(utterances: &[Vec<[f32; 12]>], observe: impl Fn(&[f32; 12]) -> O + Copy) -> Vec<Vec<O>> {
    utterances.iter().map(|frames| frames.iter().map(observe).collect()).collect()
}

fn halves(frame: &[f32; 12]) -> ([f32; 6], [f32; 6]) {
    (from_fn(|axis| frame[axis]), from_fn(|axis| frame[6 + axis]))
}

/// hmmlearn names 361 with four states.
#[test]
#[ignore = "needs MICROHMM_DATA"]
fn nine_speakers() {
    use gaussian::chains::Hmm;
    let plain = speakers(|own| Hmm::equal_split(0, false, own).unwrap(), |frame| *frame);
    // On the six higher coefficients, the states share their Gaussians in pairs.
    let start_tied = |own: &[Vec<_>]| {
        let low = Hmm::<4, 6, 2>::equal_split(0, false, &mapped(own, |frame| halves(frame).0)).unwrap();
        let high = Hmm::<2, 6, 2>::equal_split(0, false, &mapped(own, |frame| halves(frame).1)).unwrap();
        let in_pairs = Tied::new([0, 0, 1, 1], *high.emissions()).unwrap();
        Model::from_parts(*low.transitions(), Channels(*low.emissions(), in_pairs))
    };
    let tied = speakers(start_tied, halves);
    println!("right, and bytes: {plain:?} with four states, and {tied:?} with ties");
    assert!(plain.0 >= 361 && tied.0 >= 360 && tied.1 <= 4096);
}

/// hmmlearn scores 91.6% and 96.2% on standardised readings. The likelihood has several optima of about one height
/// here, and only some of them follow occupancy, so the start decides.
#[test]
#[ignore = "needs MICROHMM_DATA"]
fn occupancy_from_four_sensors_without_labels() {
    let files = ["train", "test1", "test2"].map(|name| rows(&format!("occupancy_{name}.csv")));
    let readings =
        files.each_ref().map(|rows| rows.iter().map(|row| from_fn(|axis| row[1 + axis])).collect::<Vec<_>>());
    let is_as_good = |seed: u32| {
        let mut hmm = gaussian::Hmm::<3, 4>::k_means(&readings[..1], seeded(seed.into())).unwrap();
        let report = Trainer::new().fit(&mut hmm, &readings[..1], &mut Room::new()).unwrap();
        let brightest = (0..3).max_by(|&a, &b| hmm.means()[a][2].total_cmp(&hmm.means()[b][2])).unwrap();
        let [first, second] = [1, 2].map(|file| {
            let mut path = vec![0; readings[file].len()];
            gaussian::Viterbi::new(&hmm).decode(&readings[file], &mut path, &mut Room::new()).unwrap();
            let is_right =
                |&(&state, row): &(&u8, &Vec<f32>)| (usize::from(state) == brightest) == (row[5] == 1.0);
            100.0 * path.iter().zip(&files[file]).filter(is_right).count() as f32 / path.len() as f32
        });
        println!("seed {seed}: ln P {:.0}, {first:.2}% and {second:.2}%", report.likelihood.ln());
        first >= 91.6 && second >= 96.2
    };
    assert!((0..10).all(is_as_good));
}
