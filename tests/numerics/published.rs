//! Results from textbooks, from hmmlearn 0.3.3, and from log-domain f64.

use microhmm::{Group, Hmm, Status, Trainer, Viterbi, hmm};

use crate::{
    grid::{Room, decoded},
    support::{assert_near, data_file, parameters},
};

pub const HEALTH: Hmm<2, 3> = hmm! {
    initial: [0.6, 0.4],
    transition: [[0.7, 0.3], [0.4, 0.6]],
    emission: [[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
};
pub const DIARIES: [[u8; 3]; 4] = [[0, 1, 2], [0, 1, 1], [1, 1, 2], [0, 0, 0]];

fn trained(mut hmm: Hmm<2, 3>, sequences: &[&[u8]], iterations: u32) -> Hmm<2, 3> {
    let trainer = Trainer::new().max_iterations(iterations).tolerance(0.0);
    let report = trainer.fit(&mut hmm, sequences, &mut Room::new()).unwrap();
    assert_eq!((report.status, report.iterations), (Status::OutOfIterations, iterations));
    hmm
}

/// From hmmlearn.
#[test]
fn health() {
    let diaries = DIARIES.each_ref().map(|diary| &diary[..]);
    let score = |hmm: &Hmm<2, 3>| diaries.iter().map(|diary| hmm.likelihood(diary).unwrap().ln()).sum();
    let (once, often) = (trained(HEALTH, &diaries, 1), trained(HEALTH, &diaries, 10));
    assert_near(&[&HEALTH, &once, &often].map(score), &[-12.744372, -11.389909, -9.482465], 1e-5);
    let after_one = hmm! {
        initial: [0.8360441, 0.1639559],
        transition: [[0.6972007, 0.3027993], [0.2997617, 0.7002383]],
        emission: [[0.5528016, 0.3969783, 0.05022], [0.1221715, 0.4592576, 0.4185709]],
    };
    assert_near(&parameters(&once), &parameters(&after_one), 1e-6);
    let after_ten = hmm! {
        initial: [0.955788, 0.044212],
        transition: [[0.4644854, 0.5355146], [0, 1]],
        emission: [[0.8008841, 0.1991159, 0], [3.6e-6, 0.6525887, 0.3474076]],
    };
    assert_near(&parameters(&often), &parameters(&after_ten), 1e-5);
}

/// From J. Eisner, 2002, who gives four decimals.
#[test]
fn ice_cream() {
    let start = hmm! {
        initial: [0.5, 0.5],
        transition: [[0.8, 0.1], [0.1, 0.8]],
        emission: [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]],
        end: [0.1, 0.1],
    };
    let cones = b"122121211202200010002010001221211".map(|digit| digit - b'0');
    assert_near(&[start.likelihood(&cones).unwrap().to_f32() * 1e19], &[9.1276], 1e-4);
    let after_ten = hmm! {
        initial: [0, 1],
        transition: [[0.9337, 0.0663], [0.0718, 0.865]],
        emission: [[0.6407, 0.1481, 0.2112], [0.00015, 0.5341, 0.4657]],
        end: [0, 0.0632],
    };
    assert_near(&parameters(&trained(start, &[&cones], 10)), &parameters(&after_ten), 1e-4);
}

fn with_emission(emission: [[f32; 3]; 2]) -> Hmm<2, 3> {
    Hmm::new(HEALTH.initial(), HEALTH.transition(), emission).unwrap()
}

/// From M. Stamp, "A Revealing Introduction to Hidden Markov Models".
#[test]
fn tree_rings() {
    let (hmm, rings) = (with_emission([[0.1, 0.4, 0.5], [0.7, 0.2, 0.1]]), [0u8, 1, 0, 2]);
    let (path, probability) = decoded(&hmm, &rings).unwrap();
    assert_eq!(path, [1, 1, 1, 0]);
    assert_near(&[probability.to_f32()], &[0.002822], 5e-7);
    let mut states = [0; 4];
    hmm.most_likely_states(&rings, &mut states, &mut Room::new()).unwrap();
    assert_eq!(states, [1, 0, 1, 0]);
}

/// From hmmlearn.
#[test]
fn weather() {
    let (hmm, activities) = (with_emission([[0.1, 0.4, 0.5], [0.6, 0.3, 0.1]]), [0u8, 1, 2]);
    let (path, probability) = decoded(&hmm, &activities).unwrap();
    assert_eq!(path, [1, 0, 0]);
    assert_near(&[probability.to_f32()], &[0.01344], 2e-7);
    let mut gamma = [[0.0; 2]; 3];
    hmm.posteriors(&activities, &mut gamma, &mut Room::new()).unwrap();
    assert_near(gamma.as_flattened(), &[0.231703, 0.768297, 0.624063, 0.375937, 0.863977, 0.136023], 1e-6);
}

/// From Borodovsky and Ekisheva, 2006.
#[test]
fn gc_content() {
    let hmm = hmm! {
        initial: [0.5, 0.5],
        transition: [[0.5, 0.5], [0.4, 0.6]],
        emission: [[0.2, 0.3, 0.3, 0.2], [0.3, 0.2, 0.2, 0.3]],
    };
    let (path, probability) = decoded(&hmm, &[2u8, 2, 1, 0, 1, 3, 2, 0, 0]).unwrap();
    assert_eq!(path, [0, 0, 0, 1, 1, 1, 1, 1, 1]);
    assert_near(&[probability.to_f32() * 1e8], &[4.25], 5e-3);
}

/// With one scale for both states, f32 gives -333.9 for the first and f64 gives -2489.2 for the second.
#[test]
fn a_state_comes_back_from_beyond_the_range_of_a_float() {
    let hmm = hmm! { initial: [1, 0], transition: [[0.9, 0.1], [0, 1]], emission: [[0.999, 0.001], [0.001, 0.999]] };
    for (away, expected) in [(16, -117.31607), (120, -879.86475)] {
        let symbols = [vec![0u8], vec![1; away], vec![0; 3 * away]].concat();
        assert!((hmm.likelihood(&symbols).unwrap().ln_f64() - expected).abs() < 1e-4);
        assert_eq!(decoded(&hmm, &symbols).unwrap().0, vec![0; symbols.len()]);
    }
}

/// The light, cut at 100, 200, 300 and 400 lux, and whether the office was occupied.
fn office(split: &str) -> (Vec<u8>, Vec<bool>) {
    let mut reader = csv::Reader::from_path(data_file(&format!("occupancy_{split}.csv"))).unwrap();
    let column = |name| reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    let [light, occupied] = ["light_lux", "occupied"].map(column);
    let minute = |row: csv::StringRecord| {
        (((row[light].parse::<f32>().unwrap() / 100.0) as u8).min(4), &row[occupied] == "1")
    };
    reader.records().map(|row| minute(row.unwrap())).unzip()
}

/// The data is from L. Candanedo and V. Feldheim, 2016 (UCI data set 357); the results are hmmlearn's.
#[test]
#[ignore = "needs the UCI occupancy data, in the folder that MICROHMM_DATA names"]
fn occupancy() {
    let transition = std::array::from_fn(|i| std::array::from_fn(|j| 0.2 / 3.0 + 0.8 * f32::from(i == j)));
    let emission = [[5.0, 4.0, 3.0, 2.0, 1.0], [3.0; 5], [1.0, 2.0, 3.0, 4.0, 5.0]];
    let mut hmm = Hmm::new([1.0 / 3.0; 3], transition, emission.map(|row| row.map(|p| p / 15.0))).unwrap();
    let trainer = Trainer::new().max_iterations(50).tolerance(0.0).freeze(Group::Initial);
    let (light, workspace) = (office("train").0, &mut Room::new());
    trainer.pseudo_count(0.1).unwrap().fit(&mut hmm, &[&light], workspace).unwrap();
    assert_near(&[hmm.likelihood(&light).unwrap().ln()], &[-1171.9695], 2e-3);

    for (split, percent) in [("train", 97.21), ("test1", 97.90), ("test2", 99.20)] {
        let (light, occupied) = office(split);
        let mut path = vec![0; light.len()];
        Viterbi::new(&hmm).decode(&light, &mut path, workspace).unwrap();
        let right = path.iter().zip(occupied).filter(|&(&state, occupied)| (state == 2) == occupied).count();
        assert_near(&[100.0 * right as f32 / path.len() as f32], &[percent], 0.005);
    }
}
