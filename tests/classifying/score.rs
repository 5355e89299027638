//! What `Verdict::score` lets through, on simulated movement.

use microhmm::{Bank, Classifier, Hmm, Labelled, Observation, Trainer, Workspace, hmm};
use rand_core::Rng;

use crate::support::{
    assert_near,
    families::{Family, below, seeded},
    sampled,
};

const RISE: Hmm<2, 3> = hmm! {
    initial: [1, 0], transition: [[0.7, 0.3], [0, 0.7]],
    emission: [[0.9, 0.09, 0.01], [0.09, 0.9, 0.01]], end: [0, 0.3],
};

/// The score of a class, on which `classify` and a `Classifier` must agree.
fn score<const N: usize, const M: usize>(hmm: &Hmm<N, M>, readings: &[impl Observation<N> + Copy]) -> f32 {
    let (bank, mut classifier) = (Bank::new([hmm]), Classifier::new());
    readings.iter().for_each(|&reading| classifier.update(&bank, reading).unwrap());
    let score = classifier.finish(&bank).score;
    assert_eq!(bank.classify(readings).unwrap().score, score);
    score
}

/// Four strokes of 4 to 9 readings, one in ten of which is off by a direction.
fn square(rng: &mut impl Rng) -> Vec<u8> {
    let mut symbols = Vec::new();
    for stroke in [0, 2, 4, 6] {
        symbols.extend((0..4 + below(6, rng)).map(|_| stroke + u8::from(below(10, rng) == 0)));
    }
    symbols
}

#[test]
fn held_symbols_and_padded_junk_score_below_the_worst_good_sample() {
    for (skips, ends) in [(0, true), (1, true), (0, false), (1, false)] {
        let rng = &mut seeded(1);
        let samples = Vec::from_iter((0..40).map(|_| square(rng)));
        let mut hmm = Hmm::<4, 8>::equal_split(skips, ends, &samples).unwrap();
        Trainer::new()
            .pseudo_count(0.1)
            .unwrap()
            .fit(&mut hmm, &samples, &mut Workspace::<4096>::new())
            .unwrap();
        let worst = samples.iter().map(|sample| score(&hmm, sample)).fold(0.0, f32::min);

        for (symbol, length) in (0..8).flat_map(|symbol| [(symbol, 200), (symbol, 5000)]) {
            let held = vec![symbol; length];
            let junk = Vec::from_iter((0..25).map(|_| below(8, rng) as u8));
            for parts in
                [[&held[..], &[], &[]], [&held, &junk, &[]], [&[], &junk, &held], [&held, &junk, &held]]
            {
                let score = score(&hmm, &parts.concat());
                assert!(
                    score < worst,
                    "{symbol} held for {length}, {skips} skips, ends {ends}: {score} ≥ {worst}"
                );
            }
        }
    }
}

#[test]
fn missing_readings_of_any_form_and_number_count_for_nothing() {
    let sticky = hmm! { initial: [0.5, 0.5], transition: [[0.9, 0.1], [0.2, 0.8]], emission: [[0.9, 0.09, 0.01], [0.09, 0.9, 0.01]] };
    for (hmm, present) in [RISE, sticky].iter().flat_map(|hmm| [(hmm, [0, 0, 1, 1]), (hmm, [2, 2, 2, 2])]) {
        let expected = score(hmm, &present);
        for (at, count) in (0..=4).flat_map(|at| [(at, 1), (at, 5000)]) {
            let mut readings = present.map(Some).to_vec();
            readings.splice(at..at, vec![None::<usize>; count]);
            assert_eq!(score(hmm, &readings), expected);

            let labelled = readings.iter().map(|&symbol| Labelled { symbol, state: None });
            assert_eq!(score(hmm, &Vec::from_iter(labelled)), expected);

            let own =
                readings.iter().map(|reading| hmm.emission().map(|row| reading.map_or(1.0, |s| row[s])));
            assert_eq!(score(hmm, &Vec::from_iter(own)), expected);
        }
    }
    assert_eq!(Bank::new([&RISE]).classify(&[[1.0; 2]; 5]).unwrap().class, None);
}

#[test]
fn a_cycle_keeps_its_phase_through_gaps() {
    let hmm = hmm! { initial: [1, 0], transition: [[0, 1], [1, 0]], emission: [[0.9, 0.1], [0.1, 0.9]] };
    let readings = Vec::from_iter((0..100).map(|t| (t % 7 > 2).then_some(t % 2)));
    assert_near(&[score(&hmm, &readings)], &[0.9f32.ln()], 3e-4);
}

#[test]
fn own_likelihoods_at_another_scale_shift_the_score_by_its_logarithm() {
    let own = [[0.9, 0.1], [0.7, 0.2], [0.1, 0.6], [0.0, 0.8]];
    for scale in [1e-40f32, 1e-3, 50.0, 1e38] {
        let scaled = own.map(|row| row.map(|likelihood| likelihood * scale));
        assert_near(&[score(&RISE, &scaled)], &[score(&RISE, &own) + scale.ln()], 1e-3);
    }
}

#[test]
fn one_state_scores_the_mean_log_likelihood_at_any_length() {
    let hmm = hmm! { initial: [1], transition: [[1]], emission: [[0.7, 0.3, 1e-38]] };
    for repeats in [1, 100, 50_000] {
        let expected = (0.7f32.ln() + 0.3f32.ln()) / 2.0;
        assert_near(&[score(&hmm, &[0, 1].repeat(repeats))], &[expected], 3e-4);
        assert_near(&[score(&hmm, &[2].repeat(repeats))], &[1e-38f32.ln()], 3e-4);
    }
    // Readings past those that a visit is judged on still count.
    assert!(score(&hmm, &[[0; 5000], [2; 5000]].concat()) < -40.0);
}

#[test]
fn a_dense_class_scores_near_its_mean_log_likelihood_at_any_length() {
    for (seed, length) in (0..12).zip([200, 2000, 20_000].into_iter().cycle()) {
        let rng = &mut seeded(seed);
        let hmm: Hmm<4, 8> = Family::Sticky.model(false, rng);
        let readings = sampled(&hmm, length, &mut *rng);
        let mean = hmm.likelihood(&readings).unwrap().ln() / length as f32;
        let junk = Vec::from_iter((0..length).map(|_| below(8, rng) as u8));
        let (good, bad) = (score(&hmm, &readings), score(&hmm, &junk));
        assert!(mean - 0.5 < good && good <= mean && bad < good, "seed {seed}: {mean}, {good}, {bad}");
    }
}
